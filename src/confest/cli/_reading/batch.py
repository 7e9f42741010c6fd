"""A table read from the user's file, which remembers where each row stood."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from confest._frames.tables import check_column
from confest.cli._reading.names import column_key
from confest.cli._writing.terminal import note

FILE_STRIDE = 1 << 40
BadCell = tuple[int, str]  # a row and its error, held until it is known to be the first


class Remarks:
    """Remarks on rows, added up over the batches of a table so that each is made once."""

    def __init__(self, *, held: bool = False, silent: bool = False) -> None:
        self._held, self._silent = held, silent
        self._remarks: dict[str, tuple[int, int, str]] = {}

    def add(self, remark: str, count: int, row: int, place: str) -> None:
        """Count rows, of which the first has this number and place."""
        row, before, place = self._remarks.get(remark, (row, 0, place))
        self._remarks[remark] = row, before + count, place
        if not self._held:
            self.release()

    def release(self) -> None:
        """Make the remarks so far, in the order of their rows. Any later one is made at once."""
        remarks, self._remarks, self._held = self._remarks, {}, False
        if not self._silent:
            for remark in sorted(remarks, key=lambda remark: (remarks[remark][0], remark)):
                _, count, place = remarks[remark]
                note(f"{remark}: {count:,} row(s), first in {place}")


@dataclass(frozen=True)
class Batch:
    """A table, or a batch of one, and the place of each row.

    `names` holds the requested columns as the file spells them. `row_numbers` counts rows as a
    spreadsheet does, from the top of the file. `files` is empty if only one is read; otherwise a
    row's number also holds its file's position, as a multiple of FILE_STRIDE. `unread` has the
    columns that were not asked for, as one of them may name a total; it is None in a batch that
    can have no total.
    """

    table: pa.Table
    names: list[str]
    row_numbers: range | NDArray[np.int64]
    files: Sequence[str] = ()
    remarks: Remarks = field(default_factory=Remarks)
    first: bool = True  # whether this batch begins its file
    last: bool = True
    typed: bool = False  # from Parquet, Feather or JSON, where a cell has a type
    unread: Sequence[pa.ChunkedArray] | None = ()

    def row_number(self, index: int) -> int:
        return int(self.row_numbers[index]) % FILE_STRIDE

    def file_index(self, index: int) -> int:
        return int(self.row_numbers[index]) // FILE_STRIDE

    def place(self, index: int) -> str:
        """Where the user finds a row: "row 7", or "row 7 of 'monday.csv'"."""
        file = f" of {self.files[self.file_index(index)]!r}" if self.files else ""
        return f"row {self.row_number(index)}{file}"

    def with_column(self, name: str, column: pa.ChunkedArray) -> "Batch":
        """The batch with this column replaced, or added."""
        if name not in self.table.column_names:
            return replace(self, table=self.table.append_column(name, column))
        position = self.table.column_names.index(name)
        return replace(self, table=self.table.set_column(position, name, column))

    def without_rows(self, flags: NDArray[np.bool_]) -> "Batch":
        numbers = as_array(self.row_numbers)[~flags]
        unread = self.unread and [column.filter(~flags) for column in self.unread]
        return replace(self, table=self.table.filter(~flags), row_numbers=numbers, unread=unread)

    def note_rows(self, flags: pa.ChunkedArray | NDArray[np.bool_], remark: str) -> None:
        """Say how many rows are flagged, if any, and where the first one is."""
        flags = pa.array(flags) if isinstance(flags, np.ndarray) else flags
        if count := pc.sum(flags).as_py():
            first = pc.index(flags, True).as_py()
            self.remarks.add(remark, count, int(self.row_numbers[first]), self.place(first))

    def require_plain(self, column: str, option: str) -> None:
        """Refuse a column whose cells cannot serve as labels."""
        kind = self.table[column].type
        if pa.types.is_nested(getattr(kind, "storage_type", kind)):
            raise ValueError(
                f"column {column!r} holds lists or records; {option} needs plain values"
            )

    def bad_cell(self, index: int, column: str, problem: str) -> BadCell:
        """An error with the cell's row, its column and what it holds."""
        cell = self.table[column][index].as_py()
        # Bare digits are shown as by a batch of whole numbers, which keeps no text.
        shown = cell if self.typed else re.sub(r"^0+(?=[0-9]+$)", "", str(cell))
        shown = shown[:60] if isinstance(shown, str) else shown
        message = f"{self.place(index)}, column {column!r}: {shown!r} {problem}"
        return int(self.row_numbers[index]), message

    def refuse(self, index: int, column: str, problem: str) -> NoReturn:
        raise ValueError(self.bad_cell(index, column, problem)[1])


def refuse_any(cells: Collection[BadCell]) -> None:
    if cells:
        raise ValueError(min(cells)[1])


def as_array(numbers: range | NDArray[np.int64]) -> NDArray[np.int64]:
    if isinstance(numbers, range):
        return np.arange(numbers.start, numbers.stop, dtype=np.int64)
    return numbers


def shifted(numbers: range | NDArray[np.int64], by: int) -> range | NDArray[np.int64]:
    if isinstance(numbers, range):
        return range(numbers.start + by, numbers.stop + by)
    return numbers + by


def joined(batches: Sequence[Batch]) -> Batch:
    """Consecutive batches as one."""
    if len(batches) == 1:
        return batches[0]
    return replace(
        batches[0],
        table=pa.concat_tables([batch.table for batch in batches]),
        row_numbers=np.concatenate([as_array(batch.row_numbers) for batch in batches]),
        last=batches[-1].last,
        unread=(),
    )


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
