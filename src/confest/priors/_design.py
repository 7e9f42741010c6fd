"""A table's group and covariate columns, as the codes and numbers that the prior model reads."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._frames.label_keys import keys_of
from confest._frames.labels import numbering
from confest._frames.series import column_numbers, encode_column
from confest._frames.tables import Table, as_table, check_column, is_dask_table, maybe_table
from confest._inputs.numbers import Floats, as_doubles

Group: TypeAlias = str | tuple[str, ...]
Indices: TypeAlias = NDArray[np.intp]


class Grouping(NamedTuple):
    """Each row's group, and each group's key."""

    codes: Indices
    keys: Sequence[Hashable]


def parts_of(group: Group) -> tuple[str, ...]:
    return group if isinstance(group, tuple) else (group,)


def column_names(frame: Any) -> list[str]:
    table = maybe_table(frame)
    if table is None and not is_dask_table(frame):
        raise TypeError(f"expected a pandas, Polars, Arrow or Dask table, not {type(frame)}")
    return list(frame.columns) if table is None else table.collect_schema().names()


def gathered(frame: Any, roles: Sequence[tuple[str, str]]) -> Table:
    """The columns named by (argument, name) pairs, as an eager table."""
    table, present = maybe_table(frame), column_names(frame)
    for argument, name in roles:
        check_column(present, name, argument)
    names = list(dict.fromkeys(name for _, name in roles)) or present[:1]  # for the length
    if table is None:
        return as_table(frame[names].compute())
    return table.select(names).collect() if isinstance(table, nw.LazyFrame) else table


def read_group(table: Table, group: Group) -> Grouping:
    """Number the groups of a column, or of several together. Missing is a label like any other."""
    first, *others = (_read_labels(table, name) for name in parts_of(group))
    if not others:
        return first
    codes = first.codes
    for other in others:
        pairs = codes * len(other.keys) + other.codes
        _, rows, codes = np.unique(pairs, return_index=True, return_inverse=True)
    parts = [[part.keys[at] for at in part.codes[rows].tolist()] for part in (first, *others)]
    return Grouping(codes, list(zip(*parts, strict=True)))


def _read_labels(table: Table, name: str) -> Grouping:
    column = table.get_column(name)
    advice = f"give column {name!r} one label a row, or leave it out of groups="
    codes, labels = encode_column(column.to_native(), advice)
    keys = keys_of(labels)
    if len(set(keys)) == len(keys):  # no spellings to merge
        return Grouping(codes.astype(np.intp, copy=False), keys)
    numbers = numbering()
    merged = np.fromiter(map(numbers.__getitem__, keys), np.intp, len(keys))
    return Grouping(merged.take(codes), list(numbers))


def read_covariate(table: Table, name: str) -> Floats:
    """A covariate's values, with NaN for missing ones."""
    try:
        values = as_doubles(column_numbers(table.get_column(name)))
    except TypeError as error:
        raise TypeError(f"{error}, or name it in groups= and not in covariates=") from None
    infinite = np.isinf(values)
    if infinite.any():
        raise ValueError(
            f"the covariate {name!r} is {values[infinite][0]} at position {infinite.argmax()}; "
            "make such values finite or missing"
        )
    return values
