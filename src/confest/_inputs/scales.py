"""What a rating's scale may be, and what it is where the caller does not list it."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from confest._inputs.advice import advise
from confest._inputs.numbers import Floats, as_doubles, as_numbers

MOST_LEVELS = 101  # a score from 0 to 100
# Products of two prior counts, and of a gap between levels, must stay in the range of a double.
_LEAST_GAP = 1e-15
_MOST_VALUE = 1e300


def level_name(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def check_level_count(levels: int, holder: str) -> None:
    if not 2 <= levels <= MOST_LEVELS:
        raise ValueError(
            f"{holder} has {levels:,} level{'' if levels == 1 else 's'}; "
            f"a rating takes from 2 to {MOST_LEVELS}"
        )


def checked_values(values: Any) -> tuple[float, ...]:
    """What each level is worth, in any order."""
    array = as_doubles(as_numbers(values, "values"))
    if array.ndim != 1:
        raise ValueError(f"values is {values!r:.60}; list the levels, such as [1, 2, 3, 4, 5]")
    check_level_count(array.size, "values")
    if not (np.abs(array) <= _MOST_VALUE).all():
        raise ValueError(f"values is {values!r:.60}; each must be finite, and within ±1e300")
    rising = np.sort(array)
    if (tied := np.diff(rising) <= _LEAST_GAP * np.ptp(rising)).any():
        raise ValueError(
            f"values has two levels at or next to {rising[tied.argmax()]:g}; "
            "give each level its own value, or add their counts together"
        )
    return tuple(array.tolist())


def values_of_columns(
    values: Any, levels: int, names: Sequence[Hashable] = ()
) -> tuple[float, ...]:
    """The value of each column of counts: those given, or else 1, 2, and so on."""
    if values is None:
        values = range(1, levels + 1)
        if are_numbered_otherwise(names):
            advise(
                f"the counts are labelled {', '.join(map(str, names))}, but are taken to be worth "
                f"1 to {len(names)}, in that order; give values= to say what each is worth"
            )
    checked = checked_values(values)
    if len(checked) != levels:
        raise ValueError(
            f"values has {len(checked)} levels, but counts has {levels}; give a column of counts "
            "for each value, with zeros for a level that nobody used"
        )
    return checked


def are_numbered_otherwise(names: Sequence[Hashable]) -> bool:
    """A cross-tabulation leaves out unused levels, and an export may begin with five stars."""
    found = [re.findall(r"\d+(?:\.\d+)?", str(name)) for name in names]
    if list(names) == list(range(len(names))) or any(len(numbers) != 1 for numbers in found):
        return False
    return [float(numbers[0]) for numbers in found] != list(range(1, len(names) + 1))


def values_of_log(seen: Floats, column: str, digits: int = 15) -> tuple[float, ...]:
    """The scale of a column with one rating in each row, from the distinct ones that it holds."""
    levels = np.unique(seen[np.isfinite(seen)])
    if levels.size <= 4 * MOST_LEVELS:  # 0.1 * 3 is the level 0.3, and so is 0.3 as a float32
        levels = np.unique([float(f"{level:.{digits}g}") for level in levels])
    if not 2 <= levels.size <= MOST_LEVELS:
        remedy = (
            "list its scale, as in values=[1, 2, 3, 4, 5]"
            if levels.size < 2
            else f"round it to {MOST_LEVELS} levels or fewer"
        )
        raise ValueError(
            f"column {column!r} holds {levels.size:,} distinct "
            f"rating{'' if levels.size == 1 else 's'}; {remedy}"
        )
    return checked_values(levels)
