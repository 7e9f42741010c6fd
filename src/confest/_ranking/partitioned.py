"""A ranking of a Dask DataFrame, as a lazy graph of the steps that rank a table in memory.

Every task is a pure function of its input, so the scheduler can run it again if a worker is lost.
"""

from typing import Any

import narwhals as nw
import numpy as np

from confest._ranking.job import POSITION, SCORE, Job, Table, with_arrays

# Positions only have to be in order, so partitions get a fixed range each and are never counted.
_POSITIONS_PER_PARTITION = 2**36
# How many partitions' best rows one task merges.
_FAN_IN = 8


def rank_partitions(frame: Any, job: Job) -> Any:
    """The ranking as a Dask DataFrame; nothing is computed here."""
    if job.by:
        integers = job.sum_types(_table(frame._meta))
        sums = _mapped(frame, _sum_rows, job).shuffle(on=list(job.by), ignore_index=True)
        ranked = _mapped(sums, _rank_groups, job, integers)
    else:
        ranked = _mapped(frame, _rank_rows, job)

    if job.top is None:
        ranked = ranked.sort_values([SCORE, POSITION], ascending=[False, True], na_position="last")
    else:
        while ranked.npartitions > 1:
            merged = ranked.repartition(npartitions=-(-ranked.npartitions // _FAN_IN))
            ranked = _mapped(merged, _keep_best, job.top)
    return _mapped(ranked, _finish, bool(job.by))


def _mapped(frame: Any, step: Any, *arguments: object) -> Any:
    # Left to infer the columns, Dask would call the step with made-up counts.
    meta = step(frame._meta, *arguments)
    return frame.map_partitions(step, *arguments, meta=meta, clear_divisions=True)


def _table(partition: Any) -> Table:
    table: Table = nw.from_native(partition, eager_only=True)
    return table


def _first_position(partition_info: dict[str, int] | None) -> int:
    return partition_info["number"] * _POSITIONS_PER_PARTITION if partition_info else 0


def _rank_rows(partition: Any, job: Job, partition_info: dict[str, int] | None = None) -> Any:
    positions = _first_position(partition_info) + np.arange(len(partition))
    return job.rank_rows(with_arrays(_table(partition), {POSITION: positions})).to_native()


def _sum_rows(partition: Any, job: Job, partition_info: dict[str, int] | None = None) -> Any:
    return job.sum_rows(_table(partition), _first_position(partition_info)).to_native()


def _rank_groups(partition: Any, job: Job, integers: tuple[bool, bool]) -> Any:
    return job.rank_groups(job.merge_sums(_table(partition)), integers).to_native()


def _keep_best(partition: Any, top: int) -> Any:
    return partition.sort_values([SCORE, POSITION], ascending=[False, True]).head(top)


def _finish(partition: Any, grouped: bool) -> Any:
    partition = partition.drop(columns=POSITION)
    return partition.reset_index(drop=True) if grouped else partition
