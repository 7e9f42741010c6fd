"""Files with a basket on each line: ragged CSV, and the space-separated FIMI format."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise, takewhile
from textwrap import shorten

import pyarrow as pa

from confest.cli._reading.delimited import split_rows
from confest.cli._reading.labels import clean_labels, note_lookalikes
from confest.cli._reading.source import SEPARATORS
from confest.cli._writing.terminal import note

_SAMPLE_CHARACTERS = 1 << 20
_PREAMBLE = re.compile(r'(?:(?:"?# .*|"?sep=(?P<separator>.).*|[ \t]*)\n)*')
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"')  # not the inch mark of 12" pizza
_PADDING = {"NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"}
_FLAGS = {"0", "1", "0.0", "1.0", "true", "false"}
_BRACKETS = {"[": "]", "{": "}", "(": ")"}
_TITLE_ROWS = 5
_TABLE_ROWS = 10  # fewer rows of equal length may well be chance


def read_baskets(text: str, separator: str | None, skip: int | None) -> list[list[str]]:
    """The items of each basket. Given `skip`, nothing else is taken for a title or a header."""
    if skip is None:
        preamble = _PREAMBLE.match(text)
        assert preamble
        separator = separator or preamble["separator"]
        start = preamble[0].count("\n")
        if "#" in preamble[0]:
            note(f"the comment in the first {start} line(s) is left out")
    else:
        start = min(skip, len(text))
    text = "".join(text.split("\n", start)[start:])

    separator = separator or _find_separator(text)
    if separator == " " and '"' not in text:
        rows = [line.split() for line in text.split("\n")]
    else:
        rows = list(split_rows("\n" * start + text, separator))[start:]
    cells, rows = rows, _cleaned(rows)
    title = _title_rows(rows, separator) if skip is None else 0
    cells, rows, start = cells[title:], rows[title:], start + title
    rectangular = len({len(typed) for typed, row in zip(cells, rows, strict=True) if row}) == 1
    if rectangular:
        _drop_padding(rows)
    baskets = [row for row in rows if row]
    _refuse_brackets(baskets)
    if rectangular:
        _refuse_one_hot(baskets)
    if skip is None and rows:
        _check_first_row(rows, start, rectangular, _repeats_its_header(cells))
    note_lookalikes(pa.array(dict.fromkeys(chain.from_iterable(baskets)).keys(), pa.string()))
    return baskets


def _find_separator(text: str) -> str:
    """The separator that most lines have. With none, whole numbers are split at spaces."""
    sample = _QUOTED_CELL.sub("item", text[:_SAMPLE_CHARACTERS])
    lines = [line for line in map(str.strip, sample.split("\n")) if line]
    spaced = [line for line in lines if " " in line]
    numbers = sum(bool(re.fullmatch(r"[0-9 \t]+", line)) for line in spaced)
    votes = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    if numbers > max(len(spaced) / 2, *(votes[mark] for mark in SEPARATORS if mark != "\t")):
        return " "
    best, second = sorted(votes, key=votes.__getitem__, reverse=True)[:2]
    if votes[second] > votes[best] / 2:
        raise ValueError(
            f"items could be separated by {best!r} or by {second!r}; say which with --separator"
        )
    if spaced and not votes[best]:
        raise ValueError(
            "no line has a comma, semicolon, tab or bar between items; "
            "if spaces separate them, give --separator space"
        )
    return best


def _cleaned(rows: list[list[str]]) -> list[list[str]]:
    """Rows of clean labels, without empty cells."""
    cells = list(set(chain.from_iterable(rows)))
    labels = dict(zip(cells, clean_labels(pa.array(cells, pa.string())).to_pylist(), strict=True))
    return [list(filter(None, map(labels.__getitem__, row))) for row in rows]


def _drop_padding(rows: list[list[str]]) -> None:
    """Remove the NA that R, pandas and databases fill short rows with."""
    if found := sorted({row[-1] for row in rows if row} & _PADDING):
        note(f"{' or '.join(found)} at the end of a row is taken for padding, not an item")
        for row in rows:
            while row and row[-1] in _PADDING:
                row.pop()


def _title_rows(rows: list[list[str]], separator: str) -> int:
    """How many rows a title takes, with the empty ones after it. Its words never come again."""
    title = list(takewhile(bool, rows[: _TITLE_ROWS + 1]))
    if not (
        0 < len(title) <= _TITLE_ROWS
        and (separator == " " or all(len(row) == 1 for row in title))
        and _is_foreign(list(chain.from_iterable(title)), rows[len(title) :])
    ):
        return 0
    note(f"the title {' '.join(title[0])[:60]!r} is left out; --skip 0 reads it as a basket")
    return next(index for index in range(len(title), len(rows)) if rows[index])


def _refuse_brackets(baskets: list[list[str]]) -> None:
    """Stop at printed lists, whose first and last items would keep the brackets."""
    body = baskets[1:] or baskets  # The first may be a header.
    if all(_BRACKETS.get(row[0][0]) == row[-1][-1] for row in body) and any(
        row[-1][-1] not in row[0] for row in body
    ):
        raise ValueError(
            "each line is a list in brackets; remove the brackets, and any single quotes, so that "
            "a line reads tea,milk"
        )


def _refuse_one_hot(baskets: list[list[str]]) -> None:
    """Stop at a table of flags. Its first row may be a header, and its first column may be ids."""
    body = baskets[1:]
    if all(cell.lower() in _FLAGS for row in body for cell in row[1:]) and any(
        len(set(row)) < len(row) for row in body
    ):
        raise ValueError(
            "this looks like a one-hot table; list each basket's items on a line, or read "
            "the table in Python with confest.rules.Transactions.from_one_hot"
        )


def _repeats_its_header(cells: list[list[str]]) -> bool:
    """Whether each item has a column of its own, which is empty where a basket lacks it."""
    return all(
        cell.strip() in ("", name.strip())
        for row in cells
        for name, cell in zip(cells[0], row, strict=False)
    ) and any(right and not left for row in cells for left, right in pairwise(row))


def _check_first_row(rows: list[list[str]], start: int, rectangular: bool, repeated: bool) -> None:
    """Stop at a first row that looks like a header, and point out one that might be."""
    if not (repeated or _is_foreign(rows[0], rows[1:])):
        return
    shown = f"row {start + 1} ({shorten(', '.join(rows[0]), 60, placeholder=' ...')})"
    if rectangular and len(rows[0]) > 1 and len(rows) >= _TABLE_ROWS:
        raise ValueError(
            f"{shown} looks like column names. For order lines, give --basket and --item. "
            f"For a basket on each line, give --skip {start + 1} to leave the row out, "
            f"or --skip {start} to keep it"
        )
    note(f"{shown} is read as a basket; if it is a title or a header, give --skip {start + 1}")


def _is_foreign(words: Sequence[str], rest: Sequence[list[str]]) -> bool:
    return (
        not all(map(str.isdecimal, words))
        and any(rest)
        and set(words).isdisjoint(chain.from_iterable(rest))
    )
