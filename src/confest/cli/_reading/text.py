"""The table in delimited text, in blocks that are read ahead on threads."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from confest._support.threads import ahead, get_num_threads
from confest.cli._reading import blocks, delimited
from confest.cli._reading.batch import as_array, distinct_names, find_column, shifted
from confest.cli._reading.blocks import Block
from confest.cli._reading.decoding import HOLDS_NUL, LONGEST_ROW
from confest.cli._reading.delimited import RowError
from confest.cli._reading.margins import HEAD_BYTES, find_header, split_footnotes
from confest.cli._reading.names import clean_cells, is_string, mentions_total
from confest.cli._reading.source import FileOptions, Source


class TextGrid:
    typed = False

    def __init__(
        self,
        source: Source,
        wanted: Sequence[str],
        counts: Collection[str],
        options: FileOptions,
        keep_others: bool,
    ) -> None:
        self.source, self._quoting, self._verbatim = source, options.quoting, options.verbatim
        head, _ = next(source.blocks(HEAD_BYTES), (b"", 0))
        header = find_header(head.decode(), wanted, options)
        if header is None:
            raise ValueError("the file is empty; it needs a row of column names, and rows below it")
        if "\0" in "".join(header.cells):
            raise ValueError(f"row {header.row} {HOLDS_NUL}")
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
            for block in ahead(self._tasks(), get_num_threads()):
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
        separator, rest, lines_above = self._header.separator, b"", self._header.line
        for block, done, last in self._texts():
            text, footnotes, first = rest + block, b"", lines_above > 0
            if lines_above:
                *above, text = (text + b"\n" * last).split(b"\n", lines_above)
                lines_above -= len(above)
            if last:
                if not self._verbatim:
                    text, footnotes = split_footnotes(text, self._header, self.names)
                text = text.rstrip(b"\n") + b"\n" if text.strip() and not footnotes else text
            text, rest = delimited.cut_rows(text, separator, self._quoting)
            broken = bool(rest.strip()) if last else len(rest) > LONGEST_ROW
            lines = len(footnotes.rstrip().splitlines())
            yield partial(self._read, text, done, first, last and not broken, lines)
            if broken:
                raise delimited.unfinished(rest)

    def _texts(self) -> Iterator[tuple[bytes, int, bool]]:
        """The last block is never short, so that it holds all the totals and footnotes."""
        held: deque[tuple[bytes, int]] = deque()
        for block in self.source.blocks(blocks.BLOCK_BYTES):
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
        cells = delimited.parse(text, separator, self._quoting, width, positions, self._whole)
        columns = [_cleaned(column, self._verbatim) for column in cells.table.columns]
        table = pa.table(columns, names=list(positions))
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
        doubtful = separator == "\t" and not self._quoting and b'"' in text
        if doubtful and text.count(b"\n") > cells.rows:
            delimited.refuse_rows_within_cells(text, width)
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


def _cleaned(column: pa.ChunkedArray, verbatim: bool) -> pa.ChunkedArray:
    if not is_string(column.type):
        return column
    return pa.chunked_array((clean_cells(cells, verbatim) for cells in column.chunks), column.type)
