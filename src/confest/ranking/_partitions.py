"""A ranking of a Dask DataFrame, as a lazy graph of the steps that rank a table in memory.

Every task is a pure function of its input, so the scheduler can run it again if a worker is lost.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from confest._frames.series import column_numbers, is_categorical
from confest._frames.tables import SCORE, as_table, with_arrays
from confest._inputs.advice import advise
from confest.ranking._count_columns import Total
from confest.ranking._job import Job, Rows, skipped_message
from confest.ranking._keys import CATEGORY, POSITION
from confest.ranking._sample_sort import mapped, shuffle_method, sort_partitions
from confest.ranking._stages import Stage, settled_on, stages_of
from confest.ranking._sums import merge_sums

# Positions only have to be in order, so partitions get a fixed range each and are never counted.
_POSITIONS_PER_PARTITION = 2**36
# How many partitions' results one task merges.
_FAN_IN = 8

_Info = dict[str, int] | None


def rank_partitions(frame: Any, job: Job) -> Any:
    """The ranking as a Dask DataFrame. Nothing is computed here."""
    job.check_columns(list(frame.columns))
    for name in job.counts.names:
        made_up = as_table(frame._meta_nonempty).get_column(name)
        if not is_categorical(made_up):  # unknown categories are made up as text
            column_numbers(made_up)
    totals = job.counts.totals(as_table(frame._meta))
    ranked = (_ranked_in_one_task if job.adjust or job.ranks else _ranked_in_stages)(
        frame, job, totals
    )
    if not job.skip:
        return ranked
    skipped = mapped(frame[job.counts.names], _count_skipped, job)
    warned = mapped(skipped.repartition(npartitions=1), _warn)
    return _beside(ranked, warned, _first, ranked._meta)


def _ranked_in_one_task(frame: Any, job: Job, totals: Sequence[Total]) -> Any:
    """An adjustment, and the rows' places, need all the rows that are ranked together."""
    if not job.keys:
        return mapped(frame.repartition(npartitions=1), _rank_rows, job)
    summed = mapped(frame[job.read_columns], _sum_rows, job)
    summed = _reduced(summed, lambda joined: mapped(joined, _merge_sums, job))
    return mapped(summed, _rank_sums, job, totals)


def _rank_rows(partition: Any, job: Job) -> Any:
    rows = job.rows(job.usable(as_table(partition)))
    return settled_on(job, rows).ranked(rows).to_native()


def _rank_sums(partition: Any, job: Job, totals: Sequence[Total]) -> Any:
    rows = job.groups(as_table(partition), totals)
    return _finish(settled_on(job, rows).ranked(rows).to_native(), grouped=True)


def _ranked_in_stages(frame: Any, job: Job, totals: Sequence[Total]) -> Any:
    rows = _summed(frame[job.read_columns], job) if job.keys else frame
    settled: Any = job
    for stage in stages_of(job):
        read = rows if job.keys else rows[job.read_columns]
        found = _beside(read, settled, _gather, _box(), totals, stage)
        found = _reduced(found, lambda boxes, stage=stage: _beside(boxes, stage, _merge, _box()))
        settled = _beside(found, settled, _apply, _box(), stage)
        if not job.keys:
            # Fused with its own reading of the table, which then need not be held until the next.
            settled = settled.optimize()
    meta = _rank(rows._meta, settled_on(job, _rows(rows._meta, job, totals, None)), totals)
    return _merged(_beside(rows, settled, _rank, meta, totals), job)


def _summed(frame: Any, job: Job) -> Any:
    summed = mapped(frame, _sum_rows, job)
    groups = list(dict.fromkeys([*job.by, *job.within]))
    summed = summed.shuffle(groups, ignore_index=True, shuffle_method=shuffle_method(summed))
    return mapped(summed, _merge_sums, job)


def _merged(ranked: Any, job: Job) -> Any:
    """One ranking, from a ranking of each partition."""
    if job.within and ranked.npartitions > 1:
        ranked = ranked.shuffle(list(job.within), shuffle_method=shuffle_method(ranked))
        ranked = mapped(ranked, _keep_best, job)
    if job.within or job.top is None:
        ranked = sort_partitions(ranked, job.ascending)
    else:
        ranked = _reduced(ranked, lambda joined: mapped(joined, _keep_best, job))
    return mapped(ranked, _finish, bool(job.keys))


def _reduced(frame: Any, merge: Any) -> Any:
    while frame.npartitions > 1:
        frame = merge(frame.repartition(npartitions=-(-frame.npartitions // _FAN_IN)))
    return frame


def _beside(frame: Any, other: Any, step: Any, meta: Any, *arguments: object) -> Any:
    """Run a step on each partition, and on `other` or the only partition of that."""
    return frame.map_partitions(
        step, other, *arguments, meta=meta, align_dataframes=False, clear_divisions=True
    )


def _box(*held: object) -> Any:
    """A partition that carries any objects through the graph."""
    import pandas as pd

    return pd.Series(np.fromiter(held, object, len(held)), dtype=object, name="held")


def _job_in(box: Any) -> Job:
    job: Job = box if isinstance(box, Job) else box.iloc[0]
    return job


@contextmanager
def _reading(partition_info: _Info) -> Iterator[int]:
    """The position of a partition's first row. An error's own position needs the partition too."""
    number = partition_info["number"] if partition_info else 0
    try:
        yield number * _POSITIONS_PER_PARTITION
    except ValueError as error:
        raise ValueError(f"in partition {number}, {error}") from error


def _rows(partition: Any, job: Job, totals: Sequence[Total], partition_info: _Info) -> Rows:
    if job.keys:
        table, counts, _ = job.groups(as_table(partition), totals)
        positions = table.get_column(POSITION).to_numpy()
    else:
        with _reading(partition_info) as first:
            table, counts, _ = job.rows(job.usable(as_table(partition)))
        positions = first + np.arange(len(table))
    names = [POSITION, CATEGORY] if job.within else [POSITION]
    return Rows(with_arrays(table, dict.fromkeys(names, positions)), counts, positions)


def _gather(
    partition: Any, box: Any, totals: Sequence[Total], stage: Stage, partition_info: _Info = None
) -> Any:
    job = _job_in(box)
    return _box(stage.gather(job, [_rows(partition, job, totals, partition_info)]))


def _merge(boxes: Any, stage: Stage) -> Any:
    return _box(stage.merge(list(boxes)))


def _apply(found: Any, box: Any, stage: Stage) -> Any:
    return _box(stage.apply(_job_in(box), found.iloc[0]))


def _rank(partition: Any, box: Any, totals: Sequence[Total], partition_info: _Info = None) -> Any:
    job = _job_in(box)
    return job.ranked(_rows(partition, job, totals, partition_info)).to_native()


def _sum_rows(partition: Any, job: Job, partition_info: _Info = None) -> Any:
    with _reading(partition_info) as first:
        return merge_sums(job.addends(job.usable(as_table(partition)), first), job.keys).to_native()


def _merge_sums(partition: Any, job: Job) -> Any:
    return merge_sums(as_table(partition), job.keys).to_native()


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
