"""What can be ranked: rates of success, rates of events, and mean ratings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import click

from confest import exposure, ranking, ratings
from confest._families.binomial import BINOMIAL
from confest._families.poisson import POISSON
from confest._families.ratings import Ratings
from confest.cli._commands import options

_OF_THE_MODEL = ("prior_group", "prior_covariate")


@dataclass(frozen=True)
class Subject:
    words: str
    rank: Callable[..., Any]
    prior_name: str
    foreign_options: Iterable[str]

    def refuse_foreign_options(self) -> None:
        for name in filter(options.is_given, self.foreign_options):
            remedy = "give --prior fit for one prior" if name in _OF_THE_MODEL else "leave it out"
            flag = name.replace("_", "-")
            raise click.UsageError(f"--{flag} does not apply to {self.words}; {remedy}")


RATES = Subject("trials and successes", ranking.rank, BINOMIAL.name, ["values"])
EXPOSURES = Subject("events in an exposure", exposure.rank, POISSON.name, ["values"])
RATINGS = Subject("ratings", ratings.rank, Ratings.name, [*_OF_THE_MODEL, "adjust"])
