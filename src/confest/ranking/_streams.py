"""Tables that come in Arrow batches. Importing this module needs PyArrow."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, Self

import pyarrow as pa

from confest._frames import arrow
from confest._frames.tables import check_column
from confest._inputs.options import Progress
from confest.ranking import _stages
from confest.ranking._job import PriorSource

_MOST_BYTES_HELD = 2**25


class Findings(NamedTuple):
    """What a ranking learnt from all its rows. `discoveries` have a q-value of 0.05 or less."""

    fitted: PriorSource | None
    rate: float | None
    discoveries: int
    tested: int


@dataclass
class Batches:
    """`read` gives one Arrow table or more, and the same rows at each call.

    A column may be integers in one table and floats in another. `on_sums` is shown the sums of all
    the groups before they are ranked, and `progress` follows a model's fit.
    """

    read: Callable[[], Iterable[pa.Table]]
    on_sums: Callable[[pa.Table], None] = lambda sums: None
    on_result: Callable[[Findings], None] = lambda findings: None
    progress: Progress | None = None

    def will_reread(self) -> None:
        """Called before the first reading, if others may follow."""

    def distinct(self, name: str, argument: str) -> pa.Table:
        self.will_reread()
        found: list[pa.Table] = []
        for table in self.read():
            check_column(table.column_names, name, argument)
            column = arrow.joined([*found, arrow.without_views(table.select([name]))])
            found = [arrow.take_rows(column, arrow.groups(column.columns)[1])]
        return found[0]


class Stream(Batches):
    """A reader that runs once. If it is needed again, it is copied to a temporary file."""

    def __init__(self, reader: pa.RecordBatchReader) -> None:
        super().__init__(lambda: in_steps(reader.schema, self._batches()))
        self._reader, self._copy = reader, SpooledTemporaryFile(_MOST_BYTES_HELD)  # noqa: SIM115
        self._copying = self._copied = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._reader.close()  # DuckDB allows a connection one open result
        self._copy.close()

    def will_reread(self) -> None:
        self._copying = True

    def _batches(self) -> Iterator[pa.RecordBatch]:
        if self._copied:
            self._copy.seek(0)
            yield from pa.ipc.open_stream(self._copy)
        elif self._copying:
            writer = pa.ipc.new_stream(self._copy, self._reader.schema)
            for batch in self._reader:
                writer.write_batch(batch)
                yield batch
            writer.close()
            self._copied = True
        else:
            yield from self._reader


def in_steps(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Small batches joined, since a step has a fixed cost. At least one table, even if empty."""
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        if rows >= _stages.ROWS_PER_STEP or size >= _MOST_BYTES_HELD:
            yield pa.Table.from_batches(waiting, schema)
            waiting, rows, size = [], 0, 0
        waiting.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
    yield pa.Table.from_batches(waiting, schema)
