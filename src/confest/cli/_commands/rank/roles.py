"""What the columns that options name are for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import click


@dataclass(frozen=True)
class Roles:
    """The columns that options name, apart from the counts. One column may have several roles."""

    by: Sequence[str]
    within: Sequence[str]
    groups: Sequence[Sequence[str]]
    covariates: Sequence[str]
    labels: Sequence[str]
    adjust: Sequence[str]
    cluster: Sequence[str] = ()
    by_option: str = "--by"

    @property
    def categories(self) -> dict[str, str]:
        """Each column whose values sort rows into sets, and an option that names it."""
        grouped = [name for group in self.groups for name in group]
        named = {
            "--cluster": self.cluster,
            "--prior-group": grouped,
            "--within": self.within,
            self.by_option: self.by,
        }
        return {name: option for option, names in named.items() for name in names}

    @property
    def others(self) -> list[str]:
        return [*self.categories, *self.covariates, *self.labels, *self.adjust]

    def renamed(self, names: Mapping[str, str]) -> "Roles":
        """The same roles under other names. A repeat adds nothing, and is dropped."""

        def each(columns: Sequence[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(names[column] for column in columns))

        groups = list(dict.fromkeys(map(each, self.groups)))
        named = "by", "within", "covariates", "labels", "adjust", "cluster"
        columns: dict[str, Any] = {role: each(getattr(self, role)) for role in named}
        return replace(self, groups=groups, **columns)

    def check_adjusting(self, counts: Sequence[str]) -> None:
        if self.cluster and (self.adjust or not self.by):
            raise click.UsageError("--cluster needs --by, and does not go with --adjust")
        for name in self.cluster:
            if self.categories[name] != "--cluster" or name in (
                *self.covariates,
                *self.labels,
                *counts,
            ):
                raise click.UsageError(
                    f"column {name!r} is given to --cluster and to another option; give it once"
                )
        if self.adjust and not self.by:
            raise click.UsageError("--adjust needs --by, the column of the units to rank")
        if self.adjust and (self.groups or self.covariates):
            raise click.UsageError(
                "--adjust takes one prior for all units; leave out --prior-group and "
                "--prior-covariate"
            )
        for name in self.adjust:
            if name in (*self.categories, *self.labels, *counts):
                raise click.UsageError(
                    f"column {name!r} is given to --adjust and to another option; give it once"
                )

    def refuse_outcomes(self, outcomes: Sequence[str]) -> None:
        """A prior fitted to a row's own outcome would count it twice."""
        options = self.categories | dict.fromkeys(self.covariates, "--prior-covariate")
        options |= dict.fromkeys(self.adjust, "--adjust")
        for name in outcomes:
            if name in options:
                raise click.UsageError(
                    f"column {name!r} holds the outcome that is ranked; "
                    f"give {options[name]} another column"
                )
