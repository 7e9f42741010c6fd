"""The arguments that say which text to read, and how."""

import click

texts = click.argument(
    "texts",
    nargs=-1,
    metavar="[TEXT]...",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    callback=lambda ctx, param, names: names or ("-",),
)
characters = click.option(
    "--characters",
    is_flag=True,
    help="Take each character as a token, and <space> for the gap between words.",
)
