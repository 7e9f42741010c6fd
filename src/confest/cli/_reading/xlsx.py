"""What calamine doesn't tell of a sheet: its extent before it is padded, and its formulas."""

import re
import zlib
from typing import BinaryIO
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile

MOST_CELLS = 10_000_000
DAMAGE = BadZipFile, ParseError, zlib.error, KeyError

_FILLED = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>(?!</)')
# A formula's cell up to its result. An empty result is a real one only if its type is text.
_FORMULA = rb'<c r="(\w+)"(?![^>]*t="str")[^>/]*><f[^>]*(?:/>|>[^<]*</f>)(?!<v>%b[^<])'


def survey(stored: BinaryIO, sheet: str) -> str | None:
    """Refuse a sheet that is too large. Give the first cell whose formula has no result, if any."""
    if stored.seek(0) or stored.read(2) != b"PK":
        return None
    with ZipFile(stored) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return None
        book, links = map(archive.read, ["xl/workbook.xml", "xl/_rels/workbook.xml.rels"])
        entry = {each.get("name"): each for each in fromstring(book).iterfind(".//{*}sheet")}[sheet]
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        path = {each.get("Id"): each.attrib["Target"] for each in fromstring(links)}[link]
        # A program that can't calculate may store 0, and ask the spreadsheet to do so on opening.
        formula = re.compile(_FORMULA % (b"(?!0<)" if b'fullCalcOnLoad="1"' in book else b""))
        height, width, unsaved, rest = 0, 0, None, b""
        with archive.open(path[1:] if path.startswith("/") else f"xl/{path}") as part:
            while block := part.read(1 << 22):
                xml, _, rest = (rest + block).rpartition(b"row>")
                if cells := _FILLED.findall(xml):
                    height = max(height, int(cells[-1][1]))
                    width = max(width, *map(_column_number, {letters for letters, _ in cells}))
                    check_extent(sheet, height, width)
                unsaved = unsaved or (b"<f" in xml and formula.search(xml))
    return unsaved[1].decode() if unsaved else None


def check_extent(sheet: str, height: int, width: int) -> None:
    if height * width > MOST_CELLS:
        raise ValueError(
            f"the sheet {sheet!r} reaches row {height:,} and column {width:,}, past the limit of "
            f"{MOST_CELLS:,} cells; delete any stray cells, name another sheet with --sheet, or "
            "save the table as CSV"
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
