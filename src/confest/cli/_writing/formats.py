"""A table as CSV, JSON, JSON Lines, Parquet or a workbook."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from confest.cli._writing.terminal import write_text
from confest.cli._writing.values import JsonRecords, Table, as_text, batches, python_values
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


def _write_json(tables: Iterable["Table | JsonRecords"], file: BinaryIO) -> None:
    """One list, with a record on each line."""
    before = "[\n"
    for records in filter(None, _records(tables)):
        write_text((before + ",\n".join(records)).encode(), file)
        before = ",\n"
    file.write(b"[]\n" if before == "[\n" else b"\n]\n")


def _write_json_lines(tables: Iterable["Table | JsonRecords"], file: BinaryIO) -> None:
    for records in filter(None, _records(tables)):
        write_text("\n".join([*records, ""]).encode(), file)


def _records(tables: Iterable["Table | JsonRecords"]) -> Iterator[JsonRecords]:
    for table in tables:
        if isinstance(table, list):
            yield table
        else:
            for batch in batches([table]):
                rows = zip(*map(python_values, batch.values()), strict=True)
                yield [as_text(dict(zip(batch, row, strict=True))) for row in rows]


def with_numbers(records: JsonRecords, columns: Mapping[str, Any]) -> JsonRecords:
    """The records, ending in more fields from NumPy's arrays. NaN and infinity become null."""
    fields = ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in columns)
    finite = (np.ma.masked_invalid(column).tolist() for column in columns.values())
    numbers = (json.dumps(values)[1:-1].split(", ") for values in finite)
    starts = (record[:-1].rstrip() for record in records)
    return [
        f"{start}{'' if start == '{' else ', '}{fields % row}}}"
        for start, row in zip(starts, zip(*numbers, strict=True), strict=False)
    ]


def _write_parquet(tables: Iterable[Table], file: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rest = (pa.table(table) if isinstance(table, dict) else table for table in tables)
    first = next(rest)
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], filter(len, rest)):
            writer.write_table(table)


WRITERS = {
    "csv": _write_csv,
    "json": _write_json,
    "jsonl": _write_json_lines,
    "parquet": _write_parquet,
    "xlsx": write_workbook,
}
