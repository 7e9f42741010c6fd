"""What the rows are scored by: the estimator, and its prior."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import click

from confest import estimators
from confest._families import poisson
from confest._families.ratings import checked_prior_counts
from confest.cli._commands import options
from confest.cli._commands.rank.families import EXPOSURES, RATES, Family

_Side = Literal["lower", "upper"]

_WITH_PRIOR: dict[str, Callable[[float, Any], estimators.Estimator]] = {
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


def _parse_groups(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> list[list[str]]:
    return list(map(options.split_names, texts))


scoring_options = options.together(
    click.option(
        "--prior",
        default="1,1",
        show_default=False,
        metavar="A,B|fit",
        help="Shapes of the beta prior (1,1 by default), or 'fit' to learn them from the table. "
        "For --exposure, a gamma's shape and rate (1,0). For ratings, a count for each level, or "
        "one for all (1).",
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
    """`prior` is "fit", or numbers, or None if no option chose one."""

    family: Family
    name: str
    prior: Any
    alpha: float
    ascending: bool
    groups: list[list[str]]
    covariates: tuple[str, ...]

    @property
    def has_prior(self) -> bool:
        return self.name in _WITH_PRIOR

    @property
    def fitted(self) -> bool:
        return bool(self.prior == "fit")

    @property
    def unchosen(self) -> bool:
        return self.has_prior and self.prior is None

    @property
    def estimator(self) -> estimators.Estimator:
        """For trials and successes. A fitted prior replaces its own."""
        if self.has_prior:
            shapes = (1, 1) if self.fitted or self.unchosen else self.prior
            return _WITH_PRIOR[self.name](self.alpha, shapes)
        return _WITHOUT_PRIOR[self.name](self.alpha, "upper" if self.ascending else "lower")


def choose_scoring(given: Mapping[str, Any], family: Family) -> Scoring:
    """Refuse options that contradict each other."""
    prior = _parse_prior(given["prior"], family) if options.is_given("prior") else None
    groups, covariates = given["prior_group"], given["prior_covariate"]
    side: _Side = "upper" if given["ascending"] else "lower"
    name = given["estimator"] if options.is_given("estimator") else side

    term = "--prior-group" if groups else "--prior-covariate" if covariates else None
    if name in _WITHOUT_PRIOR and family is not RATES:
        raise click.UsageError(
            f"--estimator {name} does not apply to {family.subject}; give lower, upper or mean"
        )
    if name in _WITHOUT_PRIOR and (term or prior not in (None, (1, 1))):
        raise click.UsageError(f"--estimator {name} uses no prior; leave out {term or '--prior'}")
    if term and prior not in (None, "fit"):
        raise click.UsageError(f"{term} fits the prior; leave out --prior")
    prior = "fit" if term else prior
    return Scoring(family, name, prior, given["alpha"], given["ascending"], groups, covariates)


def _parse_prior(text: str, family: Family) -> Any:
    if text.lower() == "fit":
        return "fit"
    with options.as_bad_parameter("--prior"):
        if family is RATES:
            return options.beta_shapes(text)
        numbers = options.split_numbers(text)
        if family is EXPOSURES:
            if len(numbers) != 2:
                raise ValueError(f"{text!r} is not a gamma's shape and rate, such as 0.5,0")
            return poisson.POISSON.checked_prior(numbers)
        return numbers[0] if len(numbers) == 1 else checked_prior_counts(numbers)
