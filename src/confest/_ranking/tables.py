"""Run a ranking on whichever kind of table it was given."""

from typing import Any

import narwhals.stable.v2 as nw

from confest._frames.tables import as_table, batch_reader, is_dask_table, like, maybe_table
from confest._ranking.job import Job
from confest._ranking.partitioned import rank_partitions
from confest._ranking.parts import Parts


def rank_table(frame: Any, job: Job) -> Any:
    """A table of the same kind, or an Arrow table for one that only offers Arrow's stream."""
    if isinstance(frame, Parts):
        from confest._ranking.batches import rank_parts

        return rank_parts(frame, job)
    if is_dask_table(frame):
        return rank_partitions(frame, job)
    table = maybe_table(frame)
    if isinstance(table, nw.LazyFrame) and table.implementation.is_polars():
        job.check_columns(table.collect_schema().names())
        return like(frame, _rank_polars_query(table.to_native(), job))
    if isinstance(table, nw.DataFrame):
        job.check_columns(table.columns)
        return like(frame, job.run(table).to_native())
    reader = batch_reader(frame)
    if reader is None:
        raise not_a_table(frame)
    from confest._ranking.batches import rank_batches

    return like(frame, rank_batches(reader.schema, reader, job))


def not_a_table(frame: object) -> TypeError:
    return TypeError(
        "rank takes a pandas, Polars, Arrow or Dask table, or one with Arrow's stream "
        f"interface, not a {type(frame).__name__}; convert it first, or score arrays with "
        "lower_bound"
    )


def _rank_polars_query(query: Any, job: Job) -> Any:
    def run(frame: Any) -> Any:
        return job.run(as_table(frame)).to_native()

    if job.keys:
        query = query.select(*job.keys, *job.count_columns)
    # A later filter or slice must not move ahead of the ranking.
    return query.map_batches(
        run,
        schema=run(query.clear().collect()).schema,
        predicate_pushdown=False,
        projection_pushdown=False,
        slice_pushdown=False,
    )
