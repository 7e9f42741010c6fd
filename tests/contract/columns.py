"""Every kind of column that counts arrive in, each made from a list in which None is missing."""

from decimal import Decimal

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import xarray as xr


def decimals(values):
    return [None if value is None else Decimal(value) for value in values]


def arrow_decimals(values):
    return pa.array(decimals(values), pa.decimal128(38, 9))


def chunked(make):
    return lambda values: pa.chunked_array([make(values[:2]), make([]), make(values[2:])])


def dictionary(values):
    return pa.array(values, pa.int64()).dictionary_encode()


def categorical(values):
    return pd.Series(pd.Categorical(values, categories=sorted({*values} - {None}, reverse=True)))


def masked(values):
    hidden = [-99 if value is None else value for value in values]
    return np.ma.array(hidden, mask=[value is None for value in values])


def unaligned(values):
    return np.frombuffer(b" " + np.array(values, float).tobytes(), offset=1)


# These hold any integer exactly, beside missing entries.
EXACT = {
    "list": list,
    "tuple": tuple,
    "decimals": decimals,
    "numpy object": lambda values: np.array(values, object),
    "masked": masked,
    "pandas object": lambda values: pd.Series(values, dtype=object),
    "pandas nullable": lambda values: pd.Series(values, dtype="Int64"),
    "pandas categorical": categorical,
    "pandas decimal": lambda values: pd.Series(decimals(values)),
    "pandas arrow": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
    "pandas arrow decimal": lambda v: pd.Series(pd.arrays.ArrowExtensionArray(arrow_decimals(v))),
    "polars": pl.Series,
    "polars int128": lambda values: pl.Series(values, dtype=pl.Int128),
    "polars decimal": lambda values: pl.Series(arrow_decimals(values)),
    "arrow": pa.array,
    "arrow chunked": chunked(lambda values: pa.array(values, pa.int64())),
    "arrow decimal": chunked(arrow_decimals),
    "arrow dictionary": chunked(dictionary),
}
FLOATS = {
    **{f"numpy {t}": lambda values, t=t: np.array(values, t) for t in [*"efdg", ">f8"]},
    "numpy strided": lambda values: np.repeat(np.array(values[::-1], float), 2)[::-2],
    "numpy unaligned": unaligned,
    "pandas float": lambda values: pd.Series(values, dtype=float),
    "xarray": lambda values: xr.DataArray(np.array(values, float)),
}
LAZY = {
    "dask array": lambda values: da.from_array(np.array(values, float), 2),
    "dask series": lambda values: dd.from_pandas(pd.Series(values, dtype=float), 2),
}
INTEGERS = {f"numpy {t}": lambda values, t=t: np.array(values, t) for t in [*"bBhHiIlLqQ", ">i4"]}
NULLABLE = EXACT | FLOATS | LAZY
COLUMNS = NULLABLE | INTEGERS
# One of each library, for a function that shares its way of reading with another.
SAMPLE = ["list", "masked", "pandas nullable", "polars decimal", "arrow chunked", "dask series"]
TEXT = {
    "list": list,
    "numpy object": EXACT["numpy object"],
    "masked": lambda values: np.ma.array(values, mask=np.arange(len(values)) == 0),
    "pandas": pd.Series,
    "pandas object": EXACT["pandas object"],
    "pandas categorical": categorical,
    "polars": pl.Series,
    "polars categorical": lambda values: pl.Series(values, dtype=pl.Categorical),
    "arrow": pa.array,
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
}
_TABLE_OF = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}


def fits_a_table(kind):
    return kind.startswith(("pandas", "polars", "arrow"))


def as_table(**columns):
    library = type(next(iter(columns.values()))).__module__.partition(".")[0]
    return _TABLE_OF[library](columns)


def as_levels(*columns):
    """Counts for each level of a rating: a list of columns, or else the last axis of an array."""
    if isinstance(columns[0], pl.Expr | da.Array | dd.Series) or hasattr(columns[0], "to_numpy"):
        return list(columns)
    if any(map(np.ma.isMaskedArray, columns)):
        return np.ma.stack(columns, axis=-1)
    if isinstance(columns[0], np.ndarray):
        return np.stack(columns, axis=-1)
    rows = np.stack(np.broadcast_arrays(*(np.array(c, object) for c in columns)), axis=-1)
    return rows.tolist() if rows.size else rows


def in_memory(result):
    """Any result as an array of floats, with NaN for missing entries."""
    if isinstance(result, np.ma.MaskedArray):
        return result.filled(np.nan)
    if isinstance(result, pd.Series):
        return result.to_numpy(float, na_value=np.nan)
    return np.asarray(result)
