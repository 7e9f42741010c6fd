"""The table in one file: its columns, and its rows in blocks that are read ahead on threads."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import repeat
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from confest._frames.arrow import without_views
from confest._support.threads import get_num_threads
from confest.cli._reading import delimited, workbook
from confest.cli._reading.batch import as_array, distinct_names, find_column, shifted
from confest.cli._reading.delimited import RowError
from confest.cli._reading.margins import HEAD_BYTES, HEAD_ROWS, find_header, split_footnotes
from confest.cli._reading.names import clean_labels, is_string, mentions_total
from confest.cli._reading.source import HOLDS_NUL, SEPARATORS, FileOptions, Source, with_newlines
from confest.cli._writing.terminal import note

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

T = TypeVar("T")

BLOCK_BYTES = 3 << 20  # larger blocks are a little quicker, and take more memory

_MOST_THREADS = 4  # each holds a block, and more would only wait for the one that ranks
_MOST_PARQUET_ROWS = 1 << 17
# Many programs write tabs with no quoting, so that two stray quotes can enclose whole rows.
_MAY_HOLD_ROWS = (
    'a quoted cell holds tabs and line ends (if those are other rows, remove its opening ")'
)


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


class TextGrid:
    """Delimited text, or a sheet of a workbook.

    `schema` has the columns that are read, `names` the wanted ones as the file spells them, and
    `counts` those that come as integers where they can.
    """

    def __init__(
        self,
        source: Source,
        wanted: Sequence[str],
        counts: Collection[str],
        options: FileOptions,
        keep_others: bool,
    ) -> None:
        self.source = source
        if source.kind == "workbook":
            rows = workbook.read_sheet(source, options.sheet, wanted)
            head, separators = workbook.as_csv(rows[: HEAD_ROWS + 1]), ","
        else:
            head, _ = next(source.blocks(HEAD_BYTES), (b"", 0))
            separators = options.separator or SEPARATORS
        text = with_newlines(head).decode(errors="ignore")  # its last character may be cut
        header = find_header(text, wanted, separators)
        if header is None:
            raise ValueError("the file is empty; it needs a row of column names, and rows below it")
        if "\0" in "".join(header.cells):
            raise ValueError(f"row {header.row} {HOLDS_NUL}")
        if not wanted and "".join(text.split("\n")[: header.row - 1]).strip(header.separator + " "):
            note(f"row {header.row} is taken for the header, and what is above it for a title")
        self._header = header
        self.names = [find_column(header.cells, name) for name in wanted]
        self.counts = {find_column(header.cells, name) for name in counts}
        self._positions = {
            name: position
            for position, name in enumerate(distinct_names(header.cells))
            if keep_others or name in self.names
        }
        first_row = dict(zip(header.cells, header.below, strict=False))
        self._whole = {name for name in self.counts if first_row.get(name, "").isdecimal()}
        self._saved = None
        if source.kind == "workbook":
            self._saved = workbook.as_csv(rows, [self._positions[name] for name in self.counts])
        self._drop_blank_columns()
        self.schema = pa.schema(dict.fromkeys(self._positions, pa.string()))

    def _drop_blank_columns(self) -> None:
        """A column with no name and no cell comes from a trailing separator, or is a margin."""
        blank = {name for name, at in self._positions.items() if not self._header.cells[at]}
        for block in self.blocks() if blank else ():
            blank = {name for name in blank if block.table[name].null_count == len(block.table)}
            if not blank:
                break
        self._positions = {name: at for name, at in self._positions.items() if name not in blank}

    def blocks(self) -> Iterator[Block]:
        row = self._header.row + 1
        try:
            for block in _ahead(self._tasks(), get_num_threads()):
                numbers, notes = shifted(block.row_numbers, row), block.footnotes
                yield replace(
                    block,
                    row_numbers=numbers,
                    remarks={remark: rows + row for remark, rows in block.remarks.items()},
                    footnotes=range(row, row + notes.stop)[notes.start :],
                )
                row += notes.start
        except RowError as error:
            raise ValueError(f"row {row + error.row} {error.problem}") from None

    def _tasks(self) -> Iterator[Callable[[], Block]]:
        separator, width = self._header.separator, len(self._header.cells)
        rest, lines_above = b"", self._header.line
        for block, done, last in self._texts():
            text, footnotes, first = rest + block, b"", lines_above > 0
            if lines_above:
                *above, text = (text + b"\n" * last).split(b"\n", lines_above)
                lines_above -= len(above)
            if last:
                text, footnotes = split_footnotes(text, separator, width)
                text = text.rstrip(b"\n") + b"\n" if text.strip() and not footnotes else text
            text, rest = delimited.cut_rows(text, separator)
            broken = bool(rest.strip()) if last else len(rest) > delimited.LONGEST_ROW
            lines = len(footnotes.rstrip().splitlines())
            yield partial(self._read, text, done, first, last and not broken, lines)
            if broken:
                raise delimited.unfinished(rest)

    def _texts(self) -> Iterator[tuple[bytes, int, bool]]:
        """The last block is never short, so that it holds all the totals and footnotes."""
        if self._saved is None:
            blocks: Iterable[tuple[bytes, int]] = self.source.blocks(BLOCK_BYTES)
        else:
            saved, starts = self._saved, range(0, len(self._saved), BLOCK_BYTES)
            blocks = (
                (saved[at : at + BLOCK_BYTES], self.source.size * at // len(saved)) for at in starts
            )
        held: deque[tuple[bytes, int]] = deque()
        for block in delimited.with_whole_line_ends(blocks):
            held.append(block)
            if len(held) > 2:
                yield *held.popleft(), False
        yield b"".join(block for block, _ in held), self.source.size, True

    def _read(self, text: bytes, done: int, first: bool, last: bool, notes: int) -> Block:
        """A block whose rows, and the footnotes that begin where they end, are counted from 0."""
        separator, width = self._header.separator, len(self._header.cells)
        positions = dict(self._positions)
        may_have_total = first or last or mentions_total(np.frombuffer(text, np.uint8))
        if may_have_total:
            names = distinct_names(self._header.cells)
            positions |= {name: at for at, name in enumerate(names) if name not in positions}
        cells = delimited.parse(text, separator, width, positions, self._whole)
        table = pa.table(list(map(_cleaned, cells.table.columns)), names=list(positions))
        asked, places = len(self._positions), cells.places
        if all(column.null_count for column in table.columns[:asked]):
            filled = reduce(pc.or_, map(pc.is_valid, table.columns[:asked]))
            table, places = table.filter(filled), as_array(places)[filled.to_numpy()]
        empty_rows, remarks = cells.rows - len(table), {}
        if self.counts and (repeats := self._repeats_of_header(table)) is not None:
            remarks["left out as repeats of the header"] = as_array(places)[repeats]
            table, places = table.filter(~repeats), as_array(places)[~repeats]
        unread = table.columns[asked:] if may_have_total else None
        footnotes = range(cells.rows, cells.rows + notes)
        if separator == "\t" and b'"' in text and text.count(b"\n") > cells.rows:
            remarks[_MAY_HOLD_ROWS] = delimited.rows_within_cells(text, separator, width)
        table = table.select(range(asked))
        return Block(table, places, done, last, footnotes, unread, empty_rows, remarks)

    def _repeats_of_header(self, table: pa.Table) -> NDArray[np.bool_] | None:
        """Files that were joined leave their headers, in which `y` or `5` could pass for counts."""
        titles = {name: self._header.cells[at] for name, at in self._positions.items()}
        words = [name for name, title in titles.items() if any(map(str.isalpha, title))]
        if not words or not all(is_string(table[name].type) for name in words):
            return None
        repeats = np.ones(len(table), bool)
        for name in sorted(titles, key=lambda name: name not in self.counts):
            cells = table[name].cast(pa.string()).fill_null("")
            if not self._positions[name]:  # a file's BOM comes first, and hides any quotes
                cells = pc.utf8_trim(cells, '\N{BYTE ORDER MARK}"')
            repeats &= pc.equal(cells, titles[name]).to_numpy()
            if not repeats.any():
                return None
        return repeats


class ParquetGrid:
    """A Parquet file, with the attributes of a `TextGrid`. Its cells keep their types."""

    def __init__(
        self, source: Source, wanted: Sequence[str], counts: Collection[str], keep_others: bool
    ) -> None:
        self.source = source
        with self._open() as parquet:
            stored = parquet.schema_arrow
        self.names = [find_column(stored.names, name) for name in wanted]
        self.counts = {find_column(stored.names, name) for name in counts}
        self._columns = None if keep_others else list(dict.fromkeys(self.names))
        self.schema = self._plain(pa.Table.from_batches([], stored)).schema

    def blocks(self) -> Iterator[Block]:
        with self._open() as parquet:
            metadata, done = parquet.metadata, 0
            rows = metadata.num_rows
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            size = max(sum(group.total_byte_size for group in groups), 1)
            step = min(max(2 * BLOCK_BYTES * rows // size, 1), _MOST_PARQUET_ROWS)
            batches = parquet.iter_batches(
                step, columns=self._columns, use_threads=get_num_threads() > 1
            )
            for batch in _ahead(repeat(partial(next, batches, None)), threads=1):
                if batch is None:
                    break
                numbers = range(done + 1, done + len(batch) + 1)
                done += len(batch)
                table = self._plain(pa.Table.from_batches([batch]))
                yield Block(table, numbers, self.source.size * done // max(rows, 1), done == rows)
        if not done:
            yield Block(pa.Table.from_batches([], self.schema), range(0), self.source.size, True)

    def _plain(self, table: pa.Table) -> pa.Table:
        """A new table, since the writer's metadata describes the old order of rows."""
        table = table.select(self._columns) if self._columns else table
        return without_views(pa.table(table.columns, names=distinct_names(table.column_names)))

    @contextmanager
    def _open(self) -> Iterator["ParquetFile"]:
        from pyarrow.parquet import ParquetFile

        with self.source.open() as file:
            try:
                # Without these, Arrow holds a whole row group, or all of them.
                yield ParquetFile(file, buffer_size=BLOCK_BYTES // 8, pre_buffer=False)
            except MemoryError:
                raise
            except (pa.ArrowException, OSError) as error:
                raise ValueError(f"the Parquet file is damaged or cut short: {error}") from error


def _cleaned(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not is_string(column.type):
        return column
    return pa.chunked_array(map(clean_labels, column.chunks), column.type)


def _ahead(tasks: Iterable[Callable[[], T]], threads: int) -> Iterator[T]:
    """The results in order. If making a task fails, that is raised in its turn too."""
    threads = min(threads, _MOST_THREADS)
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        tasks = iter(tasks)
        while True:
            try:
                pending.append(pool.submit(next(tasks)))
            except Exception as error:
                yield from (future.result() for future in pending)
                if isinstance(error, StopIteration):
                    return
                raise
            if len(pending) > threads + 1:
                yield pending.popleft().result()
