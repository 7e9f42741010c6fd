"""Where a file of a basket on each line has a second reading: stop, and name the options."""

import shlex
from collections.abc import Collection, Sequence
from itertools import chain, pairwise, zip_longest
from textwrap import shorten

from confest.cli._reading.batch import distinct_names
from confest.cli._reading.layouts.cells import SAMPLE_ROWS, ignoring, is_flag, is_number
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.source import SEPARATORS

Rows = list[list[str]]

_TABLE_ROWS = 10  # fewer rows of equal length may well be chance


def is_foreign(words: Sequence[str], rest: Rows) -> bool:
    """Whether these words, which are not just numbers, never come again."""
    if all(map(str.isdecimal, distinct := set(words) - {""})):
        return False
    return any(map(any, rest)) and distinct.isdisjoint(chain.from_iterable(rest))


def check_separator(cells: Rows, start: int, separator: str, layout: Layout) -> None:
    """Stop if the cells hold another separator nearly as often, or if no row has two cells."""
    parted = sum(len(row) > 1 for row in cells[:SAMPLE_ROWS])
    lines = list(map("".join, cells[:SAMPLE_ROWS] if parted else cells))
    for mark in SEPARATORS + " " * (not (parted or layout.split)):
        if mark == layout.split or (parted and mark == separator):
            continue
        if sum(mark in line for line in lines) > parted / 2:
            typed = {" ": "space", "\t": "tab"}.get(mark, shlex.quote(mark))
            way = f"--separator {typed}" if mark == " " else f"--split {typed}"
            if lists := _lists(cells):
                way = f"{lists} if row {start + 1} names the columns, and otherwise {way}"
            raise ValueError(
                f"{mark!r} may stand between items. If it does, give {way}. If it is part of "
                f"their names, give --separator {shlex.quote(separator).replace(chr(9), 'tab')}"
            )


def refuse_table(
    cells: Rows, start: int, ignored: Collection[int], settled: bool, spaced: bool, layout: Layout
) -> None:
    """Stop at a header, unless that is `settled`, and at columns, unless the layout is stated."""
    sample = cells[:SAMPLE_ROWS]
    headed = not settled and _is_header(cells)
    body = sample[headed:] or sample
    columns = [set(column) for column in zip_longest(*body, fillvalue="")]
    numeric = [k for k, values in enumerate(columns) if all(map(is_number, values))]
    if all(is_number(cell) for values in columns for cell in values if cell):
        numeric = []
    names = distinct_names((sample[0] if headed else []) + [""] * len(columns))
    ignore = ignoring([names[k] for k in numeric]) if len(numeric) < 3 else ""
    lines = f"--layout baskets {ignore}".strip()
    if headed:
        shown = shorten(", ".join(sample[0]), 60, placeholder=" ...")
        cause = f"row {start + 1} ({shown}) may be column names. If it is a basket, give "
        cause += f"--layout baskets --skip {start}"
        if not (ignore and any(sample[0][k] for k in numeric if k < len(sample[0]))):
            lines += f" --skip {start + 1}"
        if lists := _lists(sample):
            cause += f". If a column lists several items, give {lists}"
    elif layout.name:
        return
    elif numeric and len(body) > 1:
        cause = f"column {numeric[0] + 1} holds only numbers. If they are items, give "
        cause += "--layout baskets"
        lines = f"{ignore or '--ignore COLUMN'} too" if ignored else lines
    elif _is_table(sample, ignored, settled and start > 0 and not spaced):
        cause = "the cells line up in columns, as in a one-hot table or one of categories"
    else:
        return
    raise ValueError(
        f"{cause}. For a basket on each line, give {lines}. Under a row of column names, give "
        "--basket and --item for order lines, --layout table if each column is a category, or "
        f"--layout one-hot if each is an item{', with no --skip' * (layout.skip is not None)}"
    )


def _is_header(cells: Rows) -> bool:
    first, rest = cells[0], cells[1:]
    names = list(filter(None, first))
    if is_foreign(first, rest):
        return True
    if not rest or len(first) < max(map(len, rest)):
        return False
    if names == list(map(str, range(len(names)))):  # as pandas numbers the columns
        return not all(is_number(row[-len(names) :][0]) for row in rest[:SAMPLE_ROWS])
    pairs = (pair for row in rest for pair in zip(first, row, strict=False))
    if all(cell in ("", name) for name, cell in pairs):  # an item has a column of its own
        return any(map(_has_gap, rest))
    if len(cells) < _TABLE_ROWS or len(set(map(len, cells))) > 1 or any(map(is_number, names)):
        return False
    new = set(names).difference(chain.from_iterable(rest))  # One may be named after its value.
    return len(new) > len(names) / 2 or any(
        all(is_number(row[k]) for row in rest) for k in range(len(first))
    )


def _is_table(sample: Rows, ignored: Collection[int], under_header: bool) -> bool:
    """Baskets are padded on the right if at all, and seldom hold an item twice."""
    if len(set(map(len, sample))) > 1:
        return False
    rows = [[cell for k, cell in enumerate(row) if k not in ignored] for row in sample]
    items = [list(filter(None, row)) for row in rows]
    repeats = [row for row in items if len(set(row)) < len(row)]
    flags = sum(all(is_flag(cell) for cell in column if cell) for column in zip(*rows, strict=True))
    aligned = sum(map(all, rows)) > len(rows) / 2 or any(map(_has_gap, rows))
    return (
        len(repeats) > len(rows) / 2
        or (flags > 1 and any(sum(map(is_flag, row)) > 1 for row in repeats))
        or (under_header and len(rows[0]) > 1 and aligned)
    )


def _lists(cells: Rows) -> str:
    """The options that read a column of lists, if the first row could name one."""
    columns = zip(*filter(any, cells[:SAMPLE_ROWS]), strict=False)
    ways = (
        f"--item {shlex.quote(name)} --split {shlex.quote(mark)}"
        for name, *below in columns
        for mark in SEPARATORS
        if name and mark not in name and any(mark in c and not is_number(c) for c in below)
    )
    return next(ways, "")


def _has_gap(row: Sequence[str]) -> bool:
    return any(right and not left for left, right in pairwise(row))
