"""A small table of numbers, written without Arrow or Rich."""

import math
import sys
from collections.abc import Mapping
from typing import BinaryIO

import click
import numpy as np

from confest.cli._writing.display import GAP, cell_texts
from confest.cli._writing.terminal import reporting_a_closed_pipe


def show_numbers(columns: Mapping[str, list[float]]) -> None:
    texts = [[name, *cell_texts(values)] for name, values in columns.items()]
    widths = [max(map(len, column)) for column in texts]
    header, *rows = ((" " * GAP).join(map(str.rjust, r, widths)) for r in zip(*texts, strict=True))
    rule = "─" if sys.stdout.encoding.lower().startswith("utf") else "-"
    with reporting_a_closed_pipe():
        click.echo("\n".join([click.style(header, bold=True), rule * len(header), *rows]))


def write_numbers(columns: Mapping[str, list[float]], form: str, file: BinaryIO) -> None:
    rows = zip(*columns.values(), strict=True)
    if form == "json":
        from confest.cli._writing.records import write_records

        write_records([[dict(zip(columns, row, strict=True)) for row in rows]], file)
    else:
        lines = [",".join(columns), *(",".join(map(_as_arrow_writes, row)) for row in rows)]
        file.write("".join(f"{line}\n" for line in lines).encode())


def _as_arrow_writes(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    if math.isnan(value):
        return ""
    if value == 0 or 1e-6 <= abs(value) < 1e10:
        return np.format_float_positional(value, trim="-")
    return np.format_float_scientific(value, trim="-", exp_digits=1)
