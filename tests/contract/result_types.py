"""The types that callers see. mypy checks this file; the function is never run."""

from collections import Counter
from typing import Any, assert_type

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from scipy.stats import poisson

import confest
from confest import MaximumLikelihoodSet, interval, lower_bound, pmf, upper_bound

Floats = NDArray[np.float64]


def results(
    array: NDArray[np.int64],
    anything: ArrayLike,
    series: "pd.Series[int]",
    index: "pd.Index[int]",
    frame: pd.DataFrame,
    column: pl.Series,
    labelled: xr.DataArray,
    lazy: da.Array,
    out: Floats,
) -> None:
    assert_type(lower_bound(10, 3), np.float64)
    assert_type(upper_bound(np.int64(10), 3, 0.9, prior=confest.BetaPrior(1, 2)), np.float64)
    assert_type(lower_bound(array, array), Floats)
    assert_type(lower_bound(10, [1, 2]), Floats)
    assert_type(lower_bound(10, 3, array), Floats)
    assert_type(lower_bound(10, 3, out=out), Floats)
    assert_type(lower_bound(series, series), "pd.Series[float]")
    assert_type(upper_bound(10, series, invalid="nan"), "pd.Series[float]")
    assert_type(lower_bound(frame, frame), pd.DataFrame)
    assert_type(lower_bound(column, 0), pl.Series)
    assert_type(lower_bound(pl.col("n"), pl.col("x")), pl.Expr)
    assert_type(lower_bound(labelled, labelled), xr.DataArray)
    assert_type(lower_bound(10, lazy), da.Array)
    assert_type(lower_bound(index, 0), Any)
    assert_type(lower_bound(10, 3, series), Any)
    assert_type(interval(10, 3), tuple[np.float64, np.float64])
    assert_type(interval(array, array, out=(out, out)), tuple[Floats, Floats])
    assert_type(interval(column, column), tuple[pl.Series, pl.Series])
    assert_type(lower_bound(10, 3, prior=(out, 2)), Floats)
    assert_type(lower_bound(10, 3, prior=([1, 2], [3, 4])), Floats)
    assert_type(lower_bound(10, 3, prior=(series, 2)), Any)
    assert_type(upper_bound(array, array, 0.9, prior=(1, column)), Any)
    assert_type(lower_bound(series, series, prior=(series, series)), "pd.Series[float]")
    assert_type(interval(10, 3, prior=(array, array)), tuple[Floats, Floats])
    assert_type(interval(10, 3, prior=(lazy, lazy)), tuple[Any, Any])
    lower_bound(anything, anything)

    estimator: confest.Estimator = confest.Wilson()
    assert_type(estimator(10, 3), Any)
    assert_type(confest.LowerBound()(10, 3), np.float64)
    assert_type(confest.MLE()(array, array), Floats)
    assert_type(confest.Wilson()(series, series), "pd.Series[float]")
    assert_type(confest.Laplace()(column, column), pl.Series)

    assert_type(pmf.AddBeta()([3, 1]), Floats)
    assert_type(pmf.AddBeta()(array), Floats)
    assert_type(pmf.MLS()(labelled), Floats)
    assert_type(pmf.MLS()(Counter("abc")), dict[str, float])
    assert_type(pmf.MLS()(series), "pd.Series[float]")
    assert_type(pmf.GoodTuring().adjusted_counts(frame), pd.DataFrame)
    assert_type(pmf.entropy([3, 1]), float)
    assert_type(MaximumLikelihoodSet({"a": 1}).select("zipf"), dict[str, float])
    assert_type(MaximumLikelihoodSet(array).bounds(), tuple[Floats, Floats])
    assert_type(MaximumLikelihoodSet([3, 1]).contains([0.5, 0.5]), bool)
    assert_type(MaximumLikelihoodSet([3, 1]).select(poisson(3)), pmf.UnboundedPmf)
