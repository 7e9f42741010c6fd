"""The options of the search, and the order of the work."""

import re
import shlex
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import pyarrow as pa

from confest._support.spelling import did_you_mean
from confest.cli._commands import options
from confest.cli._commands.overwriting import replaces, table_with
from confest.cli._commands.rules.layout_options import checked_layout, layout_options, refuse_given
from confest.cli._commands.rules.results import emit_rules, held_out_columns
from confest.cli._reading.names import clean_labels
from confest.cli._reading.source import SEPARATORS, FileOptions
from confest.cli._writing.terminal import SHOWN_ROWS, note, progress
from confest.estimators import LowerBound

if TYPE_CHECKING:
    from confest.rules import Transactions

_DEFAULT_TOP = 100
_SEARCH_OPTIONS = ("max_antecedent", "keep_redundant")


def _parse_share(text: str) -> float:
    if not 0 < (share := options.float_or_nan(text)) < 1:
        raise click.BadParameter(f"{text!r} is not a share between 0 and 1; write 30% as 0.3")
    return share


@click.command()
@options.files
@layout_options
@click.option(
    "--by",
    type=click.Choice(["confidence", "lift", "excess", "mutual"], case_sensitive=False),
    default="confidence",
    help="What the score is a lower bound of. Excess is the number of extra cases. Mutual, for "
    "--pairs, is the confidence in the weaker direction.",
)
@options.whole_number(
    "--top",
    metavar="K",
    help=f"Keep the best K rules.  [default: {_DEFAULT_TOP}, or all with --pairs]",
)
@options.whole_number("--max-antecedent", default=3, help="The most items on the left of a rule.")
@click.option(
    "--antecedent",
    "antecedents",
    multiple=True,
    metavar="ITEM",
    help="Allow only this item, or this column of a table, on the left. May be repeated.",
)
@click.option(
    "--consequent",
    "consequents",
    multiple=True,
    metavar="ITEM",
    help="Find only rules that predict this item, or this column of a table. May be repeated.",
)
@click.option(
    "--keep-redundant", is_flag=True, help="Keep rules that a shorter one does as well as."
)
@click.option("--pairs", is_flag=True, help="Score every pair a -> b, in place of the search.")
@options.whole_number(
    "--per-antecedent", metavar="K", help="With --pairs: keep the best K for each antecedent."
)
@options.whole_number(
    "--max-pairs",
    default=50_000_000,
    help="With --pairs: refuse a larger result. A pair takes up to 80 bytes of memory.",
)
@click.option(
    "--holdout",
    metavar="SHARE",
    callback=options.parsed_by(_parse_share),
    help="Set this share of the baskets aside, such as 0.3, and test the rules on them.",
)
@options.whole_number(
    "--seed", default=0, least=0, help="With --holdout: another number sets other baskets aside."
)
@options.alpha
@options.output
@replaces(table_with("antecedent", "consequent", "n", "x", "score"))
@options.stream_format
@options.plot
@options.separator
@options.quoting
@options.sheet
@options.totals
@options.missing
@options.encoding
def rules(
    files: tuple[str, ...],
    by: Any,
    top: int | None,
    max_antecedent: int,
    antecedents: tuple[str, ...],
    consequents: tuple[str, ...],
    keep_redundant: bool,
    pairs: bool,
    per_antecedent: int | None,
    max_pairs: int,
    holdout: float | None,
    seed: int,
    alpha: float,
    output: Path | None,
    stream_format: str | None,
    plot: Path | None,
    separator: str | None,
    quoting: str | None,
    sheet: str | None,
    totals: str | None,
    missing: tuple[str, ...],
    encoding: str,
    **stated: Any,
) -> None:
    """Find association rules, with no minimum support.

    FILE has a basket on each line, or is a table that --layout describes. It may be text,
    compressed text, a workbook, JSON, Parquet or Feather. Give - for standard input.
    """
    # Imported here, so that the other commands start without SciPy's sparse matrices.
    import confest.rules
    from confest.cli._reading.layouts import read_transactions

    if pairs:
        refuse_given(_SEARCH_OPTIONS, "steers the search, which --pairs replaces")
        if by == "excess":
            raise click.UsageError(
                "--by excess is for the search; give --max-antecedent 1, not --pairs"
            )
    else:
        refuse_given(["per_antecedent", "max_pairs"], "is for --pairs")
        if by == "mutual":
            raise click.UsageError("--by mutual scores pairs; add --pairs")
    if holdout is None:
        refuse_given(["seed"], "is for --holdout")
    layout = checked_layout(
        options=FileOptions(encoding, separator, sheet, totals, missing, quoting), **stated
    )

    with progress("Reading") as update:
        baskets = read_transactions(files, layout)
        note(f"read {len(baskets):,} basket(s) of {len(baskets.items):,} different item(s)")

        def report(done: int, total: int) -> None:
            update(completed=done, total=total)

        update(description="Searching")
        left = _find_items("antecedent", antecedents, baskets, layout.name == "table")
        right = _find_items("consequent", consequents, baskets, layout.name == "table")
        with _arguments_as_flags():
            if holdout is not None:
                baskets, held_out = baskets.split(holdout, seed)
                left = left and _still_there("antecedent", left, baskets)
                right = right and _still_there("consequent", right, baskets)
            if pairs:
                found = confest.rules.pairs(
                    baskets,
                    LowerBound(alpha),
                    top,
                    by=by,
                    antecedents=left,
                    consequents=right,
                    per_antecedent=per_antecedent,
                    max_pairs=max_pairs,
                    progress=report,
                )
            else:
                found = confest.rules.mine(
                    baskets,
                    top=top or _DEFAULT_TOP,
                    max_antecedent=max_antecedent,
                    by=by,
                    alpha=alpha,
                    keep_redundant=keep_redundant,
                    consequents=right,
                    antecedents=left,
                    progress=report,
                )
        update(description="Testing")
        added = {} if holdout is None else held_out_columns(found, held_out)

    if not len(found):
        note("no rule was found" + _why_none(baskets, pairs or keep_redundant))
    if plot:
        from confest.cli._writing.plots import drawn_rows, picture
        from confest.plot import rules as draw_rules

        with picture(plot, rows := drawn_rows(found, top)) as ax:
            draw_rules(found, top=rows, ax=ax)
    emit_rules(found, added, output, stream_format, top or SHOWN_ROWS)


@contextmanager
def _arguments_as_flags() -> Iterator[None]:
    """The library's errors name its arguments, which are typed differently here."""
    try:
        yield
    except ValueError as error:
        message = re.sub(
            r"\bmax_(?:pairs|antecedent)\b|^(?:top|alpha|seed|share)\b",
            lambda name: "--" + name[0].replace("_", "-").replace("share", "holdout"),
            str(error),
        )
        raise ValueError(message) from error


def _find_items(
    side: str, typed: Sequence[str], baskets: "Transactions", in_table: bool
) -> list[Hashable] | None:
    """The items that the typed names stand for. In Parquet they need not be text."""
    by_name = {str(item): item for item in baskets.items}
    found: list[Hashable] = []
    for name in clean_labels(pa.array(typed, pa.string())).fill_null("").to_pylist():
        if name in by_name:
            found.append(by_name[name])
        elif in_table and (values := _in_column(name, list(by_name))):
            found += values
        else:
            hint = did_you_mean(name, by_name) or "; give one that the file has"
            column = name.partition("=")[0]
            if in_table and not _in_column(column, list(by_name)):
                hint += f"; no column {column!r} was read, so check --item and --ignore"
            raise ValueError(f"--{side} {name!r} is in no basket{hint}")
    return found or None


def _in_column(name: str, items: Sequence[str]) -> list[str]:
    """The items of `column` or `column=value`. A column's case matters only if two differ by it."""
    if exact := [item for item in items if item.startswith(f"{name}=")]:
        return exact
    column, sign, value = name.partition("=")
    cells = [item.partition("=") for item in items]
    cells = [cell for cell in cells if cell[0].casefold() == column.casefold()]
    if len({cell[0] for cell in cells}) > 1:
        return []
    return ["".join(cell) for cell in cells if not sign or cell[2] == value]


def _still_there(side: str, wanted: Sequence[Hashable], kept: "Transactions") -> list[Hashable]:
    """The wanted items that did not go entirely to the held-out baskets."""
    items = set(kept.items)
    gone = [item for item in wanted if item not in items]
    if len(gone) == len(wanted):
        raise ValueError(
            f"--{side} {gone[0]!r} is only in held-out baskets; lower --holdout or change --seed"
        )
    if gone:
        note(f"{len(gone):,} {side}(s), such as {gone[0]!r}, are only in held-out baskets")
    return [item for item in wanted if item in items]


def _why_none(baskets: "Transactions", weak_ones_kept: bool) -> str:
    if not len(baskets):
        return ""
    if (baskets.to_sparse().sum(axis=1) > 1).any():
        return "" if weak_ones_kept else "; --keep-redundant also lists weak ones"
    marks = (mark for mark in SEPARATORS for item in baskets.items if mark in str(item))
    split = shlex.quote(mark) if (mark := next(marks, None)) else "CHAR"
    return f": no basket has two items. If a cell lists several, give --split {split} to part them"
