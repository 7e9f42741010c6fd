"""A ranking of Arrow batches as they arrive, which keeps only running sums or the best rows.

The result is the same wherever the batches are cut. Importing this module needs PyArrow.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np
import pyarrow as pa

from confest._families.family import prior_at
from confest._frames import arrow
from confest._frames.tables import SCORE, Table, as_table, take_rows, with_arrays
from confest._inputs.advice import advise
from confest._inputs.counts import InvalidCountsError
from confest.ranking import _stages
from confest.ranking._contenders import contenders
from confest.ranking._job import DEFAULT, Job, Rows, skipped_message
from confest.ranking._keys import CATEGORY, POSITION
from confest.ranking._streams import Batches, Findings
from confest.ranking._sums import merge_sums

# A merge looks up every group again, which is little beside this many new rows for each.
_ROWS_PER_GROUP = 4
_MOST_ROWS = 2**20
_COUNTED_UP_TO = 0.05


def rank_batches(batches: Batches, job: Job) -> pa.Table:
    """What the batches would give as one table in memory."""
    reader = Reader(batches, job)
    if job.keys or job.top is None or job.ranks:
        rows = (
            _summed(reader, job) if job.keys else job.rows(_joined(t for t, _ in reader.tables()))
        )
        if job.keys:
            batches.on_sums(rows.table.to_native())
        job = _stages.settled_on(job, rows, batches.progress)
        ranked = job.ranked(rows).to_native()
    else:
        job, ranked = rank_best(reader, job)
    rate, errors = job.threshold[1:3] if job.threshold else (None, None)
    counted = (errors.discoveries(_COUNTED_UP_TO), errors.tested) if errors else (0, 0)
    batches.on_result(Findings(job.prior if job.fitted else None, rate, *counted))
    return ranked


class Reader:
    """The batches' rows that are not skipped, as often as a ranking asks for them."""

    def __init__(self, batches: Batches, job: Job, *, warns: bool = True) -> None:
        self.batches, self._job, self._warns = batches, job, warns
        self._length: int | None = None

    def tables(self) -> Iterator[tuple[Table, int]]:
        """Each with the position at which it starts."""
        seen = skipped = 0
        for batch in self.batches.read():
            if not seen:
                self._job.check_columns(batch.column_names)
            usable = self._job.usable(as_table(arrow.without_views(batch)))
            yield usable, seen
            seen, skipped = seen + len(batch), skipped + len(batch) - len(usable)
        if self._length not in (None, seen):
            raise ValueError("the table changed while it was read; rank it once it is complete")
        if skipped and self._warns and self._length is None:
            advise(skipped_message(skipped))
        self._length = seen

    def rows(self) -> Iterator[Rows]:
        for table, first in self.tables():
            with _counting_from(first):
                rows = self._job.rows(table)
            yield rows


def rank_best(reader: Reader, job: Job) -> tuple[Job, pa.Table]:
    """The settled job, and its top rows."""
    if _stages.stages_of(job):
        reader.batches.will_reread()
    readings = [reader.rows()]
    if job.prior == DEFAULT:  # most tables need no fit, and are then read only once
        surveys = [_stages.survey(job, [first := next(readings[0])])]
        if guess := _stages.unfitted(job, surveys[0]):

            def surveyed(rows: Rows) -> Rows:
                surveys[:] = [_stages.merged([*surveys, _stages.survey(job, [rows])])]
                return rows

            ranked = _best(chain([first], map(surveyed, readings.pop())), guess)
            if _stages.unfitted(job, surveys[0]) == guess:
                return guess, ranked
        else:
            readings = [chain([first], readings[0])]

    def read() -> Iterator[Rows]:
        return readings.pop() if readings else reader.rows()

    job = _stages.settled(job, read, reader.batches.progress)
    return job, _best(read(), job)


@contextmanager
def _counting_from(first: int) -> Iterator[None]:
    try:
        yield
    except InvalidCountsError as error:
        if first:
            error.args = (f"counting from position {first}, {error}",)
            error.position = (first + error.position[0],)
        raise


def _summed(reader: Reader, job: Job) -> Rows:
    """Rows wait until they are worth a merge."""
    merged: list[Table] = []
    waiting: list[Table] = []
    schemas: dict[str, pa.Schema] = {}
    start = count = 0

    def merge() -> Table:
        with _counting_from(start):
            addends = job.addends(_joined(waiting), start)
        waiting.clear()
        return merge_sums(_joined([*merged, addends]), job.keys)

    for table, first in reader.tables():
        groups = sum(map(len, merged))
        if count >= max(_stages.ROWS_PER_STEP, groups, min(_ROWS_PER_GROUP * groups, _MOST_ROWS)):
            merged, start, count = [merge()], first, 0
        schema = table.to_native().select(job.counts.names).schema
        schemas[str(schema)] = schema
        waiting.append(as_table(table.to_native().select(job.read_columns)))
        count += len(table)
    types = _joined(as_table(schema.empty_table()) for schema in schemas.values())
    sums = job.groups(merge(), job.counts.totals(types))
    return Rows(sums.table.drop(POSITION), sums.counts)


def _best(batches: Iterable[Rows], job: Job) -> pa.Table:
    def keep_best(ranked: Table) -> Table:
        # Earlier rows stand first, so ties need no positions.
        order, categories = job.order(ranked, ranked.get_column(SCORE).to_numpy())
        kept = take_rows(ranked, order)
        return kept if categories is None else with_arrays(kept, {CATEGORY: categories})

    best: list[Table] = []  # a ranking, then those of later batches
    first = 0
    for rows in batches:
        if (found := _best_of(rows, first, best[0].to_native() if best else None, job)) is not None:
            best.append(found)
            if sum(max(len(later), 1) for later in best[1:]) > len(best[0]) // 2:
                best = [keep_best(_joined(best))]
        first += len(rows.table)
    return keep_best(_joined(best)).drop(CATEGORY, strict=False).to_native()


def _best_of(rows: Rows, first: int, best: pa.Table | None, job: Job) -> Table | None:
    """None if the rows add nothing to the best so far, not even a wider type."""
    prior = job.priors(rows)
    scores = job.scores(rows.counts, prior, positions=first)
    if best is not None and (places := contenders(rows.table, scores, best, job)) is not None:
        if not places.size and set(rows.table.to_native().schema) <= set(best.schema):
            return None
        rows, scores, prior = rows.take(places), scores[places], prior_at(prior, places)
    if job.within:
        positions = first + np.arange(len(rows.table))
        rows = Rows(with_arrays(rows.table, {CATEGORY: positions}), rows.counts)
    return job.kept(rows, prior, scores)


def _joined(tables: Iterable[Table]) -> Table:
    return as_table(arrow.joined([table.to_native() for table in tables]))
