"""What a rating's levels, their counts and their prior may be, and the errors that say so."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.advice import advise
from confest._inputs.columns import imported_types
from confest._inputs.counts import ASK_FOR_NAN, first_row, invalid_row, unless_missing
from confest._inputs.numbers import MOST_TRIALS, Floats, as_doubles, as_numbers
from confest._inputs.tables import columns_of, is_dask_table, is_table

MOST_LEVELS = 101  # a score from 0 to 100
# Products of two prior counts, and of a gap between levels, must stay in the range of a double.
LEAST_PRIOR = 1e-100
_LEAST_GAP = 1e-15
_MOST_VALUE = 1e300
PRIOR_RULE = "each count of a prior must be above 0: from 1e-100 to 2**53"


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


def is_invalid_prior(counts: Floats) -> NDArray[np.bool_]:
    return (counts < LEAST_PRIOR) | (counts > MOST_TRIALS)


def checked_prior_counts(prior: Any, levels: int | None = None) -> tuple[float, ...]:
    """A count for each level. If the levels are known, one number stands for all, and None is 1."""
    if isinstance(prior, str) or hasattr(prior, "_fields"):  # a beta's pair runs the other way
        raise ValueError(
            f"prior is {prior!r:.60}; give a count for each level, or DirichletPrior.fit(counts)"
        )
    array = as_doubles(as_numbers(1 if prior is None else prior, "prior"))
    if levels and not array.ndim:
        array = np.full(levels, array)
    if array.ndim != 1 or array.size != (levels or array.size):
        each = f"of the {levels} levels" if levels else "level"
        raise ValueError(f"prior is {prior!r:.60}; give one count for each {each}")
    check_level_count(array.size, "prior")
    if (is_invalid_prior(array) | np.isnan(array)).any():
        raise ValueError(f"prior is {prior!r:.60}; {PRIOR_RULE}")
    return tuple(array.tolist())


def level_columns(counts: Any) -> tuple[list[Any], list[Hashable]]:
    """Each level's counts, in the caller's kind of container; and the levels' labels, if any."""
    holder = "counts, which takes a column for each level,"
    if is_table(counts):
        lazy = is_dask_table(counts)
        pairs = [(name, counts[name]) for name in counts.columns] if lazy else columns_of(counts)
        check_level_count(len(pairs), holder)
        return [column for _, column in pairs], [name for name, _ in pairs]
    if isinstance(counts, list | tuple) and counts and all(map(_is_column, counts)):
        check_level_count(len(counts), holder)
        return list(counts), []
    labelled = isinstance(counts, (Mapping, *imported_types("pandas", "Series")))
    names = list(counts.keys()) if labelled else []
    if labelled:
        counts = [count for _, count in counts.items()]
    keeps_its_kind = np.ma.isMaskedArray(counts) or hasattr(type(counts), "__dask_graph__")
    if not keeps_its_kind:
        counts = as_numbers(counts, "counts")
    check_level_count(counts.shape[-1] if counts.ndim else 1, holder)
    if names and counts.ndim > 1:
        raise TypeError("counts maps each level to many counts; make a table of it first")
    return [counts[..., level] for level in range(counts.shape[-1])], names


def _is_column(part: object) -> bool:
    return any(hasattr(type(part), name) for name in ("to_numpy", "alias", "__dask_graph__"))


def are_invalid_counts(*columns: Floats) -> NDArray[np.bool_]:
    """Which rows are impossible. One with a missing count is missing, not invalid."""
    found, room = np.zeros(columns[0].shape, bool), np.full(columns[0].shape, float(MOST_TRIALS))
    with np.errstate(invalid="ignore", over="ignore"):
        for counts in columns:  # a sum could round back down to the limit
            found |= (counts < 0) | (counts > room)
            room -= counts
    return unless_missing(found, *columns)


def usable_levels(
    columns: Sequence[Any], *, strict: bool, way_out: str = ASK_FOR_NAN
) -> list[Floats]:
    """Counts as doubles of one shape. An invalid row is an error if `strict`, else NaN."""
    arrays = list(np.broadcast_arrays(*(as_doubles(as_numbers(c, "counts")) for c in columns)))
    safe = MOST_TRIALS / (2 * len(arrays))
    if not arrays[0].size or all(a.min() >= 0 and a.max() <= safe for a in arrays):
        return arrays
    if strict and (found := first_row(are_invalid_counts, True, *arrays)):
        position, row = found
        cause = "counts cannot be negative" if min(row) < 0 else "the limit on their sum is 2**53"
        shown = ", ".join(f"{count:.16g}" for count in row)
        raise invalid_row("counts", position, f"{shown}; {cause}", way_out)
    unusable = are_invalid_counts(*arrays)
    for array in arrays:
        unusable = unusable | np.isnan(array)
    return [np.where(unusable, np.nan, array) for array in arrays]
