"""The rows to rank, and what each of their columns is for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import click
import pyarrow as pa
import pyarrow.compute as pc

from confest._inputs.arrow import groupable
from confest.cli._reading.counts import Counts
from confest.cli._reading.labels import note_lookalikes
from confest.cli._reading.numbers import numbers
from confest.cli._reading.sheet import Sheet, first_flagged
from confest.cli._writing.terminal import note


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


def prepare_rows(counts: Counts, roles: Roles, decimal: str | None) -> Rows:
    """Check the other columns that options name, and read the covariates."""
    sheet = counts.sheet
    for name, option in roles.categories.items():
        if name in counts.columns.values() and name in roles.within:
            raise click.UsageError(f"column {name!r} holds counts; give --within another column")
        sheet.require_plain(name, option)
        note_lookalikes(sheet.table[name])
        if sheet.table[name].null_count:
            sheet.note_rows(sheet.table[name].is_null(), f"an empty {name!r} counts as one value")
    for name in roles.covariates:
        sheet = sheet.with_column(name, _covariate(sheet, name, decimal))
    rows = Rows(sheet.table, counts.columns, roles)
    for name in roles.labels:
        if name == counts.columns.get("rating"):
            raise click.UsageError(f"column {name!r} holds ratings; give --label another column")
        if name in rows.keys:
            sheet.require_plain(name, "--label")
            _require_one_label_each(rows, name)
    _note_split_groups(rows)
    return rows


def _covariate(sheet: Sheet, name: str, decimal: str | None) -> pa.ChunkedArray:
    remedy = "--prior-covariate takes numbers, and --prior-group takes labels"
    column = numbers(sheet, name, decimal, remedy)
    if (index := first_flagged(pc.is_inf(column))) is not None:
        sheet.refuse(index, name, "is not finite; correct it, or leave it empty")
    sheet.note_rows(pc.is_null(column), f"the prior takes an empty {name!r} for the average")
    return column


def _require_one_label_each(rows: Rows, label: str) -> None:
    """A label is kept as a key, which must not split a group."""
    roles = rows.roles
    keys = [name for name in rows.keys if name in roles.categories or name in roles.covariates]
    if label not in keys and _groups(rows.table, [*keys, label]) > _groups(rows.table, keys):
        raise ValueError(
            f"--label {label!r} differs between rows that --by sums; "
            "choose another column, or give it to --by too"
        )


def _note_split_groups(rows: Rows) -> None:
    """The prior's columns are keys too, which is a surprise where they vary inside a group."""
    roles = rows.roles
    asked = [*roles.by, *roles.within]
    added = [name for name in rows.keys if name in roles.of_prior and name not in asked]
    if not added:
        return
    count = _groups(rows.table, asked)
    if splitting := [name for name in added if _groups(rows.table, [*asked, name]) > count]:
        note(
            f"rows that --by would sum differ in {' and '.join(map(repr, splitting))}, which the "
            "prior follows, so they are summed and ranked apart"
        )


def _groups(table: pa.Table, keys: list[str]) -> int:
    stand_ins = pa.table({str(place): groupable(table[key]) for place, key in enumerate(keys)})
    return len(stand_ins.group_by(stand_ins.column_names).aggregate([]))
