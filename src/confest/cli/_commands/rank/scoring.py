"""The options that say how rows are scored: the estimator, the prior and the threshold."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import click

from confest import estimators
from confest._families.poisson import POISSON
from confest._families.ratings import checked_prior_counts
from confest.cli._commands import options
from confest.cli._commands.rank.subjects import EXPOSURES, RATES, Subject

_Side = Literal["lower", "upper"]

AVERAGE = "average"


@dataclass(frozen=True)
class _Ratio(estimators.MLE):
    """The ratio, with a level for the bounds that its details show."""

    alpha: float = 0.99


_SCORES = ("lower", "upper", "mean", "draw")
_WITHOUT_PRIOR: dict[str, Callable[[float, _Side], estimators.Estimator]] = {
    "mle": lambda alpha, side: _Ratio(alpha=alpha),
    "clopper-pearson": estimators.ClopperPearson,
    "wilson": estimators.Wilson,
    "wald": estimators.Wald,
}


scoring_options = options.together(
    click.option(
        "--prior",
        metavar="A,B|fit",
        help="Shapes of the beta prior, or 'fit' to learn them from the table. For --exposure, a "
        "gamma's shape and rate. For ratings, a count for each level, or one for all. By default, "
        "the table decides, and a note gives any prior that is fitted.",
    ),
    click.option(
        "--prior-group",
        multiple=True,
        metavar="COLUMN",
        callback=options.parsed_by(lambda texts: list(map(options.split_names, texts))),
        help="Fit a prior that differs by this column, or by COLUMN,COLUMN. May be repeated.",
    ),
    options.column(
        "--prior-covariate", multiple=True, help="Fit a prior that follows this column of numbers."
    ),
    options.alpha,
    click.option(
        "--estimator",
        type=click.Choice([*_SCORES, *_WITHOUT_PRIOR], case_sensitive=False),
        default="lower",
        help="What to rank by.",
    ),
    click.option(
        "--seed",
        type=click.IntRange(min=0),
        metavar="N",
        help="Seeds --estimator draw and --ranks.",
    ),
    click.option(
        "--ranks", is_flag=True, help="Add the range of places that each row could truly hold."
    ),
    click.option(
        "--ascending",
        is_flag=True,
        help="Low rates are good: put them first, and use upper bounds.",
    ),
    *(
        click.option(
            f"--{side}",
            metavar=f"RATE|{AVERAGE}",
            help=f"Add the probability that a row is {side} this rate, and q_value: the share of "
            "wrong calls, if this row and all surer ones are called so.",
        )
        for side in ("above", "below")
    ),
)


@dataclass(frozen=True)
class Scoring:
    """`arguments` are for the library's `rank`. `side` is the one that names a threshold."""

    arguments: Mapping[str, Any]
    alpha: float
    side: str | None

    @property
    def rate(self) -> float | None:
        """The threshold, if it is a number."""
        rate = self.arguments[self.side] if self.side else None
        return None if rate == AVERAGE else rate


def choose_scoring(given: Mapping[str, Any], subject: Subject) -> Scoring:
    """Refuse options that contradict each other."""
    alpha, ascending = given["alpha"], given["ascending"]
    bound: _Side = "upper" if ascending else "lower"
    name = given["estimator"] if options.is_given("estimator") else bound
    prior = None if given["prior"] is None else _parse_prior(given["prior"], subject)
    terms = [f"--prior-{term}" for term in ("group", "covariate") if given[f"prior_{term}"]]
    sides = [side for side in ("above", "below") if given[side] is not None]
    if len(sides) > 1:
        raise click.UsageError("--above and --below each add a q-value; give one of them")

    if name in _WITHOUT_PRIOR:
        if subject is not RATES:
            raise click.UsageError(
                f"--estimator {name} does not apply to {subject.words}; give lower, upper, mean or "
                "draw"
            )
        for flag in [*terms, *(f"--{side}" for side in sides), *["--ranks"] * given["ranks"]]:
            raise click.UsageError(
                f"{flag} needs a prior, and --estimator {name} uses none; leave one out"
            )
        if prior not in (None, (1, 1)):
            raise click.UsageError(f"--estimator {name} uses no prior; leave out --prior")
        estimator = _WITHOUT_PRIOR[name](alpha, bound)
        return Scoring({"estimator": estimator, "ascending": ascending}, alpha, None)

    if terms and prior not in (None, "fit"):
        raise click.UsageError(f"{terms[0]} fits the prior; leave out --prior")
    arguments = {"score": name, "alpha": alpha, "prior": prior, "ascending": ascending}
    arguments |= {"seed": given["seed"], "ranks": given["ranks"]}
    arguments |= {side: _parse_rate(given[side], side, subject) for side in sides}
    return Scoring(arguments, alpha, sides[0] if sides else None)


def _parse_rate(text: str, side: str, subject: Subject) -> float | str:
    if text.lower() == AVERAGE:
        return AVERAGE
    rate = options.float_or_nan(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if subject is RATES:
        valid, wanted = 0 < rate < 1, "a rate between 0 and 1, such as 0.05 or 5%"
    elif subject is EXPOSURES:
        valid, wanted = 0 < rate < math.inf, "a rate above 0, such as 1.5"
    else:
        valid, wanted = math.isfinite(rate) and "%" not in text, "a rating, such as 3.5"
    if not valid:
        problem = f"{text!r} is not {wanted}, or '{AVERAGE}'"
        raise click.BadParameter(problem, param_hint=f"'--{side}'")
    return rate


def _parse_prior(text: str, subject: Subject) -> Any:
    if text.lower() == "fit":
        return "fit"
    with options.as_bad_parameter("--prior"):
        if subject is RATES:
            return options.beta_shapes(text)
        numbers = options.split_numbers(text)
        if subject is EXPOSURES:
            if len(numbers) != 2:
                raise ValueError(f"{text!r} is not a gamma's shape and rate, such as 0.5,0")
            return POISSON.checked_prior(numbers)
        return numbers[0] if len(numbers) == 1 else checked_prior_counts(numbers)
