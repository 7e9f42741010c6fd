"""Signs that a file read as a basket on each line is a table, and the options that would read it.

Nothing here changes how a file is read: it only stops the command, or warns.
"""

import shlex
from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from textwrap import shorten

from confest.cli._reading.batch import distinct_names
from confest.cli._reading.layouts.cells import PADDING, is_flag, is_number
from confest.cli._reading.source import SEPARATORS

Rows = Sequence[Sequence[str]]

_SAMPLE_ROWS = 1000
_TABLE_ROWS = 10  # fewer rows of equal length may well be chance
_UNLIKE_AN_ITEM = {"0", "1", "0.0", "1.0", "0,0", "1,0", "true", "false", "yes", "no"}


def is_foreign(words: Sequence[str], rest: Rows) -> bool:
    """Whether these words, which are not just numbers, never come again."""
    return (
        not all(map(str.isdecimal, words))
        and any(rest)
        and set(words).isdisjoint(chain.from_iterable(rest))
    )


def numbers_the_columns(grid: Rows) -> bool:
    """Whether the first row is the header that pandas writes by default: 0, 1, 2 and so on."""
    first = list(filter(None, grid[0]))
    if first != list(map(str, range(len(first)))) or len(grid[0]) < max(map(len, grid)):
        return False
    named = (cells for name, cells in zip(grid[0], _columns(grid), strict=True) if name)
    below = set(chain.from_iterable(named))
    return below.isdisjoint(first) and not all(map(is_number, below))


def refuse_one_hot(grid: Rows) -> None:
    """Stop at a rectangle with columns of flags, whose first row may be a header."""
    columns = _columns(grid)
    flags = [place for place, cells in enumerate(columns) if cells and all(map(is_flag, cells))]
    rows = ([row[place].lower() for place in flags if row[place]] for row in grid[1:_SAMPLE_ROWS])
    if any(len(set(row)) < len(row) and not _UNLIKE_AN_ITEM.isdisjoint(row) for row in rows):
        raise ValueError(
            "this looks like a one-hot table. Give --layout one-hot if each column is an item, "
            "--layout table if each is a category, or --layout baskets if each cell is an item"
        )


def check_first_row(
    grid: Rows, rows: Rows, start: int, rectangular: bool, say: Callable[[str], None]
) -> bool:
    """Stop at a first row that looks like a header, and point out one that might be.

    `grid` has each cell in its column, and `rows` the items. `start` lines came before them.
    Returns whether the ways to read a table were pointed out.
    """
    first, columns = rows[0], _columns(grid)
    foreign = is_foreign(first, rows[1:]) or _repeats_its_header(grid)
    is_table = rectangular and len(first) > 1 and len(rows) >= _TABLE_ROWS
    mostly_foreign = is_table and _is_mostly_foreign(first, rows[1:])
    headed = _headed_columns(grid[0], columns)
    heads_numbers = any(all(map(is_number, cells)) for cells in headed)
    certain = len(first) > 1 and (
        (foreign and is_table)
        or numbers_the_columns(grid)
        or (foreign and rectangular and _are_letters(headed) and 1 not in map(len, first))
        or (heads_numbers and (mostly_foreign or (foreign and _keeps_columns_apart(rows))))
    )
    if certain or foreign or mostly_foreign or (is_table and heads_numbers):
        shown = f"row {start + 1} ({shorten(', '.join(first), 60, placeholder=' ...')})"
        ways = _ways_to_read(grid, columns, start)
        if certain:
            raise ValueError(f"{shown} looks like column names. {ways}")
        if len(first) == 1 or len(grid[0]) < len(columns):
            say(f"{shown} is read as a basket; if it is a title or header, give --skip {start + 1}")
        else:
            say(f"{shown} is read as a basket, but may be column names. {ways}")
            return True
    return False


def note_leading_numbers(grid: Rows, say: Callable[[str], None]) -> None:
    """Point out a first column of numbers before words: an id or a count, most likely."""
    columns = _columns(grid)
    if len(columns) > 1 and 0 in _numbers_among_words(columns):
        say("the first cell of each row is a number; if it is no item, give --ignore column_1")


def note_merged_columns(grid: Rows, under_header: bool, say: Callable[[str], None]) -> None:
    """Point out a rectangle whose cells may mean something else in each column.

    Baskets are padded on the right if at all, and seldom hold an item twice.
    """
    rows = [["" if cell in PADDING else cell for cell in row] for row in grid[:_SAMPLE_ROWS]]
    items = [list(filter(None, row)) for row in rows]
    repeating = sum(len(set(row)) < len(row) for row in items)
    flags = any(cells and all(map(is_flag, cells)) for cells in _columns([[], *rows]))
    aligned = sum(map(all, rows)) > len(rows) / 2 or any(map(_has_gap, rows))
    if repeating > len(rows) / 2 or (under_header and len(rows[0]) > 1 and (aligned or flags)):
        say(
            "a value is the same item in every column, as --layout baskets states. If each column "
            f"is a category, give --layout table{', or if an item, --layout one-hot' * flags}, "
            + ("with no --skip" if under_header else "with a row of column names at the top")
        )


def _ways_to_read(grid: Rows, columns: Sequence[set[str]], start: int) -> str:
    """Each reading of a table under a header, with the options that give it."""
    names = list(map(shlex.quote, distinct_names(grid[0])))
    columns = columns[: len(names)]
    skip = f"--skip {start + 1}"
    if len(numbered := _numbers_among_words(columns)) in (1, 2):
        ignore = " ".join(f"--ignore {names[place]}" for place in numbered)
        baskets = ignore if any(grid[0][place] for place in numbered) else f"{skip} {ignore}"
        baskets += f" if the other cells are items, or {skip} if the numbers are items too"
    else:
        baskets = f"{skip} if every cell is an item, or --ignore COLUMN if all but some are"
    lists = (
        f"Give --item {name} --split {shlex.quote(mark)} if its cells list several items. "
        for name, cells in zip(names, columns, strict=False)
        for mark in SEPARATORS
        if sum(mark in cell and not is_number(cell) for cell in cells) > len(cells) / 4
    )
    flags = any(cells and all(map(is_flag, cells)) for cells in columns)
    return (
        f"{next(lists, '')}For order lines, give --basket and --item. "
        "If each column is a category, give --layout table. "
        f"{'If each is an item, give --layout one-hot. ' * flags}"
        f"For a basket on each line, give {baskets}. To keep the row, give --skip {start}"
    )


def _columns(grid: Rows) -> list[set[str]]:
    """The values of each column below the first row, in a sample."""
    columns: list[set[str]] = [set() for _ in range(max(map(len, grid[:_SAMPLE_ROWS])))]
    for row in grid[1:_SAMPLE_ROWS]:
        for values, cell in zip(columns, row, strict=False):
            if cell and cell not in PADDING:
                values.add(cell)
    return columns


def _numbers_among_words(columns: Sequence[set[str]]) -> list[int]:
    places = [k for k, cells in enumerate(columns) if cells and all(map(is_number, cells))]
    return places if len(places) < sum(map(bool, columns)) else []


def _headed_columns(names: Sequence[str], columns: Sequence[set[str]]) -> list[set[str]]:
    """The columns that stand under words, or none if the row has numbers or is too short."""
    if len(names) < len(columns) or any(is_number(name) or name in PADDING for name in names):
        return []
    return [cells for name, cells in zip(names, columns, strict=True) if name and cells]


def _are_letters(columns: Sequence[set[str]]) -> bool:
    cells = set(chain.from_iterable(columns))
    return bool(cells) and all(
        len(cell) == 1 and cell.isalpha() and cell.isascii() for cell in cells
    )


def _keeps_columns_apart(rows: Rows) -> bool:
    """Whether the rows are full and no value is in two columns, and too many for chance."""
    if len(rows) < 4 or len(rows[0]) < 3 or len(set(map(len, rows))) > 1:
        return False
    columns = _columns(rows)
    return sum(map(len, columns)) == len(set(chain.from_iterable(columns)))


def _is_mostly_foreign(words: Sequence[str], rest: Rows) -> bool:
    """A column may be named after one of its values."""
    return len(set(words).difference(chain.from_iterable(rest))) > len(words) / 2


def _repeats_its_header(grid: Rows) -> bool:
    """Whether each item has a column of its own, which is empty where a basket lacks it."""
    return all(
        cell in ("", name) for row in grid for name, cell in zip(grid[0], row, strict=False)
    ) and any(map(_has_gap, grid))


def _has_gap(row: Sequence[str]) -> bool:
    return any(right and not left for left, right in pairwise(row))
