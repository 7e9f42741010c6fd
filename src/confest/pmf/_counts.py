"""Counts and pmfs in the caller's containers: reading, matching by label, and giving back."""

import sys
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence, ValuesView
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from confest._inputs.numbers import MOST_TRIALS
from confest.pmf import _native

Floats: TypeAlias = NDArray[np.float64]
PerSymbol: TypeAlias = ArrayLike | Mapping[Any, Any]

# Above this, a count and its successor are the same double.
LARGEST_COUNT = float(MOST_TRIALS)
# Wide enough for a pmf normalised in single precision.
PMF_SUM_TOLERANCE = 1e-6
# Up to here, a slot for every possible count is quicker than a sort, and no larger.
_TALLY_SLOTS_A_SYMBOL = 4


@dataclass(slots=True)
class Labelled:
    """Numbers with one symbol a position along the last axis, and the labels they came with."""

    values: Floats
    symbols: Any = None  # a list for a mapping or Polars, an Index for pandas
    rows: Any = None  # a pandas DataFrame's index
    name: Hashable = None  # a Series' name

    @property
    def table(self) -> Floats:
        """The values with one distribution a row."""
        return self.values.reshape(-1, self.values.shape[-1])

    def symbol(self, position: int) -> Hashable:
        """The label at a position, or the position itself where there are no labels."""
        label = position if self.symbols is None else self.symbols[position]
        return label.item() if isinstance(label, np.generic) else label

    def describe(self, flat_position: int) -> str:
        """Name an entry for an error message."""
        row, position = divmod(int(flat_position), self.values.shape[-1])
        return f"symbol {self.symbol(position)!r}{self.in_row(row)}"

    def in_row(self, row: int) -> str:
        """Name a row for an error message; nothing for a single distribution."""
        if self.values.ndim == 1:
            return ""
        return f" in row {int(row) if self.rows is None else self.rows.tolist()[row]!r}"

    def wrap(self, result: Floats) -> Any:
        """Put one number an entry into the kind of container that the values came in."""
        result = result.reshape(self.values.shape)
        if self.symbols is None:
            return result
        if isinstance(self.symbols, list) and result.ndim == 2:
            return sys.modules["polars"].DataFrame(result, schema=self.symbols, orient="row")
        if isinstance(self.symbols, list):
            return dict(zip(self.symbols, result.ravel().tolist(), strict=True))
        pandas = sys.modules["pandas"]
        if self.rows is None:
            return pandas.Series(result, index=self.symbols, name=self.name)
        return pandas.DataFrame(result, index=self.rows, columns=self.symbols)

    def wrap_rows(self, result: NDArray[Any]) -> Any:
        """Give back one value a distribution: a scalar, an array or a Series."""
        if self.values.ndim == 1:
            return result.item()
        return result if self.rows is None else sys.modules["pandas"].Series(result, self.rows)


def read(source: Any, what: str, *, copy: bool = False) -> Labelled:
    """Split a container into contiguous doubles and labels, without judging the values."""
    if type(source) is np.ndarray:
        return Labelled(_as_floats(source, what, copy))
    if isinstance(source, Mapping):
        values = _as_floats(list(source.values()), what, copy=False)
        if values.ndim != 1:
            raise ValueError(f"{what} must map each symbol to one number")
        return Labelled(values, list(source))
    # A library that has not been imported cannot have made the argument.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.Series):
        return Labelled(_as_floats(source, what, copy), source.index, name=source.name)
    if pandas and isinstance(source, pandas.DataFrame):
        return Labelled(_as_floats(source, what, copy), source.columns, source.index)
    polars = sys.modules.get("polars")
    if polars and isinstance(source, polars.DataFrame):
        return Labelled(_as_floats(source, what, copy), source.columns)
    if isinstance(source, ValuesView):
        source = list(source)
    if is_sparse(source):
        source = source.toarray()
    if isinstance(source, np.ma.MaskedArray):
        source = np.ma.filled(source.astype(np.float64), np.nan)
    return Labelled(_as_floats(source, what, copy))


def is_sparse(source: object) -> bool:
    """Whether this is one of SciPy's sparse arrays or matrices."""
    sparse = sys.modules.get("scipy.sparse")
    return bool(sparse and sparse.issparse(source))


def _as_floats(source: Any, what: str, copy: bool) -> Floats:
    try:
        array = np.asarray(source)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        values = np.array(array, dtype=np.float64, order="C", copy=copy or None)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"{what} must hold one number a symbol, none missing ({error}); "
            "give a list, array, dict or Series"
            + ", and count raw observations with collections.Counter"
            * (what == "counts")
        ) from None
    if values.ndim not in (1, 2):
        raise ValueError(
            f"{what} has {values.ndim} dimensions; give one number a symbol, "
            "or a table with one distribution a row"
        )
    if values.shape[-1] == 0:
        raise ValueError(f"there are no symbols in {what}; a distribution needs at least one")
    return values if values.flags.aligned else values.copy()


def read_counts(source: PerSymbol, *, copy: bool = False) -> Labelled:
    """Read counts, refusing any that is negative, missing or too large."""
    counts = read(source, "counts", copy=copy)
    position = _native.first_outside(counts.values.ravel(), LARGEST_COUNT)
    if position >= 0:
        raise ValueError(
            f"the count of {counts.describe(position)} is {counts.values.flat[position]}; "
            "counts must be finite numbers from 0 to 2**53"
        )
    return counts


def require_whole(counts: Labelled, user: str) -> None:
    """Refuse fractional counts on behalf of `user`."""
    fractional = np.flatnonzero(counts.values != np.floor(counts.values))
    if fractional.size:
        raise ValueError(
            f"the count of {counts.describe(fractional[0])} is "
            f"{counts.values.flat[fractional[0]]}; {user} needs whole counts"
        )


def tally(row: Floats) -> tuple[Floats, NDArray[np.intp], NDArray[np.intp]]:
    """The distinct counts, rising; how many symbols have each; and which one each symbol has."""
    whole = row.astype(np.int64)
    if whole.max() < _TALLY_SLOTS_A_SYMBOL * row.size and np.array_equal(whole, row):
        slots = np.bincount(whole)
        distinct = np.flatnonzero(slots)
        symbols = slots[distinct]
        slots[distinct] = np.arange(distinct.size)
        return distinct.astype(np.float64), symbols, slots[whole]
    values, which, symbols = np.unique(row, return_inverse=True, return_counts=True)
    return values, symbols, which


def read_matching(source: PerSymbol, counts: Labelled, what: str) -> Labelled:
    """Read numbers for the symbols of `counts`, in their order: by label if `source` has any."""
    other = read(source, what)
    k = counts.values.shape[-1]
    if other.symbols is not None:
        wanted = range(k) if counts.symbols is None else counts.symbols
        other.values = _reorder(other.values, other.symbols, wanted, what, axis=-1)
    elif other.values.shape[-1] != k:
        raise ValueError(
            f"{what} has length {other.values.shape[-1]}, but the counts have {k} symbols; "
            "give one number for each symbol, unseen ones included"
        )
    other.symbols = counts.symbols
    if counts.values.ndim == other.values.ndim == 2:
        if counts.rows is not None and other.rows is not None:
            other.values = _reorder(other.values, other.rows, counts.rows, what, axis=0)
            other.rows = counts.rows
        elif len(other.values) != len(counts.values):
            raise ValueError(
                f"{what} has {len(other.values)} rows, but the counts have {len(counts.values)}; "
                "give one distribution, or one for each row"
            )
    return other


def _reorder(values: Floats, labels: Any, wanted: Any, what: str, axis: int) -> Floats:
    if hasattr(labels, "equals") and labels.equals(wanted):
        return values
    labels, wanted = list(labels), list(wanted)
    if labels == wanted:
        return values
    _require_unique(labels, what)
    _require_unique(wanted, "the counts")
    positions = {label: position for position, label in enumerate(labels)}
    try:
        order = [positions.pop(label) for label in wanted]
    except KeyError as error:
        raise ValueError(
            f"{what} lacks the label {error.args[0]!r}, which the counts have; "
            "give both the same labels"
        ) from None
    if positions:
        raise ValueError(
            f"{what} has the label {next(iter(positions))!r}, which the counts lack; "
            "give both the same labels, with a count of 0 for an unseen symbol"
        )
    return np.ascontiguousarray(values.take(order, axis=axis))


def _require_unique(labels: Sequence[Hashable], what: str) -> None:
    if len(set(labels)) < len(labels):
        label, _ = Counter(labels).most_common(1)[0]
        raise ValueError(
            f"the label {label!r} is repeated in {what}, so labels cannot be matched; "
            "sum the repeats first"
        )


def symbol_positions(counts: Labelled) -> dict[Hashable, int]:
    """Where each symbol is."""
    symbols = range(counts.values.shape[-1]) if counts.symbols is None else list(counts.symbols)
    _require_unique(symbols, "the counts")
    return {symbol: position for position, symbol in enumerate(symbols)}


def require_pmf(p: Labelled, what: str = "p") -> None:
    """Refuse anything but non-negative rows that sum to 1."""
    position = _native.first_outside(p.values.ravel(), 1 + PMF_SUM_TOLERANCE)
    if position >= 0:
        raise ValueError(
            f"{what} is not a pmf: {p.describe(position)} has {p.values.flat[position]}; "
            "probabilities must be from 0 to 1"
        )
    totals = p.table.sum(axis=1)
    wrong = np.flatnonzero(np.abs(totals - 1) > PMF_SUM_TOLERANCE)
    if wrong.size:
        raise ValueError(
            f"{what} is not a pmf: it sums to {totals[wrong[0]]}{p.in_row(wrong[0])}, not 1; "
            "divide it by its sum"
        )
