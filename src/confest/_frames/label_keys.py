"""Matching labels with those of an earlier fit, which may have come from another library."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from confest._frames.labels import NO_ITEM, Codes, clean

_DURATION = re.compile(r"-?\d+ ns")


def keys_of(labels: Iterable[Hashable]) -> list[Hashable]:
    return [label if type(label) in (str, int) else _key(label) for label in labels]


def numbered(keys: Sequence[Hashable]) -> dict[Hashable, int]:
    return dict(zip(keys, range(len(keys)), strict=True))


def fitted_places(
    keys: Sequence[Hashable], fitted: Mapping[Hashable, int], column: str | tuple[str, ...]
) -> Codes:
    """Each key's place among the fitted ones, or NO_ITEM. Several columns have tuples as keys.

    A label of a kind that the fit never saw is refused: it would pass for a new one.
    """
    places = np.array([fitted.get(key, NO_ITEM) for key in keys], np.int32)
    unseen: list[Any] = [keys[at] for at in np.flatnonzero(places == NO_ITEM).tolist()]
    if isinstance(column, tuple) and len(column) > 1:
        known: Iterable[Any] = fitted
        for at, name in enumerate(column):
            _check_kinds((key[at] for key in unseen), (key[at] for key in known), name)
    else:
        _check_kinds(unseen, fitted, column[0] if isinstance(column, tuple) else column)
    return places


def _check_kinds(given: Iterable[Hashable], fitted: Iterable[Hashable], column: str) -> None:
    kinds = {_kind(key) for key in given if key is not None}
    known: set[str] = set()
    for key in fitted:
        if kinds <= known:
            return
        if key is not None:
            known.add(_kind(key))
    if known and kinds - known:
        raise TypeError(
            f"column {column!r} was fitted on {' and '.join(sorted(known))} but holds "
            f"{min(kinds - known)} here, which can match no fitted label; "
            "convert it to the type that was fitted"
        )


def _kind(key: Hashable) -> str:
    if isinstance(key, str):
        return "durations" if _DURATION.fullmatch(key) else "text"
    if not isinstance(key, tuple):
        return "numbers" if isinstance(key, int | float) else "objects"
    if key[0] == "datetime":
        return "datetimes with a time zone" if key[1].endswith("+00:00") else "datetimes"
    return f"{key[0].removesuffix('s')}s"


def _key(label: Any) -> Hashable:
    """What a clean label is matched by: the same in every library, and made of what JSON holds."""
    if label is None or isinstance(label, str | int):
        key: Hashable = label
        return key
    if isinstance(label, tuple):
        return ("tuple", *map(_key, label))
    if isinstance(label, frozenset):
        return ("set", *sorted((_key(clean(member)) for member in label), key=repr))
    if isinstance(label, datetime):
        return ("datetime", (label.astimezone(UTC) if label.tzinfo else label).isoformat())
    if isinstance(label, np.datetime64):
        return ("datetime", str(label))
    if isinstance(label, timedelta):
        ticks = timedelta(label.days, label.seconds, label.microseconds) // timedelta.resolution
        return f"{ticks * 1000 + getattr(label, 'nanoseconds', 0)} ns"  # as `as_python` spells it
    if isinstance(label, Real | Decimal):
        if math.isinf(label):
            return ("number", str(float(label)))
        if isinstance(label, Decimal) and Decimal(str(float(label))) != label:
            return ("number", f"{label:f}".rstrip("0"))
        return float(label)
    spelling: object = type(label).__repr__
    if spelling is object.__repr__:  # an address, which means nothing tomorrow
        itself: Hashable = label
        return itself
    return (type(label).__name__, repr(label))
