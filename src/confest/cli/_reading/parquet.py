"""The table in a Parquet file."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING

import pyarrow as pa

from confest._frames.arrow import without_views
from confest._support.threads import ahead, get_num_threads
from confest.cli._reading import blocks
from confest.cli._reading.batch import distinct_names, find_column
from confest.cli._reading.blocks import Block
from confest.cli._reading.source import Source

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_MOST_PARQUET_ROWS = 1 << 17


class ParquetGrid:
    typed = True

    def __init__(
        self, source: Source, wanted: Sequence[str], counts: Collection[str], keep_others: bool
    ) -> None:
        self.source = source
        with self._open() as parquet:
            stored = parquet.schema_arrow
        self.names = [find_column(stored.names, name) for name in wanted]
        self.counts = {find_column(stored.names, name) for name in counts}
        self._columns = None if keep_others else list(dict.fromkeys(self.names))
        self.schema = self._plain(pa.Table.from_batches([], stored)).schema

    def blocks(self) -> Iterator[Block]:
        with self._open() as parquet:
            metadata, done = parquet.metadata, 0
            rows = metadata.num_rows
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            size = max(sum(group.total_byte_size for group in groups), 1)
            step = min(max(2 * blocks.BLOCK_BYTES * rows // size, 1), _MOST_PARQUET_ROWS)
            batches = parquet.iter_batches(
                step, columns=self._columns, use_threads=get_num_threads() > 1
            )
            for batch in ahead(repeat(partial(next, batches, None)), threads=1):
                if batch is None:
                    break
                numbers = range(done + 1, done + len(batch) + 1)
                done += len(batch)
                table = self._plain(pa.Table.from_batches([batch]))
                yield Block(table, numbers, self.source.size * done // max(rows, 1), done == rows)
        if not done:
            yield Block(pa.Table.from_batches([], self.schema), range(0), self.source.size, True)

    def _plain(self, table: pa.Table) -> pa.Table:
        """A new table, since the writer's metadata describes the old order of rows."""
        table = table.select(self._columns) if self._columns else table
        return without_views(pa.table(table.columns, names=distinct_names(table.column_names)))

    @contextmanager
    def _open(self) -> Iterator["ParquetFile"]:
        from pyarrow.parquet import ParquetFile

        with self.source.open() as file:
            try:
                # Without these, Arrow holds a whole row group, or all of them.
                yield ParquetFile(file, buffer_size=blocks.BLOCK_BYTES // 8, pre_buffer=False)
            except MemoryError:
                raise
            except (pa.ArrowException, OSError) as error:
                raise ValueError(f"the Parquet file is damaged or cut short: {error}") from error
