"""confest ngram: language models."""

import click

from confest.cli._commands.ngram.fitting import fit
from confest.cli._commands.ngram.generating import generate
from confest.cli._commands.ngram.scoring import score
from confest.cli._commands.repeats import StrictGroup

__all__ = ["ngram"]


@click.group(cls=StrictGroup, commands=[fit, score, generate])
def ngram() -> None:
    """Fit and use n-gram language models."""
