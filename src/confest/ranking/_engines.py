"""A ranking of a Spark or Ibis table, which fetches little more than the result needs.

Importing this module needs PyArrow.
"""

from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa

from confest._frames import arrow
from confest._frames.tables import SCORE, Table, as_table, batch_reader, with_arrays
from confest._inputs.advice import advise
from confest._inputs.numbers import MOST_TRIALS
from confest.ranking import _sums
from confest.ranking._batches import Reader, rank_batches, rank_best
from confest.ranking._job import Job, skipped_message
from confest.ranking._keys import POSITION
from confest.ranking._stages import settled_on
from confest.ranking._streams import Batches, in_steps

_ADDED, _REPEATS, _SUM = "__confest_added", "__confest_repeats", "__confest_sum_{}"
_MOST_LISTED = 10_000  # values in a query's filter


def rank_in_engine(query: nw.LazyFrame[Any], job: Job) -> pa.Table:
    if job.keys:
        totals = job.counts.totals(_fetched(query.select(job.counts.names).head(0)))
        groups = job.groups(_sums.merge_sums(_addends(query, job), job.keys), totals)
        return settled_on(job, groups).ranked(groups).drop(POSITION).to_native()
    by_counts = job.top and job.score != "draw" and not job.ranks
    if not by_counts or len(job.read_columns) == len(query.collect_schema()):
        return rank_batches(_batches_of(query), job)
    # The counts alone find the top. Then only rows with such counts are fetched whole.
    job, best = rank_best(Reader(_batches_of(query.select(job.read_columns)), job), job)
    if len(best) <= _MOST_LISTED and not best[SCORE].null_count:
        for name in job.counts.names:
            if (
                best[name].type in (pa.int64(), pa.int32(), pa.float64())
                and not best[name].null_count
            ):
                query = query.filter(nw.col(name).is_in(best[name].unique().to_pylist()))
    return rank_best(Reader(_batches_of(query), job, warns=False), job)[1]


def _batches_of(query: nw.LazyFrame[Any]) -> Batches:
    def read() -> Iterator[pa.Table]:
        with batch_reader(query) as reader:
            yield from in_steps(reader.schema, reader)

    return Batches(read)


def _fetched(query: nw.LazyFrame[Any]) -> Table:
    return as_table(arrow.without_views(query.collect(backend="pyarrow").to_native()))


def _addends(query: nw.LazyFrame[Any], job: Job) -> Table:
    """The engine adds up the rows that are plainly valid, and counts the repeats of the others.

    Those are then checked here, like the rows of any table.
    """
    names, types = job.counts.names, query.collect_schema()
    numeric = all(types[name].is_numeric() or types[name] == nw.Boolean for name in names)
    counts = [nw.col(name).cast(nw.Float64) if numeric else nw.lit(-1.0) for name in names]
    sums = {_SUM.format(k): count for k, count in enumerate(counts)}
    in_range = ((nw.col(name) >= 0) & (nw.col(name) < MOST_TRIALS) for name in sums)
    added = nw.all_horizontal(job.counts.addable(*map(nw.col, sums)), *in_range, ignore_nulls=False)
    found = _fetched(
        query.select(job.read_columns)
        .with_columns(**sums)
        .with_columns(added.fill_null(False).alias(_ADDED))
        .with_columns(nw.when(~nw.col(_ADDED)).then(nw.col(name)).alias(name) for name in names)
        .group_by(*job.keys, _ADDED, *names, drop_null_keys=False)
        .agg(nw.col(*sums).sum(), nw.len().alias(_REPEATS))
        .sort(*job.keys, _ADDED, *names, nulls_last=True)
    )
    found = with_arrays(found, {POSITION: np.arange(len(found))})
    summed = found.filter(nw.col(_ADDED)).drop(names).rename(dict(zip(sums, names, strict=True)))
    others = found.filter(~nw.col(_ADDED))
    usable = job.usable(others)
    if skipped := int(others[_REPEATS].to_numpy().sum() - usable[_REPEATS].to_numpy().sum()):
        advise(skipped_message(skipped))
    addends = []
    for table, repeats in (summed, 1), (usable, usable[_REPEATS].to_numpy()):
        statistics = tuple(count * repeats for count in job.counts.read(table))
        rows = _sums.addends(table, job.keys, job.family, statistics, 0)
        addends.append(with_arrays(rows, {POSITION: table[POSITION].to_numpy()}).to_native())
    return as_table(arrow.joined(addends))
