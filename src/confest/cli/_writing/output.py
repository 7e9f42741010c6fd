"""Where a result goes: the terminal, a pipe or a file."""

import json
import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from confest._support.files import draft_of
from confest.cli._writing.formulas import escape_formulas
from confest.cli._writing.terminal import reporting_a_closed_pipe, show

STREAM_FORMATS = ("table", "csv", "json")
FILE_SUFFIXES = (".csv", ".json", ".parquet")

_BATCH_ROWS = 1 << 16


def emit(
    pieces: Iterable[pa.Table],
    output: Path | None,
    stream_format: str | None,
    *,
    essential: Iterable[str] = (),
    shown_rows: int | None = None,
) -> None:
    """Write a table that arrives in one or more pieces.

    A readable table stops after `shown_rows`, and drops columns that don't fit unless `essential`.
    """
    form = chosen_format(output, stream_format)
    if form == "table":
        show(pieces, set(essential), shown_rows)
    else:
        write = {"csv": _write_csv, "json": _write_json, "parquet": _write_parquet}[form]
        with destination(output) as file:
            write(pieces, file)


def chosen_format(output: Path | None, stream_format: str | None) -> str:
    """A file's extension decides, then --format, then whether a person is reading."""
    if output:
        suffix = output.suffix.lower()  # A pipe or a device need not have one.
        return suffix[1:] if suffix in FILE_SUFFIXES else stream_format or "csv"
    if sys.stdout is None:
        raise OSError("standard output is closed; give --output")
    return stream_format or ("table" if sys.stdout.isatty() else "csv")


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    """The file to write, or standard output."""
    if output:
        with draft_of(output) as file:
            yield file
    else:
        with reporting_a_closed_pipe():
            yield sys.stdout.buffer
            sys.stdout.flush()


def _batches(pieces: Iterable[pa.Table]) -> Iterator[pa.RecordBatch]:
    for piece in pieces:
        yield from piece.to_batches(_BATCH_ROWS)


def _write_parquet(pieces: Iterable[pa.Table], file: BinaryIO) -> None:
    rest = iter(pieces)
    first = next(rest)
    with pq.ParquetWriter(file, first.schema) as writer:
        for piece in chain([first], rest):
            writer.write_table(piece)


def _write_json(pieces: Iterable[pa.Table], file: BinaryIO) -> None:
    before = "["
    for batch in _batches(pieces):
        if len(batch):
            file.write((before + "\n" + ",\n".join(map(_json, batch.to_pylist()))).encode())
            before = ","
    file.write(b"[]\n" if before == "[" else b"\n]\n")


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode


def _json(value: object) -> str:
    try:
        return _encode(value)
    except ValueError:
        return _encode(_finite(value))


def _finite(value: object) -> object:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write_csv(pieces: Iterable[pa.Table], file: BinaryIO) -> None:
    rest = iter(pieces)
    first = next(rest)
    names = first.column_names
    _write_csv_rows([pa.array([name]) for name in names], file)
    for batch in _batches(chain([first], rest)):
        _write_csv_rows(batch.columns, file)


def _write_csv_rows(columns: list[pa.Array], file: BinaryIO) -> None:
    cells = pa.table(list(map(_csv_cells, columns)), names=[""] * len(columns))
    # Arrow quotes all text or none. Plain cells are kinder to cut and awk, so prefer none.
    texts = (column for column in cells.columns if pa.types.is_string(column.type))
    quoted = any(pc.any(pc.match_substring_regex(text, '[",;\t\r\n]')).as_py() for text in texts)
    options = arrow_csv.WriteOptions(
        include_header=False, quoting_style="needed" if quoted else "none"
    )
    buffer = pa.BufferOutputStream()
    arrow_csv.write_csv(cells, buffer, options)
    file.write(buffer.getvalue())


def _csv_cells(column: pa.Array) -> pa.Array:
    """Numbers as they are, lists and records as JSON, and the rest as harmless text."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_integer(kind):
        return column
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(column), None, column) if kind.bit_width > 16 else column
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind):
        cells = [None if cell is None else _text(cell) for cell in column.to_pylist()]
        column = pa.array(cells, pa.string())
    return escape_formulas(column.cast(pa.string()))


def _text(cell: object) -> str:
    return _json(cell) if isinstance(cell, list | dict) else str(cell)
