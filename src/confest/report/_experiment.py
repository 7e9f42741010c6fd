"""The contents of an experiment's page."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from confest import plot
from confest._families.binomial import BINOMIAL
from confest._frames.series import column_doubles
from confest._frames.tables import Table
from confest.decisions._compare import pooled_prior
from confest.plot._axes import percent
from confest.plot._names import full_names
from confest.report._numbers import bound_columns, chance, count, plain, speller
from confest.report._posteriors import Posteriors, level
from confest.report._request import Column, Contents, Picture, Request
from confest.report._sentences import on_clusters, on_level, on_prior

COLUMNS = ("trials", "successes", "estimate", "lower", "upper", "p_best", "expected_loss")
_LIFTS = {"lift": "Lift", "lift_low": "Lift from", "lift_high": "Lift to"}
_DRAWN_ARMS = 24


def keys(table: Table) -> list[str]:
    """The segment's columns, and then the arm's."""
    return table.columns[: table.columns.index("trials")]


def contents(table: Table, request: Request, segments: Sequence[int]) -> Contents:
    if request.counts or request.sides:
        argument = next(iter({**request.counts, **request.sides}))
        raise ValueError(f"{argument}= is for a ranking, and this is an experiment; leave it out")
    label = request.label or keys(table)[-1:]
    names = partial(full_names, table, label or None, COLUMNS)
    posteriors = _posteriors(table, request, segments)
    alpha = level(table, None if request.cluster else posteriors, request.alpha)
    spell = speller(table, as_percent=True)
    shown = [*bound_columns(spell), Column("p_best", "Chance best", chance)]
    shown.append(Column("expected_loss", "Expected loss", lambda x: spell(x).replace("%", " pt")))

    method = [on_level(alpha, "rate")]
    if request.prior is not None or not request.cluster:
        method.append(on_prior(posteriors, "arm"))
    if request.prior is None:
        method.append(
            f"The prior is centred on the rate of all the arms{' of a segment' * any(segments)} "
            "together, and is worth one success or one failure, whichever is rarer."
        )
    if request.cluster:
        method.append(on_clusters(request.cluster))
    method.append(
        "“Chance best” is the probability that an arm has the highest true rate"
        f"{' in its segment' * any(segments)}. “Expected loss” is the rate that choosing it gives "
        "up on average, in percentage points."
    )
    if {"p_better", *_LIFTS} <= set(table.columns):
        shown.append(Column("p_better", "Beats control", chance))
        shown += [Column(name, heading, _lift) for name, heading in _LIFTS.items()]
        method.append(
            "“Beats control” is the probability that an arm's true rate is above the control's. A "
            "lift of +10% is a rate 1.1 times the control's, and the true lift is in its range "
            f"with a probability of {percent(alpha)}. The control's own cells are empty."
        )
    shown += [Column(name, name.capitalize(), count) for name in COLUMNS[:2]]

    best = column_doubles(table, "p_best")
    leader = int(best.argmax())
    if any(segments):
        findings = [f"Each of the {max(segments) + 1:,} segments is an experiment of its own."]
    elif np.count_nonzero(np.isclose(best, best[leader], rtol=0, atol=1e-3)) > 1:
        findings = ["No one arm leads: two or more are about equally likely to have the top rate."]
    else:
        findings = [
            f"“{names([leader])[0]}” is the likeliest to have the highest true "
            f"rate, with a probability of {chance(best[leader])}."
        ]
    rows = min(len(table), _DRAWN_ARMS)
    caption = "Each arm's rate with its bounds, and its chance of being the best."
    picture = Picture(partial(_draw, table), (5.5, 2.2), 0.7 + 0.32 * rows, caption)
    heading = ", ".join(map(str, label or ["Arm"]))
    return Contents(
        "Experiment", request.within, heading, names, shown, False, findings, method, picture
    )


def _posteriors(table: Table, request: Request, segments: Sequence[int]) -> Posteriors:
    n, x, estimates = (column_doubles(table, name) for name in COLUMNS[:3])
    if request.prior is None:
        totals = np.array([np.bincount(segments, each)[segments] for each in (x, n - x)], float)
        prior = pooled_prior(*totals)
    else:
        prior = tuple(np.full(n.size, shape) for shape in BINOMIAL.checked_prior(request.prior))
    found = Posteriors(BINOMIAL, {name: name for name in COLUMNS[:2]}, (n, x), prior)
    if not request.cluster and not found.gives(estimates):
        raise ValueError(
            "the counts and the prior do not give the experiment's estimates; give any prior= and "
            "cluster= that it was made with, keep all its arms, and don't round it"
        )
    return found


def _lift(lift: float) -> str:
    return f"{lift:+.1%}" if lift < 1 else f"+{plain(100 * lift)}%"


def _draw(table: Table, ax: Axes, narrow: bool) -> None:
    """A phone has no room for the lifts."""
    drawn = table.drop(*_LIFTS, strict=False) if narrow else table
    plot.experiment(drawn, top=_DRAWN_ARMS, ax=ax)
