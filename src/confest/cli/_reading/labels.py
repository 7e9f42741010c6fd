"""Names of rows, items and columns: when two spellings are the same name."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from confest.cli._writing.formulas import unescape_formulas
from confest.cli._writing.terminal import note

_TYPESET = {"'": "[\u2018\u2019]", '"': "[\u201c\u201d]", "-": "[\u2010-\u2015]"}


def clean_labels(cells: pa.Array) -> pa.Array:
    """Remove the differences nobody can see, such as padding. An empty cell becomes null."""
    if pc.all(pc.string_is_ascii(cells)).as_py() is False:
        coded = cells.dictionary_encode()
        composed = [
            unicodedata.normalize("NFC", label).replace("\N{NO-BREAK SPACE}", " ")
            for label in coded.dictionary.to_pylist()
        ]
        cells = pa.array(composed, cells.type).take(coded.indices)
    cells = unescape_formulas(pc.utf8_trim_whitespace(cells))
    return pc.if_else(pc.equal(cells, ""), None, cells)


def column_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def is_string(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def note_lookalikes(labels: pa.Array | pa.ChunkedArray) -> None:
    """Point out labels that are counted apart though they may be one name, typed twice."""
    if not is_string(labels.type):
        return
    distinct = pc.unique(labels).drop_null()
    keys = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(distinct, "NFKD")), ".")
    if pc.all(pc.string_is_ascii(keys)).as_py() is False:
        for plain, typeset in _TYPESET.items():
            keys = pc.replace_substring_regex(keys, typeset, plain)
    if keys.equals(distinct):
        return
    tally = pc.value_counts(keys)
    shared = tally.field("values").filter(pc.greater(tally.field("counts"), 1))
    if len(shared):
        first, second = distinct.filter(pc.equal(keys, shared[0]))[:2].to_pylist()
        others = f" (and {len(shared) - 1:,} more like them)" if len(shared) > 1 else ""
        note(
            f"{first!r} and {second!r}{others} differ only in letter case, width or "
            "punctuation; they are counted apart"
        )
