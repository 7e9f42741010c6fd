"""Item labels: which are the same, which are missing, and their order."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime, time
from decimal import Decimal
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._frames.columns import imported_types

Codes = NDArray[np.int32]
Counts = NDArray[np.int64]
NO_ITEM = -1


def clean(label: Any) -> Hashable:
    """The one spelling of a label, or None when it is missing."""
    if type(label) is str:  # The two common kinds skip the tests, which take ten times as long.
        return label.strip() or None
    if type(label) is int:
        return label
    if isinstance(label, np.number | np.bool_ | np.character):
        label = label.item()
    if isinstance(label, str):
        return label.strip() or None
    if isinstance(label, float) and label.is_integer():
        return int(label)  # Padding a column of integers with NaN turns them into floats.
    if isinstance(label, Decimal) and label.is_finite() and label == int(label):
        return int(label)  # Databases give whole numbers this way.
    if isinstance(label, tuple):
        return tuple(map(clean, label))
    is_itself = label == label  # False for NaN and NaT, and NA for pandas.NA.
    return label if is_itself is True or is_itself is np.True_ else None


def sort_key(label: Any) -> tuple[Any, ...]:
    """Numbers, then text, then tuples, then anything else by its type and its text."""
    if isinstance(label, str):
        return (1, label)
    if isinstance(label, int | Real | Decimal):
        return (0, label)
    if isinstance(label, tuple):
        return (2, tuple(map(sort_key, label)))
    if isinstance(label, np.datetime64):  # among the datetimes, which `as_python` mixes them with
        return (3, "datetime", str(label).replace("T", " "))
    if isinstance(label, frozenset):  # whose text follows hashes, which differ between processes
        return (3, "frozenset", sorted(map(sort_key, label)))
    return (3, type(label).__name__, str(label))


def in_order(labels: Iterable[Hashable]) -> tuple[Hashable, ...]:
    """The distinct labels that are not missing, sorted."""
    distinct: set[Any] = set(labels) - {None}
    is_plain = set(map(type, distinct)) in ({str}, {int})  # These sort sooner with no key.
    return tuple(sorted(distinct, key=None if is_plain else sort_key))


def positions(labels: Sequence[Hashable], among: Iterable[Hashable]) -> Codes:
    """Where each label stands among the others, or NO_ITEM."""
    position = {label: i for i, label in enumerate(among)}
    return np.array([position.get(label, NO_ITEM) for label in labels], dtype=np.int32)


def numbering() -> defaultdict[Any, int]:
    """A dict that gives each new key the next number."""
    return defaultdict(count().__next__)


def lists_to_tuples(value: Any) -> Any:
    """Labels as they were before JSON made lists of their tuples."""
    return tuple(map(lists_to_tuples, value)) if isinstance(value, list) else value


def as_python(values: Any) -> Any:
    """A column's values as a list, not in its library's wrappers. Anything else is passed on."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            listed = getattr(values, method)()
            ticks = _nanoseconds(values) if method != "tolist" else None
            return listed if ticks is None else _unrounded(listed, ticks)
    return values


def _nanoseconds(column: Any) -> Any:
    """The stored integers, where the library rounds times to Python's microseconds."""
    if isinstance(column, imported_types("polars", "Series")):
        series: Any = column
        kind = series.dtype
        while hasattr(kind, "inner"):
            kind = kind.inner
        if getattr(kind, "time_unit", None) == "ns" or str(kind) == "Time":
            return series.to_physical().to_list()
    elif str(getattr(column, "type", None)) == "time64[ns]":
        return column.cast("int64").to_pylist()
    return None


def _unrounded(value: Any, ticks: Any) -> Any:
    """A time between two microseconds gets a label of its own, whatever stands beside it."""
    if isinstance(value, list):
        return list(map(_unrounded, value, ticks))
    if value is None or ticks % 1000 == 0:
        return value
    if isinstance(value, datetime):
        return np.datetime64(ticks, "ns")
    return f"{value:%H:%M:%S}.{ticks % 10**9:09}" if isinstance(value, time) else f"{ticks} ns"
