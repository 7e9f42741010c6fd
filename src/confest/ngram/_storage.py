"""The model file, whose format docs/formats.md describes."""

import hashlib
import json
import os
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from confest._support.files import draft_of
from confest.ngram._trie import ARPA, FIRST_PREDICTED, MARKERS, MAX_ORDER, START, Backoff

_MAGIC = b"confest-ngram\r\n\x1a"
_VERSION = 3
_PREAMBLE = struct.Struct("<16sQQ")  # magic, version, length of the header
_DIGEST_SIZE = hashlib.sha256().digest_size
_BLOCK = 1 << 16  # nodes checked at a time, to keep the peak near the file's size
_DTYPES = {"prob": "<f8", "scale": "<f8", "ceiling": "<f8", "first_child": "<i4", "token": "<i4"}


class Stored(NamedTuple):
    """What a file holds."""

    order: int
    smoothing: str
    min_count: int
    words: list[str]
    model: Backoff
    # From version 3 on.
    characters: bool | None = None
    prune: Sequence[int] | None = None
    vocabulary: Sequence[str] | int | None = None
    vocabulary_pad: int | None = None


def write(path: str | os.PathLike[str], stored: Stored) -> None:
    header = stored._asdict()
    model = header.pop("model")
    header |= {"nodes": len(model.prob), "contexts": len(model.scale)}
    header["capped"] = len(model.ceiling) > 0
    text = json.dumps(header, ensure_ascii=False).encode("utf-8", "surrogatepass")
    text += b" " * (-len(text) % 8)  # aligns the arrays
    parts: list[bytes | memoryview] = [_PREAMBLE.pack(_MAGIC, _VERSION, len(text)), text]
    parts += [np.asarray(getattr(model, name), dtype).data for name, dtype in _DTYPES.items()]
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    with draft_of(path) as file:
        file.writelines([*parts, digest.digest()])


def read(path: str | os.PathLike[str]) -> Stored:
    # With a larger buffer, the second read would join what is left in it to the rest: a copy.
    with open(os.fspath(path), "rb", buffering=_PREAMBLE.size) as file:
        preamble = file.read(_PREAMBLE.size)
        if not _MAGIC.startswith(preamble[: len(_MAGIC)]):
            raise ValueError(
                f"{os.fspath(path)!r} is not a confest n-gram model, or its start is damaged; "
                "give a file that NgramModel.save wrote, or open an ARPA file with "
                "NgramModel.from_arpa"
            )
        rest = memoryview(file.read())
    body = rest[:-_DIGEST_SIZE]
    digest = hashlib.sha256(preamble)
    digest.update(body)
    if digest.digest() != rest[-_DIGEST_SIZE:]:
        raise damaged(path, "its checksum fails, so it was cut short or altered")
    _, version, header_size = _PREAMBLE.unpack(preamble)
    if not 1 <= version <= _VERSION:
        raise ValueError(
            f"{os.fspath(path)!r} has format version {version}, and this release reads "
            f"versions 1 to {_VERSION}; upgrade confest"
        )
    try:
        return _parse(version, bytes(body[:header_size]), body[header_size:])
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise damaged(path, f"{type(error).__name__}: {error}") from error


def damaged(path: str | os.PathLike[str], cause: str) -> ValueError:
    return ValueError(
        f"the model file {os.fspath(path)!r} is damaged ({cause}); restore it from a copy, "
        "or fit and save the model again"
    )


def _parse(version: int, text: bytes, data: memoryview) -> Stored:
    header = json.loads(text)
    nodes, contexts, words = header["nodes"], header["contexts"], header["words"]
    arrays = {}
    capped = version == 1 or header["capped"]
    sizes = [nodes, contexts, contexts if capped else 0, contexts + 1, nodes]
    for (name, dtype), size in zip(_DTYPES.items(), sizes, strict=True):
        array = np.frombuffer(data, dtype, size)
        arrays[name] = np.require(array, array.dtype.newbyteorder("="), "A")
        data = data[array.nbytes :]
    if data or not 0 < contexts <= nodes:
        raise ValueError("the arrays are not of the stated sizes")
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError("the words are not a list of strings")
    if len({*MARKERS, *words}) != len(MARKERS) + len(words):
        raise ValueError("a word is repeated")
    model = Backoff(**arrays)
    _check_trie(model, START + len(MARKERS) + len(words), header["order"])
    _check_token_order(model)
    _check_values(model, zeros_allowed=header["smoothing"] == ARPA)
    later = {name: header[name] for name in Stored._field_defaults} if version >= 3 else {}
    return Stored(header["order"], header["smoothing"], header["min_count"], words, model, **later)


def _check_trie(model: Backoff, code_count: int, order: int) -> None:
    """The compiled code trusts every index, and another program may have written the file."""
    first_child, tokens = model.first_child, model.token[FIRST_PREDICTED:]
    if not (
        first_child[:2].tolist() == [FIRST_PREDICTED, code_count]
        and first_child[-1] == len(model.token)
        and (first_child[:-1] <= first_child[1:]).all()
        and tokens.min() >= FIRST_PREDICTED
        and tokens.max() < code_count
    ):
        raise ValueError("an index is out of range")
    level_start = START
    for _ in range(1, min(order, MAX_ORDER)):
        level_start = first_child[level_start]
    if level_start != len(model.scale):
        raise ValueError("the contexts do not fit the order")


def _check_token_order(model: Backoff) -> None:
    """A unigram's token is its node, and children are found by bisection."""
    first_child, token = model.first_child, model.token
    for begin in range(FIRST_PREDICTED, len(token), _BLOCK):
        end = min(begin + _BLOCK, len(token))
        in_order = token[begin:end] > token[begin - 1 : end - 1]
        low, high = first_child.searchsorted(np.array([begin, end], first_child.dtype))
        in_order[first_child[low:high] - begin] = True  # a first child follows no sibling
        if token[START] != START or not in_order.all():
            raise ValueError("the tokens are out of order")


def _check_values(model: Backoff, zeros_allowed: bool) -> None:
    if model.prob[:FIRST_PREDICTED].any():
        raise ValueError("<s> has a probability")
    for values in (model.prob[FIRST_PREDICTED:], model.scale, model.ceiling):
        least = values.min(initial=1)
        if not ((least >= 0 if zeros_allowed else least > 0) and values.max(initial=1) < np.inf):
            raise ValueError("a probability or weight is not positive and finite")
