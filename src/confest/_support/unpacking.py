"""A file's bytes, decompressed if they are gzip, bzip2, xz or Zstandard."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

_PZSTD_START = b"P*M\x18"  # a skippable frame, which xopen doesn't take for Zstandard


class DamagedError(ValueError):
    pass


class Counted(io.RawIOBase):
    """A stream that knows how many bytes are `done`, and has no name.

    `head` comes first: it is what was already read of the file, to see what that holds.
    """

    def __init__(self, file: "BinaryIO | Counted", head: bytes = b"") -> None:
        self._head = io.BytesIO(head)
        self._file: Any = file
        self.done = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.done += (count := int(self._head.readinto(buffer) or self._file.readinto(buffer)))
        return count


def unpacked(file: BinaryIO | Counted, size: int) -> Iterator[bytes]:
    """Blocks of `size` bytes. The file need not be seekable, and stays open."""
    from xopen import xopen

    stored = io.BufferedReader(Counted(file), 8)  # xopen would trust a name over the content
    form = "zst" if stored.peek().startswith(_PZSTD_START) else None
    with xopen(stored, "rb", threads=0, format=form) as stream:  # threads would be processes
        try:
            while block := stream.read(size):
                yield block
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has a class of its own
            raise DamagedError(f"the file is damaged or cut short ({error})") from None
