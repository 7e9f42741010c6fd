"""A ranking of a Dask DataFrame, as a lazy graph of the steps that rank a table in memory.

Every task is a pure function of its input, so the scheduler can run it again if a worker is lost.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from confest._inputs.series import column_numbers, is_categorical
from confest._inputs.tables import as_table, with_arrays
from confest.ranking._job import POSITION, Job
from confest.ranking._sample_sort import in_order, mapped, shuffle_method, sort_partitions

# Positions only have to be in order, so partitions get a fixed range each and are never counted.
_POSITIONS_PER_PARTITION = 2**36
# How many partitions' best rows one task merges.
_FAN_IN = 8


def rank_partitions(frame: Any, job: Job) -> Any:
    """The ranking as a Dask DataFrame; nothing is computed here."""
    job.check_columns(list(frame.columns))
    for name in job.trials, job.successes:
        made_up = as_table(frame._meta_nonempty).get_column(name)
        if not is_categorical(made_up):  # unknown categories are made up as text
            column_numbers(made_up)

    if job.by:
        integers = job.sum_types(as_table(frame._meta))
        sums = mapped(frame, _sum_rows, job)
        sums = sums.shuffle(list(job.by), ignore_index=True, shuffle_method=shuffle_method(sums))
        ranked = mapped(sums, _rank_groups, job, integers)
    else:
        ranked = mapped(frame, _rank_rows, job)

    if job.top is None:
        ranked = sort_partitions(ranked)
    else:
        while ranked.npartitions > 1:
            merged = ranked.repartition(npartitions=-(-ranked.npartitions // _FAN_IN))
            ranked = mapped(merged, _keep_best, job.top)
    return mapped(ranked, _finish, bool(job.by))


@contextmanager
def _reading(partition_info: dict[str, int] | None) -> Iterator[int]:
    """The position of a partition's first row. An error's own position needs the partition too."""
    number = partition_info["number"] if partition_info else 0
    try:
        yield number * _POSITIONS_PER_PARTITION
    except ValueError as error:
        raise ValueError(f"in partition {number}, {error}") from error


def _rank_rows(partition: Any, job: Job, partition_info: dict[str, int] | None = None) -> Any:
    with _reading(partition_info) as first:
        positions = first + np.arange(len(partition))
        return job.rank_rows(with_arrays(as_table(partition), {POSITION: positions})).to_native()


def _sum_rows(partition: Any, job: Job, partition_info: dict[str, int] | None = None) -> Any:
    with _reading(partition_info) as first:
        return job.sum_rows(as_table(partition), first).to_native()


def _rank_groups(partition: Any, job: Job, integers: tuple[bool, bool]) -> Any:
    return job.rank_groups(job.merge_sums(as_table(partition)), integers).to_native()


def _keep_best(partition: Any, top: int) -> Any:
    return in_order(partition).head(top)


def _finish(partition: Any, grouped: bool) -> Any:
    partition = partition.drop(columns=POSITION)
    return partition.reset_index(drop=True) if grouped else partition
