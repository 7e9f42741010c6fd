"""confest ngram fit: from text to a model file."""

import os
import re
import string
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import click

from confest._support.files import check_writable
from confest.cli._commands import options
from confest.cli._commands.ngram.models import is_model
from confest.cli._commands.ngram.texts import Texts, Update, texts
from confest.cli._commands.overwriting import replaces
from confest.cli._reading.sentences import Lines, read_lines
from confest.cli._reading.streams import open_streams
from confest.cli._writing.terminal import note, progress
from confest.ngram import NgramModel

_ARPA_SUFFIXES = (".arpa", ".arpa.gz")
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")


def _thresholds(text: str) -> list[int]:
    if not re.fullmatch(r"[0-9]+([, ] *[0-9]+)*", text):
        raise ValueError(f"{text!r} is not counts with commas between them, such as 0,0,1")
    return list(map(int, text.replace(",", " ").split()))


@click.command()
@texts
@click.option("--order", type=int, required=True, metavar="N", help="The longest n-grams: 1 to 10.")
@click.option(
    "--output",
    "-o",
    required=True,
    metavar="MODEL",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="The file to write: ARPA if it ends in .arpa or .arpa.gz, or else confest's own format.",
)
@replaces(is_model)
@click.option(
    "--smoothing",
    default="kneser-ney",
    metavar="NAME",
    help="kneser-ney, mls, mls-kn or mls-discounted.",
)
@options.whole_number("--min-count", default=1, help="Words seen fewer times become <unk>.")
@click.option(
    "--prune",
    metavar="COUNTS",
    callback=options.parsed_by(_thresholds),
    help="Drop the n-grams of each length that occur this often or less, such as 0,0,1.",
)
@click.option(
    "--vocabulary",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="Keep only the words in this file, and the n-grams made of them.",
)
@options.whole_number("--top-words", metavar="K", help="Keep only the K most frequent words.")
@options.whole_number(
    "--vocabulary-pad", least=0, help="Score unknown words as if the vocabulary were this large."
)
@click.option(
    "--characters",
    is_flag=True,
    help="Take each character as a token, and <space> for the gap between words.",
)
def fit(
    texts: Texts,
    order: int,
    output: Path,
    smoothing: str,
    min_count: int,
    prune: list[int] | None,
    vocabulary: str | None,
    top_words: int | None,
    vocabulary_pad: int | None,
    characters: bool,
) -> None:
    """Fit a model to text, and save it.

    TEXT has one sentence a line, with spaces between words, and may be compressed. With no TEXT,
    or with -, standard input is read. With --field, each line of each document is a sentence.
    """
    if vocabulary and top_words:
        raise click.UsageError("--vocabulary and --top-words both choose the words; give one")
    words = _words_in(vocabulary, texts.form.encoding) if vocabulary else top_words
    settings: dict[str, Any] = {"min_count": min_count, "characters": characters}
    for flag, name, value in [
        ("--order", "order", order),
        ("--smoothing", "smoothing", smoothing.lower()),
        ("--prune", "prune", prune),
        ("--vocabulary" if vocabulary else "--top-words", "vocabulary", words),
        ("--vocabulary-pad", "vocabulary_pad", vocabulary_pad),
    ]:
        settings[name] = value
        with options.as_bad_parameter(flag):  # one at a time, so that an error names its option
            model = NgramModel(**settings)
    as_arpa = output.name.lower().endswith(_ARPA_SUFFIXES)
    _check_output(output, as_arpa)
    if as_arpa:
        _check_export(model)

    with progress("Reading") as update:
        if texts.field:
            batches = (documents.lines()[0] for documents in texts.documents(update))
            sentence_count = _fit(model, batches, update)
        else:
            sentence_count = _fit(model, texts.lines(update), update)
        update(description="Writing")
        (model.to_arpa if as_arpa else model.save)(output)
    known = len(model.vocabulary) - len(("</s>", "<unk>"))
    form = "ARPA" if as_arpa else "confest's own format"
    note(
        f"wrote {str(output)!r} in {form}, from {sentence_count:,} sentence(s), "
        f"with a vocabulary of {known:,} {'character' if characters else 'word'}(s)"
    )


def _fit(model: NgramModel, batches: Iterable[Lines], update: Update) -> int:
    """Return how many sentences there were. A line that the library refuses is given its place."""
    current, before, filled = Lines("", 0, []), 0, 0

    def texts() -> Iterator[list[str]]:
        nonlocal current, before, filled
        for lines in batches:
            current, before = lines, before + len(current.texts)
            filled += sum(bool(text.strip(string.whitespace)) for text in lines.texts)
            yield lines.texts
        if not filled:
            raise ValueError("the text is empty or blank; give text with one sentence a line")
        update(description="Fitting", completed=0)

    try:
        model.fit(chain.from_iterable(texts()), split=True)
    except ValueError as error:
        if refused := re.fullmatch(r"sentence (\d+) (has .*)", str(error)):
            raise ValueError(f"{current.place(int(refused[1]) - before)} {refused[2]}") from None
        raise
    return filled


def _words_in(name: str, encoding: str) -> list[str]:
    """As in lmplz's file, any ASCII white space parts them, which is how bytes split."""
    stream = open_streams([name], encoding, lambda **changes: None)
    texts = chain.from_iterable(lines.texts for lines in read_lines(stream, anything=True))
    if not (words := [word.decode() for text in texts for word in text.encode().split()]):
        raise ValueError(f"{name!r} has no words; give --vocabulary a file with one on each line")
    return words


def _check_output(output: Path, as_arpa: bool) -> None:
    with options.as_bad_parameter("--output"):
        if str(output) == "-":
            raise ValueError("a model goes to a file; give a name such as model.arpa")
        if not as_arpa and output.suffix.lower() in _PACKED_SUFFIXES:
            raise ValueError("only ARPA is compressed, with gzip; end the name in .arpa.gz")
    check_writable(output)


def _check_export(model: NgramModel) -> None:
    """Let the library refuse a smoothing now, on a text of one word."""
    with options.as_bad_parameter("--smoothing"):
        NgramModel(model.order, model.smoothing).fit([["word"]]).to_arpa(os.devnull)
