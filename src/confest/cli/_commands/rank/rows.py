"""The rows to rank, and what each of their columns is for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import click
import pyarrow as pa

from confest._frames.columns import column_values
from confest._inputs.numbers import Floats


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
    def of_prior(self) -> list[str]:
        return [*(name for group in self.groups for name in group), *self.covariates]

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


@dataclass(frozen=True)
class Rows:
    """`counts` has the column for each count, by its argument's name or its rating's value."""

    table: pa.Table
    counts: Mapping[str, str]
    roles: Roles

    @property
    def keys(self) -> list[str]:
        """What the counts are summed by, if they are summed."""
        named = dict.fromkeys([*self.roles.by, *self.roles.others] if self.roles.by else [])
        return [name for name in named if name not in self.counts.values()]

    def renamed(self, names: Sequence[str]) -> "Rows":
        new = dict(zip(self.table.column_names, names, strict=True))
        counts = {count: new[name] for count, name in self.counts.items()}
        return Rows(self.table.rename_columns(names), counts, self.roles.renamed(new))


def totals_and_outcomes(rows: Rows) -> tuple[Floats, Floats]:
    """Trials and successes, or exposure and events."""
    counts = {
        count: column_values(rows.table[name]).astype(float) for count, name in rows.counts.items()
    }
    if "exposure" in counts:
        return counts["exposure"], counts["events"]
    x = counts["successes"]
    return counts["trials"] if "trials" in counts else x + counts.get("failures", 1 - x), x
