"""A table's columns, read as counts, as quantities or as labels."""

from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._families.binomial import BINOMIAL, are_invalid_events, are_invalid_votes
from confest._families.family import PairFamily
from confest._frames.columns import column_values
from confest._frames.elementwise import usable_rows
from confest._frames.labels import as_python, clean, numbering
from confest._frames.tables import Table
from confest._inputs.counts import InvalidCountsError, invalid_row
from confest._inputs.numbers import Floats, as_doubles, as_numbers

_LEAVE_OUT = "leave such rows out"


def read_counts(
    table: Table,
    trials: str,
    successes: str,
    way_out: str = _LEAVE_OUT,
    family: PairFamily = BINOMIAL,
) -> tuple[Floats, Floats]:
    """Two columns as checked counts, NaN in both where either is missing."""
    n, x = column_numbers(table.get_column(trials)), column_numbers(table.get_column(successes))
    try:
        n, x = usable_rows(n, x, strict=True, way_out=way_out, family=family)
    except (TypeError, ValueError) as error:
        first, second = family.roles
        error.args = (f"with {first}={trials!r} and {second}={successes!r}: {error}",)
        raise
    return n, x


def read_votes(
    table: Table, successes: str, failures: str, way_out: str = _LEAVE_OUT
) -> tuple[Floats, Floats, Floats]:
    """Checked trials, successes and failures, NaN in all where either column is missing."""
    x, failed = column_doubles(table, successes), column_doubles(table, failures)
    if (found := are_invalid_votes(x, failed)).any():
        at = int(found.argmax())
        negative = min(x[at], failed[at]) < 0
        cause = "counts cannot be negative" if negative else "their sum is above the limit of 2**53"
        columns = f"successes={successes!r} and failures={failures!r}"
        raise _invalid(columns, at, f"{x[at]:.16g} and {failed[at]:.16g}; {cause}", way_out)
    n = x + failed
    missing = np.isnan(n)
    return n, np.where(missing, np.nan, x), np.where(missing, np.nan, failed)


def read_events(table: Table, successes: str, way_out: str = _LEAVE_OUT) -> tuple[Floats, Floats]:
    """As `read_counts`, where each row is one trial."""
    x = column_doubles(table, successes)
    if (found := are_invalid_events(x)).any():
        at = int(found.argmax())
        cause = (
            f"x = {x[at]:.16g}; without a column of trials or failures, each row is one trial, "
            "so its successes must be 0 or 1"
        )
        raise _invalid(f"successes={successes!r}", at, cause, way_out)
    return np.where(np.isnan(x), np.nan, 1.0), x


def _invalid(columns: str, at: int, cause: str, way_out: str) -> InvalidCountsError:
    error = invalid_row("counts", (at,), cause, way_out)
    error.args = (f"with {columns}: {error}",)
    return error


def column_doubles(table: Table, name: str) -> Floats:
    return as_doubles(column_numbers(table.get_column(name)))


def column_numbers(column: nw.Series[Any]) -> NDArray[Any]:
    """A column's numbers as the bounds read them: not yet checked, with NaN for missing ones."""
    kind = column.dtype
    # A column with no values has whatever type its reader guessed.
    if not len(column) or (not kind.is_numeric() and column.null_count() == len(column)):
        return np.full(len(column), np.nan)
    if kind in (nw.String, nw.Binary) or kind.is_temporal() or kind.is_nested():
        raise TypeError(f"column {column.name!r} holds {kind} values; convert it to numbers first")
    return as_numbers(column_values(column.to_native()), f"column {column.name!r}")


def is_categorical(column: nw.Series[Any]) -> bool:
    return column.dtype in (nw.Categorical, nw.Enum)


def holds_integers(column: nw.Series[Any]) -> bool:
    """Whether the column's type, or that of its categories, holds whole numbers alone."""
    if is_categorical(column) and not column.implementation.is_polars():
        native = column.to_native()
        if hasattr(native, "cat"):
            return native.cat.categories.dtype.kind in "biu"
        from confest._frames import arrow

        kind = native.type if column.implementation.is_pyarrow() else native.dtype.pyarrow_dtype
        return arrow.is_whole(kind.value_type)
    return column.dtype.is_integer() or column.dtype == nw.Boolean


def positive_rows(name: Hashable, column: Any, advice: str) -> NDArray[np.integer]:
    """The rows where a native column of quantities is above zero."""
    stored = getattr(column, "array", None)
    if stored is not None and hasattr(stored, "sp_values"):  # A pandas sparse column.
        if clean(stored.fill_value) in (None, 0) and stored.sp_values.dtype.kind in "biuf":
            return np.asarray(stored.sp_index.indices[stored.sp_values > 0])
        column = column.sparse.to_dense()
    series = _series(column)
    if series.dtype.is_numeric() or series.dtype == nw.Boolean:
        return np.flatnonzero(column_numbers(series) > 0)
    values = [clean(value) or 0 for value in series.to_list()]
    for row, value in enumerate(values):
        if not isinstance(value, Real | Decimal):
            raise TypeError(
                f"column {name!r} must hold quantities or booleans, but row {row} is "
                f"{value!r:.60}; convert or drop the column. {advice}"
            )
    return np.flatnonzero(np.array(values, dtype=np.float64) > 0)


def encode_column(column: Any, advice: str) -> tuple[NDArray[np.integer], list[Hashable]]:
    """Number the values of a native column or an array, and give each number's clean label."""
    if isinstance(column, np.ndarray):
        if column.dtype.kind not in "biufM":
            return _numbered(column.tolist(), advice)
        values, numbers = _distinct(column)
        if column.dtype.kind == "M":  # as the datetimes that a table's column gives
            whole = values.astype("datetime64[us]")
            times = [w.item() if w == v else v for v, w in zip(values, whole, strict=True)]
            return numbers, [clean(time) for time in times]
        return numbers, [clean(value) for value in values.tolist()]
    series = _series(column)
    if series.dtype.is_integer() and not series.null_count():
        values, numbers = _distinct(series.to_numpy())
        return numbers, values.tolist()
    if series.implementation.is_pyarrow():
        from confest._frames import arrow

        if arrow.is_text(column.type):  # only the distinct values become Python's
            numbers, firsts = arrow.groups([column])
            return numbers, _cleaned(arrow.take(column, firsts).to_pylist())
    if series.dtype == nw.Categorical and hasattr(column, "factorize"):  # pandas
        numbers, used = column.factorize(use_na_sentinel=False)
        return numbers, _cleaned(as_python(used))
    return _encoded_text(series) or _numbered(as_python(column), advice)


def _encoded_text(column: nw.Series[Any]) -> tuple[NDArray[np.integer], list[Hashable]] | None:
    """Text numbered by its own library, so that only the distinct values become Python's."""
    native = column.to_native()
    if column.dtype != nw.String:
        return None
    if column.implementation.is_polars():
        texts = native.drop_nulls().unique(maintain_order=True)
        kind = nw.get_native_namespace(column).Enum(texts)
        codes = native.cast(kind).to_physical().cast(int).fill_null(len(texts)).to_numpy()
        return codes, [*_cleaned(texts.to_list()), *([None] if column.null_count() else [])]
    if column.implementation.is_pandas() and getattr(native.dtype, "storage", None) == "pyarrow":
        codes, texts = native.factorize(use_na_sentinel=False)
        return codes, _cleaned(texts.to_numpy(object).tolist())
    return None


def _cleaned(texts: list[Any]) -> list[Hashable]:
    """`clean` of each, without a call for the text that it would only strip."""
    return [(type(text) is str and text.strip()) or clean(text) for text in texts]


def _distinct(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.integer]]:
    """The sorted distinct values, and each row's place among them."""
    if values.size and np.can_cast(values.dtype, np.int64):
        least = int(values.min())
        if int(values.max()) - least < 4 * values.size:  # close enough to number without a sort
            offsets = np.subtract(values, least, dtype=np.int64)
            present = np.bincount(offsets) > 0
            distinct = (np.flatnonzero(present) + least).astype(values.dtype)
            return distinct, (np.cumsum(present) - 1).take(offsets)
    return np.unique(values, return_inverse=True)


def _numbered(values: list[Any], advice: str) -> tuple[NDArray[np.integer], list[Hashable]]:
    codes = numbering()
    try:
        numbers = np.fromiter(map(codes.__getitem__, values), np.int64, len(values))
    except TypeError as error:
        raise TypeError(
            f"a column of labels holds more than one value a row ({error}); {advice}"
        ) from error
    return numbers, [clean(value) for value in codes]


def _series(column: Any) -> nw.Series[Any]:
    series: nw.Series[Any] = nw.from_native(column, series_only=True)
    return series
