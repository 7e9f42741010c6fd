"""What a ranking must learn from all its rows before it scores any.

Each stage is one reading of the rows, which come in batches or partitions, and gives a job that
knows more. Every kind of table runs the same stages, and so gets the same prior and q-values.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from confest._families.family import Family, PairFamily, Statistics, Summary
from confest._frames.series import column_doubles
from confest._frames.tables import Table, as_table, take_rows
from confest._inputs.numbers import Floats
from confest._inputs.options import Progress
from confest.decisions._q_values import Errors
from confest.priors import PriorModel
from confest.ranking import _mixture
from confest.ranking._adjustment import EXPECTED, widening
from confest.ranking._job import AVERAGE, DEFAULT, Job, Rows
from confest.ranking._keys import POSITION

ROWS_PER_STEP = 2**18


class Stage(NamedTuple):
    """`gather` reads some rows, `merge` joins what it found, and `apply` uses all of that."""

    gather: Callable[[Job, Iterable[Rows]], Any]
    merge: Callable[[Sequence[Any]], Any]
    apply: Callable[[Job, Any], Job]


def stages_of(job: Job, progress: Progress | None = None) -> list[Stage]:
    stages = []
    if isinstance(job.prior, PriorModel) and not job.prior.is_fitted:
        stages.append(Stage(_model_input, _joined_input, partial(_with_model, progress)))
    if isinstance(job.prior, str) or (job.threshold and job.threshold.rate is None):
        stages.append(Stage(partial(survey, fits=isinstance(job.prior, str)), merged, _with_survey))
    if job.threshold and job.threshold.errors is None:
        if isinstance(job.family, PairFamily) and not isinstance(job.prior, tuple):
            stages.append(Stage(_evidence, _mixture.merged, _with_mixture))
        stages.append(Stage(_errors, Errors.merged, _with_errors))
    return stages


def settled(job: Job, read: Callable[[], Iterable[Rows]], progress: Progress | None = None) -> Job:
    for stage in stages_of(job, progress):
        job = stage.apply(job, stage.gather(job, read()))
    return job


def settled_on(job: Job, rows: Rows, progress: Progress | None = None) -> Job:
    """`settled`, for a table in memory, where a first look at the totals may spare a summary."""
    if job.prior == DEFAULT:
        job = unfitted(job, survey(job, [rows])) or job
    if job.adjust:
        job = _with_observed(job, rows.table)
    return settled(job, lambda: [rows], progress)


@dataclass
class Survey:
    totals: Floats  # of each statistic
    rows: int  # that have any data
    summary: Summary | None


def survey(job: Job, batches: Iterable[Rows], fits: bool = False) -> Survey:
    return merged(_surveyed(job.family, counts, fits) for counts in _even_steps(batches))


def merged(surveys: Iterable[Survey]) -> Survey:
    others = iter(surveys)
    whole = copy.deepcopy(next(others))  # a task on a cluster must not change its input
    for other in others:
        with np.errstate(over="ignore"):
            whole.totals += other.totals
        whole.rows += other.rows
        if whole.summary and other.summary:
            whole.summary.merge(other.summary)
    return whole


def unfitted(job: Job, found: Survey) -> Job | None:
    """The job under its family's default prior, unless that is a fitted one."""
    prior = job.family.default_prior(found.totals, found.rows, job.ascending)
    return None if prior is None else replace(job, prior=prior)


def _surveyed(family: Family, counts: Statistics, fits: bool) -> Survey:
    with np.errstate(over="ignore"):  # a fit refuses such exposures
        totals = np.array([count.sum() for count in counts])
        if np.isnan(totals[0]):
            totals = np.array([np.nansum(count) for count in counts])
    rows = int(np.count_nonzero(counts[0] > 0))
    return Survey(totals, rows, family.summary(counts) if fits else None)


def _even_steps(batches: Iterable[Rows]) -> Iterator[Statistics]:
    """The counts in steps of one size, so that rounding owes nothing to the batches' sizes."""
    waiting: list[Statistics] = []

    def joined() -> Statistics:
        return tuple(map(np.concatenate, zip(*waiting, strict=True))) if waiting[1:] else waiting[0]

    count = 0
    for rows in batches:
        waiting.append(rows.counts)
        count += len(rows.table)
        while count > ROWS_PER_STEP:
            counts = joined()
            yield tuple(column[:ROWS_PER_STEP] for column in counts)
            waiting = [tuple(column[ROWS_PER_STEP:] for column in counts)]
            count -= ROWS_PER_STEP
    yield joined()


def _with_survey(job: Job, found: Survey) -> Job:
    family = job.family
    if job.prior == DEFAULT:
        job = unfitted(job, found) or job
    if isinstance(job.prior, str):
        prior = tuple(part / job.widening for part in family.fit(found.summary))
        job = replace(job, prior=prior, fitted=found.rows > 0)
    return _with_average(job, found.totals)


def _with_observed(job: Job, table: Table) -> Job:
    """What an adjusted ranking takes from the counts as they were observed."""
    shown = {place: column_doubles(table, name) for name, place in job.counts.shown.items()}
    sizes = shown[0] if 0 in shown else shown[1] + shown[2]
    job = replace(job, widening=widening(sizes, column_doubles(table, EXPECTED)))
    return _with_average(job, np.array([sizes.sum(), shown[1].sum()]))


def _with_average(job: Job, totals: Floats) -> Job:
    if job.threshold and job.threshold.rate is None:
        average = job.family.average(totals)
        if average in job.family.span:
            raise ValueError(
                f"the rows' {AVERAGE} is {average:g}, which tells none of them apart; "
                "give a number as the threshold"
            )
        job = replace(job, threshold=job.threshold._replace(rate=average))
    return job


_ModelInput = tuple[Table, dict[str, Any]]


def _model_input(job: Job, batches: Iterable[Rows]) -> _ModelInput:
    return _joined_input([job.model_input(rows) for rows in batches])


def _joined_input(inputs: Sequence[_ModelInput]) -> _ModelInput:
    tables = [table for table, _ in inputs]
    if tables[0].implementation.is_pyarrow():
        from confest._frames import arrow

        return as_table(arrow.joined([table.to_native() for table in tables])), inputs[0][1]
    return nw.concat(tables) if tables[1:] else tables[0], inputs[0][1]


def _with_model(progress: Progress | None, job: Job, found: _ModelInput) -> Job:
    assert isinstance(job.prior, PriorModel)
    table, counts = found
    if not len(table):
        return replace(job, prior=(1.0, 1.0))
    if POSITION in table.columns:  # a shuffle must not change the fit's rounding
        table = take_rows(table, np.argsort(table.get_column(POSITION).to_numpy()))
    model = copy.copy(job.prior).fit(table, **counts, progress=progress)
    return replace(job, prior=model, fitted=True)


def _evidence(job: Job, batches: Iterable[Rows]) -> _mixture.Evidence:
    family = job.family
    assert isinstance(family, PairFamily)
    return _mixture.merged(_mixture.evidence(family, r.counts, job.priors(r)) for r in batches)


def _with_mixture(job: Job, found: _mixture.Evidence) -> Job:
    assert job.threshold
    return replace(job, threshold=job.threshold._replace(weights=_mixture.fitted_weights(found)))


def _errors(job: Job, batches: Iterable[Rows]) -> Errors:
    found = (job.tail(rows.counts, job.priors(rows), wrong=True) for rows in batches)
    return Errors.merged(map(Errors.of, found))


def _with_errors(job: Job, errors: Errors) -> Job:
    assert job.threshold
    return replace(job, threshold=job.threshold._replace(errors=errors))
