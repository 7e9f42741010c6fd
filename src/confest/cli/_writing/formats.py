"""Arrow tables of any size and types, as CSV, JSON and Parquet."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from confest.cli._writing.formulas import escape_formulas
from confest.cli._writing.records import json_text, write_records
from confest.cli._writing.values import python_values

_BATCH_ROWS = 1 << 16


def write(tables: Iterable[pa.Table], form: str, file: BinaryIO) -> None:
    {"csv": _write_csv, "json": _write_json, "parquet": _write_parquet}[form](tables, file)


def _batches(tables: Iterable[pa.Table]) -> Iterator[pa.RecordBatch]:
    for table in tables:
        yield from table.to_batches(_BATCH_ROWS)


def _write_parquet(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    rest = iter(tables)
    first = next(rest)
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], rest):
            writer.write_table(table)


def _write_json(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    write_records(map(_records, _batches(tables)), file)


def _records(batch: pa.RecordBatch) -> list[dict[str, object]]:
    names, columns = batch.schema.names, map(python_values, batch.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _write_csv(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    rest = iter(tables)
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
        cells = [None if cell is None else _text(cell) for cell in python_values(column)]
        column = pa.array(cells, pa.string())
    return escape_formulas(column.cast(pa.string()))


def _text(cell: object) -> str:
    return json_text(cell) if isinstance(cell, list | dict) else str(cell)
