"""Rules as CSV."""

import csv
import os
from array import array
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import numbering
from confest._support.csv_limit import long_csv_cells
from confest._support.files import draft_of
from confest.rules._columns import NAMES, NUMBERS, Columns
from confest.rules._stored import check_names, from_json, restore, to_json

_ROWS_AT_ONCE = 262_144
_FORMULA_OR_LIST = ("=", "+", "-", "@", "[")
_LINES_BEFORE_HEADER = 20


def _quoted(text: str) -> str:
    needs_quotes = any(c in text for c in ',;\t"\r\n')
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def _consequent_cell(label: Hashable, beside_text: bool) -> str:
    """A bare cell is read as text if the antecedent starts with text, and else as a number."""
    if beside_text and isinstance(label, str) and not label.startswith(_FORMULA_OR_LIST):
        return _quoted(label)
    if not beside_text and isinstance(label, int | float):
        return to_json(label)
    return _quoted(to_json((label,)))


def _spread(cells: Iterable[str], which: NDArray[np.integer]) -> list[str]:
    spread: list[str] = np.array(list(cells), dtype=object)[which].tolist()
    return spread


def _lines(data: Columns) -> str:
    """Rules share most of their values, so each distinct value is formatted once."""
    antecedents, which = data.distinct_antecedents()
    cells = [_spread((_quoted(to_json(items)) for items in antecedents), which)]
    beside_text = np.array([isinstance(items[0], str) for items in antecedents])[which]
    kinds, which = np.unique(data.consequent * np.int64(2) + beside_text, return_inverse=True)
    consequents = (_consequent_cell(data.labels[k // 2], k % 2 == 1) for k in kinds.tolist())
    cells.append(_spread(consequents, which))
    for name in NUMBERS:
        values, which = np.unique(getattr(data, name), return_inverse=True)
        cells.append(_spread(map(repr, values.tolist()), which))
    return "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"


def _texts(data: Columns) -> Iterator[str]:
    yield ",".join(NAMES) + "\n"
    for start in range(0, len(data), _ROWS_AT_ONCE):
        yield _lines(data.take(slice(start, start + _ROWS_AT_ONCE)))


def write(data: Columns, file: str | os.PathLike[str] | TextIO) -> None:
    if isinstance(file, str | os.PathLike):
        with draft_of(file) as draft:
            draft.writelines(map(str.encode, _texts(data)))
    else:
        for text in _texts(data):
            file.write(text)


def _read_header(file: TextIO) -> tuple[int, list[str], str]:
    """The header's line number, its names and its separator. A title above it is passed over."""
    for number, line in enumerate(islice(file, _LINES_BEFORE_HEADER + 1), start=1):
        for separator in ",;\t|":
            names = [name.strip('\ufeff" \r\n').lower() for name in line.split(separator)]
            if "antecedent" in names:
                return number, names, separator
    return 0, [], ","


def read(file: str | os.PathLike[str] | TextIO) -> Columns:
    if isinstance(file, str | os.PathLike):
        with open(file, encoding="utf-8-sig", newline="") as stream:
            return read(stream)
    with long_csv_cells():
        return _read(file)


def _read(file: TextIO) -> Columns:
    header_line, header, separator = _read_header(file)
    check_names(header)
    places = [header.index(name) for name in NAMES]
    reader = csv.reader(file, delimiter=separator, strict=True)
    codes = numbering()

    @cache
    def listed(cell: str) -> tuple[list[int], bool]:
        labels = from_json(cell) if cell.startswith("[") else ()
        if not labels:
            raise ValueError(f"{cell!r:.60} is not a JSON list of items")
        return [codes[label] for label in labels], isinstance(labels[0], str)

    @cache
    def consequent_code(cell: str, beside_text: bool) -> int:
        if cell.startswith("["):
            (code,), _ = listed(cell)
            return code
        if not cell:
            raise ValueError("its consequent is empty")
        return codes[cell if beside_text else from_json(cell)]

    items, consequents = array("i"), array("i")
    lengths, counts, measures = array("q"), array("q"), array("d")
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if not any(cells):
                continue
            if len(cells) < len(header) or any(cells[len(header) :]):
                raise ValueError(f"it has {len(cells)} cells, and the header {len(header)}")
            antecedent, consequent, n, x, *rest = (cells[place] for place in places)
            held, beside_text = listed(antecedent)
            items.extend(held)
            lengths.append(len(held))
            consequents.append(consequent_code(consequent, beside_text))
            counts.extend((int(n), int(x)))
            measures.extend(map(float, rest))
    except (ValueError, TypeError, OverflowError, RecursionError, csv.Error) as error:
        line = header_line + reader.line_num
        raise ValueError(f"line {line} is not a rule as to_csv writes it: {error}") from error
    numbers: list[Any] = [*np.reshape(counts, (-1, 2)).T, *np.reshape(measures, (-1, 4)).T]
    by_name = dict(zip(NUMBERS, map(np.ascontiguousarray, numbers), strict=True))
    return restore(list(codes), np.array(lengths), np.array(items), np.array(consequents), by_name)
