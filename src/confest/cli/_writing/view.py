"""The readable table: its first rows, with as many columns as fit. Text in it is never markup."""

import shutil
import sys
from collections.abc import Iterable
from importlib import import_module
from itertools import zip_longest

import click

from confest.cli._writing.display import LONGEST_CELL, cell_texts, shortened
from confest.cli._writing.terminal import note, reporting_a_closed_pipe
from confest.cli._writing.values import Table, batches, python_values

_GAP = 2  # between columns
_FOLDED_WIDTH = 12  # Essential text may be folded to this, to make room for numbers.
_TEXT_WIDTH = 32  # Other text is cut to this, and gets no room that essential text needs up to it.


def show(tables: Iterable[Table], essential: set[str], shown_rows: int | None) -> None:
    """Print `shown_rows`, with the `essential` columns (by default all) and any others that fit."""
    columns: dict[str, list[object]] = {}
    for batch in batches(tables, (shown_rows or 1000) + 1):
        for name, column in batch.items():
            columns.setdefault(name, []).extend(python_values(column))
        if more := shown_rows is not None and len(columns[name]) > shown_rows:
            break
    essential = essential or set(columns)
    numeric = {name for name in columns if {int, float} & set(map(type, columns[name]))}
    cells = {}
    for name, values in columns.items():
        longest = LONGEST_CELL if name in essential else _TEXT_WIDTH
        cells[name] = [shortened(name, longest), *cell_texts(values[:shown_rows], longest)]
    widths = _fitting({name: max(map(_width, cells[name])) for name in cells}, numeric, essential)
    laid = ([_lines(text, widths[n], n in numeric) for text in cells[n]] for n in widths)
    header, *rows = (_joined(row, widths.values()) for row in zip(*laid, strict=True))
    dash = "─" if sys.stdout.encoding.lower().startswith("utf") else "-"
    rule = dash * (sum(widths.values()) + _GAP * (len(widths) - 1))
    with reporting_a_closed_pipe():
        click.echo("\n".join([click.style(header, bold=True), rule, *rows]))
    if more:
        note(f"these are the first {shown_rows:,} rows; --output or a pipe gets them all")
    if hidden := len(cells) - len(widths):
        note(f"{hidden} more column(s) do not fit; --output or a pipe gets them all")


def _width(text: str) -> int:
    return len(text) if text.isascii() else int(import_module("rich.cells").cell_len(text))


def _lines(text: str, width: int, is_number: bool) -> list[str]:
    """A cell, folded and padded to this width. Only folding and wide characters need Rich."""
    if (spare := width - _width(text)) >= 0:
        return [" " * spare + text if is_number else text + " " * spare]
    from rich.console import Console
    from rich.text import Text

    return [line.plain for line in Text(text).wrap(Console(), width, justify="left")]


def _joined(row: Iterable[list[str]], widths: Iterable[int]) -> str:
    lines = (zip(line, widths, strict=True) for line in zip_longest(*row))
    return "\n".join((" " * _GAP).join(text or " " * w for text, w in line) for line in lines)


def _fitting(widths: dict[str, int], numeric: set[str], essential: set[str]) -> dict[str, int]:
    """The columns to show, in their order, and their widths. A number is never cut short."""
    given = {name: width for name, width in widths.items() if name in essential}
    given |= {name: min(given[name], _FOLDED_WIDTH) for name in given.keys() - numeric}
    spare = shutil.get_terminal_size().columns + _GAP - sum(_GAP + w for w in given.values())
    unfolding = sum(max(0, min(widths[name], _TEXT_WIDTH) - given[name]) for name in given)
    for name, width in widths.items():
        if name not in given and _GAP + width <= spare - (0 if name in numeric else unfolding):
            given[name] = width
            spare -= _GAP + width
    for _ in range(spare):
        if folded := [name for name in given if given[name] < widths[name]]:
            given[min(folded, key=given.__getitem__)] += 1
    return {name: given[name] for name in widths if name in given}
