"""What differs between ranking rates of success, rates of events, and mean ratings."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import click

from confest import decisions, exposure, ranking, ratings
from confest.cli._commands import options

_OF_THE_MODEL = ("prior_group", "prior_covariate")


@dataclass(frozen=True)
class Family:
    """`tails` has the probability that a rate is not above, and not below, a threshold."""

    subject: str
    rank: Callable[..., Any]
    prior_name: str
    tails: Mapping[str, Callable[..., Any]]
    foreign_options: Iterable[str]

    def refuse_foreign_options(self) -> None:
        for name in filter(options.is_given, self.foreign_options):
            remedy = "give --prior fit for one prior" if name in _OF_THE_MODEL else "leave it out"
            flag = name.replace("_", "-")
            raise click.UsageError(f"--{flag} does not apply to {self.subject}; {remedy}")


RATES = Family(
    "trials and successes",
    ranking.rank,
    "Beta",
    {"above": decisions.probability_below, "below": decisions.probability_above},
    ["values"],
)
EXPOSURES = Family(
    "events in an exposure",
    exposure.rank,
    "Gamma",
    {"above": exposure.probability_below, "below": exposure.probability_above},
    ["values", *_OF_THE_MODEL],
)
RATINGS = Family("ratings", ratings.rank, "Dirichlet", {}, ["above", "below", *_OF_THE_MODEL])
