"""Files with a basket on each line: ragged CSV, and the space-separated FIMI format."""

import re
from collections.abc import Sequence
from itertools import chain, takewhile

import pyarrow as pa

from confest.cli._delimited import split_rows
from confest.cli._labels import clean_labels, note_lookalikes
from confest.cli._source import SEPARATORS
from confest.cli._terminal import note

_SAMPLE_CHARACTERS = 1 << 20
_PREAMBLE = re.compile(r'(?:(?:"?# .*|"?sep=(?P<separator>.).*|```\w*|[ \t]*)\n)*')
_PADDING = {"NA", "NaN", "nan"}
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
    text = "".join(text.split("\n", start)[start:]).rstrip("\n").removesuffix("\n```")

    separator = separator or _find_separator(text)
    if separator == " " and '"' not in text:
        rows = [line.split() for line in text.split("\n")]
    else:
        rows = list(split_rows("\n" * start + text, separator))[start:]
    rectangular = len({len(row) for row in rows if row}) == 1
    rows = _cleaned(rows, padded=rectangular)
    if skip is None:
        rows = _without_title(rows, start, separator, rectangular)
    baskets = [row for row in rows if row]
    note_lookalikes(pa.array(dict.fromkeys(chain.from_iterable(baskets)).keys(), pa.string()))
    return baskets


def _find_separator(text: str) -> str:
    """The separator that most lines have. With none, whole numbers are split at spaces."""
    sample = re.sub(r'"[^"]*"', "item", text[:_SAMPLE_CHARACTERS])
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


def _cleaned(rows: list[list[str]], padded: bool) -> list[list[str]]:
    """Rows without empty cells, or the NA that R and pandas fill short rows with."""
    cells = list(set(chain.from_iterable(rows)))
    labels = dict(zip(cells, clean_labels(pa.array(cells, pa.string())).to_pylist(), strict=True))
    rows = [list(filter(None, map(labels.__getitem__, row))) for row in rows]
    if padded and any(row and row[-1] in _PADDING for row in rows):
        note("NA and NaN at the end of a row are taken for padding, not items")
        for row in rows:
            while row and row[-1] in _PADDING:
                row.pop()
    return rows


def _without_title(
    rows: list[list[str]], start: int, separator: str, rectangular: bool
) -> list[list[str]]:
    """Deal with first rows that are not baskets. The sign is that their words never come again."""
    title = list(takewhile(bool, rows[: _TITLE_ROWS + 1]))
    if (
        0 < len(title) <= _TITLE_ROWS
        and (separator == " " or all(len(row) == 1 for row in title))
        and _is_foreign(list(chain.from_iterable(title)), rows[len(title) :])
    ):
        note(f"the title {' '.join(title[0])[:60]!r} is left out; --skip 0 reads it as a basket")
        return rows[len(title) :]

    if rows and _is_foreign(rows[0], rows[1:]):
        shown = f"row {start + 1} ({', '.join(rows[0])[:60]})"
        if rectangular and len(rows[0]) > 1 and len(rows) >= _TABLE_ROWS:
            raise ValueError(
                f"{shown} looks like column names. For order lines, give --basket and --item. "
                f"For a basket on each line, give --skip {start + 1} to leave the row out, "
                f"or --skip {start} to keep it"
            )
        note(f"{shown} is read as a basket; if it is a title or a header, give --skip {start + 1}")
    return rows


def _is_foreign(words: Sequence[str], rest: Sequence[list[str]]) -> bool:
    return (
        not all(map(str.isdecimal, words))
        and any(rest)
        and set(words).isdisjoint(chain.from_iterable(rest))
    )
