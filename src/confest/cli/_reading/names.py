"""Names of rows, items and columns: when two spellings are the same name."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from confest._frames._native import holds_word
from confest.cli._writing.csv_text import unescape_formulas
from confest.cli._writing.terminal import note

_TYPESET = {"'": "[\u2018\u2019]", '"': "[\u201c\u201d]", "-": "[\u2010-\u2015]"}


def clean_labels(cells: pa.Array) -> pa.Array:
    """Remove the differences nobody can see, such as padding. An empty cell becomes null."""
    text = text_bytes(cells)
    is_ascii = text.max(initial=0) < 0x80
    if not is_ascii:
        whole = text.tobytes().decode()
        if "\N{NO-BREAK SPACE}" in whole or not unicodedata.is_normalized("NFC", whole):
            coded = cells.dictionary_encode()
            composed = [
                unicodedata.normalize("NFC", label).replace("\N{NO-BREAK SPACE}", " ")
                for label in coded.dictionary.to_pylist()
            ]
            cells = pa.array(composed, cells.type).take(coded.indices)
    elif _has_plain_ends(cells, text):
        return cells
    cells = unescape_formulas(pc.utf8_trim_whitespace(cells))
    return pc.if_else(pc.equal(cells, ""), None, cells)


def clean_cells(cells: pa.Array, verbatim: bool) -> pa.Array:
    """Labels or, if `verbatim`, text that loses only what our CSV puts before a formula."""
    return unescape_formulas(cells) if verbatim else clean_labels(cells)


def clean_names(names: Sequence[str]) -> list[str]:
    """Clean labels, with the empty ones left as they are."""
    return [name or "" for name in clean_labels(pa.array(names, pa.string())).to_pylist()]


def text_bytes(cells: pa.Array) -> NDArray[np.uint8]:
    """The bytes of all the cells, end to end and without a copy."""
    offsets = _offsets(cells)
    return np.frombuffer(cells.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def mentions_total(text: NDArray[np.uint8]) -> bool:
    """A test on bytes, in any letter case, which costs a fraction of a search in each cell."""
    return holds_word(text, b"total")


def _offsets(cells: pa.Array) -> NDArray[np.signedinteger]:
    kind = "int64" if pa.types.is_large_string(cells.type) else "int32"
    if not len(cells):
        return np.zeros(1, kind)
    return np.frombuffer(cells.buffers()[1], kind, cells.offset + len(cells) + 1)[cells.offset :]


def _has_plain_ends(cells: pa.Array, text: NDArray[np.uint8]) -> bool:
    """Whether no cell of ASCII is empty, padded, or behind an apostrophe."""
    offsets = _offsets(cells)
    empty = offsets[1:] == offsets[:-1]
    if cells.null_count:
        empty &= np.asarray(cells.is_valid())
    if empty.any():
        return False
    if text.min(initial=0xFF) > ord("'"):  # spaces and control codes come before it
        return True
    starts = offsets - offsets[0]
    first, last = text.take(starts[:-1], mode="clip"), text.take(starts[1:] - 1, mode="clip")
    return bool(min(first.min(), last.min()) > ord(" ") and not (first == ord("'")).any())


def column_key(name: str) -> str:
    """What two spellings of one column's name have in common."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def is_string(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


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
    frequencies = pc.value_counts(keys)
    shared = frequencies.field("values").filter(pc.greater(frequencies.field("counts"), 1))
    if len(shared):
        first, second = distinct.filter(pc.equal(keys, shared[0]))[:2].to_pylist()
        others = f" (and {len(shared) - 1:,} more like them)" if len(shared) > 1 else ""
        note(
            f"{first!r} and {second!r}{others} differ only in letter case, width or "
            "punctuation; they are counted apart"
        )
