"""Each label's effect with its bounds: what a fit keeps for them, and the table that shows them."""

import re
from collections.abc import Hashable, Sequence
from datetime import date, datetime
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from confest._families.family import PairFamily
from confest._inputs.numbers import Floats
from confest._support.order import best_first
from confest.priors._design import Group, Grouping, parts_of
from confest.priors._mixed import Estimates, Fit
from confest.priors._nesting import quadratic

_CHUNK = 2**16  # rows whose temporaries stay in cache
_MOST_LOG_ODDS = 300.0


class Tally(NamedTuple):
    """For each label of one group column."""

    sizes: Floats
    outcomes: Floats
    expected: Floats  # outcomes, were its own effect 0
    errors: Floats  # the standard error of that effect


def tallies(
    family: PairFamily, n: Floats, x: Floats, groupings: Sequence[Grouping], fit: Fit, columns: int
) -> list[Tally]:
    """Of the first `columns` groupings."""
    levels = fit.estimates.levels[:columns]
    sums = [np.zeros((3, len(level.effects))) for level in levels]
    undone = [np.exp(-level.effects) for level in levels]
    for start in range(0, len(n) if columns else 0, _CHUNK):
        rows = slice(start, min(start + _CHUNK, len(n)))
        whole = fit.log_odds[rows] + fit.scores[rows] * fit.doubt[rows]  # with the row's own counts
        fitted = np.exp(np.minimum(whole, _MOST_LOG_ODDS))
        for totals, factors, grouping in zip(sums, undone, groupings, strict=False):
            codes = grouping.codes[rows]
            odds = fitted * factors.take(codes)
            expected = n[rows] * (odds if family.is_gamma else odds / (1 + odds))
            for total, values in zip(totals, (n[rows], x[rows], expected), strict=True):
                np.add.at(total, codes, values)
    return [
        Tally(sizes, outcomes, expected, np.sqrt(_own_variances(fit.estimates, groupings, column)))
        for column, (sizes, outcomes, expected) in enumerate(sums)
    ]


def _own_variances(estimates: Estimates, groupings: Sequence[Grouping], column: int) -> Floats:
    """A level holds the variances of its effects plus their ancestors', which must come out."""
    at = next(at for at, chain in enumerate(estimates.chains) if column in chain)
    chain, level = estimates.chains[at], estimates.levels[column]
    variances, absorbed = level.variances, level.absorbed
    if depth := chain.index(column):
        parent, spread = estimates.levels[chain[depth - 1]], estimates.spreads[column]
        parents = np.zeros(len(variances), np.intp)
        parents[groupings[column].codes] = groupings[chain[depth - 1]].codes
        above = parent.variances[parents]
        # The root of variances = shrinkage * (spread + shrinkage * above)
        shrinkage = 2 * variances / (spread + np.sqrt(spread**2 + 4 * above * variances))
        variances = shrinkage * spread + (1 - shrinkage) ** 2 * above
        absorbed = absorbed - parent.absorbed[:, parents]
    return variances + quadratic(estimates.chain_covariances[at], absorbed)


def effect_columns(
    family: PairFamily,
    group: Group,
    keys: Sequence[Any],
    effects: Floats,
    tally: Tally,
    alpha: float,
) -> dict[str, Any]:
    """The largest effect comes first."""
    margins = (NormalDist().inv_cdf(alpha) if alpha < 1 else np.inf) * tally.errors
    numbers = dict(zip(family.roles, map(_whole, tally[:2]), strict=True)) | {
        "expected": tally.expected,
        "effect": effects,
        "lower": effects - margins,
        "upper": effects + margins,
    }
    order, names = best_first(effects, None), parts_of(group)
    ordered = [keys[at] if len(names) > 1 else (keys[at],) for at in order.tolist()]
    labels = {
        f"{name}_label" if name in numbers else str(name): _labels([key[at] for key in ordered])
        for at, name in enumerate(names)
    }
    return labels | {name: values[order] for name, values in numbers.items()}


def _whole(counts: Floats) -> Any:
    exact = (counts == np.floor(counts)).all() and counts.max() < 2**63
    return counts.astype(np.int64) if exact else counts


def _labels(keys: Sequence[Hashable]) -> list[Any]:
    """Values that one column of any library can hold: of one type, or else text."""
    labels = list(map(_label, keys))
    kinds = {type(label) for label in labels if label is not None}
    if kinds == {int, float}:
        return [label if label is None else float(label) for label in labels]
    if len(kinds) > 1 or not kinds <= {str, int, float, bool, date, datetime}:
        return [label if label is None else str(label) for label in labels]
    return labels


def _label(key: Hashable) -> Any:
    match key:
        case ("datetime", str(text)):
            return datetime.fromisoformat(text)
        case ("date", str(text)):
            return date(*map(int, re.findall(r"\d+", text)))
        case ("tuple" | "set", *members):
            return tuple(map(_label, members))
        case (_, text):
            return text
    return key
