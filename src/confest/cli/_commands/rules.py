"""confest rules: association rules with no minimum support."""

import io
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click
import pyarrow as pa

from confest._support.spelling import did_you_mean
from confest.cli._commands import options
from confest.cli._reading.labels import clean_labels
from confest.cli._writing.output import chosen_format, destination, emit
from confest.cli._writing.terminal import SHOWN_ROWS, note, progress
from confest.estimators import LowerBound

if TYPE_CHECKING:
    from confest.rules import Rules

_DEFAULT_TOP = 100
_PIECE_ROWS = 1 << 16
_ESSENTIAL = ("antecedent", "consequent", "n", "x", "score")
_SEARCH_OPTIONS = ("by", "max_antecedent", "consequents", "keep_redundant")


@click.command()
@options.file
@click.option("--basket", metavar="COLUMN", help="For order lines: the column of order numbers.")
@click.option("--item", metavar="COLUMN", help="For order lines: the column of items.")
@click.option(
    "--quantity", metavar="COLUMN", help="For order lines: keep those where this is above zero."
)
@click.option(
    "--by",
    type=click.Choice(["confidence", "lift"], case_sensitive=False),
    default="confidence",
    help="What the score is a lower bound of.",
)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    metavar="K",
    help=f"Keep the best K rules.  [default: {_DEFAULT_TOP}, or all with --pairs]",
)
@click.option(
    "--max-antecedent",
    type=click.IntRange(min=1),
    default=3,
    metavar="N",
    help="The most items on the left of a rule.",
)
@click.option(
    "--consequent",
    "consequents",
    multiple=True,
    metavar="ITEM",
    help="Find only rules that predict this item. May be repeated.",
)
@click.option(
    "--keep-redundant", is_flag=True, help="Keep rules that a shorter one does as well as."
)
@click.option("--pairs", is_flag=True, help="Score every pair a -> b, in place of the search.")
@click.option(
    "--max-pairs",
    type=click.IntRange(min=1),
    default=50_000_000,
    metavar="N",
    help="With --pairs: refuse a larger result. A pair takes up to 80 bytes of memory.",
)
@options.alpha
@options.output
@options.stream_format
@options.plot
@options.separator
@click.option(
    "--skip",
    type=click.IntRange(min=0),
    metavar="LINES",
    help="For a basket on each line: how many lines of title or header to leave out.",
)
@options.decimal
@options.encoding
def rules(
    file: str,
    basket: str | None,
    item: str | None,
    quantity: str | None,
    by: Literal["confidence", "lift"],
    top: int | None,
    max_antecedent: int,
    consequents: tuple[str, ...],
    keep_redundant: bool,
    pairs: bool,
    max_pairs: int,
    alpha: float,
    output: Path | None,
    stream_format: str | None,
    plot: Path | None,
    separator: str | None,
    skip: int | None,
    decimal: str | None,
    encoding: str,
) -> None:
    """Find association rules, with no minimum support.

    FILE has a basket on each line, or with --basket and --item is a CSV, TSV or Parquet table of
    order lines. Give - for standard input.
    """
    # Imported here, so that the other commands start without SciPy's sparse matrices.
    import confest.rules
    from confest.cli._reading.transactions import read_basket_file, read_order_lines

    options.refuse_to_overwrite(file, output)
    if pairs:
        _refuse_given(_SEARCH_OPTIONS, "steers the search, which --pairs replaces")
    else:
        _refuse_given(["max_pairs"], "is for --pairs")

    with progress("Reading") as update:
        if basket is None and item is None:
            _refuse_given(["quantity", "decimal"], "is for order lines, with --basket and --item")
            baskets = read_basket_file(file, encoding, separator, skip)
        elif basket is None or item is None:
            raise click.UsageError("order lines need both --basket and --item")
        else:
            _refuse_given(["skip"], "is not needed where column names mark the header")
            baskets = read_order_lines(file, basket, item, quantity, encoding, separator, decimal)
        note(f"read {len(baskets):,} basket(s) of {len(baskets.items):,} different item(s)")

        def report(done: int, total: int) -> None:
            update(completed=done, total=total)

        update(description="Searching")
        wanted = _find_items(consequents, baskets.items) or None
        with _arguments_as_flags():
            if pairs:
                found = confest.rules.pairs(
                    baskets, LowerBound(alpha), top, max_pairs=max_pairs, progress=report
                )
            else:
                found = confest.rules.mine(
                    baskets,
                    top=top or _DEFAULT_TOP,
                    max_antecedent=max_antecedent,
                    by=by,
                    alpha=alpha,
                    keep_redundant=keep_redundant,
                    consequents=wanted,
                    progress=report,
                )

    if not len(found):
        hint = "" if pairs or keep_redundant else "; --keep-redundant also lists weak ones"
        if baskets.counts.sum() == len(baskets):
            hint = ": no basket has two items. A cell is one item, even if it has commas in quotes"
        note("no rule was found" + (hint if len(baskets) else ""))
    if plot:
        from confest.cli._writing.plots import plot_rules

        plot_rules(plot, found, top)
    _emit(found, output, stream_format, top or SHOWN_ROWS)


@contextmanager
def _arguments_as_flags() -> Iterator[None]:
    """The library's errors name its arguments, which are typed differently here."""
    try:
        yield
    except ValueError as error:
        message = re.sub(
            r"\bmax_(?:pairs|antecedent)\b|^(?:top|alpha)\b",
            lambda name: "--" + name[0].replace("_", "-"),
            str(error),
        )
        raise ValueError(message) from error


def _refuse_given(names: Sequence[str], reason: str) -> None:
    """Stop at an option that would be ignored."""
    for param in click.get_current_context().command.params:
        if param.name in names and options.is_given(param.name):
            raise click.UsageError(f"{param.opts[0]} {reason}; leave it out")


def _find_items(typed: Sequence[str], items: Sequence[Hashable]) -> list[Hashable]:
    """The items that the typed names stand for. In Parquet they need not be text."""
    by_name = {str(item): item for item in items}
    names = clean_labels(pa.array(typed, pa.string())).fill_null("").to_pylist()
    for name in names:
        if name not in by_name:
            hint = did_you_mean(name, by_name) or "; give one that the file has"
            raise ValueError(f"--consequent {name!r} is in no basket{hint}")
    return [by_name[name] for name in names]


def _emit(found: "Rules", output: Path | None, stream_format: str | None, shown_rows: int) -> None:
    """Rules write their own CSV and Parquet, so that `Rules.read_csv` and its twin read them."""
    form = chosen_format(output, stream_format)
    if form == "parquet" and output:
        found.to_parquet(output)
    elif form == "csv":
        with destination(output) as file:
            text = io.TextIOWrapper(file, "utf-8", newline="", write_through=True)
            try:
                found.to_csv(text)
            finally:
                text.detach()  # or it would close standard output
    else:
        starts = range(0, max(len(found), 1), _PIECE_ROWS)
        pieces = (found[start : start + _PIECE_ROWS].to_arrow() for start in starts)
        if form == "table":  # x says as much, and the items need the room
            pieces = (piece.drop_columns("support") for piece in pieces)
        emit(pieces, output, stream_format, essential=_ESSENTIAL, shown_rows=shown_rows)
