"""What every form of file gives: its columns, and its rows a block at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from confest.cli._reading.source import Source

BLOCK_BYTES = 3 << 20  # larger blocks are a little quicker, and take more memory

Part = tuple[pa.Table, range | NDArray[np.int64], int]  # the first three fields of a Block


@dataclass(frozen=True)
class Block:
    """Rows with their numbers. `done` bytes of the file are read, and `footnotes` may follow."""

    table: pa.Table
    row_numbers: range | NDArray[np.int64]
    done: int
    last: bool
    footnotes: range = range(0)
    unread: Sequence[pa.ChunkedArray] | None = ()  # as in a Batch
    empty_rows: int = 0  # left out of the table
    remarks: Mapping[str, NDArray[np.int64]] = field(default_factory=dict)  # and their rows


class Grid(Protocol):
    """The table in one file.

    `schema` has the columns that are read, `names` the wanted ones as the file spells them, and
    `counts` those that come as integers where they can. Cells are text unless it is `typed`.
    """

    source: Source
    schema: pa.Schema
    names: list[str]
    counts: set[str]
    typed: bool

    def blocks(self) -> Iterator[Block]: ...
