"""The cells of a text file whose rows differ in length, and which may name no columns."""

import re
from collections.abc import Callable

from confest.cli._reading.delimited import likely_separators, sample_lines, split_rows

_PREAMBLE = re.compile(r'(?:(?:"?# .*|"?sep=(?P<separator>.).*|[ \t]*)\n)*')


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


def split_cells(text: str, start: int, separator: str, quoting: str | None) -> list[list[str]]:
    """The cells of each row. An error counts the `start` lines that came before."""
    if separator == " " and '"' not in text:
        return [line.split() for line in text.split("\n")]
    return list(split_rows("\n" * start + text, separator, quoting))[start:]


def find_separator(text: str, split: str | None) -> str:
    """The separator that most lines have. With none, whole numbers are split at spaces.

    The mark that splits a cell is the separator only where there is no other.
    """
    lines = list(map(str.strip, sample_lines(text)))
    spaced = [] if split else [line for line in lines if " " in line]
    numbers = sum(bool(re.fullmatch(r"[0-9 \t]+", line)) for line in spaced)
    if numbers > max(len(spaced) / 2, sum(bool(re.search("[,;|]", line)) for line in lines)):
        return " "
    best, *rivals = likely_separators(lines) or [""]
    others = [mark for mark in (best, *rivals) if mark != split]
    if others and sum(others[0] in line for line in lines) > len(lines) / 2:
        best, *rivals = others
    if rivals:
        raise ValueError(
            f"items could be separated by {best!r} or by {rivals[0]!r}; say which with "
            "--separator. If one is between columns, give the one within a cell to --split instead"
        )
    if spaced and not best:
        raise ValueError(
            "no line has a comma, semicolon, tab or bar between items; "
            "if spaces separate them, give --separator space"
        )
    return best or ","
