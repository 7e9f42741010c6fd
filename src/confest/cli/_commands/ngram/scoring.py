"""confest ngram score: how probable each line, token or document of a text is."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

from confest._support.files import check_writable
from confest.cli._commands import options
from confest.cli._commands.ngram import rows
from confest.cli._commands.ngram.line_scores import MEASURES, Scores
from confest.cli._commands.ngram.models import model_file, open_model, token_kind
from confest.cli._commands.ngram.texts import Texts, Update, texts
from confest.cli._commands.overwriting import is_output_a_file, replaces, table_with
from confest.cli._reading.sentences import Lines
from confest.cli._writing.output import chosen_format, emit
from confest.cli._writing.terminal import SHOWN_ROWS, progress


def _perplexity(text: str) -> float:
    if not (limit := options.float_or_nan(text)) >= 1:
        raise ValueError(f"{text!r} is not a perplexity; give a number from 1 up, such as 500")
    return limit


def _limit(name: str, help: str) -> Callable[[options.Command], options.Command]:
    return click.option(name, metavar="NUMBER", callback=options.parsed_by(_perplexity), help=help)


def _is_result(path: Path) -> bool:
    prefix = click.get_current_context().params["prefix"] or ""
    kinds = table_with(*(prefix + name for name in MEASURES)), table_with(*rows.TOKEN_COLUMNS)
    return any(is_kind(path) for is_kind in kinds)


@click.command()
@model_file
@texts
@_limit("--max-perplexity", "Keep only the lines or documents with at most this perplexity.")
@_limit("--min-perplexity", "Keep only those with at least this perplexity.")
@click.option("--prefix", metavar="TEXT", help="Begins the name of each field that --field adds.")
@click.option("--tokens", is_flag=True, help="Give a row for each token.")
@click.option("--summary", is_flag=True, help="Give one row for the whole text.")
@token_kind
@options.stream_format
@options.output
@replaces(_is_result)
def score(
    model_file: str,
    texts: Texts,
    max_perplexity: float | None,
    min_perplexity: float | None,
    prefix: str | None,
    tokens: bool,
    summary: bool,
    characters: bool | None,
    stream_format: str | None,
    output: Path | None,
) -> None:
    """Give each line's log-probability, and the perplexity.

    MODEL is in confest's own format or ARPA, packed or not. TEXT is read as by fit. Logarithms
    are to base 10, and the end of a sentence counts as a token. A blank line has a row with no
    score.

    With --field, each document is scored line by line, and written with all its fields. A pipe
    then gets JSON Lines.
    """
    wanted = rows.Filter(min_perplexity, max_perplexity)
    _check_options(texts, wanted, prefix, tokens, summary)
    form = chosen_format(output, stream_format, "jsonl" if texts.field and not summary else "csv")
    if output:
        check_writable(output)
    streamed = form != "table" and not summary
    # A bar would be drawn over rows that reach the terminal, by themselves or through a pipe.
    hidden = streamed and not output and not is_output_a_file()
    with nullcontext(lambda **changes: None) if hidden else progress("Loading") as update:
        scores = Scores(open_model(model_file, characters))
        if summary:
            shown = [_summary(texts, scores, update)]
        else:
            if texts.field:
                documents = texts.documents(update, form)
                batches = (rows.document_rows(d, scores, wanted, prefix or "") for d in documents)
            else:
                # The last batch gives its columns to a text with no lines.
                lines = chain(texts.lines(update), [Lines("", 0, [])])
                make = rows.token_rows if tokens else rows.line_rows
                batches = (make(each, scores, wanted) for each in lines)
            if streamed:
                emit(_begun(batches), output, form)
            else:
                shown = _first_of_all(batches)
    if summary:
        emit(shown, output, form)
    else:
        if not streamed:
            if len(texts.files) == 1 and not texts.field:
                shown = [batch.drop_columns("file") for batch in shown]
            essential = [(prefix or "") + name for name in MEASURES] if texts.field else []
            emit(shown, output, form, essential=essential, shown_rows=SHOWN_ROWS)
        scores.note_perplexity()
        wanted.note_kept("document" if texts.field else "line")
    scores.note_missing_numbers()


def _check_options(
    texts: Texts, wanted: rows.Filter, prefix: str | None, tokens: bool, summary: bool
) -> None:
    if summary and (tokens or wanted or prefix):
        other = "--tokens" if tokens else "--prefix" if prefix else "the limits on perplexity"
        raise click.UsageError(f"--summary is of the whole text; leave out it or {other}")
    if tokens and texts.field:
        raise click.UsageError("--tokens is for lines of text; leave out it or --field")
    if prefix and not texts.field:
        raise click.UsageError("--prefix is for the fields that --field adds; give both or neither")
    if wanted.least and wanted.most and wanted.least > wanted.most:
        raise click.UsageError("--min-perplexity is above --max-perplexity; are they swapped?")


def _summary(texts: Texts, scores: Scores, update: Update) -> Any:
    import pyarrow as pa

    if texts.field:
        deque(map(scores.of_documents, texts.documents(update)), 0)
    else:
        deque(map(scores.of_lines, texts.lines(update)), 0)
    return pa.table(rows.arrow_columns(scores.summary()))


def _begun(batches: Iterator[Any]) -> Iterator[Any]:
    """The same batches. A fault at the start of the input is raised before any output opens."""
    return chain(list(islice(batches, 1)), batches)


def _first_of_all(batches: Iterable[Any]) -> list[Any]:
    """Enough for a readable table. The rest are scored too, for the totals."""
    kept: list[Any] = []
    for batch in batches:
        if not kept or (len(batch) and sum(map(len, kept)) <= SHOWN_ROWS):
            kept.append(batch)
    return kept
