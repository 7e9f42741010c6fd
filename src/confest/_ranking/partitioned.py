"""A ranking of a Dask DataFrame, as a lazy graph of the steps that rank a table in memory.

Every task is a pure function of its input, so the scheduler can run it again if a worker is lost.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from confest._frames.series import column_numbers, is_categorical
from confest._frames.tables import SCORE, Table, as_table, select, with_arrays
from confest._inputs.advice import advise
from confest._ranking import sums
from confest._ranking.job import Job, skipped_message
from confest._ranking.keys import CATEGORY, POSITION
from confest._ranking.kinds import Shapes, Total
from confest._ranking.sample_sort import mapped, shuffle_method, sort_partitions

# Positions only have to be in order, so partitions get a fixed range each and are never counted.
_POSITIONS_PER_PARTITION = 2**36
# How many partitions' best rows one task merges.
_FAN_IN = 8
_MARK = "mark"

_Info = dict[str, int] | None


def rank_partitions(frame: Any, job: Job) -> Any:
    """The ranking as a Dask DataFrame. Nothing is computed here, unless a prior must be fitted."""
    job.check_columns(list(frame.columns))
    for name in job.count_columns:
        made_up = as_table(frame._meta_nonempty).get_column(name)
        if not is_categorical(made_up):  # unknown categories are made up as text
            column_numbers(made_up)
    if job.keys:
        frame = frame[[*job.keys, *job.count_columns]]
    if job.prior.needs_all_rows:
        return _fit_to_sums(frame, job) if job.keys else _fit_to_rows(frame, job)
    if job.keys:
        ranked = mapped(_summed(frame, job), _rank_sums, job, _totals(frame, job))
    else:
        ranked = mapped(frame, _rank_rows, job, None)
    ranked = _merged(ranked, job)
    if not job.options.skip:
        return ranked
    # A reduction, since older Dask would copy a mapped step, and its warning, into each partition.
    skipped = _skipped(frame, job)
    warned = skipped.reduction(np.sum, _warn, split_every=False, meta=skipped._meta)
    return _beside(ranked, warned, _first, ranked._meta)


def _totals(frame: Any, job: Job) -> Sequence[Total]:
    return job.counts.totals(as_table(frame._meta))


def _summed(frame: Any, job: Job) -> Any:
    summed = mapped(frame, _sum_rows, job)
    summed = summed.shuffle(job.keys, ignore_index=True, shuffle_method=shuffle_method(summed))
    return mapped(summed, _merge_sums, job)


def _merged(ranked: Any, job: Job) -> Any:
    """One ranking, from a ranking of each partition."""
    options = job.options
    if options.within and ranked.npartitions > 1:
        ranked = ranked.shuffle(list(options.within), shuffle_method=shuffle_method(ranked))
        ranked = mapped(ranked, _keep_best, job)
    if options.within or options.top is None:
        ranked = sort_partitions(ranked, options.ascending)
    else:
        while ranked.npartitions > 1:
            merged = ranked.repartition(npartitions=-(-ranked.npartitions // _FAN_IN))
            ranked = mapped(merged, _keep_best, job)
    return mapped(ranked, _finish, bool(job.keys))


def _fit_to_sums(frame: Any, job: Job) -> Any:
    """The sums are all that the result holds, so once gathered they are ranked here."""
    import dask.dataframe as dd
    from dask import config

    summed = _gathered(_summed(frame, job), frame, job)
    ranked = job.rank_sums(as_table(summed), _totals(frame, job)).to_native()
    with config.set({"dataframe.convert-string": False}):  # or keys such as dates become text
        return dd.from_pandas(_finish(ranked, grouped=True), npartitions=1)  # type: ignore[no-untyped-call]


def _fit_to_rows(frame: Any, job: Job) -> Any:
    """The other columns stay on the cluster, and each partition is sent its rows' priors."""
    import dask.dataframe as dd
    import pandas as pd

    rows = _gathered(mapped(frame, _rows_to_fit, job), frame, job)
    table = as_table(rows.drop(columns=POSITION))
    shapes = job.prior.shapes(table, job.counts.read(table))
    if not any(map(np.ndim, shapes)):
        return _merged(mapped(frame, _rank_rows, job, shapes), job)
    sent = pd.DataFrame({_MARK: _marks(table)} | {f"shape_{k}": s for k, s in enumerate(shapes)})
    starts = np.arange(frame.npartitions + 1) * _POSITIONS_PER_PARTITION
    cuts = np.searchsorted(rows[POSITION].to_numpy(), starts)
    parts = [sent.iloc[start:end] for start, end in pairwise(cuts)]
    priors = dd.from_map(_first, parts, meta=sent.iloc[:0])  # type: ignore[no-untyped-call]
    meta = _rank_rows(frame._meta, job, None)
    return _merged(_beside(frame, priors, _rank_with_priors, meta, job), job)


def _gathered(wanted: Any, frame: Any, job: Job) -> Any:
    """Compute something of a frame, and count its skipped rows in the same pass."""
    if not job.options.skip:
        return wanted.compute().reset_index(drop=True)
    import dask

    found, skipped = dask.compute(wanted, _skipped(frame, job))  # type: ignore[attr-defined, no-untyped-call]
    _warn(skipped)
    return found.reset_index(drop=True)


def _beside(frame: Any, other: Any, step: Any, meta: Any, *arguments: object) -> Any:
    """Run a step on each partition and its like in `other`, or the only one there."""
    return frame.map_partitions(
        step, other, *arguments, meta=meta, align_dataframes=False, clear_divisions=True
    )


def _skipped(frame: Any, job: Job) -> Any:
    return mapped(frame, _count_skipped, job)


@contextmanager
def _reading(partition_info: _Info) -> Iterator[int]:
    """The position of a partition's first row. An error's own position needs the partition too."""
    number = partition_info["number"] if partition_info else 0
    try:
        yield number * _POSITIONS_PER_PARTITION
    except ValueError as error:
        raise ValueError(f"in partition {number}, {error}") from error


def _placed(table: Table, job: Job, first: int) -> Table:
    names = [POSITION, CATEGORY] if job.options.within else [POSITION]
    return with_arrays(table, dict.fromkeys(names, first + np.arange(len(table))))


def _rank_rows(
    partition: Any, job: Job, shapes: Shapes | None, partition_info: _Info = None
) -> Any:
    with _reading(partition_info) as first:
        table = _placed(job.usable(as_table(partition)), job, first)
        return job.rank_rows(table, shapes).to_native()


def _sum_rows(partition: Any, job: Job, partition_info: _Info = None) -> Any:
    with _reading(partition_info) as first:
        return job.sum_rows(job.usable(as_table(partition)), first).to_native()


def _merge_sums(partition: Any, job: Job) -> Any:
    return sums.merge_sums(as_table(partition), job.keys).to_native()


def _rank_sums(partition: Any, job: Job, totals: Sequence[Total]) -> Any:
    if job.options.within:
        partition = partition.assign(**{CATEGORY: partition[POSITION]})
    return job.rank_sums(as_table(partition), totals).to_native()


def _fitted_columns(table: Table, job: Job) -> Table:
    return select(table, list(dict.fromkeys([*job.prior.columns, *job.count_columns])))


def _rows_to_fit(partition: Any, job: Job, partition_info: _Info = None) -> Any:
    with _reading(partition_info) as first:
        rows = job.usable(_fitted_columns(as_table(partition), job))
        job.counts.read(rows)
    rows = with_arrays(rows, {POSITION: first + np.arange(len(rows))})
    return rows.to_native().reset_index(drop=True)


def _marks(rows: Table) -> Any:
    """A hash of each row, by which a partition tells that it holds the rows that were fitted."""
    import pandas as pd

    return pd.util.hash_pandas_object(rows.to_native(), index=False).to_numpy()


def _rank_with_priors(partition: Any, sent: Any, job: Job, partition_info: _Info = None) -> Any:
    marks, *shapes = (sent[name].to_numpy() for name in sent.columns)
    with _reading(partition_info) as first:
        table = job.usable(as_table(partition))
        if not np.array_equal(marks, _marks(_fitted_columns(table, job))):
            raise ValueError(
                "the rows are not those that the prior was fitted to: the table has changed, or "
                "comes in another order each time that it is computed; call persist() on it first"
            )
        return job.rank_rows(_placed(table, job, first), tuple(shapes)).to_native()


def _keep_best(partition: Any, job: Job) -> Any:
    partition = partition.take(np.argsort(partition[POSITION].to_numpy()))
    order, categories = job.order(as_table(partition), partition[SCORE].to_numpy())
    kept = partition.take(order)
    return kept if categories is None else kept.assign(**{CATEGORY: categories})


def _finish(partition: Any, grouped: bool) -> Any:
    partition = partition.drop(columns=[POSITION, CATEGORY], errors="ignore")
    return partition.reset_index(drop=True) if grouped else partition


def _count_skipped(partition: Any, job: Job) -> Any:
    import pandas as pd

    return pd.Series([job.counts.impossible(as_table(partition)).sum()], dtype=np.int64)


def _warn(skipped: Any) -> Any:
    if rows := int(skipped.sum()):
        worker = sys.modules.get("distributed.worker")  # another thread may be importing it
        if worker and hasattr(getattr(worker, "thread_state", None), "execution_state"):
            worker.warn(skipped_message(rows))  # a worker's own warnings reach only its log
        else:
            advise(skipped_message(rows))
    return skipped


def _first(partition: Any, *_: Any) -> Any:
    return partition
