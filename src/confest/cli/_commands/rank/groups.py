"""Checks on the sums of --by, whose keys include the columns that other options name."""

import pyarrow as pa

from confest._frames import arrow
from confest.cli._commands.rank.rows import Rows
from confest.cli._reading.names import note_lookalikes
from confest.cli._writing.terminal import note


def check_groups(sums: Rows) -> None:
    for name in sums.roles.labels:
        if name in sums.keys:
            _require_one_label_each(sums, name)
    for name in sums.roles.categories:
        note_lookalikes(sums.table[name])
    _note_split_groups(sums)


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
    return arrow.groups([table[key] for key in keys])[1].size
