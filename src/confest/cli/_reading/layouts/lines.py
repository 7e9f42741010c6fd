"""A basket on each line of a text file, or in each row of a workbook."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain, dropwhile, takewhile

import pyarrow as pa

from confest.cli._reading.batch import distinct_names, find_column
from confest.cli._reading.layouts import doubts, ragged, reports, spmf
from confest.cli._reading.layouts.cells import PADDING, is_number, refuse_brackets
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.names import clean_labels, column_key
from confest.cli._reading.reader import read_rows
from confest.cli._reading.source import FileOptions, Source
from confest.cli._writing.terminal import note

Rows = list[list[str]]

_TITLE_ROWS = 5
_HEAD_ROWS = 100


def read_lines(sources: Sequence[Source], layout: Layout, options: FileOptions) -> Rows:
    """The items of each basket. Given `skip`, nothing else is taken for a title or a header."""
    if len(sources) == 1:
        return _read_file(sources[0], layout, options, note)
    baskets = []
    for source in sources:

        def say(remark: str, name: str = source.name) -> None:
            note(f"in {name!r}, {remark}")

        try:
            baskets += _read_file(source, layout, options, say)
        except ValueError as error:
            raise ValueError(f"in {source.name!r}, {error}") from error
    return baskets


def _read_file(
    source: Source, layout: Layout, options: FileOptions, say: Callable[[str], None]
) -> Rows:
    if source.kind == "workbook":
        return _Grid(*_sheet_cells(source, layout.skip, options, say), layout, say).baskets(False)

    text, start, stated = ragged.without_preamble(source.text(), layout.skip, say)
    spmf.refuse_other_formats(text)
    if spmf.has_metadata(text):
        if layout.ignore or layout.split or options.separator not in (None, " "):
            raise ValueError("an SPMF file needs no --ignore, --split or --separator; leave it out")
        return spmf.read_spmf(text, start, say)
    separator = options.separator or stated or ragged.find_separator(text, layout.split)
    cells = ragged.split_cells(text, start, separator, options.quoting)
    return _Grid(_cleaned(cells), start, layout, say).baskets(separator == " ")


def _sheet_cells(
    source: Source, skip: int | None, options: FileOptions, say: Callable[[str], None]
) -> tuple[Rows, int]:
    """A sheet's rows after its empty or commented ones, and how many came before them."""
    rows = list(read_rows(source, options, skip or 0))
    opening = list(takewhile(lambda row: not row or (skip is None and row[0][:2] == "# "), rows))
    if any(opening):
        say(f"the comment in the first {len(opening)} row(s) is left out")
    return _cleaned(rows[len(opening) :]), (skip or 0) + len(opening)


@dataclass
class _Grid:
    """Clean cells in their columns, below `start` lines. Reading takes rows and columns away."""

    cells: Rows
    start: int
    layout: Layout
    say: Callable[[str], None]

    def baskets(self, spaced: bool) -> Rows:
        settled = self.layout.skip is not None
        if self.layout.ignore:
            settled |= self._leave_out_ignored()
        rows = self._items()
        if not settled and (title := self._title_rows(rows, spaced)):
            self._drop_rows(title)
            rows = rows[title:]
        if not any(rows):
            return []
        if self.layout.split and not settled and self._keep_only_the_lists(rows):
            rows, settled = self._items(), True

        filled = [cells for cells, row in zip(self.cells, rows, strict=True) if row]
        if rectangular := len(set(map(len, filled))) == 1:
            self._drop_padding(rows)
        baskets = [row for row in rows if row]
        refuse_brackets(baskets)
        if rectangular and not self.layout.name:
            doubts.refuse_one_hot(filled)
        doubted = False  # That note names every reading, and another would contradict it.
        if not settled and rows[0]:
            doubted = doubts.check_first_row(filled, baskets, self.start, rectangular, self.say)
        if rectangular and not (doubted or self.layout.name or self.layout.split or spaced):
            doubts.note_merged_columns(filled, settled and self.start > 0, self.say)
        if not (doubted or self.layout.ignore):
            doubts.note_leading_numbers(filled, self.say)
        mark = self.layout.split
        if mark and not any(mark in cell for cell in chain.from_iterable(filled)):
            self.say(f"no cell holds {mark!r}, so --split splits nothing")
        return baskets

    def _items(self) -> Rows:
        rows = self.cells
        if mark := self.layout.split:
            rows = _cleaned([[part for cell in row for part in cell.split(mark)] for row in rows])
        return [row if all(row) else list(filter(None, row)) for row in rows]

    def _drop_rows(self, count: int) -> None:
        self.cells, self.start = self.cells[count:], self.start + count

    def _drop_columns(self, places: Collection[int]) -> None:
        self.cells = [[cell for k, cell in enumerate(row) if k not in places] for row in self.cells]

    def _leave_out_ignored(self) -> bool:
        """Drop the ignored columns, and return whether a header named them.

        A column without a name is known by its place, as column_1 is.
        """
        head = self.cells[:_HEAD_ROWS] or [[]]
        unnamed = distinct_names([""] * max(map(len, self.cells), default=0))
        keys = set(map(column_key, self.layout.ignore))

        def likeness(row: int) -> tuple[int, int]:
            found = keys.intersection(map(column_key, head[row]))
            return len(found), 0 if found else sum(map(bool, head[row])) > 1

        row = max(range(len(head)), key=likeness)
        named = bool(likeness(row)[0]) or not keys <= set(map(column_key, unnamed))
        if named and self.layout.skip is not None:
            raise ValueError(
                "--skip is not needed where column names mark the header; leave it out"
            )
        names = distinct_names(head[row]) if named else unnamed
        ignored = {names.index(find_column(names, name)) for name in self.layout.ignore}
        self._drop_rows(row + 1 if named else 0)
        self._drop_footnotes_and_totals(ignored)
        self._drop_columns(ignored)
        return named

    def _drop_footnotes_and_totals(self, ignored: Collection[int]) -> None:
        footnotes = reports.footnotes(self.cells)
        totals, kept = reports.totals(self.cells[: footnotes.start], ignored)
        for remark, rows in (
            (reports.LEFT_OUT, totals),
            (reports.KEPT, kept),
            ("left out as footnotes", footnotes),
        ):
            if rows:
                self.say(f"{remark}: {len(rows):,} row(s), first in row {self.start + rows[0] + 1}")
        for row in chain(totals, footnotes):
            self.cells[row] = []

    def _title_rows(self, rows: Rows, spaced: bool) -> int:
        """How many rows a title takes, with the empty ones after it. Its words never come again."""
        title = list(takewhile(bool, rows[: _TITLE_ROWS + 1]))
        if not (
            0 < len(title) <= _TITLE_ROWS
            and (spaced or all(sum(map(bool, row)) == 1 for row in self.cells[: len(title)]))
            and doubts.is_foreign(list(chain.from_iterable(title)), rows[len(title) :])
        ):
            return 0
        shown = " ".join(title[0])[:60]
        self.say(f"the title {shown!r} is left out; --skip 0 reads it as a basket")
        return next(index for index in range(len(title), len(rows)) if rows[index])

    def _keep_only_the_lists(self, rows: Rows) -> bool:
        """Under a header, --split alone stands for --item with the one column that it splits."""
        header, *body = self.cells
        mark = self.layout.split or ""
        words = doubts.is_foreign(rows[0], rows[1:]) and not any(map(is_number, rows[0]))
        split = {k for row in body for k, cell in enumerate(row) if mark in cell}
        if not split or max(map(len, body)) > len(header):
            return False
        if not (words or doubts.numbers_the_columns(self.cells)):
            return False
        if mark != " " and any(mark in header[place] for place in split):
            return False
        name, *others = (distinct_names(header)[place] for place in sorted(split))
        if not header[min(split)]:
            raise ValueError(
                f"row {self.start + 1} does not name the column that holds {mark!r}; name it with "
                "--item, or give --skip LINES to read every cell below those lines"
            )
        if others:
            raise ValueError(
                f"columns {name!r} and {others[0]!r} both hold {mark!r}; "
                "name each column of items with --item"
            )
        self.say(
            f"row {self.start + 1} is taken for column names, and only {name!r} for items; "
            f"--item names other columns, and --skip {self.start} reads every cell"
        )
        self._drop_rows(1)
        self._drop_columns(set(range(len(header))) - split)
        return True

    def _drop_padding(self, rows: Rows) -> None:
        """Remove the NA that R, pandas and databases fill short rows with."""
        if found := sorted({row[-1] for row in rows if row} & PADDING):
            self.say(f"{' or '.join(found)} at the end of a row is taken for padding, not an item")
            rows[:] = (list(dropwhile(PADDING.__contains__, row[::-1]))[::-1] for row in rows)


def _cleaned(rows: Rows) -> Rows:
    """Rows of clean labels, with empty text for an empty cell."""
    cells = list(set(chain.from_iterable(rows)))
    clean = clean_labels(pa.array(cells, pa.string())).fill_null("").to_pylist()
    if clean == cells:
        return rows
    labels = dict(zip(cells, clean, strict=True))
    return [list(map(labels.__getitem__, row)) for row in rows]
