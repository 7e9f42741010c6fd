"""The formats of the SPMF library, whose items are numbers that lines of metadata may name."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import pyarrow as pa

from confest.cli._reading.names import clean_labels

METADATA = re.compile(r"^@(?:ITEM=\d+=|CONVERTED_FROM_)", re.MULTILINE)
_NAME = re.compile(r"@ITEM=(\d+)=(.*)")
_NOT_DATA = ("@", "#", "%")
_ITEMS = re.compile(r"[\d \t]*")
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


def refuse_other_formats(lines: Sequence[str]) -> None:
    """Stop at files whose marks and weights would be mined as items."""
    for line in map(str.strip, lines):
        for pattern, what in _OTHER_FORMATS.items():
            if not line.startswith(_NOT_DATA) and re.fullmatch(pattern, line):
                raise ValueError(f"this is {what}")


def is_numbers(lines: Sequence[str]) -> bool:
    """Whether these are lines of whole numbers between spaces, as in a FIMI file."""
    spaced = sum(" " in line.strip() and bool(_ITEMS.fullmatch(line)) for line in lines)
    return spaced > sum(not _ITEMS.fullmatch(line) for line in lines)


def read_spmf(lines: Sequence[str], start: int) -> list[list[str]]:
    """The baskets, with names for their items. `start` lines came before these."""
    names: dict[str, str] = {}
    baskets = []
    for row, line in enumerate(map(str.strip, lines), start + 1):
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

    numbers = list(set(chain.from_iterable(baskets)))
    given = clean_labels(pa.array(map(names.get, numbers), pa.string())).to_pylist()
    plain = {number: name or number for number, name in zip(numbers, given, strict=True)}
    uses = Counter(plain.values())  # The file counts apart the items that share a name.
    labels = {k: name if uses[name] == 1 else f"{name} ({k})" for k, name in plain.items()}
    return [[labels[number] for number in basket] for basket in baskets]
