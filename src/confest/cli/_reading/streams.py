"""Files that are read once, in order, so that a pipe needs no copy."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from confest._support.unpacking import Counted
from confest.cli._reading.decoding import text_blocks
from confest.cli._reading.source import TELLING_BYTES, first_text, kind_of, standard_input

_BLOCK_BYTES = 1 << 18


class Stream(NamedTuple):
    """An open file, of which `head` has been read. `report` takes how many bytes are done."""

    name: str
    head: bytes
    stored: Counted
    encoding: str
    report: Callable[[int], None]

    @property
    def kind(self) -> str:
        return kind_of(self.head, self.encoding)

    @property
    def has_no_records(self) -> bool:
        """Whether it is what a filter writes when it keeps nothing."""
        text = first_text(self.head, self.encoding)
        return text is not None and text.rstrip(b"\n") in (b"", b"[]") and len(text) < 8

    def blocks(self) -> Iterator[bytes]:
        for block in text_blocks(self.stored, self.encoding, _BLOCK_BYTES):
            self.report(self.stored.done)
            yield block


def open_streams(
    files: Sequence[str], encoding: str, update: Callable[..., None]
) -> Iterator[Stream]:
    """Each file is closed as the next is opened. `update` is that of a progress bar."""
    sized = all(name != "-" and os.path.isfile(name) for name in files)
    total, before = sum(map(os.path.getsize, files)) if sized else None, 0

    def report(done: int) -> None:
        update(description="Reading", completed=before + done, total=total)

    for name in files:
        with nullcontext(standard_input()) if name == "-" else open(name, "rb") as file:
            head = file.read(TELLING_BYTES)
            yield Stream(name, head, stored := Counted(file, head), encoding, report)
        before += os.path.getsize(name) if sized else stored.done


def shown(name: str) -> str:
    return "standard input" if name == "-" else repr(name)


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Begin an error with the file's name, and go on with its line or row if it has one."""
    try:
        yield
    except ValueError as error:
        placed = str(error).startswith(("line ", "row "))
        raise ValueError(f"{shown(name)}{',' if placed else ':'} {error}") from None
