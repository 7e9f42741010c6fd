"""What the columns that options name are for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import click


@dataclass(frozen=True)
class Roles:
    """The columns that options name, apart from the counts. One column may have several roles."""

    by: Sequence[str]
    within: Sequence[str]
    groups: Sequence[Sequence[str]]
    covariates: Sequence[str]
    labels: Sequence[str]

    @property
    def categories(self) -> dict[str, str]:
        """Each column whose values sort rows into sets, and an option that names it."""
        grouped = [name for group in self.groups for name in group]
        named = {"--prior-group": grouped, "--within": self.within, "--by": self.by}
        return {name: option for option, names in named.items() for name in names}

    @property
    def others(self) -> list[str]:
        return [*self.categories, *self.covariates, *self.labels]

    def renamed(self, names: Mapping[str, str]) -> "Roles":
        """The same roles under other names. A repeat adds nothing, and is dropped."""

        def each(columns: Sequence[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(names[column] for column in columns))

        groups = list(dict.fromkeys(map(each, self.groups)))
        return Roles(
            each(self.by), each(self.within), groups, each(self.covariates), each(self.labels)
        )

    def refuse_outcomes(self, outcomes: Sequence[str]) -> None:
        """A prior fitted to a row's own outcome would count it twice."""
        options = self.categories | dict.fromkeys(self.covariates, "--prior-covariate")
        for name in outcomes:
            if name in options:
                raise click.UsageError(
                    f"column {name!r} holds the outcome that is ranked; "
                    f"give {options[name]} another column"
                )
