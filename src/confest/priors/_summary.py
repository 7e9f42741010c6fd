"""A fitted prior model's terms, as a person would read them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from confest.priors._covariates import EVERYWHERE, bent
from confest.priors._design import parts_of
from confest.priors._fitted import Fitted
from confest.priors._terms import Term

_COLUMNS = "term", "kind", "estimate", "standard_error", "meaning"
_Line = tuple[str, str, float, float, str]


def summary_columns(fitted: Fitted, covariates: Sequence[str]) -> dict[str, Any]:
    names = list(map(str, covariates))
    lines = [*_coefficients(fitted, names), *_spreads(fitted, names)]
    return dict(zip(_COLUMNS, map(list, zip(*lines, strict=True)), strict=True))


def _coefficients(fitted: Fitted, names: Sequence[str]) -> Iterator[_Line]:
    estimates, curves = fitted.estimates, fitted.curves
    values = estimates.coefficients
    covariance = estimates.covariance + sum(
        each - estimates.covariance for each in estimates.chain_covariances
    )
    errors = np.sqrt(np.diag(covariance))
    at_zero = np.zeros(len(values))
    at_zero[: len(curves) + 1] = [1, *(-c.centre / (c.scale or np.inf) for c in curves)]
    error = np.sqrt(at_zero @ covariance @ at_zero)
    where = "where the slopes start, at 0" if curves else "in a typical group"
    yield "intercept", "coefficient", float(at_zero @ values), float(error), where
    bends = {owner: at for at, owner in enumerate(bent(curves), len(curves) + 1)}
    for at, (name, curve) in enumerate(zip(names, curves, strict=True)):
        if not curve.scale:
            yield name, "coefficient", 0.0, np.nan, "too few rows differ to show a slope"
            continue
        span = ", from {:.4g} to {:.4g}".format(*curve.clamp) * (curve.clamp != EVERYWHERE)
        slope, error = values[at + 1] / curve.scale, errors[at + 1] / curve.scale
        yield name, "coefficient", slope, error, f"for each unit{span}"
        if at in bends:
            bend, error = values[bends[at]], errors[bends[at]]
            shape = "steeper" if bend * slope > 0 else "flatter"
            meaning = f"{shape} where values are common" if abs(bend) > 2 * error else "none shown"
            yield f"{name} (bend)", "coefficient", bend, error, meaning


def _spreads(fitted: Fitted, covariates: Sequence[str]) -> Iterator[_Line]:
    groups = [":".join(map(str, parts_of(group))) for group in fitted.keys]
    described = [
        (name, f"between {len(keys):,} groups")
        for name, keys in zip(groups, fitted.keys.values(), strict=True)
    ]
    described += [_described(term, groups, covariates) for term in fitted.terms]
    spreads = np.sqrt(fitted.estimates.spreads)
    errors = spreads * fitted.log_spread_errors / 2
    for (name, meaning), spread, error in zip(described, spreads, errors, strict=False):
        yield name, "spread", spread, error, meaning
    if np.isnan(errors[-1]) and fitted.counts:  # format 1 has neither errors nor counts
        yield "rows", "spread", np.nan, np.nan, "not estimable with one trial a row"
    else:
        yield "rows", "spread", spreads[-1], errors[-1], "between rows that are otherwise alike"


def _described(term: Term, groups: Sequence[str], covariates: Sequence[str]) -> tuple[str, str]:
    names = [(groups if edges is None else covariates)[column] for column, edges in term.factors]
    if len(names) == 1:
        return f"{names[0]} ({len(term.cells)} bins)", "between bins, around the curve"
    return " * ".join(names), f"interaction, between {len(term.cells):,} combinations"
