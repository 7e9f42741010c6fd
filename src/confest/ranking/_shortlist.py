"""The few rows of a large table that can be in its top, found without an exact bound for most."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._families.family import OnePrior, PairFamily
from confest._frames.series import column_numbers
from confest._frames.tables import Table, take_rows
from confest._inputs.numbers import as_doubles
from confest._support.order import best_first
from confest.ranking._count_columns import Pair
from confest.ranking._job import DEFAULT, Job
from confest.ranking._native import rows_above

# The first rows are all scored. Each later step is this many times longer, under a higher floor.
_FIRST_ROWS, _GROWTH = 2**12, 8
_ROUNDING = 1e-9  # far more than that of any bound


def shortlisted(table: Table, job: Job) -> tuple[Table, Job]:
    """A table and a job with the same top: those given, if there is nothing to gain."""
    columns = job.counts
    plain = not (job.by or job.within or job.threshold or job.ranks or job.prior_columns)
    if not (plain and isinstance(columns, Pair) and job.score in ("lower", "upper", "mean")):
        return table, job
    if not job.top or len(table) < _GROWTH * (end := max(_FIRST_ROWS, 2 * job.top)):
        return table, job
    n, x = (column_numbers(table.get_column(name)) for name in columns.names)
    whole = n.dtype == x.dtype == np.int64
    n, x = (
        np.require(count, requirements=["A", "C"]) if whole else as_doubles(count)
        for count in (n, x)
    )
    family, prior = columns.family, job.prior
    if prior == DEFAULT:
        with np.errstate(all="ignore"):
            totals = np.array([n.sum(dtype=np.float64), x.sum(dtype=np.float64)])
        if np.isfinite(totals).all():
            prior = family.default_prior(totals, len(table), job.ascending) or DEFAULT
    if not isinstance(prior, tuple):
        return table, job
    shapes = tuple(map(float, prior))

    kept, merits, start = np.empty(0, np.intp), np.empty(0), 0
    while start < len(table):
        counts, floor = (n[start:end], x[start:end]), merits[-1] if start else np.nan
        rows = None
        if job.score == "lower" and not job.ascending and 0 < floor < np.inf:
            rows = _may_exceed(floor, family, counts, shapes, job.alpha)
            counts = counts[0][rows], counts[1][rows]
        if family.is_invalid(*counts).any():  # the whole table's check names it, or skips it
            return table, job
        found = job.scores(counts, shapes) * (-1 if job.ascending else 1)
        better = np.flatnonzero(~(found <= floor))  # earlier rows win a tie
        kept = np.append(kept, start + (better if rows is None else rows[better]))
        merits = np.append(merits, found[better])
        order = best_first(merits, job.top)
        kept, merits, start, end = kept[order], merits[order], end, end * _GROWTH
    return take_rows(table, np.sort(kept)), replace(job, prior=shapes)


def _may_exceed(
    floor: float, family: PairFamily, counts: tuple[Any, Any], prior: OnePrior, alpha: float
) -> NDArray[np.intp]:
    """By Markov's inequality, a lower bound is at most the posterior's mean over alpha."""
    (a, b), bounded = prior, family.span[1] == 1
    slope = floor * alpha * (1 - _ROUNDING)
    offset = slope * (a + b if bounded else b) - a * (1 + _ROUNDING)
    # That says little of small rows, but one with no outcome is below one with no data at all.
    unknown = family.bound(True, (np.zeros(()), np.zeros(())), prior, alpha)
    fewest = math.ulp(0) if 0 < unknown < floor * (1 - _ROUNDING) else 0
    return rows_above(*counts, slope, offset, fewest, bounded)
