"""The two ways in which a file gives ratings, each read into valid counts and their scale."""

from collections.abc import Sequence

import numpy as np

from confest._inputs.columns import column_values
from confest._inputs.ratings import (
    MOST_LEVELS,
    are_invalid_counts,
    are_numbered_otherwise,
    level_name,
)
from confest.cli._reading.counts import Counts, Fault, out_of_range, valid
from confest.cli._reading.numbers import numbers
from confest.cli._reading.sheet import Sheet
from confest.cli._writing.terminal import note

Scale = tuple[float, ...]


def values_of_levels(names: Sequence[str], values: Scale | None) -> Scale:
    """What each column of counts is worth. An export that begins with five stars must say so."""
    if values is None and are_numbered_otherwise(names):
        raise ValueError(
            f"the names in --ratings are not numbered 1 to {len(names)} in order; "
            "give --values to say what each column is worth"
        )
    if values and len(values) != len(names):
        raise ValueError(
            f"--ratings has {len(names)} columns, but --values has {len(values)} numbers; "
            "give one for each column"
        )
    return values or tuple(map(float, range(1, len(names) + 1)))


def read_levels(sheet: Sheet, decimal: str | None, skip: bool, *, values: Scale) -> Counts:
    """The sheet's first names count the ratings of each value."""
    names = sheet.names[: len(values)]
    columns = {name: numbers(sheet, name, decimal) for name in names}
    faults = [out_of_range(name, column) for name, column in columns.items()]
    too_many = are_invalid_counts(*map(column_values, columns.values()))
    problem = "and the other levels add up to more than 2**53, the largest count"
    faults.append(Fault(too_many, names[0], lambda _: problem))
    roles = dict(zip(map(level_name, values), names, strict=True))
    return Counts(valid(sheet, columns, faults, skip), roles, values)


def read_log(sheet: Sheet, decimal: str | None, skip: bool, *, values: Scale | None) -> Counts:
    """Each row is one rating, in the sheet's first name. The default scale is those that occur."""
    name = sheet.names[0]
    column = numbers(sheet, name, decimal)
    given = column_values(column)
    strays, problem = np.isinf(given), "is not finite"
    if values:
        with np.errstate(over="ignore"):  # a rating may have been stored as float32
            listed = np.isin(given.astype(np.float32), np.array(values, np.float32))
        strays, problem = ~(listed | np.isnan(given)), "is not one of --values"
    sheet = valid(sheet, {name: column}, [Fault(strays, name, lambda _: problem)], skip)
    return Counts(sheet, {"rating": name}, values or _scale_in(sheet, name))


def _scale_in(sheet: Sheet, name: str) -> Scale:
    values = np.unique(column_values(sheet.table[name].drop_null())).astype(float).tolist()
    if not 2 <= len(values) <= MOST_LEVELS:
        remedy = (
            "list its scale, as in --values 1,2,3,4,5"
            if len(values) < 2
            else f"round it to {MOST_LEVELS} levels or fewer"
        )
        raise ValueError(f"column {name!r} holds {len(values):,} distinct rating(s); {remedy}")
    note(f"the scale is taken to be {', '.join(map(level_name, values))}; --values gives another")
    return tuple(values)
