"""The arguments that say which text to read, and how."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

from confest.cli._commands import options
from confest.cli._reading.documents import Documents, read_document_table, read_documents
from confest.cli._reading.sentences import Lines, read_lines
from confest.cli._reading.source import FileOptions
from confest.cli._reading.streams import open_streams
from confest.cli._writing.output import JSON_FORMATS

Update = Callable[..., None]  # that of a progress bar

_OF_TABLES = ("separator", "quoting", "sheet")


@dataclass(frozen=True)
class Texts:
    """The files to read. With no `field` they are lines; with an empty one, whatever they hold."""

    files: tuple[str, ...]
    field: str | None
    form: FileOptions

    def lines(self, update: Update) -> Iterator[Lines]:
        streams = open_streams(self.files, self.form.encoding, update)
        return read_lines(streams, anything=self.field == "")

    def documents(self, update: Update, written_as: str | None = None) -> Iterator[Documents]:
        """Their records are fit to be written in that format. With None, only the text is read."""
        streams, field = open_streams(self.files, self.form.encoding, update), str(self.field)
        if written_as is None or written_as in JSON_FORMATS:
            return read_documents(streams, field, self.form, keep_others=bool(written_as))
        keep_types = written_as == "parquet"
        return read_document_table(streams, field, self.form, update, keep_types=keep_types)


def texts(command: Callable[..., None]) -> Callable[..., None]:
    """Add the arguments, and hand them to the command as one `Texts`."""

    @wraps(command)
    def gathered(files: tuple[str, ...], field: str | None, encoding: str, **given: Any) -> None:
        form = {name: given.pop(name) for name in _OF_TABLES}
        if not field and (stray := [name for name in form if form[name] is not None]):
            raise click.UsageError(f"--{stray[0]} is for a table; name its text with --field")
        command(texts=Texts(files, field, FileOptions(encoding, **form)), **given)

    return options.together(
        click.argument(
            "files",
            nargs=-1,
            metavar="[TEXT]...",
            type=click.Path(exists=True, dir_okay=False, allow_dash=True),
            callback=lambda ctx, param, names: names or ("-",),
        ),
        click.option(
            "--field",
            metavar="NAME",
            help="Read documents from this field of JSON Lines, Parquet or another table.",
        ),
        options.encoding,
        options.separator,
        options.quoting,
        options.sheet,
    )(gathered)
