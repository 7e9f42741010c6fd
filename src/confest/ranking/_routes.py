"""Run a ranking on whichever kind of table it was given."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import narwhals.stable.v2 as nw

from confest._frames.tables import (
    Table,
    as_table,
    batch_reader,
    check_column,
    is_dask_table,
    like,
    maybe_table,
)
from confest._inputs.advice import advise
from confest._support.forks import fork_waits
from confest.ranking._job import Job, skipped_message
from confest.ranking._keys import POSITION
from confest.ranking._partitions import rank_partitions
from confest.ranking._shortlist import shortlisted
from confest.ranking._stages import settled_on
from confest.ranking._sums import merge_sums


@contextmanager
def opened(frame: Any) -> Iterator[Any]:
    """A Dask table, a table of Narwhals, or `Batches`."""
    table = maybe_table(frame)
    batches = hasattr(type(frame), "will_reread")  # naming `Batches` would import PyArrow
    if batches or is_dask_table(frame):
        yield frame
    elif table is not None and not table.implementation.is_duckdb():
        yield table
    elif (reader := batch_reader(frame)) is not None:
        with fork_waits():
            from confest.ranking._streams import Stream

        with Stream(reader) as stream:
            yield stream
    else:
        raise TypeError(
            "rank takes a pandas, Polars, Arrow, Dask, Spark or Ibis table, or one with Arrow's "
            f"stream interface, not a {type(frame).__name__}; convert it first, or score arrays "
            "with lower_bound"
        )


def rank_table(frame: Any, job: Job) -> Any:
    """A table of the same kind; or an Arrow table, for a stream or a table in an engine."""
    with opened(frame) as source:
        return like(frame, rank_source(source, job))


def distinct_values(source: Any, name: str, argument: str) -> Table:
    """One column of what `opened` gave, in memory. It may still hold repeats."""
    if is_dask_table(source):
        check_column(list(source.columns), name, argument)
        return as_table(source[[name]].drop_duplicates().compute())
    if not isinstance(source, nw.DataFrame | nw.LazyFrame):
        return as_table(source.distinct(name, argument))
    check_column(_names(source), name, argument)
    if isinstance(source, nw.DataFrame):
        return source
    return source.select(name).unique().collect()


def rank_source(source: Any, job: Job) -> Any:
    """`rank_table`, for what `opened` gave."""
    if is_dask_table(source):
        return rank_partitions(source, job)
    if not isinstance(source, nw.DataFrame | nw.LazyFrame):
        with fork_waits():
            from confest.ranking._batches import rank_batches

        return rank_batches(source, job)
    job.check_columns(_names(source))
    if isinstance(source, nw.DataFrame):
        return _rank_in_memory(source, job)
    if source.implementation.is_polars():
        return _rank_polars_query(source.to_native(), job)
    with fork_waits():
        from confest.ranking._engines import rank_in_engine

    return rank_in_engine(source, job)


def _rank_in_memory(table: Table, job: Job) -> Any:
    if table.implementation.is_pyarrow():
        from confest._frames import arrow

        table = as_table(arrow.without_views(table.to_native()))
    table, job = shortlisted(table, job)
    usable = job.usable(table)
    if len(usable) < len(table):
        advise(skipped_message(len(table) - len(usable)))
    if not job.keys:
        rows = job.rows(usable)
        return settled_on(job, rows).ranked(rows).to_native()
    rows = job.groups(merge_sums(job.addends(usable), job.keys), job.counts.totals(table))
    return nw.maybe_reset_index(settled_on(job, rows).ranked(rows).drop(POSITION)).to_native()


def _rank_polars_query(query: Any, job: Job) -> Any:
    def run(frame: Any) -> Any:
        return _rank_in_memory(as_table(frame), job)

    if job.keys:
        query = query.select(job.read_columns)
    # A later filter or slice must not move ahead of the ranking.
    return query.map_batches(
        run,
        schema=run(query.clear().collect()).schema,
        predicate_pushdown=False,
        projection_pushdown=False,
        slice_pushdown=False,
    )


def _names(table: Table | nw.LazyFrame[Any]) -> list[str]:
    return table.collect_schema().names() if isinstance(table, nw.LazyFrame) else table.columns
