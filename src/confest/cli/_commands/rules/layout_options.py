"""The options that say how a file holds its baskets, and which of them go together."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from confest.cli._commands import options

if TYPE_CHECKING:
    from confest.cli._reading.layouts.layout import Layout

_NAMED_MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "newline": "\n", "\\n": "\n"}


def _parse_split(text: str) -> str:
    if len(mark := _NAMED_MARKS.get(text.lower(), text)) != 1:
        raise click.BadParameter(f"{text!r} is not 'tab', 'space', 'newline' or one character")
    return mark


layout_options = options.together(
    click.option(
        "--layout",
        type=click.Choice(["baskets", "order-lines", "one-hot", "table"], case_sensitive=False),
        help="What a row holds: a basket's items, one order line, a flag for each item, or "
        "categories.  [default: order-lines with --basket, else baskets]",
    ),
    options.column("--basket", multiple=True, help="For order lines: what names the basket."),
    options.column("--item", multiple=True, help="A column to take items from."),
    options.column("--ignore", multiple=True, help="A column to take no items from."),
    click.option(
        "--split",
        metavar="CHAR",
        callback=options.parsed_by(_parse_split),
        help="What separates several items in one cell: a character, 'tab', 'space' or 'newline'.",
    ),
    options.column("--quantity", help="For order lines: keep those where this is above zero."),
    options.whole_number(
        "--skip",
        least=0,
        metavar="LINES",
        help="For a basket on each line: how many lines of title or header to leave out.",
    ),
    options.decimal,
)


def checked_layout(layout: str | None, **given: Any) -> "Layout":
    """The layout that these options state. One that it has no use for is refused."""
    from confest.cli._reading.layouts.layout import Layout

    given |= {name: tuple(dict.fromkeys(given[name])) for name in ("basket", "item", "ignore")}
    stated = Layout(layout or ("order-lines" if given["basket"] else None), **given)
    if stated.name == "order-lines":
        if not (stated.basket and stated.item):
            raise click.UsageError("order lines need both --basket and --item")
    else:
        refuse_given(["basket"], f"is for order lines, not for --layout {stated.name}")
        refuse_given(["quantity", "decimal"], "is for order lines, with --basket and --item")
    if not (stated.name or stated.split) and len(stated.item) == 1:
        raise click.UsageError(
            "order lines need both --basket and --item; if the column lists a whole basket in "
            "each row, give --split, or --layout baskets for Parquet's lists"
        )
    if stated.name in ("one-hot", "table"):
        refuse_given(["split"], f"is for cells that list items, not for --layout {stated.name}")
    if stated.basket or not (stated.item or stated.ignore or stated.name in ("one-hot", "table")):
        refuse_given(["totals"], "is for a table with a basket in each row")
    if stated.item:
        refuse_given(["ignore"], "is not needed where --item names the columns to read")
    if stated.item or stated.name in ("one-hot", "table"):
        refuse_given(["skip"], "is not needed where column names mark the header")
    return stated


def refuse_given(names: Sequence[str], reason: str) -> None:
    """Stop at an option that would be ignored."""
    for param in click.get_current_context().command.params:
        if param.name in names and options.is_given(param.name):
            raise click.UsageError(f"{param.opts[0]} {reason}; leave it out")
