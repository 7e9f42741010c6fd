"""confest ngram score: how probable each line of a text is."""

from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from confest._support.files import check_writable
from confest.cli._commands import options
from confest.cli._commands.ngram.models import model_file, open_model
from confest.cli._commands.ngram.texts import characters, texts
from confest.cli._commands.overwriting import is_output_a_file, replaces, table_with
from confest.cli._reading.sentences import read_lines
from confest.cli._writing.output import chosen_format, emit
from confest.cli._writing.terminal import SHOWN_ROWS, progress

if TYPE_CHECKING:
    import pyarrow as pa


@click.command()
@model_file
@texts
@click.option("--summary", is_flag=True, help="Give one row for the whole text.")
@characters
@options.encoding
@options.stream_format
@options.output
@replaces(table_with("log10_prob", "tokens", "unknown", "perplexity"))
def score(
    model_file: str,
    texts: tuple[str, ...],
    summary: bool,
    characters: bool,
    encoding: str,
    stream_format: str | None,
    output: Path | None,
) -> None:
    """Give each line's log-probability, and the perplexity.

    MODEL is in confest's own format or ARPA, packed or not. TEXT is read as by fit. Logarithms
    are to base 10, and the end of a sentence counts as a token. A blank line has a row with no
    score.
    """
    from confest.cli._commands.ngram.line_scores import ROWS, Scores  # which loads Arrow

    form = chosen_format(output, stream_format)
    if output:
        check_writable(output)
    streamed = form != "table" and not summary
    # A bar would be drawn over rows that reach the terminal, by themselves or through a pipe.
    hidden = streamed and not output and not is_output_a_file()
    with nullcontext(lambda **changes: None) if hidden else progress("Loading") as update:
        scores = Scores(open_model(model_file), characters)
        batches = map(scores.add, read_lines(texts, encoding, update))
        first = next(batches, ROWS.empty_table())
        if streamed:
            emit(chain([first], batches), output, stream_format)
        else:
            shown = _first_of_all(chain([first], batches))
    if summary:
        emit([scores.summary()], output, stream_format)
    else:
        if not streamed:
            if len(texts) == 1:
                shown = [batch.select(ROWS.names[1:]) for batch in shown]
            emit(shown, output, stream_format, shown_rows=SHOWN_ROWS)
        scores.note_perplexity()
    scores.note_missing_numbers()


def _first_of_all(batches: Iterable["pa.Table"]) -> list["pa.Table"]:
    """Enough for a readable table. The rest are scored too, for the totals."""
    kept: list[pa.Table] = []
    for batch in batches:
        if sum(map(len, kept)) <= SHOWN_ROWS:
            kept.append(batch)
    return kept
