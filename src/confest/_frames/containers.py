"""Run a function of plain arrays on the caller's containers, and give back the same kind.

A library is looked at only if the caller has imported it.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from confest._frames.columns import column_values as column_values
from confest._frames.columns import frame_values, imported_types, is_masked, refuse_query
from confest._inputs.counts import InvalidCountsError
from confest._inputs.numbers import MOST_TRIALS, with_missing
from confest._support.forks import fork_waits

# Called as function(*operands), with NaN for missing entries. For lazy operands it runs later, a
# chunk at a time.
Elementwise = Callable[..., Any]

_PLAIN = {int, float, bool, np.ndarray, np.int64, np.float64, list, tuple}


def evaluate(function: Elementwise, *operands: Any) -> Any:
    if not _PLAIN.issuperset(map(type, operands)):
        for operand in operands:
            refuse_query(operand)
        present = []
        for module, names, handler in _HANDLERS:
            kinds = imported_types(module, names)
            if found := [k for k, operand in enumerate(operands) if isinstance(operand, kinds)]:
                present.append((module, handler, found))
        if present:
            _refuse_mixture({module for module, _, _ in present})
            _, handler, found = present[0]
            return handler(partial(evaluate, function), list(operands), found)
    return function(*operands)


def _refuse_mixture(modules: set[str]) -> None:
    """Each library pairs in its own way, and misreads the others' containers."""
    libraries = modules - {"numpy.ma"}
    if len(libraries) > 1 and libraries != {"xarray", "dask.array"}:
        raise TypeError(
            f"inputs from {' and '.join(sorted(libraries))} cannot be paired; "
            "use one kind for all, or pass NumPy arrays to pair by position"
        )


def is_lazy(operand: Any) -> bool:
    if hasattr(type(operand), "__dask_graph__"):  # xarray has the method, with or without Dask
        return operand.__dask_graph__() is not None
    return isinstance(operand, imported_types("polars", "Expr"))


def computed(*operands: Any) -> tuple[Any, ...]:
    """The operands in memory. Dask collections are computed together, so shared work runs once."""
    if any(isinstance(operand, imported_types("polars", "Expr")) for operand in operands):
        raise TypeError("a Polars expression holds no values yet; pass the table's columns")
    if not any(map(is_lazy, operands)):
        return operands
    from dask.base import compute

    return tuple(compute(*operands, traverse=False))  # type: ignore[no-untyped-call]


def _on_xarray(inner: Elementwise, operands: list[Any], found: list[int]) -> Any:
    import xarray as xr

    join = xr.get_options()["arithmetic_join"]  # type: ignore[no-untyped-call]
    return xr.apply_ufunc(inner, *operands, dask="allowed", join=join, keep_attrs=False)


def _on_dask_arrays(inner: Elementwise, operands: list[Any], found: list[int]) -> Any:
    from dask.array.core import elemwise

    arrays = [np.asarray(o) if isinstance(o, Sequence) else o for o in operands]
    return elemwise(partial(run_on_chunk, inner), *arrays, dtype=np.float64)  # type: ignore[no-untyped-call]


def _on_dask_series(inner: Elementwise, operands: list[Any], found: list[int]) -> Any:
    columns = [operands[k] for k in found]
    if any(column.ndim != 1 for column in columns):
        raise TypeError("a Dask DataFrame is not a column of counts; pass its columns")
    scalars = _scalars_beside(operands, found, "a Dask Series")
    frame = columns[0].to_frame("0").assign(**{str(k): c for k, c in enumerate(columns) if k})
    run = partial(_run_on_partition, inner, scalars, found)
    return frame.map_partitions(run, meta=run(frame._meta)).rename(_shared_name(columns))


def _run_on_partition(inner: Elementwise, scalars: list[Any], found: list[int], frame: Any) -> Any:
    return _run_on_columns(inner, scalars, found, [frame[name] for name in frame])


def _on_polars_expressions(inner: Elementwise, operands: list[Any], found: list[int]) -> Any:
    import polars as pl

    found = [k for k, operand in enumerate(operands) if isinstance(operand, pl.Expr | pl.Series)]
    run = partial(_run_on_columns, inner, _scalars_beside(operands, found, "an expression"), found)
    columns = [operands[k] for k in found]
    return pl.map_batches(columns, run, return_dtype=pl.Float64, is_elementwise=True)


def _scalars_beside(operands: list[Any], found: list[int], kind: str) -> list[Any]:
    scalars: list[Any] = [None if k in found else operand for k, operand in enumerate(operands)]
    if any(np.ndim(scalar) for scalar in scalars):
        raise TypeError(f"an array cannot be paired with {kind}; make it a column of the table")
    return scalars


def _run_on_columns(
    inner: Elementwise, scalars: list[Any], found: list[int], columns: Sequence[Any]
) -> Any:
    by_place = dict(zip(found, columns, strict=True))
    return run_on_chunk(inner, *(by_place.get(k, scalar) for k, scalar in enumerate(scalars)))


def run_on_chunk(inner: Elementwise, *operands: Any) -> Any:
    try:
        return inner(*operands)
    except InvalidCountsError as error:
        if error.position:  # which is not the row's place in the whole input
            error.args = (str(error).replace(":", " of a chunk:", 1),)
        raise


def _on_pandas(inner: Elementwise, operands: list[Any], found: list[int]) -> Any:
    import pandas as pd

    labelled = [k for k in found if not isinstance(operands[k], pd.Index)]
    axes = _align(operands, labelled) if labelled else []
    originals = [operands[k] for k in found]
    dtypes = {d for o in originals for d in (o.dtypes if o.ndim == 2 else [o.dtype])}
    extended = any(not isinstance(dtype, np.dtype) for dtype in dtypes)
    for k in found:
        operands[k] = (frame_values if operands[k].ndim == 2 else column_values)(operands[k])
    try:
        values = np.ma.filled(inner(*operands), np.nan)
    except InvalidCountsError as error:
        position = error.position
        if labelled and len(axes) == len(position):
            labels = [axis[[at]].tolist()[0] for axis, at in zip(axes, position, strict=True)]
            error.args = (f"{error} That position is labelled {', '.join(map(repr, labels))}.",)
        raise
    result: Any
    if not labelled:
        result = pd.Index(values, name=_shared_name(originals))
    elif len(axes) == 1:
        result = pd.Series(values, index=axes[0], name=_shared_name(originals), copy=False)
    else:
        result = pd.DataFrame(values, index=axes[0], columns=axes[1], copy=False)
    if any(isinstance(dtype, pd.ArrowDtype) for dtype in dtypes):
        return result.astype("double[pyarrow]")
    nullable = extended and any(getattr(dtype, "na_value", None) is pd.NA for dtype in dtypes)
    return result.astype("Float64") if nullable else result


def _align(operands: list[Any], labelled: list[int]) -> list[Any]:
    """Bring Series or DataFrames to the union of their labels, and return those axes."""
    if len({operands[k].ndim for k in labelled}) > 1:
        raise TypeError(
            "a Series beside a DataFrame could run along its rows or its columns; "
            "pass two DataFrames, or an array of the shape you mean"
        )
    axes = list(operands[labelled[0]].axes)
    for number in range(len(axes)):
        indexes = [operands[k].axes[number] for k in labelled]
        if all(index.equals(indexes[0]) for index in indexes):
            continue
        if not all(index.is_unique for index in indexes):
            raise ValueError(
                "the labels differ and some repeat, so they cannot be paired; "
                "make them unique, or pass .to_numpy() to pair by position"
            )
        if any(np.ndim(operand) for k, operand in enumerate(operands) if k not in labelled):
            raise ValueError(
                "the labels differ in order or content, so an array without labels cannot be "
                "paired with them; give it labels too, or align the others first"
            )
        axes[number] = reduce(lambda one, other: one.union(other, sort=False), indexes)
        if all(map(len, indexes)) and len(axes[number]) == sum(map(len, indexes)):
            one, other = (index[:1].tolist()[0] for index in indexes[:2])
            raise ValueError(
                f"the inputs have no {'column' if number else 'row'} label in common (they start "
                f"with {one!r} and {other!r}), so nothing pairs; give them the same labels, or "
                "pass .to_numpy() to pair by position"
            )
        for k in labelled:
            operands[k] = _reindexed(operands[k], axes[number], number)
    return axes


def _reindexed(labelled: Any, labels: Any, axis: int) -> Any:
    """New labels turn integers into doubles, which must not round a count into range."""
    frame = labelled.to_frame() if labelled.ndim == 1 else labelled
    if (frame.select_dtypes([np.int64, np.uint64]) == MOST_TRIALS + 1).any(axis=None):
        labelled = labelled.astype(object)
    return labelled.reindex(labels, axis=axis)


def _shared_name(columns: list[Any]) -> Any:
    return columns[0].name if len({column.name for column in columns}) == 1 else None


def _on_polars(inner: Elementwise, operands: list[Any], found: list[int]) -> Any:
    import polars as pl

    columns = [operands[k] for k in found]
    if not all(isinstance(column, pl.Series) for column in columns):
        raise TypeError("a Polars DataFrame is not a column of counts; pass its columns")
    for k in found:
        operands[k] = column_values(operands[k])
    values = _one_column(inner(*operands))
    nulls = [column.is_null().to_numpy() for column in columns if column.null_count()]
    with fork_waits():  # Polars imports numpy.ma on first use
        result = pl.Series(columns[0].name, values)
    return result.set(pl.Series(_union(nulls, values.shape)), None) if nulls else result


def _on_arrow(inner: Elementwise, operands: list[Any], found: list[int]) -> Any:
    import pyarrow as pa

    columns = [operands[k] for k in found]
    for k in found:
        operands[k] = column_values(operands[k])
    values = _one_column(inner(*operands))
    with fork_waits():  # PyArrow imports pandas and its own kernels on first use
        nulls = [np.asarray(column.is_null()) for column in columns if column.null_count]
        result = pa.array(values, mask=_union(nulls, values.shape) if nulls else None)
    return pa.chunked_array([result]) if isinstance(columns[0], pa.ChunkedArray) else result


def _one_column(values: Any) -> Any:
    if values.ndim != 1:
        raise ValueError(f"a result of shape {values.shape} is not a column; pass NumPy arrays")
    return values.filled(np.nan) if is_masked(values) else values


def _on_masked(inner: Elementwise, operands: list[Any], found: list[int]) -> Any:
    masks = [np.ma.getmaskarray(operands[k]) for k in found]
    for k, mask in zip(found, masks, strict=True):
        data = np.ma.getdata(operands[k])
        operands[k] = with_missing(data, mask) if mask.any() else data
    values = inner(*operands)
    return np.ma.MaskedArray(values, _union(masks, np.shape(values)))


def _union(masks: list[Any], shape: tuple[int, ...]) -> Any:
    return reduce(np.logical_or, masks, np.zeros(shape, dtype=bool))


# Outermost first: each handler unwraps its own operands and passes the rest on.
_HANDLERS = [
    ("xarray", "DataArray Dataset Variable", _on_xarray),
    ("dask.array", "Array", _on_dask_arrays),
    ("dask.dataframe", "Series DataFrame", _on_dask_series),
    ("polars", "Expr", _on_polars_expressions),
    ("pandas", "Series DataFrame Index", _on_pandas),
    ("polars", "Series DataFrame", _on_polars),
    ("pyarrow", "Array ChunkedArray", _on_arrow),
    ("numpy.ma", "MaskedArray", _on_masked),
]
