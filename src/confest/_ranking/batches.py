"""A ranking of Arrow batches as they arrive, which keeps only running sums or the best rows.

The result is the same wherever the batches are cut. Importing this module needs PyArrow.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
import pyarrow as pa

from confest._frames import arrow
from confest._frames.tables import SCORE, Table, as_table, select, take_rows, with_arrays
from confest._inputs.advice import advise
from confest._inputs.counts import InvalidCountsError
from confest._ranking import sums
from confest._ranking.contenders import contenders
from confest._ranking.job import Job, skipped_message
from confest._ranking.keys import CATEGORY, POSITION
from confest._ranking.kinds import Shapes, Summarised, Terms, shapes_at
from confest._ranking.parts import Parts
from confest._support.threads import get_num_threads

# A step has a fixed cost, so small batches are joined first.
_ROWS_PER_STEP = 2**18
# A merge looks up every group again, which is little beside this many new rows for each.
_ROWS_PER_GROUP = 8
_MOST_ROWS_PER_MERGE = 2**20


def rank_batches(schema: pa.Schema, batches: Iterable[pa.RecordBatch], job: Job) -> pa.Table:
    """What `job.run` gives for all the batches together."""
    job.check_columns(schema.names)
    return rank_parts(Parts(lambda: _pieces(schema, batches), rereadable=False), job)


def rank_parts(parts: Parts, job: Job) -> pa.Table:
    """What `job.run` gives for all the parts together."""
    if job.keys:
        return _rank_sums(parts, job)
    fitted = job.prior.needs_all_rows
    if job.options.top is None or (fitted and not parts.rereadable):
        table = _joined(list(parts.read()))
        job.check_columns(table.columns)
        return job.run(table).to_native()
    return _rank_best(parts, job, _fitted_shapes(parts, job) if fitted else None)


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


def _usable(parts: Parts, job: Job, *, warn: bool = True) -> Iterator[tuple[Table, int]]:
    """The rows of each part that are not skipped, and the position at which it starts."""
    seen = skipped = 0
    for part in parts.read():
        if not seen:
            job.check_columns(part.column_names)
        usable = job.usable(as_table(arrow.without_views(part)))
        yield usable, seen
        seen, skipped = seen + len(part), skipped + len(part) - len(usable)
    if skipped and warn:
        advise(skipped_message(skipped))


@contextmanager
def _counting_from(first: int) -> Iterator[None]:
    try:
        yield
    except InvalidCountsError as error:
        if first:
            error.args = (f"counting from position {first}, {error}",)
            error.position = (first + error.position[0],)
        raise


def _rank_sums(parts: Parts, job: Job) -> pa.Table:
    """Rows wait until they are worth a merge, which then runs beside the reading of the next."""
    merged = as_table(pa.table({}))
    schemas: dict[str, pa.Schema] = {}

    def merge(waiting: list[pa.Table], first: int) -> None:
        nonlocal merged
        with _counting_from(first):
            addends = job.addends(_joined(waiting), first).to_native()
        earlier = [merged.to_native()] if merged.columns else []
        merged = sums.merge_sums(_joined([*earlier, addends]), job.keys)

    with _background() as run:
        waiting: list[pa.Table] = []
        start = count = 0
        for rows, first in _usable(parts, job):
            if count >= _rows_worth_a_merge(len(merged)):
                run(partial(merge, waiting, start))
                waiting, start, count = [], first, 0
            schema = rows.to_native().select(job.count_columns).schema
            schemas[str(schema)] = schema
            waiting.append(rows.to_native().select([*job.keys, *job.count_columns]))
            count += len(rows)
    merge(waiting, start)
    totals = job.counts.totals(_joined([schema.empty_table() for schema in schemas.values()]))
    groups, terms = sums.finished(merged, job.counts, totals)
    groups = groups.drop(POSITION)
    parts.on_sums(groups.to_native())
    return job.ranked(groups, terms).to_native()


def _rows_worth_a_merge(groups: int) -> int:
    return max(min(_ROWS_PER_GROUP * groups, _MOST_ROWS_PER_MERGE), _ROWS_PER_STEP, groups)


@contextmanager
def _background() -> Iterator[Callable[[Callable[[], None]], None]]:
    """Runs one task at a time. Its error is raised at the next task, or at the end."""
    running: list[Future[None]] = []

    def run(task: Callable[[], None]) -> None:
        if running:
            running.pop().result()
        running.append(pool.submit(task))

    with ThreadPoolExecutor(1) as pool:
        yield run if get_num_threads() > 1 else lambda task: task()
        if running:
            running.pop().result()


def _rank_best(parts: Parts, job: Job, fitted: Shapes | None) -> pa.Table:
    """`fitted` is the prior of all the usable rows, if an earlier reading found it."""

    def keep_best(ranked: Table) -> Table:
        # Earlier rows stand first, so ties need no positions.
        order, categories = job.order(ranked, ranked.get_column(SCORE).to_numpy())
        kept = take_rows(ranked, order)
        return kept if categories is None else with_arrays(kept, {CATEGORY: categories})

    best: list[pa.Table] = []  # a ranking, then those of later parts
    own = next((shape.size for shape in fitted or () if isinstance(shape, np.ndarray)), None)
    done = 0
    for rows, first in _usable(parts, job):
        with _counting_from(first):
            terms = job.counts.read(rows)
        start, done = done, done + len(rows)
        if own is not None and done > own:
            break
        shapes = shapes_at(fitted, slice(start, done)) if fitted else job.prior.shapes(rows, terms)
        if (
            found := _best_of(rows, first, terms, shapes, best[0] if best else None, job)
        ) is not None:
            best.append(found.to_native())
            if sum(max(len(part), 1) for part in best[1:]) > len(best[0]) // 2:
                best = [keep_best(_joined(best)).to_native()]
    if own not in (None, done):
        raise ValueError("the table changed while it was read; rank it once it is complete")
    return keep_best(_joined(best)).drop(CATEGORY, strict=False).to_native()


def _best_of(
    rows: Table, first: int, terms: Terms, shapes: Shapes, best: pa.Table | None, job: Job
) -> Table | None:
    """None if the rows add nothing to the best so far, not even a wider type."""
    scores = job.scoring.scores(terms, shapes)
    places = None if best is None else contenders(rows, scores, best, job.options)
    if best is not None and places is not None:
        if not places.size and set(rows.to_native().schema) <= set(best.schema):
            return None
        rows, scores, shapes = take_rows(rows, places), scores[places], shapes_at(shapes, places)
        terms = tuple(term[places] for term in terms)
    if job.options.within:
        rows = with_arrays(rows, {CATEGORY: first + np.arange(len(rows))})
    return job.kept(rows, terms, shapes, scores)


def _fitted_shapes(parts: Parts, job: Job) -> Shapes:
    """From a summary of the rows, or else from the few columns that the fit reads."""
    if isinstance(job.prior, Summarised) and (
        shapes := job.prior.shapes_of_parts(_even_steps(parts, job))
    ):
        return shapes
    names = list(dict.fromkeys([*job.prior.columns, *job.count_columns]))
    rows = _joined([select(rows, names).to_native() for rows, _ in _usable(parts, job, warn=False)])
    return job.prior.shapes(rows, job.counts.read(rows))


def _even_steps(parts: Parts, job: Job) -> Iterator[Terms]:
    """The terms in steps of one size, so that a fit's rounding owes nothing to the parts' sizes."""
    waiting: list[Terms] = []
    count = 0
    for rows, first in _usable(parts, job, warn=False):
        with _counting_from(first):
            waiting.append(job.counts.read(rows))
        count += len(rows)
        while count >= _ROWS_PER_STEP:
            terms = [np.concatenate(term) for term in zip(*waiting, strict=True)]
            yield tuple(term[:_ROWS_PER_STEP] for term in terms)
            waiting = [tuple(term[_ROWS_PER_STEP:] for term in terms)]
            count -= _ROWS_PER_STEP
    yield tuple(map(np.concatenate, zip(*waiting, strict=True)))


def _joined(parts: list[pa.Table]) -> Table:
    return as_table(arrow.joined(parts))
