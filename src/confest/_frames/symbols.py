"""One number a symbol, in the caller's containers: reading, matching by label, and giving back."""

import sys
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence, ValuesView
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from confest._frames.columns import column_values, frame_values, imported_types
from confest._frames.count_table import CountTable, require_dense_size
from confest._inputs.counts import first_non_count
from confest._inputs.numbers import Floats, as_doubles, as_numbers, with_missing

PerSymbol: TypeAlias = ArrayLike | Mapping[Any, Any] | CountTable


class _UnreadableError(TypeError, ValueError):
    """Both, since the bounds refuse text with the first, and a ragged table is the second."""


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


@dataclass(slots=True)
class _MatchedOnly(Labelled):
    """From xarray or an Arrow table: its labels pair it with others, and results are arrays."""

    dims: tuple[Hashable, ...] = ()

    def wrap(self, result: Floats) -> Any:
        return result.reshape(self.values.shape)

    def wrap_rows(self, result: NDArray[Any]) -> Any:
        return result.item() if self.values.ndim == 1 else result


@dataclass(slots=True)
class _Counted(_MatchedOnly):
    """From a `CountTable`: one value a row comes back under the row's label."""

    def wrap_rows(self, result: NDArray[Any]) -> Any:
        return dict(zip(self.rows.tolist(), result.tolist(), strict=True))


def labelled_like(table: CountTable, values: Floats) -> Labelled:
    return _Counted(values, list(table.columns), np.fromiter(table.rows, dtype=object))


def read(source: Any, what: str, *, copy: bool = False) -> Labelled:
    """Split a container into contiguous doubles and labels, without judging the values."""
    if type(source) is np.ndarray:
        return Labelled(_as_floats(source, what, copy))
    if isinstance(source, Mapping):
        values = _as_floats(list(source.values()), what, copy=False)
        if values.ndim != 1:
            raise ValueError(f"{what} must map each symbol to one number")
        return Labelled(values, list(source))
    if isinstance(source, list | tuple | ValuesView):
        return Labelled(_as_floats(list(source), what, copy=False))
    if isinstance(source, CountTable):
        return labelled_like(source, read(source.counts, what).values)
    if is_sparse(source) or is_sparse_frame(source):
        require_dense_size(source.shape, what)
    if isinstance(source, imported_types("pandas", "Series")):
        return Labelled(
            _as_floats(column_values(source), what, copy), source.index, name=source.name
        )
    if isinstance(source, imported_types("pandas", "DataFrame")):
        return Labelled(_rows(source, source.columns, what, copy), source.columns, source.index)
    if isinstance(source, imported_types("polars", "DataFrame")):
        return Labelled(_rows(source, source.columns, what, copy), source.columns)
    if isinstance(source, imported_types("pyarrow", "Table RecordBatch")):
        return _MatchedOnly(_rows(source, source.column_names, what, copy), source.column_names)
    if isinstance(source, imported_types("xarray", "DataArray")):
        values = _as_floats(source.to_numpy(), what, copy)
        rows = leading_labels(source) if values.ndim == 2 else None
        return _MatchedOnly(values, source.indexes.get(source.dims[-1]), rows, dims=source.dims)
    if is_sparse(source):
        source = source.toarray()
    if isinstance(source, np.ma.MaskedArray):
        source = with_missing(np.ma.getdata(source), np.ma.getmaskarray(source))
    return Labelled(_as_floats(column_values(source), what, copy))


def leading_labels(source: Any) -> Any:
    """The labels along the first axis of a pandas or xarray container; None if it has none."""
    if isinstance(source, imported_types("pandas", "Series DataFrame")):
        return source.index
    if isinstance(source, imported_types("xarray", "DataArray")) and source.ndim:
        return source.indexes.get(source.dims[0])
    return None


def is_sparse(source: object) -> bool:
    """Whether this is one of SciPy's sparse arrays or matrices."""
    return isinstance(source, imported_types("scipy.sparse", "sparray spmatrix"))


def is_sparse_frame(source: Any) -> bool:
    """Whether this is a pandas DataFrame whose columns are all sparse."""
    if not isinstance(source, imported_types("pandas", "DataFrame")):
        return False
    return bool(source.size) and hasattr(source, "sparse")


def _rows(frame: Any, names: Any, what: str, copy: bool) -> Floats:
    """A frame from value_counts or a group's length would pass for many small distributions."""
    if len(names) <= 2 and (tally := "".join(map(str, names[-1:]))) in ("count", "len"):
        raise ValueError(
            f"{what} is a table with one distribution a row, but its column {tally!r} looks like "
            "the counts of one distribution; give that column alone, or else rename it"
        )
    return _as_floats(frame_values(frame), what, copy)


def _as_floats(source: Any, what: str, copy: bool) -> Floats:
    try:
        values = as_doubles(as_numbers(source, "it"), copy=copy)
    except (TypeError, ValueError) as error:
        raise _UnreadableError(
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
    position = first_non_count(counts.values)
    if position is not None:
        refuse_count(counts.describe(position), counts.values.flat[position])
    return counts


def refuse_count(entry: str, count: float) -> NoReturn:
    raise ValueError(
        f"the count of {entry} is {count}; counts must be finite numbers from 0 to 2**53"
    )


def require_whole(counts: Labelled, user: str) -> None:
    """Refuse fractional counts on behalf of `user`."""
    fractional = np.flatnonzero(counts.values != np.floor(counts.values))
    if fractional.size:
        raise ValueError(
            f"the count of {counts.describe(fractional[0])} is "
            f"{counts.values.flat[fractional[0]]}; {user} needs whole counts"
        )


def read_matching(source: PerSymbol, counts: Labelled, what: str) -> Labelled:
    """Read numbers for the symbols of `counts`, in their order: by label if `source` has any."""
    other = read(source, what)
    k = counts.values.shape[-1]
    if isinstance(other, _MatchedOnly):
        other = _facing(counts, other, what)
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


def _facing(counts: Labelled, other: _MatchedOnly, what: str) -> Labelled:
    """Turn named dimensions the way the counts have them, and drop labels that can match none."""
    dims = counts.dims if isinstance(counts, _MatchedOnly) else ()
    if len(dims) == 2 and other.dims[-1:] == dims[:1]:
        if len(other.dims) == 1:
            raise ValueError(
                f"{what} runs along {dims[0]!r}, but the counts' symbols run along their last "
                f"dimension, {dims[1]!r}; transpose the counts"
            )
        other = _MatchedOnly(np.ascontiguousarray(other.values.T), other.rows, other.symbols)
    positions = range(counts.values.shape[-1])
    if counts.symbols is None and other.symbols is not None and set(other.symbols) != {*positions}:
        other.symbols = None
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
