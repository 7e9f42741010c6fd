"""A table as CSV, JSON, Parquet or a workbook."""

from collections.abc import Iterable
from itertools import chain
from typing import BinaryIO

from confest.cli._writing.terminal import write_text
from confest.cli._writing.values import Table, as_text, batches, python_values
from confest.cli._writing.workbook import write_workbook


def _write_csv(tables: Iterable[Table], file: BinaryIO) -> None:
    for number, batch in enumerate(batches(tables)):
        columns = list(batch.values())
        if isinstance(columns[0], list):
            rows = ([str(v).removesuffix(".0") for v in row] for row in zip(*columns, strict=True))
            lines = (",".join(row) + "\n" for row in chain([] if number else [batch], rows))
            file.write("".join(lines).replace("nan", "").encode())
        else:
            from confest.cli._writing.csv_text import csv_rows  # which loads Arrow

            if not number:
                write_text(csv_rows([[name] for name in batch]), file)
            write_text(csv_rows(columns), file)


def _write_json(tables: Iterable[Table], file: BinaryIO) -> None:
    """One list, with a record on each line."""
    before = "[\n"
    for batch in batches(tables):
        rows = zip(*map(python_values, batch.values()), strict=True)
        if records := [as_text(dict(zip(batch, row, strict=True))) for row in rows]:
            write_text((before + ",\n".join(records)).encode(), file)
            before = ",\n"
    file.write(b"[]\n" if before == "[\n" else b"\n]\n")


def _write_parquet(tables: Iterable[Table], file: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rest = (pa.table(table) if isinstance(table, dict) else table for table in tables)
    first = next(rest)
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], rest):
            writer.write_table(table)


WRITERS = {
    "csv": _write_csv,
    "json": _write_json,
    "parquet": _write_parquet,
    "xlsx": write_workbook,
}
