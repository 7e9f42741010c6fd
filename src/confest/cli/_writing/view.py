"""The readable table: its first rows, with as many columns as fit. Text in it is never markup."""

from collections.abc import Iterable, Mapping

import pyarrow as pa
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from confest.cli._writing.display import GAP, LONGEST_CELL, cell_texts, shortened
from confest.cli._writing.terminal import note, reporting_a_closed_pipe
from confest.cli._writing.values import python_values

_FOLDED_WIDTH = 12  # Essential text may be folded to this, to make room for numbers.
_TEXT_WIDTH = 32  # Other text is cut to this, and gets no room that essential text needs up to it.


def show(tables: Iterable[pa.Table], essential: set[str], shown_rows: int | None) -> None:
    """Print a table. With no `essential` columns, all of them are. A number is never cut short."""
    table = _first_rows(tables, shown_rows)
    essential = essential or set(table.column_names)
    cells = {}
    for name in table.column_names:
        longest = LONGEST_CELL if name in essential else _TEXT_WIDTH
        values = python_values(table[name][:shown_rows])
        cells[name] = [shortened(name, longest), *cell_texts(values, longest)]
    numeric = {
        field.name
        for field in table.schema
        if pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
    }
    console = Console()
    widths = {name: max(map(cell_len, column)) for name, column in cells.items()}
    names, needed = _fitting(widths, numeric, essential, console.width)
    console.size = (max(console.width, needed), console.height)

    view = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    header, *rows = zip(*(map(Text, cells[name]) for name in names), strict=True)
    for name, title in zip(names, header, strict=True):
        view.add_column(
            title,
            justify="right" if name in numeric else "left",
            no_wrap=name in numeric or name not in essential,
            overflow="fold",
        )
    for row in rows:
        view.add_row(*row)
    with reporting_a_closed_pipe():
        console.print(view)

    if shown_rows is not None and len(table) > shown_rows:
        note(f"these are the first {shown_rows:,} rows; --output or a pipe gets them all")
    if hidden := len(cells) - len(names):
        note(f"{hidden} more column(s) do not fit; --output or a pipe gets them all")


def _first_rows(tables: Iterable[pa.Table], shown_rows: int | None) -> pa.Table:
    """Enough for the rows that are shown, and to know whether there are more."""
    kept = []
    for table in tables:
        kept.append(table)
        if shown_rows is not None and sum(map(len, kept)) > shown_rows:
            break
    return pa.concat_tables(kept)


def _fitting(
    widths: Mapping[str, int], numeric: set[str], essential: set[str], room: int
) -> tuple[list[str], int]:
    """The columns to show, in their order, and the least width that they take."""
    chosen = [name for name in widths if name in essential]
    foldable = [widths[name] for name in chosen if name not in numeric]
    needed = sum(GAP + widths[name] for name in chosen) - GAP
    needed -= sum(max(0, width - _FOLDED_WIDTH) for width in foldable)
    unfolding = sum(max(0, min(width, _TEXT_WIDTH) - _FOLDED_WIDTH) for width in foldable)
    shown = set(chosen)
    for name, width in widths.items():
        spare = room - needed - (0 if name in numeric else unfolding)
        if name not in shown and GAP + width <= spare:
            shown.add(name)
            needed += GAP + width
    return [name for name in widths if name in shown], needed
