"""Bad cells, held until it is known which of them to report."""

import re
from enum import IntEnum
from typing import NamedTuple

from confest.cli._reading.batch import Batch

_SHOWN_CHARACTERS = 60


class Gravity(IntEnum):
    """Which error is told first. A lesser one may be a mere consequence of a graver one."""

    UNREADABLE = 0
    DOUBTFUL = 1
    IMPOSSIBLE = 2


class BadCell(NamedTuple):
    """The least of these is the one to report."""

    gravity: Gravity
    row: int
    message: str

    @classmethod
    def at(cls, batch: Batch, index: int, column: str, problem: str, gravity: Gravity) -> "BadCell":
        cell = batch.table[column][index].as_py()
        # Bare digits are shown as by a batch of whole numbers, which keeps no text.
        shown = cell if batch.typed else re.sub(r"^0+(?=[0-9]+$)", "", str(cell))
        shown = shown[:_SHOWN_CHARACTERS] if isinstance(shown, str) else shown
        message = f"{batch.place(index)}, column {column!r}: {shown!r} {problem}"
        return cls(gravity, int(batch.row_numbers[index]), message)


def refuse_any(cells: list[BadCell]) -> None:
    if cells:
        raise ValueError(min(cells).message)
