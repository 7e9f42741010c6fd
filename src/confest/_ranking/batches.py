"""A ranking of Arrow batches as they arrive, which keeps only running sums or the best rows.

Importing this module needs PyArrow.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from confest._inputs import arrow
from confest._inputs.advice import advise
from confest._inputs.counts import InvalidCountsError
from confest._inputs.tables import SCORE, Table, as_table, take_rows, with_arrays
from confest._ranking import sums
from confest._ranking.job import Job, skipped_message
from confest._ranking.keys import CATEGORY, POSITION

# A step has a fixed cost, so small batches are joined first.
_ROWS_PER_STEP = 2**18


def rank_batches(schema: pa.Schema, batches: Iterable[pa.RecordBatch], job: Job) -> pa.Table:
    """What `job.run` gives for all the batches together."""
    job.check_columns(schema.names)
    if not job.keys and (job.options.top is None or job.prior.needs_all_rows):
        return job.run(as_table(pa.Table.from_batches(batches, schema))).to_native()
    pieces = _pieces(schema, batches)
    if job.keys:
        summed = _folded(pieces, job, job.sum_rows, lambda part: sums.merge_sums(part, job.keys))
        totals = job.counts.totals(as_table(schema.empty_table()))
        return job.rank_sums(summed, totals).to_native().drop_columns(POSITION)

    def best_rows(rows: Table, first: int) -> Table:
        places = {CATEGORY: first + np.arange(len(rows))} if job.options.within else {}
        return job.rank_rows(with_arrays(rows, places))

    def keep_best(ranked: Table) -> Table:
        # Earlier rows stand first, so ties need no positions.
        order, categories = job.order(ranked, ranked.get_column(SCORE).to_numpy())
        kept = take_rows(ranked, order)
        return kept if categories is None else with_arrays(kept, {CATEGORY: categories})

    return _folded(pieces, job, best_rows, keep_best).drop(CATEGORY, strict=False).to_native()


def _pieces(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """At least one table, even if it is empty."""
    waiting: list[pa.RecordBatch] = []
    rows = 0
    for batch in batches:
        if rows >= _ROWS_PER_STEP:
            yield pa.Table.from_batches(waiting, schema)
            waiting, rows = [], 0
        waiting.append(batch)
        rows += len(batch)
    yield pa.Table.from_batches(waiting, schema)


def _folded(
    pieces: Iterable[pa.Table],
    job: Job,
    reduce: Callable[[Table, int], Table],
    merge: Callable[[Table], Table],
) -> Table:
    """`reduce` takes usable rows and the first one's position; `merge`, its results joined."""
    parts: list[pa.Table] = []
    seen = skipped = waiting = 0
    for piece in pieces:
        usable = job.usable(as_table(arrow.without_views(piece)))
        try:
            parts.append(reduce(usable, seen).to_native())
        except InvalidCountsError as error:
            if seen:
                error.args = (f"counting from position {seen}, {error}",)
                error.position = (seen + error.position[0],)
            raise
        seen, skipped = seen + len(piece), skipped + len(piece) - len(usable)
        waiting += len(parts[-1]) if len(parts) > 1 else 0
        if waiting >= max(len(parts[0]), 1):  # so that merging takes linear time in all
            parts, waiting = [merge(_joined(parts)).to_native()], 0
    if skipped:
        advise(skipped_message(skipped))
    return as_table(parts[0]) if len(parts) == 1 else merge(_joined(parts))


def _joined(parts: list[pa.Table]) -> Table:
    # The indices of a dictionary may have been widened in some parts.
    return as_table(pa.concat_tables(parts, promote_options="permissive"))
