"""The cells of a text file whose rows differ in length, and which may name no columns."""

import re
from collections.abc import Callable

from confest.cli._reading.delimited import split_rows
from confest.cli._reading.source import SEPARATORS

_SAMPLE_CHARACTERS = 1 << 20
_PREAMBLE = re.compile(r'(?:(?:"?# .*|"?sep=(?P<separator>.).*|[ \t]*)\n)*')
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"')  # not the inch mark of 12" pizza


def without_preamble(
    text: str, skip: int | None, say: Callable[[str], None]
) -> tuple[str, int, str | None]:
    """The text after its opening lines, how many those are, and any separator that they state."""
    if skip is None:
        preamble = _PREAMBLE.match(text)
        assert preamble
        start, stated = preamble[0].count("\n"), preamble["separator"]
        if "#" in preamble[0]:
            say(f"the comment in the first {start} line(s) is left out")
    else:
        start, stated = min(skip, len(text)), None
    return "".join(text.split("\n", start)[start:]), start, stated


def split_cells(text: str, start: int, separator: str) -> list[list[str]]:
    """The cells of each row. An error counts the `start` lines that came before."""
    if separator == " " and '"' not in text:
        return [line.split() for line in text.split("\n")]
    return list(split_rows("\n" * start + text, separator))[start:]


def find_separator(text: str, split: str | None) -> str:
    """The separator that most lines have. With none, whole numbers are split at spaces.

    The mark that splits a cell is the separator only where there is no other.
    """
    sample = _QUOTED_CELL.sub("item", text[:_SAMPLE_CHARACTERS])
    lines = [line for line in map(str.strip, sample.split("\n")) if line]
    spaced = [] if split else [line for line in lines if " " in line]
    numbers = sum(bool(re.fullmatch(r"[0-9 \t]+", line)) for line in spaced)
    votes = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    if numbers > max(len(spaced) / 2, *(votes[mark] for mark in SEPARATORS if mark != "\t")):
        return " "
    if split in votes and max(votes[mark] for mark in votes if mark != split) > len(lines) / 2:
        votes[split] = 0
    best, second = sorted(votes, key=votes.__getitem__, reverse=True)[:2]
    if votes[second] > votes[best] / 2:
        raise ValueError(
            f"items could be separated by {best!r} or by {second!r}; say which with --separator. "
            "If one is between columns, give the one within a cell to --split instead"
        )
    if spaced and not votes[best]:
        raise ValueError(
            "no line has a comma, semicolon, tab or bar between items; "
            "if spaces separate them, give --separator space"
        )
    return best
