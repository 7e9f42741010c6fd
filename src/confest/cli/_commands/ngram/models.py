"""The argument that names a model, and what kind of model it is."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from confest._support.unpacking import DamagedError, unpacked
from confest.cli._reading.sentences import Lines
from confest.ngram import NgramModel

_OWN_FORMAT = b"confest-ngram"
_MODEL_START = re.compile(_OWN_FORMAT + rb"\r\n\x1a|(# Tokens: \w+)?\s*\\data\\\s+ngram ")
_CHARACTER = re.compile("(?s).|<.*>")  # or a marker, such as <space>
_REMEDIES = {
    "open it with NgramModel.load": "give it as a plain file, not compressed or through a pipe",
    "characters=True, or fit another model with it": "--characters",
    "characters=False, or fit another model with it": "--words",
}

SPACE = "<space>"  # the gap between words, in a model of characters

token_kind = click.option(
    "--characters/--words",
    default=None,
    help="What the model's tokens are. Needed only where its file doesn't say.",
)
model_file = click.argument(
    "model_file", metavar="MODEL", type=click.Path(exists=True, dir_okay=False)
)


def is_model(path: Path) -> bool:
    """Whether a file begins as those that `fit` writes."""
    with suppress(OSError, DamagedError), open(path, "rb") as file:
        return bool(_MODEL_START.match(next(unpacked(file, 64), b"")))
    return False


def open_model(name: str, characters: bool | None) -> NgramModel:
    """A file's first bytes tell its format. A pipe can be read only once, so it must hold ARPA."""
    load = NgramModel.from_arpa
    if os.path.isfile(name):
        with open(name, "rb") as file:
            if file.read(len(_OWN_FORMAT)) == _OWN_FORMAT:
                load = NgramModel.load
    try:
        model = load(name, characters=characters)
    except ValueError as error:  # The library's remedies are for Python.
        message = str(error)
        for theirs, ours in _REMEDIES.items():
            message = message.replace(theirs, ours)
        raise ValueError(message) from error
    if characters and not _has_only_characters(model):
        raise ValueError(f"{name!r} is a model of words; leave out --characters")
    return model


def kind_check(model: NgramModel) -> Callable[[Lines], None]:
    """Where a file doesn't say what its tokens are, stop at text that shows that it matters."""
    if model.characters is not None or not _has_only_characters(model):
        return lambda lines: None
    letters = re.escape("".join(word for word in model.vocabulary if len(word) == 1) or " ")
    run = re.compile(rf"(?<!\S)(?!<(/?s|unk)>)\S*?[{letters}]{{2}}", re.ASCII)

    def check(lines: Lines) -> None:
        for at, text in enumerate(lines.texts):
            if run.search(text):
                raise ValueError(
                    f"each word of the model is one character, but {lines.place(at)} has several "
                    "of them with no space between; give --characters to score each, or --words"
                )

    return check


def _has_only_characters(model: NgramModel) -> bool:
    return all(map(_CHARACTER.fullmatch, model.vocabulary))
