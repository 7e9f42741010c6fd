"""What the rows are scored by: the estimator, and its prior."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import click

from confest import estimators
from confest.cli._commands import options
from confest.cli._reading.delimited import split_rows

Shapes = tuple[float, float]
_Side = Literal["lower", "upper"]

_WITH_PRIOR: dict[str, Callable[[float, Shapes], estimators.Estimator]] = {
    "lower": estimators.LowerBound,
    "upper": estimators.UpperBound,
    "mean": lambda alpha, prior: estimators.PosteriorMean(prior),
}
_WITHOUT_PRIOR: dict[str, Callable[[float, _Side], estimators.Estimator]] = {
    "mle": lambda alpha, side: estimators.MLE(),
    "clopper-pearson": estimators.ClopperPearson,
    "wilson": estimators.Wilson,
    "wald": estimators.Wald,
}


def _parse_prior(ctx: click.Context, param: click.Parameter, text: str) -> Shapes | Literal["fit"]:
    return "fit" if text.lower() == "fit" else options.parse_prior(ctx, param, text)


def _parse_groups(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> list[list[str]]:
    try:
        return [next(split_rows(text, ","), [""]) for text in texts]
    except ValueError:
        raise click.BadParameter('a quote (") is not closed; close it or remove it') from None


scoring_options = options.together(
    click.option(
        "--prior",
        default="1,1",
        metavar="A,B|fit",
        callback=_parse_prior,
        help="Shapes of the beta prior, or 'fit' to learn them from the table.",
    ),
    click.option(
        "--prior-group",
        multiple=True,
        metavar="COLUMN",
        callback=_parse_groups,
        help="Fit a prior that differs by this column, or by COLUMN,COLUMN. May be repeated.",
    ),
    options.column(
        "--prior-covariate", multiple=True, help="Fit a prior that follows this column of numbers."
    ),
    options.alpha,
    click.option(
        "--estimator",
        type=click.Choice([*_WITH_PRIOR, *_WITHOUT_PRIOR], case_sensitive=False),
        default="lower",
        help="What to rank by.",
    ),
    click.option(
        "--ascending",
        is_flag=True,
        help="Low rates are good: put them first, and use upper bounds.",
    ),
)


@dataclass(frozen=True)
class Scoring:
    """A `fitted` prior replaces the estimator's. `unchosen` marks one left at its default."""

    estimator: estimators.Estimator
    alpha: float
    ascending: bool
    fitted: bool
    unchosen: bool
    groups: list[list[str]]
    covariates: tuple[str, ...]


def choose_scoring(given: Mapping[str, Any]) -> Scoring:
    """Refuse options that contradict each other."""
    prior, alpha = given["prior"], given["alpha"]
    groups, covariates = given["prior_group"], given["prior_covariate"]
    side: _Side = "upper" if given["ascending"] else "lower"
    name = given["estimator"] if options.is_given("estimator") else side

    term = "--prior-group" if groups else "--prior-covariate" if covariates else None
    if name in _WITHOUT_PRIOR and (term or prior != (1, 1)):
        raise click.UsageError(f"--estimator {name} uses no prior; leave out {term or '--prior'}")
    if term and prior != "fit" and options.is_given("prior"):
        raise click.UsageError(f"{term} fits the prior; leave out --prior")

    fitted = prior == "fit" or term is not None
    shapes = (1, 1) if fitted else prior
    if name in _WITH_PRIOR:
        estimator = _WITH_PRIOR[name](alpha, shapes)
    else:
        estimator = _WITHOUT_PRIOR[name](alpha, side)
    unchosen = name in _WITH_PRIOR and not (fitted or options.is_given("prior"))
    return Scoring(estimator, alpha, given["ascending"], fitted, unchosen, groups, covariates)
