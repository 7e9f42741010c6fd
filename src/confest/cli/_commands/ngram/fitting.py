"""confest ngram fit: from text to a model file."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from confest._support.files import check_writable
from confest.cli._commands import options
from confest.cli._commands.ngram.models import is_model
from confest.cli._commands.ngram.texts import characters, texts
from confest.cli._commands.overwriting import replaces
from confest.cli._reading.sentences import read_lines
from confest.cli._writing.terminal import note, progress
from confest.ngram import NgramModel

_ARPA_SUFFIXES = (".arpa", ".arpa.gz")
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")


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
@characters
@options.encoding
def fit(
    texts: tuple[str, ...],
    order: int,
    output: Path,
    smoothing: str,
    min_count: int,
    characters: bool,
    encoding: str,
) -> None:
    """Fit a model to text, and save it.

    TEXT has one sentence a line, with spaces between words, and may be compressed. With no TEXT,
    or with -, standard input is read.
    """
    with options.as_bad_parameter("--order"):
        NgramModel(order)
    with options.as_bad_parameter("--smoothing"):
        model = NgramModel(order, smoothing.lower(), min_count)
    as_arpa = output.name.lower().endswith(_ARPA_SUFFIXES)
    _check_output(output, as_arpa)
    if as_arpa:
        _check_export(model)

    sentence_count = 0

    def sentences() -> Iterator[list[str]]:
        nonlocal sentence_count
        for lines in read_lines(texts, encoding, update):
            for tokens in lines.tokens(characters):
                if tokens is not None:
                    sentence_count += 1
                    yield tokens
        if not sentence_count:
            raise ValueError("the text is empty or blank; give text with one sentence a line")
        update(description="Fitting", completed=0)

    with progress("Reading") as update:
        model.fit(sentences())
        update(description="Writing")
        (model.to_arpa if as_arpa else model.save)(output)
    known = len(model.vocabulary) - len(("</s>", "<unk>"))
    form = "ARPA" if as_arpa else "confest's own format"
    note(
        f"wrote {str(output)!r} in {form}, from {sentence_count:,} sentence(s), "
        f"with a vocabulary of {known:,} {'character' if characters else 'word'}(s)"
    )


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
