"""The argument that names a model, and what kind of model it is."""

import os
import re
from contextlib import suppress
from pathlib import Path

import click

from confest._support.unpacking import DamagedError, unpacked
from confest.ngram import NgramModel

_OWN_FORMAT = b"confest-ngram"
_MODEL_START = re.compile(_OWN_FORMAT + rb"\r\n\x1a|\s*\\data\\\s+ngram ")

model_file = click.argument(
    "model_file", metavar="MODEL", type=click.Path(exists=True, dir_okay=False)
)


def is_model(path: Path) -> bool:
    """Whether a file begins as those that `fit` writes."""
    with suppress(OSError, DamagedError), open(path, "rb") as file:
        return bool(_MODEL_START.match(next(unpacked(file, 64), b"")))
    return False


def open_model(name: str) -> NgramModel:
    """A file's first bytes tell its format. A pipe can be read only once, so it must hold ARPA."""
    if os.path.isfile(name):
        with open(name, "rb") as file:
            if file.read(len(_OWN_FORMAT)) == _OWN_FORMAT:
                return NgramModel.load(name)
    try:
        return NgramModel.from_arpa(name)
    except ValueError as error:  # The library's remedy is for Python.
        remedy = "give it as a plain file, not compressed or through a pipe"
        raise ValueError(str(error).replace("open it with NgramModel.load", remedy)) from error


def is_of_characters(model: NgramModel) -> bool:
    """Whether every token is one character, or a marker such as <space>. No file records this."""
    return all(len(token) == 1 or token[:1] + token[-1:] == "<>" for token in model.vocabulary)
