"""The text of an ARPA file, a block of whole lines at a time, and errors that name a line."""

import codecs
import re
from io import BufferedReader

from confest._support.unpacking import DamagedError, unpacked

_BLOCK_SIZE = 1 << 18
_LONGEST_LINE = 1 << 24
NOT_BLANK = re.compile(rb"[^ \t\r\n]")
_CUT_SHORT = "the file ends before \\end\\, so it was cut short"
# How the files that are mistaken for ARPA begin.
_OTHER_FORMATS = {
    rb"confest-ngram\r\n": "is in confest's own format; open it with NgramModel.load",
    rb"mmap lm |SRILM_BINARY|Trie Language Model": (
        "is another toolkit's binary model; give the ARPA file that it was built from"
    ),
    rb"iARPA\s": "is in IRSTLM's intermediate format; convert it with compile-lm --text=yes",
    rb"qARPA\s": "is a model that IRSTLM has quantized; give the unquantized one it was made from",
    rb"PK\x03\x04": "is a zip archive; unpack it first",
    rb"\xff\xfe|\xfe\xff|\0?[ -~\n]\0[ -~\n]\0": "looks like UTF-16 or UTF-32; save it as UTF-8",
    rb"(?:[^\n]*\r)?\\data\\\r[^\r\n]": "ends its lines with CR alone; save it with LF or CRLF",
}


class Lines:
    """A reader stands at `offset` in `block`, at the start of the line with this `number`."""

    def __init__(self, file: BufferedReader, name: str) -> None:
        self.block, self.offset, self.number = b"", 0, 1
        self._name = name
        self._parts = unpacked(file, _BLOCK_SIZE)
        self._rest = b""  # the start of a line that the block doesn't hold
        self._is_cut = False  # whether the block is a last line that had no line feed

    def has_more(self) -> bool:
        """Whether there is a line to read. If the block is used up, this takes the next."""
        if self.offset < len(self.block):
            return True
        parts, size = [self._rest], len(self._rest)
        while part := self._read():
            if not size and not self.block:
                self._refuse_other_formats(part)
            parts.append(part)
            size += len(part)
            if b"\n" in part:
                break
            if size > _LONGEST_LINE:
                raise self.damaged(f"the line is longer than {_LONGEST_LINE >> 20} MiB")
        if not size:
            return False
        text = b"".join(parts)
        if not self.block:
            text = text.removeprefix(codecs.BOM_UTF8)
        if not part:
            text, self._is_cut = text + b"\n", True
        end = text.rindex(b"\n") + 1
        self.block, self.offset, self._rest = text[:end], 0, text[end:]
        return True

    def seek(self, pattern: re.Pattern[bytes]) -> bool:
        """Move to the next line in which `pattern` is found, if there is one."""
        while self.has_more():
            if found := pattern.search(self.block, self.offset):
                self._move(self.block.rfind(b"\n", 0, found.start()) + 1)
                return True
            self._move(len(self.block))
        return False

    def peek(self) -> bytes:
        """Move to the next line that is not blank, which must exist, and return it stripped."""
        if not self.seek(NOT_BLANK):
            raise self.damaged(_CUT_SHORT, self.number - 1)
        return self.block[self.offset : self.block.index(b"\n", self.offset)].strip(b" \t\r")

    def skip(self) -> None:
        """Move past the line that `peek` or `seek` found."""
        self._move(self.block.index(b"\n", self.offset) + 1)

    def error(self, message: str, number: int | None = None) -> ValueError:
        return ValueError(f"{self._name!r}, line {number or self.number}: {message}")

    def damaged(self, cause: str, number: int | None = None) -> ValueError:
        # Whatever is wrong with half a line, the cut explains it.
        if self._is_cut and self.block.strip() != b"\\end\\":
            cause = _CUT_SHORT
        return self.error(f"{cause}; mend the ARPA file, or copy or write it again", number)

    def _move(self, offset: int) -> None:
        self.number += self.block.count(b"\n", self.offset, offset)
        self.offset = offset

    def _read(self) -> bytes:
        try:
            return next(self._parts, b"")
        except DamagedError as error:
            raise ValueError(f"{self._name!r}: {error}; copy or write it again") from None

    def _refuse_other_formats(self, start: bytes) -> None:
        for pattern, problem in _OTHER_FORMATS.items():
            if re.match(pattern, start):
                raise ValueError(f"{self._name!r} {problem}")
