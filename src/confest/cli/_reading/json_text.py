"""JSON Lines, or a JSON array of records, parsed a block at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from confest.cli._reading.decoding import LONGEST_ROW, TOO_LONG, whole_lines

_REMEDY = "give one record on each line, or one array of records"
_SHORTEN = "split the record, or remove it"
_SPACE = " \t\n"
_BEFORE_FIRST, _BEFORE_NEXT = (re.compile(f"[{_SPACE}]*{mark}[{_SPACE}]*") for mark in (r"\[", ","))
_INDENT = re.compile(f"\n[{_SPACE}]*")


class Parsed(NamedTuple):
    """Records, the text of each on one line, and their lines or places in the array."""

    records: list[dict[str, Any]]
    texts: list[str]
    rows: list[int]


def parse_records(blocks: Iterator[bytes]) -> Iterator[Parsed]:
    start = b""
    while not start.strip() and len(start) < LONGEST_ROW and (block := next(blocks, None)):
        start += block
    parse = _array if start.lstrip().startswith(b"[") else _lines
    for parsed in parse(chain([start], blocks)):
        for row, record in zip(parsed.rows, parsed.records, strict=True):
            if not isinstance(record, dict):
                raise ValueError(f"row {row} is not a record with named fields; {_REMEDY}")
        if parsed.records:
            yield parsed


def _lines(blocks: Iterator[bytes]) -> Iterator[Parsed]:
    for first, lines in whole_lines(blocks, _SHORTEN):
        found = {row: line for row, line in enumerate(lines, first) if line.strip()}
        records = list(map(_parsed, found.values(), found))
        yield Parsed(records, [line.strip() for line in found.values()], list(found))


def _array(blocks: Iterator[bytes]) -> Iterator[Parsed]:
    """A record that fails to parse may only be cut short, so it waits for the next block."""
    decode = json.JSONDecoder().raw_decode
    rest, line, column, done = "", 1, 0, 0
    for block in blocks:
        text, at, parsed = rest + block.decode(), 0, Parsed([], [], [])
        while len(text) < min(2 * len(rest), LONGEST_ROW) and (more := next(blocks, None)):
            text += more.decode()  # so that a long record is not parsed again for every block
        with suppress(ValueError, RecursionError):
            while before := (_BEFORE_NEXT if done else _BEFORE_FIRST).match(text, at):
                record, at = decode(text, before.end())
                parsed.records.append(record)
                parsed.texts.append(_INDENT.sub(" ", text[before.end() : at]))
                parsed.rows.append(done := done + 1)
        yield parsed
        line += (ends := text.count("\n", 0, at))
        column = at - text.rfind("\n", 0, at) - 1 + (0 if ends else column)
        rest = text[at:]
        if len(rest) > LONGEST_ROW:
            break
    opening = "[{}" if done else ""  # stands for what was read
    _parsed(opening + rest, line, column - len(opening), cut=len(rest) > LONGEST_ROW)
    if len(rest) > LONGEST_ROW:
        raise ValueError(f"row {done + 1} {TOO_LONG}; {_SHORTEN}")


def _parsed(text: str, line: int, column: int = 0, cut: bool = False) -> Any:
    """The text begins after `column` characters of its line. If `cut`, its end is no fault."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if cut and (error.msg.startswith("Unterminated") or error.pos > LONGEST_ROW // 2):
            return None
        character = error.colno + (column if error.lineno == 1 else 0)
        place = f"line {line + error.lineno - 1}, character {character}"
        if text.startswith(("#", "//"), error.pos):
            raise ValueError(
                f"{place} begins a comment, which JSON can't have; remove it"
            ) from None
        raise ValueError(f"{place} is not valid JSON ({error.msg}); {_REMEDY}") from None
    except ValueError:
        raise ValueError(f"line {line} has a number of too many digits; put it in quotes") from None
    except RecursionError:
        raise ValueError(f"line {line} nests too many lists or records; flatten it") from None
