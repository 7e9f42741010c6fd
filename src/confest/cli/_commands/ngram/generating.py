"""confest ngram generate: sentences drawn from a model."""

import sys

import click
import numpy as np

from confest.cli._commands import options
from confest.cli._commands.ngram.models import SPACE, model_file, open_model, token_kind
from confest.cli._writing.output import destination
from confest.cli._writing.terminal import note, printable, write_text

_BATCH_TOKENS = 1 << 20  # the most that are held, unless one sentence may be longer
_LINE_ENDS = str.maketrans({"\n": r"\n", "\r": r"\r"})  # A token from Python may hold one.


@click.command()
@model_file
@options.whole_number("--count", default=10, least=0, help="How many sentences.")
@options.whole_number(
    "--seed", least=0, help="The same seed gives the same sentences. Without one, each run differs."
)
@options.whole_number("--max-length", default=1000, help="Cut a sentence after this many tokens.")
@token_kind
def generate(
    model_file: str, count: int, seed: int | None, max_length: int, characters: bool | None
) -> None:
    """Draw sentences from a model, one a line.

    MODEL is in confest's own format or ARPA, packed or not. A sentence may be empty, or hold
    <unk>.
    """
    if sys.stdout is None:
        raise OSError("standard output is closed; send it to a file or a pipe")
    model = open_model(model_file, characters)
    with options.as_bad_parameter("--max-length"):
        model.generate(0, max_length=max_length)

    generator = np.random.default_rng(seed)
    batch = max(1, _BATCH_TOKENS // max_length)
    on_terminal = sys.stdout.isatty()
    cut = 0
    with destination(None) as file:
        for done in range(0, count, batch):
            sentences = model.generate(min(batch, count - done), generator, max_length=max_length)
            cut += sum(len(tokens) == max_length for tokens in sentences)
            lines = (_line(tokens, bool(model.characters), on_terminal) for tokens in sentences)
            write_text("".join(lines).encode(errors="backslashreplace"), file)
    if cut:
        note(f"{cut:,} sentence(s) reached --max-length, {max_length:,}, and stop there")


def _line(tokens: list[str], characters: bool, on_terminal: bool) -> str:
    if characters:
        text = "".join([" " if token == SPACE else token for token in tokens])
    else:
        text = " ".join(tokens)
    if on_terminal:
        text = printable(text)
    elif "\n" in text or "\r" in text:
        text = text.translate(_LINE_ENDS)
    return text + "\n"
