"""The table in a file whose cells have types: Parquet, Feather or JSON."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import repeat

import pyarrow as pa

from confest._frames.arrow import without_views
from confest._support.threads import ahead
from confest.cli._reading.batch import distinct_names, find_column
from confest.cli._reading.blocks import Block
from confest.cli._reading.columnar import Feather, Parquet, with_range_index
from confest.cli._reading.records import Records
from confest.cli._reading.source import FileOptions, Source
from confest.cli._reading.spans import is_unwritable, spelled

_FORMS: dict[str, type[Parquet | Feather | Records]] = {
    "parquet": Parquet,
    "feather": Feather,
    "json": Records,
}


class TypedGrid:
    typed = True

    def __init__(
        self,
        source: Source,
        wanted: Sequence[str],
        counts: Collection[str],
        options: FileOptions,
        keep_others: bool,
    ) -> None:
        self.source, self._keep_types = source, options.keep_types
        with self._explaining_failure():
            self._file = _FORMS[source.kind](source)
        stored = self._file.schema
        self.names = [find_column(stored.names, name) for name in wanted]
        self.counts = {find_column(stored.names, name) for name in counts}
        self._columns = None if keep_others else list(dict.fromkeys(self.names))
        self._keeps_index = options.verbatim and keep_others
        self.schema = self._plain(pa.Table.from_batches([], stored), 1).schema

    def blocks(self) -> Iterator[Block]:
        held = Block(pa.Table.from_batches([], self.schema), range(0), 0, False)
        parts = self._file.read(self._columns)
        with self._explaining_failure():
            for part in ahead(repeat(partial(next, parts, None)), threads=1):
                if part is None:
                    break
                if len(held.table):
                    yield held
                held = Block(self._plain(part[0], part[1][0]), part[1], part[2], last=False)
        yield Block(held.table, held.row_numbers, self.source.size, True)

    def _plain(self, table: pa.Table, first_row: int) -> pa.Table:
        """The table's metadata describes the old order of rows. A column's may name its type."""
        table = table.select(self._columns) if self._columns else table
        stored = table.num_columns
        if self._keeps_index:
            table = with_range_index(table, first_row - 1)
        if self._keep_types and not any(map(is_unwritable, self._file.schema)):
            return without_views(table)
        fields = map(self._file.schema.field, self._columns) if self._columns else self._file.schema
        columns = [*map(spelled, table.columns, fields), *table.columns[stored:]]
        return without_views(pa.table(columns, names=distinct_names(table.column_names)))

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except (pa.ArrowException, OSError) as error:
            form = "JSON" if self.source.kind == "json" else self.source.kind.title()
            raise ValueError(f"the {form} file is damaged or cut short: {error}") from error
