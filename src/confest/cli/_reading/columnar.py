"""Parquet and Feather, in parts of a few MB once they are decoded."""

import json
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from confest._support.threads import get_num_threads
from confest.cli._reading import blocks
from confest.cli._reading.blocks import Part
from confest.cli._reading.source import Source
from confest.cli._reading.spans import EXTENSION

_MOST_ROWS = 1 << 17


class Feather:
    def __init__(self, source: Source) -> None:
        self._source = source
        with source.open() as file:
            self.schema = pa.ipc.open_file(file).schema

    def read(self, columns: list[str] | None) -> Iterator[Part]:
        with self._source.open() as file:
            fields = [at for at, name in enumerate(self.schema.names) if name in (columns or ())]
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=fields))
            count, size = reader.num_record_batches, self._source.size
            yield from _gathered((reader.get_batch(at), size * at // count) for at in range(count))


class Parquet:
    def __init__(self, source: Source) -> None:
        from pyarrow.parquet import ParquetFile

        self._source = source
        with source.open() as file:
            parquet = ParquetFile(file)
        # Arrow takes Parquet's intervals for plain bytes.
        spans = {leaf.path for leaf in parquet.schema if leaf.converted_type == "INTERVAL"}
        tag = {EXTENSION: "parquet.interval"}
        fields = (f.with_metadata(tag) if f.name in spans else f for f in parquet.schema_arrow)
        self.schema = pa.schema(fields)

    def read(self, columns: list[str] | None) -> Iterator[Part]:
        return _gathered(self._batches(columns))

    def _batches(self, columns: list[str] | None) -> Iterator[tuple[pa.RecordBatch, int]]:
        from pyarrow.parquet import ParquetFile

        with self._source.open() as file:
            # Without these, Arrow holds a whole row group, or all of them.
            options = {"buffer_size": blocks.BLOCK_BYTES // 8, "pre_buffer": False}
            parquet = ParquetFile(file, **options)
            stored, done = parquet.metadata, 0
            texts = [leaf.path for leaf in parquet.schema if leaf.physical_type == "BYTE_ARRAY"]
            coded = ParquetFile(file, metadata=stored, read_dictionary=texts, **options)
            for at in range(stored.num_row_groups):
                group = stored.row_group(at)
                size = group.total_byte_size
                # A text is stored once however many rows repeat it. One row brings the dictionary.
                for leaf in map(group.column, range(group.num_columns)):
                    path = leaf.path_in_schema
                    is_read = not columns or f"{path}.".startswith(tuple(f"{c}." for c in columns))
                    if is_read and path in texts and leaf.has_dictionary_page and group.num_rows:
                        first = next(coded.iter_batches(1, [at], [path], use_threads=False))
                        size += leaf.num_values * max(map(_longest, first.columns), default=0)
                step = 2 * blocks.BLOCK_BYTES * group.num_rows // max(size, 1)
                step = min(max(step, 1), _MOST_ROWS)
                for batch in parquet.iter_batches(step, [at], columns, get_num_threads() > 1):
                    done += len(batch)
                    yield batch, self._source.size * done // stored.num_rows


def with_range_index(table: pa.Table, first: int) -> pa.Table:
    """pandas keeps evenly spaced ids as a range in the metadata, which fits only the whole table.

    If that index has a name, it becomes a column, as any other does. `first` counts from 0.
    """
    about = table.schema.pandas_metadata or {}
    match about.get("index_columns"):
        case [{"kind": "range", "name": str(name), "start": int(start), "step": int(step)}]:
            if name not in table.column_names:
                ids = range(start + step * first, start + step * (first + len(table)), step)
                kinds = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
                columns = [*about.get("columns", []), {"name": name, "field_name": name, **kinds}]
                about |= {"index_columns": [name], "columns": columns}
                metadata = table.schema.metadata | {b"pandas": json.dumps(about)}
                table = table.append_column(name, pa.array(ids, pa.int64()))
                return table.replace_schema_metadata(metadata)
    return table


def _longest(cells: pa.Array) -> int:
    """The bytes of the longest text in the dictionaries of a column, at any depth."""
    if pa.types.is_dictionary(cells.type):
        return pc.max(pc.binary_length(cells.dictionary)).as_py() or 0
    if pa.types.is_struct(cells.type):
        return max(map(_longest, cells.flatten()), default=0)
    return _longest(cells.values) if hasattr(cells, "values") else 0


def _gathered(batches: Iterable[tuple[pa.RecordBatch, int]]) -> Iterator[Part]:
    """Small batches joined, since each costs as much to rank as thousands of rows."""
    held, first, rows, size = [], 1, 0, 0
    for batch, done in batches:
        held.append(batch)
        rows, size = rows + len(batch), size + batch.get_total_buffer_size()
        if 2 * rows >= _MOST_ROWS or 2 * size >= blocks.BLOCK_BYTES:
            yield pa.Table.from_batches(held).combine_chunks(), range(first, first + rows), done
            held, first, rows, size = [], first + rows, 0, 0
    if rows:
        yield pa.Table.from_batches(held).combine_chunks(), range(first, first + rows), done
