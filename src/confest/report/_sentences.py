"""What rankings and experiments both say of their method."""

from collections.abc import Sequence

import numpy as np

from confest._families.poisson import POISSON
from confest._families.ratings import Ratings
from confest._inputs.numbers import Floats
from confest.plot._axes import percent
from confest.report._numbers import plain
from confest.report._posteriors import Posteriors


def on_level(alpha: float, quantity: str) -> str:
    return (
        f"Each bar runs from a lower to an upper bound, with a dot at the estimate. Given the "
        f"prior, we are {percent(alpha)} sure that the true {quantity} is above the lower bound, "
        f"and {percent(alpha)} sure that it is below the upper one. So the bar holds it with a "
        f"probability of {percent(round(2 * alpha - 1, 14))}."
    )


def on_clusters(cluster: Sequence[str]) -> str:
    names = " and ".join(f"“{name}”" for name in cluster)
    return (
        f"Results that share a value of {names} were not taken as independent, so they may "
        "weigh less than their number suggests."
    )


def on_prior(posteriors: Posteriors, row: str) -> str:
    family, parts = posteriors.family, np.array(posteriors.prior)
    parts = parts[:, np.isfinite(parts).all(axis=0)]
    opening = f"The prior is what is assumed of each {row} before its own counts are seen."
    if isinstance(family, Ratings):
        weights, totals, unit = parts.sum(axis=0), np.array(family.values) @ parts, "ratings"
    elif family is POISSON:
        weights, totals, unit = parts[1], parts[0], f"units of “{posteriors.roles['exposure']}”"
    else:
        weights, totals, unit = parts.sum(axis=0), parts[0], "trials"
    is_shared = (parts == parts[:, :1]).all()
    name = f"{family.name}({', '.join(map(plain, parts[:, 0]))})"
    which = f"It is {name} for every {row}" if is_shared else f"It differs between {row}s"
    if not weights.all():  # a gamma with no rate has no mean
        return f"{opening} {which}."
    means = totals / weights
    if unit == "trials":
        centre = f"a rate of {_span(100 * means, '%')}"
    else:
        centre = f"a {'rate' if family is POISSON else 'mean'} of {_span(means)}"
    return (
        f"{opening} {which}, and weighs as much as {_span(weights)} {unit} at {centre}. "
        "The fewer the counts, the further an estimate is pulled towards it."
    )


def _span(values: Floats, unit: str = "") -> str:
    return " to ".join(dict.fromkeys(plain(end) + unit for end in (values.min(), values.max())))
