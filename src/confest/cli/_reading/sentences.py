"""Text with one sentence a line, read once and a block at a time."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from confest.cli._reading.decoding import whole_lines
from confest.cli._reading.streams import Stream, naming_file, shown

_SHORTEN = "put each sentence on a line of its own, or cut long lines with fold -s"

_FORMS = {"json": "JSON", "parquet": "Parquet", "feather": "Feather"}
_TABLE_NAME = re.compile(r"(?i)\.([ct]sv|jsonl?|xlsx?|ods)(\.(gz|bz2|xz|zst))?$")


class Lines(NamedTuple):
    """Consecutive lines of one file or, if `row_of` names their places, of some documents."""

    file: str
    first: int
    texts: list[str]
    row_of: Callable[[int], str] | None = None

    def place(self, index: int) -> str:
        if self.row_of:
            return self.row_of(index)
        return f"{shown(self.file)}, line {self.first + index}"


def read_lines(streams: Iterable[Stream], *, anything: bool) -> Iterator[Lines]:
    """Every line of the files. Unless `anything` is text, one that holds records is refused."""
    for stream in streams:
        if not anything:
            _refuse_records(stream)
        with naming_file(stream.name):
            for first, texts in whole_lines(stream.blocks(), _SHORTEN):
                yield Lines(stream.name, first, texts)


def _refuse_records(stream: Stream) -> None:
    """Nothing but its name tells CSV from sentences with commas."""
    named = _TABLE_NAME.search(stream.name)
    if form := _FORMS.get(stream.kind) or (named and named[1].upper()):
        raise ValueError(
            f"{shown(stream.name)} looks like {form}; name the field that holds the text, as in "
            "--field text, or give --field '' if each line is a sentence"
        )
