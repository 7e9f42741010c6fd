"""Fitting a prior model: the additive fit, and then a second with the terms that it lacked."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

from confest._frames.label_keys import numbered
from confest._inputs.numbers import Floats
from confest.priors import _mixed
from confest.priors._covariates import (
    EVERYWHERE,
    Curve,
    bent,
    nested_edges,
    regressors_of,
    support_of,
)
from confest.priors._design import Group, Grouping
from confest.priors._effects import tallies
from confest.priors._fitted import Fitted, family_of
from confest.priors._screening import Screen
from confest.priors._seen import Cells, Seen, fingerprints
from confest.priors._terms import Factor, Term

_FIRST_SHARE = 0.5  # of the work


def fit(
    n: Floats,
    x: Floats,
    groups: dict[Group, Grouping],
    covariates: Sequence[Floats],
    *,
    interactions: bool,
    library: str,
    counts: dict[str, str],
    report: Callable[[float], object],
) -> tuple[Fitted, Floats, Floats]:
    """The model, and the prior (a, b) of each row without its own counts."""
    family, groupings = family_of(counts), list(groups.values())
    places = [codes for codes, _ in groupings]
    rarer = x.sum() if "events" in counts else min(x.sum(), (n - x).sum())
    curves, levels = _curves_and_bins(covariates, support_of(n, rarer))
    regressors = regressors_of([curve.straight() for curve in curves], covariates, len(n))
    marks = fingerprints([*places, *covariates], len(n))
    cells = Cells.of(marks, n)

    found = _mixed.fit(
        family, n, x, regressors, groupings, cells, lambda share: report(share * _FIRST_SHARE)
    )
    screen = Screen(found, int(np.count_nonzero(n)))
    chosen: list[tuple[Factor, ...]] = []
    for at, curve in enumerate(curves):
        shaped = screen.finds_shape(covariates[at], levels[at], len(curves))
        curves[at] = curve if shaped else curve.straight()
        # Clamping erases a value that few rows have, such as a rare flag, so that needs its group.
        if shaped or curve.reach != curve.clamp:
            chosen += [(Factor(at, edges),) for edges in levels[at]]
    if interactions:
        coarsest = [Factor(at, edges[0]) for at, edges in enumerate(levels) if edges]
        chosen += screen.pairs(groupings, covariates, coarsest)
    del screen  # which holds two numbers a row
    terms = []
    for factors in chosen:
        term, codes = Term.of(factors, [factor.codes(places, covariates) for factor in factors])
        terms.append(term)
        groupings.append(Grouping(codes, range(len(term.cells))))
    if terms:
        regressors = regressors_of(curves, covariates, len(n))
        coefficients = np.append(found.estimates.coefficients, np.zeros(len(bent(curves))))
        start = found.estimates._replace(coefficients=coefficients)
        del found
        found = _mixed.fit(
            family,
            n,
            x,
            regressors,
            groupings,
            cells,
            lambda share: report(_FIRST_SHARE + share * (1 - _FIRST_SHARE)),
            start,
        )

    errors = found.log_spread_errors.copy()
    if "events" not in counts and ((n == 0) | (n == 1)).all():
        errors[-1] = np.nan  # one trial shows no spread
    keys: dict[Group, dict[Hashable, int]] = {
        group: numbered(grouping.keys) for group, grouping in groups.items()
    }
    fitted = Fitted(found.estimates, keys, curves, terms, errors, library, counts)
    fitted = fitted._replace(
        tallies=tallies(family, n, x, groupings, found, len(groups)),
        # Where a covariate separates the outcomes, its slope alone would claim far rarer ones.
        least_rate=float(min(rarer, 1) / 2 / n.sum()),
    )
    if cells.rows.size:  # each cell's total follows the rows, since a ranking with `by` sums them
        covariates = [np.append(values, values[cells.rows]) for values in covariates]
        marks = np.append(marks, marks[cells.rows])
        n, x = (np.append(values, cells.totals(values)) for values in (n, x))
    a, b = fitted.shapes(found.log_odds, found.doubt, covariates)
    del found
    seen = Seen.of(fingerprints([n, x], marks), a, b)
    return fitted._replace(seen=seen), a[: len(cells.codes)], b[: len(cells.codes)]


def _curves_and_bins(
    covariates: Sequence[Floats], support: Floats
) -> tuple[list[Curve], list[list[Floats]]]:
    curves, levels = [], []
    for values in covariates:
        known = (support > 0) & ~np.isnan(values)
        ascending = np.sort(values[known])
        curves.append(curve := Curve.of(ascending, values[known], support[known]))
        levels.append(nested_edges(ascending, curve.clamp) if curve.clamp != EVERYWHERE else [])
    return curves, levels
