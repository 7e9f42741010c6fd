"""A basket on each line of a text file, or in each row of a workbook."""

import re
from collections.abc import Sequence
from itertools import chain, compress, takewhile

import pyarrow as pa

from confest.cli._reading.batch import Batch, distinct_names, find_column
from confest.cli._reading.delimited import likely_separators, sample_lines, split_rows
from confest.cli._reading.layouts import doubts, spmf
from confest.cli._reading.layouts.cells import PADDING, SAMPLE_ROWS, is_number, refuse_brackets
from confest.cli._reading.layouts.doubts import Rows
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.layouts.selection import find_totals
from confest.cli._reading.margins import HEAD_ROWS
from confest.cli._reading.names import clean_labels, column_key
from confest.cli._reading.reader import naming
from confest.cli._reading.source import Source
from confest.cli._reading.workbook import as_text, read_sheet
from confest.cli._writing.terminal import note

_PREAMBLE = re.compile(r'"?# .*|"?sep=(.).*|\s*')
_TITLE_ROWS = 5


def read_lines(sources: Sequence[Source], layout: Layout) -> Rows:
    """The items of each basket. Given `skip`, nothing else is taken for a title or a header."""
    baskets = []
    for source in sources:
        with naming(source.name, len(sources) > 1):
            baskets += _read_file(source, layout)
    return baskets


def _read_file(source: Source, layout: Layout) -> Rows:
    if source.kind == "workbook":
        rows = read_sheet(source, layout.options.sheet, None).rows
        cells = [list(map(as_text, row)) for row in rows]
        start, _ = _preamble(["".join(row) for row in cells], layout.skip)
        return _baskets(_cleaned(cells[start:], layout), start, False, layout)

    lines = source.text().split("\n")
    start, stated = _preamble(lines, layout.skip)
    text, stated = "\n".join(lines := lines[start:]), layout.options.separator or stated
    spmf.refuse_other_formats(lines[:SAMPLE_ROWS])
    if "@" in text and spmf.METADATA.search(text):
        if layout.ignore or layout.split or stated not in (None, " "):
            raise ValueError("an SPMF file needs no --ignore, --split or --separator; leave it out")
        return spmf.read_spmf(lines, start)
    if not (stated or layout.split) and spmf.is_numbers(lines[:SAMPLE_ROWS]):
        stated = " "
    marks = [stated] if stated else likely_separators(sample_lines(text))
    separator = min(marks, key=lambda mark: mark == layout.split, default=",")
    if separator == " " and '"' not in text:
        cells = list(map(str.split, lines))
    else:
        cells = list(split_rows("\n" * start + text, separator, layout.options.quoting))[start:]
    cells = _cleaned(cells, layout)
    if not stated:
        doubts.check_separator(cells, start, separator, layout)
    return _baskets(cells, start, separator == " ", layout)


def _preamble(lines: Sequence[str], skip: int | None) -> tuple[int, str | None]:
    """How many lines come before the baskets, and any separator that they state."""
    if skip is not None:
        return min(skip, len(lines)), None
    found = list(filter(None, takewhile(bool, map(_PREAMBLE.fullmatch, lines))))
    if any("#" in line[0] for line in found):
        note(f"the comment in the first {len(found)} line(s) is left out")
    return len(found), next((line[1] for line in found if line[1]), None)


def _baskets(cells: Rows, start: int, spaced: bool, layout: Layout) -> Rows:
    """The baskets in these clean cells, which stand below `start` lines."""
    above, ignored = _ignored(cells, layout) if layout.ignore else (0, set())
    settled = above > 0 or layout.skip is not None
    cells, start = cells[above:], start + above
    if ignored:
        cells = _without_totals(cells, start, layout)
        cells = [["" if k in ignored else cell for k, cell in enumerate(row)] for row in cells]
    if mark := layout.split:
        cells = _cleaned([mark.join(row).split(mark) for row in cells], layout)
    if not settled and (above := _title_rows(cells, spaced)):
        cells, start = cells[above:], start + above
    if not (cells := list(filter(any, cells))):
        return []
    padding = layout.marks(PADDING)  # with which R, pandas and databases fill short rows
    for row in cells if len(set(map(len, cells))) == 1 else ():
        if end := len(list(takewhile(padding.__contains__, reversed(row)))):
            row[-end:] = [""] * end
    doubts.refuse_table(cells, start, ignored, settled, spaced or bool(mark), layout)
    baskets = [row if all(row) else list(filter(None, row)) for row in cells if any(row)]
    refuse_brackets(baskets)
    return baskets


def _ignored(cells: Rows, layout: Layout) -> tuple[int, set[int]]:
    """How many rows end with the header that names the ignored columns, and their places.

    A column without a name is known by its place, as column_1 is, and needs no header.
    """
    names = distinct_names([""] * max(map(len, cells), default=0))
    keys, above = set(map(column_key, layout.ignore)), 0
    found = [len(keys.intersection(map(column_key, row))) for row in cells[:HEAD_ROWS]]
    if any(found) or (found and not keys <= set(map(column_key, names))):
        if layout.skip is not None:
            raise ValueError("--skip is not needed where names mark the header; leave it out")
        above = found.index(max(found)) + 1
        names = distinct_names(cells[above - 1])
    return above, {names.index(find_column(names, name)) for name in layout.ignore}


def _without_totals(cells: Rows, start: int, layout: Layout) -> Rows:
    """A total is named by the only word among its numbers."""
    words = ([cell for cell in row if cell and not is_number(cell)] for row in cells)
    names = [row[0] if len(row) == 1 else "" for row in words]
    if rules := [k for k, name in enumerate(names, start + 1) if name.startswith("---")]:
        raise ValueError(f"row {rules[0]} is a line of dashes; remove it, and any footnotes")
    table = pa.table({"name": pa.array(names, pa.string())})
    batch = Batch(table, [], range(start + 1, start + 1 + len(cells)))
    return list(compress(cells, ~find_totals(batch, {}, [], layout)))


def _title_rows(cells: Rows, spaced: bool) -> int:
    """How many rows a title takes, with the empty ones after it. Its words never come again."""
    title = list(takewhile(any, cells[: _TITLE_ROWS + 1]))
    words = list(filter(None, chain.from_iterable(title)))
    fits = len(title) <= _TITLE_ROWS and (spaced or len(words) == len(title))
    if fits and doubts.is_foreign(words, cells[len(title) :]):
        note(f"the title {' '.join(words)[:60]!r} is left out")
        return next(k for k in range(len(title), len(cells)) if any(cells[k]))
    return next((k for k, row in enumerate(cells) if any(row)), 0)


def _cleaned(rows: Rows, layout: Layout) -> Rows:
    """Rows of clean labels, with empty text for an empty or missing cell."""
    cells = list(set(chain.from_iterable(rows)))
    clean = clean_labels(pa.array(cells, pa.string())).fill_null("").to_pylist()
    clean = ["" if label in layout.options.missing else label for label in clean]
    if clean == cells:
        return rows
    labels = dict(zip(cells, clean, strict=True))
    return [list(map(labels.__getitem__, row)) for row in rows]
