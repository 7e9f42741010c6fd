"""What a rating's scale may be, and what it is where the caller does not list it."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from confest._inputs.level_names import grade_of, numbers_in
from confest._inputs.numbers import Floats, as_doubles, as_numbers

MOST_LEVELS = 101  # a score from 0 to 100
# Products of two prior counts, and of a gap between levels, must stay in the range of a double.
_LEAST_GAP = 1e-15
_MOST_VALUE = 1e300
_USUAL_TOPS = (5, 10, 100)
_TOPS_FROM_ZERO = (1, 10, 100)  # Under any other top, 0 often stands for "not rated".
_EXAMPLE = "values=[1, 2, 3, 4, 5]"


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
    values: Any, levels: int, names: Sequence[Hashable] = (), *, option: str = "values="
) -> tuple[float, ...]:
    """The value of each column of counts: those given, those in the names, or 1, 2 and so on."""
    if values is None:
        try:
            values = _values_in_names(names) or range(1, levels + 1)
        except ValueError as doubt:
            raise ValueError(
                f"the counts are named {', '.join(map(repr, names)):.200}, but {doubt}; "
                f"give {option} to say what each is worth"
            ) from None
    checked = checked_values(values)
    if len(checked) != levels:
        raise ValueError(
            f"values has {len(checked)} levels, but counts has {levels}; give a column of counts "
            "for each value, with zeros for a level that nobody used"
        )
    return checked


def _values_in_names(names: Sequence[Hashable]) -> list[float]:
    """Nothing, if the columns' order is all there is to go by."""
    if _are_positions(names):
        return []
    found = list(map(numbers_in, names))
    values: list[float] = []
    if len(set(map(len, found))) == 1:
        # A number that every name has, as in q7_1 to q7_5, is no level.
        varying = [list(part) for part in zip(*found, strict=True) if len(set(part)) > 1]
        if varying:
            values, *others = varying
            if others or len(set(values)) < len(values):
                raise ValueError("these do not hold one number for each level")
            if _has_stray_end(np.sort(values)):
                raise ValueError("one number is far from the rest, like a code for no answer")
    elif any(numbers not in ([], [place]) for place, numbers in enumerate(found, 1)):
        raise ValueError("these do not hold one number for each level")
    rising = [names[place] for place in np.argsort(values)] if values else names
    graded = [(name, grade) for name in rising if (grade := grade_of(name)) is not None]
    for (lower, grade), (higher, next_grade) in pairwise(graded):
        if grade > next_grade:
            raise ValueError(f"then {lower!r} would be worth less than {higher!r}")
    return values


def _are_positions(names: Sequence[Hashable]) -> bool:
    """The names that pandas and Polars make up, unless they also spell a scale such as 0 to 10."""
    places = list(range(len(names)))
    made_up = list(names) in (places, [f"column_{place}" for place in places])
    return made_up and len(names) - 1 not in _TOPS_FROM_ZERO[1:]


def _has_stray_end(rising: Floats) -> bool:
    gaps = np.diff(rising)
    return bool(max(gaps[0], gaps[-1]) > 3.5 * gaps.min())


def values_of_log(
    seen: Floats, column: str, digits: int = 15, *, example: str = _EXAMPLE
) -> tuple[float, ...]:
    """The scale of a column with one rating in each row, from the distinct ones that it holds."""
    levels = np.unique(seen[np.isfinite(seen)])
    if levels.size <= 4 * MOST_LEVELS:  # 0.1 * 3 is the level 0.3, and so is 0.3 as a float32
        levels = np.unique([float(f"{level:.{digits}g}") + 0.0 for level in levels])
    remedy = f"list its scale, as in {example}"
    if not 2 <= levels.size <= MOST_LEVELS:
        raise ValueError(
            f"column {column!r} holds {levels.size:,} distinct "
            f"rating{'' if levels.size == 1 else 's'}; "
            + (remedy if levels.size < 2 else f"round it to {MOST_LEVELS} levels or fewer")
        )
    try:
        return checked_values(_ordinary_scale(np.array(checked_values(levels))))
    except ValueError as doubt:
        shown = list(map(level_name, levels))
        shown = shown if len(shown) <= 12 else [*shown[:6], "...", *shown[-3:]]
        raise ValueError(
            f"column {column!r} holds the ratings {', '.join(shown)}, {doubt}; {remedy}. "
            "Any other rating is then invalid, and can be skipped"
        ) from None


def _ordinary_scale(levels: Floats) -> Floats:
    """Even steps from 1, from one step, from 0 or about 0, with any that nobody chose."""
    low, top, step = levels[0], levels[-1], np.diff(levels).min()
    if low == 1 and top in _USUAL_TOPS:
        step = min(step, 1)
    places = (levels - low) / step
    size = round(places[-1]) + 1
    gaps_are_chance = top in _USUAL_TOPS and size <= min(2 * levels.size - 1, MOST_LEVELS)
    if (
        not np.allclose(places, places.round(), rtol=0, atol=1e-3)
        or _has_stray_end(levels)
        or (size > levels.size and not gaps_are_chance)
    ):
        raise ValueError("which are unevenly spaced: some may be codes, or levels may be missing")
    if low == 0 and top not in _TOPS_FROM_ZERO:
        raise ValueError("where 0 may be a rating or may stand for none")
    if low < 0 and low != -top:
        raise ValueError("where a negative one may stand for none")
    if low > 0 and (size < 3 or not (low == 1 or np.isclose(low, step))):
        raise ValueError("which may be only part of a scale")
    scale = np.linspace(low, top, size).round(6)
    scale[places.round().astype(int)] = levels
    return scale
