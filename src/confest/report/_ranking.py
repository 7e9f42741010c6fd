"""The contents of a ranking's page."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from confest import plot
from confest._families.binomial import BINOMIAL
from confest._families.ratings import Ratings
from confest._frames.series import column_doubles
from confest._frames.tables import DETAILS, SCORE, Table
from confest._inputs.numbers import Floats
from confest.plot._axes import percent
from confest.plot._names import full_names
from confest.report._numbers import bound_columns, chance, count, speller
from confest.report._posteriors import Posteriors, level, of_ranking
from confest.report._request import Column, Contents, Picture, Request
from confest.report._sentences import on_clusters, on_level, on_prior

_SCORES = {"lower": "lower bound", "upper": "upper bound", "estimate": "estimate"}
_FALSE_DISCOVERIES = 0.05
_DRAWN_RATINGS, _NAMED_OUTLIERS = 20, 10


def contents(table: Table, request: Request, categories: Sequence[int], /) -> Contents:
    if request.prior is not None:
        raise ValueError("a ranking with details shows its own prior; leave out prior=")
    columns = table.columns
    # `adjust` puts its column just before the score. So may a user, whose counts then fit.
    adjusted = columns[: columns.index(SCORE)][-1:] == ["expected"] and not request.cluster
    adjusted = adjusted and not _fits(table, request)
    as_observed = not adjusted and not request.cluster
    posteriors = of_ranking(table, request.counts, as_observed)
    alpha = level(table, posteriors if as_observed else None, request.alpha)
    family = posteriors.family
    quantity = "mean rating" if isinstance(family, Ratings) else "adjusted " * adjusted + "rate"
    spell = speller(table, as_percent=family is BINOMIAL)

    scores = column_doubles(table, SCORE)
    same = (n for n in _SCORES if np.array_equal(scores, column_doubles(table, n), equal_nan=True))
    score = next(same, None)
    way = _direction(scores, categories)
    shown = bound_columns(spell) + [Column(SCORE, "Score", spell)] * (score is None)
    shown += [Column(name, str(name), count) for name in posteriors.columns]
    findings = [f"Each row has an estimate of its true {quantity}{_meaning(posteriors)}."]
    method = [on_level(alpha, quantity), on_prior(posteriors, "row")]
    if as_observed and posteriors.has_fitted_prior():
        method[-1] += " This prior was learned from all the rows together."
    if way is not None:
        inside = f" within each {' and '.join(request.within)}" if request.within else ""
        findings.append(f"Places go by the {_SCORES.get(score or '', 'score')}{inside}{way}.")
    if adjusted:
        shown.append(Column("expected", "Expected", count))
        method.append(
            "Rates are adjusted: each is what the row would have had on the mix of cases of all "
            "the rows. “Expected” is the count that an average row would have had on its cases."
        )
    if request.cluster:
        method.append(on_clusters(request.cluster))
    if {"rank_low", "rank_high"} <= set(columns):
        shown += [
            Column("rank_low", "Best place", count),
            Column("rank_high", "Worst place", count),
        ]
        method.append(
            "Among the rows that it was ranked with, a row's true place is from its best to its "
            f"worst place with a probability of about {percent(alpha)} or more."
        )
    if {"probability", "q_value"} <= set(columns):
        side = _threshold(request, as_percent=family is BINOMIAL)
        shown += [
            Column("probability", "Probability", chance),
            Column("q_value", "q-value", chance),
        ]
        found = np.count_nonzero(column_doubles(table, "q_value") <= _FALSE_DISCOVERIES)
        findings.append(
            f"{found:,} of the {len(table):,} can be called {side}, with a q-value of "
            f"{_FALSE_DISCOVERIES:.0%} or less."
        )
        method.append(
            f"“Probability” is the chance that a row is truly {side}. Its q-value is the share of "
            "wrong calls to expect if that row and all surer ones are called so."
        )
    numbers = [*(column.name for column in shown), *DETAILS, *family.prior_names, *request.within]
    numbers += ["count"] * isinstance(family, Ratings)
    label = [name for name in request.label if name not in request.within] or None
    return Contents(
        "Ranking",
        request.within,
        ", ".join(map(str, label or ["Name"])),
        partial(full_names, table, label, numbers),
        shown,
        way is not None,
        findings,
        method,
        None if request.cluster else _picture(table, posteriors, request, alpha, adjusted),
    )


def _fits(table: Table, request: Request) -> bool:
    try:
        of_ranking(table, request.counts, as_observed=True)
    except ValueError:
        return False
    return True


def _meaning(posteriors: Posteriors) -> str:
    if isinstance(posteriors.family, Ratings):
        return ", on a scale from {:g} to {:g}".format(*posteriors.family.span)
    size, outcomes = posteriors.columns
    if "failures" in posteriors.roles:
        return f": “{outcomes}” as a share of “{outcomes}” and “{size}”"
    return f": “{outcomes}” {'out of' if 'trials' in posteriors.roles else 'per unit of'} “{size}”"


def _direction(scores: Floats, categories: Sequence[int]) -> str | None:
    """How each category is sorted, in words. None if they are not all sorted one way."""
    order = np.argsort(categories, kind="stable")
    order = order[np.isfinite(scores[order])]
    steps = np.diff(scores[order])[np.diff(np.asarray(categories)[order]) == 0]
    rises, falls = (steps > 0).any(), (steps < 0).any()
    if rises and falls:
        return None
    return ", lowest first" if rises else ", highest first" if falls else ""


def _threshold(request: Request, as_percent: bool) -> str:
    if len(request.sides) > 1:
        raise ValueError("above= and below= are both given; give the one that rank was given")
    for side, rate in request.sides.items():
        if isinstance(rate, str):
            return f"{side} the {rate}"
        return f"{side} {percent(rate) if as_percent else format(rate, ',.12g')}"
    return "past the threshold that was tested"


def _picture(
    table: Table, posteriors: Posteriors, request: Request, alpha: float, adjusted: bool
) -> Picture | None:
    label = [*dict.fromkeys([*request.within, *request.label])] if request.label else None
    roles = dict(posteriors.roles)
    if isinstance(posteriors.family, Ratings):
        rows = min(len(table), _DRAWN_RATINGS)
        draw = partial(plot.ratings, table, roles["counts"], label, top=rows)
        caption = f"The first {rows} of the rows, with the mean of the ratings that each was given."
        return Picture(lambda ax, _: draw(ax=ax), (7, 3.4), 0.8 + 0.24 * rows, caption)
    if alpha == 1:  # which has no limits
        return None
    what = "observed rate against its size"
    if adjusted:
        roles = {"exposure": "expected", "events": posteriors.columns[1]}
        what = "count as a multiple of the expected one, against the expected count"
    draw = partial(
        plot.funnel, table, **roles, label=label, alpha=alpha, top=_NAMED_OUTLIERS, limits="spread"
    )
    caption = (
        f"Each mark is a row's {what}. Small rows scatter more. The dashed limits allow for "
        f"chance and for the spread of true rates among these {len(table):,} rows, so a row "
        "outside them is unusual."
    )
    return Picture(lambda ax, _: draw(ax=ax), (10, 4.2), 4.4, caption)
