"""A table read from the user's file, which remembers where each row stood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from confest._inputs.tables import check_column
from confest.cli._reading.labels import column_key
from confest.cli._writing.terminal import note


@dataclass(frozen=True)
class Sheet:
    """Cells and their places.

    `names` holds the requested columns as the file spells them. `row_numbers` counts rows as a
    spreadsheet does; None means 1, 2, 3 and so on.
    """

    table: pa.Table
    names: list[str]
    row_numbers: NDArray[np.int64] | None = None

    def row_number(self, index: int) -> int:
        return index + 1 if self.row_numbers is None else int(self.row_numbers[index])

    def with_column(self, name: str, column: pa.ChunkedArray) -> "Sheet":
        """The sheet with this column replaced, or added."""
        if name not in self.table.column_names:
            return replace(self, table=self.table.append_column(name, column))
        position = self.table.column_names.index(name)
        return replace(self, table=self.table.set_column(position, name, column))

    def without_rows(self, flags: NDArray[np.bool_]) -> "Sheet":
        numbers = np.arange(1, len(flags) + 1) if self.row_numbers is None else self.row_numbers
        return Sheet(self.table.filter(~flags), self.names, numbers[~flags])

    def note_rows(self, flags: pa.ChunkedArray, remark: str) -> None:
        """Say how many rows are flagged, if any, and where the first one is."""
        if count := pc.sum(flags).as_py():
            first = self.row_number(pc.index(flags, True).as_py())
            note(f"{remark}: {count:,} row(s), first in row {first}")

    def require_plain(self, column: str, option: str) -> None:
        """Refuse a column whose cells cannot serve as labels."""
        if pa.types.is_nested(self.table[column].type):
            raise ValueError(
                f"column {column!r} holds lists or records; {option} needs plain values"
            )

    def refuse(self, index: int, column: str, problem: str) -> NoReturn:
        """Report a bad cell with its row, its column and what it holds."""
        cell = self.table[column][index].as_py()
        shown = cell[:60] if isinstance(cell, str) else cell
        raise ValueError(f"row {self.row_number(index)}, column {column!r}: {shown!r} {problem}")


def first_flagged(flags: pa.ChunkedArray) -> int | None:
    return pc.index(flags, True).as_py() if pc.any(flags).as_py() else None


def find_column(header: Sequence[str], wanted: str) -> str:
    """The header's spelling of a name. An exact match wins over one in another letter case."""
    matches = [name for name in header if name == wanted] or [
        name for name in header if column_key(name) == column_key(wanted)
    ]
    # Spellings that match stand for the wanted name, so that two of them are refused as repeats.
    names = [wanted if name in matches else name for name in header if name or name in matches]
    unsplit = "; if that is several, give --separator" if len(names) == 1 else ""
    check_column(names, wanted, hint=unsplit)
    return matches[0]


def distinct_names(header: Sequence[str]) -> list[str]:
    """Name the unnamed columns, and number the repeats of a name."""
    taken = set(header)
    names: dict[str, None] = {}
    for position, name in enumerate(header, 1):
        if not name or name in names:
            name = f"{name or 'column'}_{position}"
            while name in taken:
                name += "_"
            taken.add(name)
        names[name] = None
    return list(names)
