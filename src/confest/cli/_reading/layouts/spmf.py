"""The formats of the SPMF library, whose items are numbers that lines of metadata may name."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import chain

import pyarrow as pa

from confest.cli._reading.names import clean_labels

_METADATA = re.compile(r"^@(?:ITEM=\d+=|CONVERTED_FROM_)", re.MULTILINE)
_NAME = re.compile(r"@ITEM=(\d+)=(.*)")
_NOT_DATA = ("@", "#", "%")
_ITEMS = re.compile(r"[\d \t]*")
_SAMPLE_CHARACTERS = 1 << 20
_OTHER_FORMATS = {
    r"\d+(?:[ \t]+\d+)+ *: *-?[\d.]+ *: *-?[\d.]+(?:[ \t]+-?[\d.]+)+(?::\d+)?": (
        "a utility file of SPMF, whose lines are items:total:utilities; "
        "keep only what stands before the first colon"
    ),
    r"[^,;|]* -1 +-2(?: +SUtility:\d+)?": (
        "a sequence file of SPMF, in which -1 ends an itemset and -2 a sequence; "
        "rules here know no order, so put each basket on a line without those marks"
    ),
}


def refuse_other_formats(text: str) -> None:
    """Stop at files whose marks and weights would be mined as items."""
    for line in map(str.strip, text[:_SAMPLE_CHARACTERS].split("\n")):
        for pattern, what in _OTHER_FORMATS.items():
            if not line.startswith(_NOT_DATA) and re.fullmatch(pattern, line):
                raise ValueError(f"this is {what}")


def has_metadata(text: str) -> bool:
    return "@" in text and bool(_METADATA.search(text))


def read_spmf(text: str, start: int, say: Callable[[str], None]) -> list[list[str]]:
    """The baskets, with names for their items. `start` lines came before the text."""
    names: dict[str, str] = {}
    baskets = []
    for row, line in enumerate(map(str.strip, text.split("\n")), start + 1):
        if named := _NAME.fullmatch(line):
            if names.setdefault(named[1], named[2]) != named[2]:
                raise ValueError(f"row {row} gives item {named[1]} a second name; remove one")
        elif line and not line.startswith(_NOT_DATA):
            if not _ITEMS.fullmatch(line):
                raise ValueError(
                    f"row {row} is {line[:60]!r}, but a basket in an SPMF file is whole numbers "
                    "with spaces between them; remove the rest"
                )
            baskets.append(line.split())

    numbers = list(dict.fromkeys(chain.from_iterable(baskets)))
    given = clean_labels(pa.array(map(names.get, numbers), pa.string())).to_pylist()
    if names and None in given:
        first = numbers[given.index(None)]
        say(f"{given.count(None):,} item(s) have no name and keep their number, such as {first}")
    labels = {number: name or number for number, name in zip(numbers, given, strict=True)}
    uses = Counter(labels.values())
    for number, name in labels.items():
        if uses[name] > 1:  # The file counts them apart.
            labels[number] = f"{name} ({number})"
    return [[labels[number] for number in basket] for basket in baskets]
