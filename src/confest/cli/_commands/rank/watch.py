"""The ranked rows, checked as a whole as they pass: the sums of --by, or else the file's rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from confest._ranking.parts import Parts
from confest.cli._commands.rank.advice import Overview
from confest.cli._commands.rank.families import RATES
from confest.cli._commands.rank.groups import check_groups
from confest.cli._commands.rank.rows import Rows, totals_and_outcomes
from confest.cli._commands.rank.scoring import Scoring
from confest.cli._reading.names import is_string, note_lookalikes


class Watch:
    """`heading` has the file's names for the columns, and `names` has the ranking's."""

    def __init__(
        self,
        read: Callable[[], Iterator[pa.Table]],
        heading: Rows,
        names: Mapping[str, str],
        scoring: Scoring,
        update: Callable[..., None],
    ) -> None:
        self._read, self._heading, self._names = read, heading, names
        self._scoring, self._update = scoring, update
        self._rows, self._watched = 0, bool(heading.keys)
        self._overview = Overview()

    @property
    def parts(self) -> Parts:
        return Parts(self._tables, on_sums=self._on_sums)

    def note_distant_prior(self) -> None:
        self._overview.note_distant_prior(self._scoring.ascending)

    def _tables(self) -> Iterator[pa.Table]:
        watching, self._watched = not self._watched, True
        categories = {name: _Distinct() for name in self._heading.roles.categories if watching}
        for table in self._read():
            if watching:
                self._add(replace(self._heading, table=table))
            for name, distinct in categories.items():
                distinct.add(table[name])
            yield table.rename_columns(list(self._names.values()))
        for distinct in categories.values():
            note_lookalikes(distinct.values())
        if watching:
            self._require_rows_to_fit()
        stage = "Fitting the prior" if self._scoring.fitted else "Ranking"
        self._update(description=stage, completed=0)

    def _on_sums(self, table: pa.Table) -> None:
        heading = self._heading
        named = list(dict.fromkeys([*heading.keys, *heading.roles.categories]))
        sums = table.select([self._names[name] for name in named]).rename_columns(named)
        check_groups(replace(heading, table=sums))
        counts = {role: self._names[name] for role, name in heading.counts.items()}
        if len(counts) == 1:
            counts["trials"] = "trials"
        self._add(Rows(table, counts, heading.roles))
        self._require_rows_to_fit()

    def _add(self, rows: Rows) -> None:
        self._rows += len(rows.table)
        if self._scoring.family is RATES and (self._scoring.fitted or self._scoring.unchosen):
            self._overview.add(*totals_and_outcomes(rows))

    def _require_rows_to_fit(self) -> None:
        if self._scoring.fitted and not self._rows:
            raise ValueError("the table has no rows to fit a prior to")
        if self._scoring.fitted and self._scoring.family is RATES:
            self._overview.require_both_outcomes()


class _Distinct:
    """The different texts of a column that comes in batches, in order."""

    def __init__(self) -> None:
        self._parts: list[pa.Array] = []

    def add(self, column: pa.ChunkedArray) -> None:
        if is_string(column.type):
            self._parts.append(pc.unique(column))
            if sum(map(len, self._parts)) > 4 * len(self._parts[0]):
                self._parts = [self.values()]

    def values(self) -> pa.Array:
        return pc.unique(pa.chunked_array(self._parts or [pa.array([], pa.string())]))
