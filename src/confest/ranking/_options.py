"""The options that every ranking takes, checked into a `Job`."""

import copy
from typing import Any, Literal, TypeAlias, cast, get_args

import numpy as np

from confest._families.family import Family, PairFamily
from confest._families.ratings import Ratings
from confest._frames.tables import as_names
from confest._inputs.numbers import as_float
from confest._inputs.options import checked_top, key_of
from confest._inputs.parameters import checked_alpha
from confest.estimators import Estimator
from confest.priors import PriorModel
from confest.ranking._count_columns import CountColumns
from confest.ranking._job import AVERAGE, DEFAULT, FIT, Job, PriorSource, Score, Threshold

Rate: TypeAlias = float | Literal["average"]
Skip: TypeAlias = Literal["raise", "skip"]


def checked_job(
    family: Family,
    counts: CountColumns,
    *,
    by: Any,
    top: Any,
    score: Any,
    alpha: Any,
    seed: Any,
    ranks: Any,
    cluster: Any,
    above: Any,
    below: Any,
    prior: Any,
    within: Any,
    ascending: Any,
    details: Any,
    invalid: Any,
    adjust: Any = None,
    estimator: Estimator | None = None,
) -> Job:
    for name, flag in ("ascending", ascending), ("details", details), ("ranks", ranks):
        if not isinstance(flag, bool | np.bool_):
            raise TypeError(f"{name} is {flag!r:.60}; give True or False")
    if invalid not in get_args(Skip):
        raise ValueError(f"invalid is {invalid!r:.60}; give 'raise' or 'skip'")
    if score is None:  # the bound that is cautious about the end that comes first
        score = "upper" if ascending else "lower"
    if not (isinstance(score, str) and score in get_args(Score)):
        raise ValueError(f"score is {score!r:.60}; give 'lower', 'upper', 'mean' or 'draw'")
    threshold = _checked_threshold(family, above, below)
    adjust = as_names(adjust)
    source: PriorSource
    if prior is None:  # only a bound can bear a prior that is far from the table
        source = FIT if threshold or adjust or ranks or score not in ("lower", "upper") else DEFAULT
    else:
        source = _checked_prior(family, counts, prior)
    read: tuple[str, ...] = source.columns if isinstance(source, PriorModel) else ()
    if isinstance(source, tuple):
        read = tuple(part for part in source if isinstance(part, str))
    if adjust:
        _check_adjusting(adjust, as_names(by), as_names(within), source)
    if cluster := as_names(cluster):
        _check_clusters(cluster, as_names(by), (*as_names(within), *read), adjust)
    return Job(
        family=family,
        counts=counts,
        prior=source,
        prior_columns=read,
        score=cast(Score, score) if estimator is None else estimator,
        alpha=checked_alpha(alpha),
        key=key_of(0 if seed is None and score != "draw" else seed)
        if score == "draw" or ranks
        else 0,
        threshold=threshold,
        by=as_names(by),
        top=checked_top(top),
        within=as_names(within),
        ascending=bool(ascending),
        details=bool(details),
        skip=invalid == "skip",
        adjust=adjust,
        cluster=cluster,
        ranks=bool(ranks),
    )


def _check_clusters(
    cluster: tuple[str, ...], by: tuple[str, ...], keys: tuple[str, ...], adjust: tuple[str, ...]
) -> None:
    if not by:
        raise ValueError("cluster= needs by=, the column of what is ranked, such as models")
    if adjust:
        raise ValueError("cluster= and adjust= can't be combined; leave one of them out")
    for name in set(cluster) & {*by, *keys}:
        raise ValueError(
            f"column {name!r} is in cluster=, and is also one that the sums keep; give cluster= "
            "a column that varies inside a group, such as the question or the user"
        )


def _check_adjusting(
    adjust: tuple[str, ...], by: tuple[str, ...], within: tuple[str, ...], prior: PriorSource
) -> None:
    if not by:
        raise ValueError("adjust= needs by=, the column of the units to rank, such as hospitals")
    for name in adjust:
        if name in (*by, *within):
            argument = "by" if name in by else "within"
            raise ValueError(f"column {name!r} is in both adjust= and {argument}=; give it once")
    named = isinstance(prior, tuple) and any(isinstance(part, str) for part in prior)
    if named or isinstance(prior, PriorModel):
        raise ValueError("adjust= takes one prior for all units; give two numbers, or no prior=")


def _checked_threshold(family: Family, above: Any, below: Any) -> Threshold | None:
    if above is not None and below is not None:
        raise ValueError("above= and below= each add a q-value; give one of them")
    name, given = ("below", below) if above is None else ("above", above)
    if given is None:
        return None
    if isinstance(given, str) and given == AVERAGE:
        return Threshold(name == "above", None)
    least, most = family.span
    rate = np.nan if isinstance(given, str | bool) else as_float(given, name)
    if not least < rate < most:
        wanted = f"between {least:g} and {most:g}" if most < np.inf else f"above {least:g}"
        raise ValueError(f"{name} is {given!r:.60}; give a number {wanted}, or '{AVERAGE}'")
    return Threshold(name == "above", rate)


def _checked_prior(family: Family, counts: CountColumns, prior: Any) -> PriorSource:
    takes_model = isinstance(family, PairFamily)
    if isinstance(prior, str) and prior == FIT:
        return FIT
    if isinstance(prior, PriorModel) and takes_model:
        for role, name in counts.roles:
            if role not in ("trials", "exposure") and name in prior.columns:
                raise ValueError(
                    f"column {name!r} holds the {role}, which must stay out of a row's own "
                    "prior; leave it out of groups= and covariates="
                )
        return copy.copy(prior)  # a lazy table may be ranked after the caller has fitted it
    parts = (
        list(prior) if isinstance(prior, tuple | list | np.ndarray) and np.iterable(prior) else []
    )
    if len(parts) == len(family.prior_names) and any(isinstance(part, str) for part in parts):
        numbers = family.checked_prior([1 if isinstance(part, str) else part for part in parts])
        pairs = zip(parts, numbers, strict=True)
        return tuple(part if isinstance(part, str) else number for part, number in pairs)
    if isinstance(prior, str | PriorModel) or any(isinstance(p, str) or np.ndim(p) for p in parts):
        raise ValueError(
            f"prior is {prior!r:.60}; give {len(family.prior_names)} numbers or names of columns"
            f"{', one for each level' * isinstance(family, Ratings)}, "
            f"or 'fit'{', or a PriorModel()' * takes_model}"
        )
    return family.checked_prior(prior)
