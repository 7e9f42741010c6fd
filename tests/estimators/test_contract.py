"""What every estimator promises."""

import dataclasses
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import confest
from confest import estimators

ESTIMATORS = [
    confest.LowerBound(),
    confest.LowerBound(0.9, confest.BetaPrior(0.17, 1.06)),
    confest.UpperBound(),
    confest.MLE(),
    confest.Laplace(),
    confest.PosteriorMean([2, 6]),
    *(
        kind(side=side)
        for kind in (confest.ClopperPearson, confest.Wilson, confest.Wald)
        for side in ("lower", "upper")
    ),
]
N = np.array([1, 10, 10, 10, 255])
X = np.array([1, 0, 3, 10, 255])


@pytest.fixture(params=ESTIMATORS, ids=repr)
def estimator(request):
    return request.param


def test_every_class_is_covered():
    assert {type(e).__name__ for e in ESTIMATORS} == set(estimators.__all__) - {"Estimator"}


def test_is_an_immutable_value(estimator):
    assert isinstance(estimator, confest.Estimator)
    copy = pickle.loads(pickle.dumps(estimator))
    assert copy == estimator
    assert hash(copy) == hash(estimator)
    assert [other for other in ESTIMATORS if other == estimator] == [estimator]
    assert eval(repr(estimator), vars(estimators)) == estimator
    assert_array_equal(copy(N, X), estimator(N, X))
    with pytest.raises(dataclasses.FrozenInstanceError):
        estimator.alpha = 0.5


def test_scalars_lists_and_shapes(estimator):
    expected = estimator(N, X)
    assert isinstance(estimator(10, 3), float)
    assert estimator(n=10, x=3) == expected[2]
    assert_array_equal(estimator(list(N), tuple(X)), expected)
    assert_array_equal(estimator(N[::-1], X[::-1]), expected[::-1])
    assert_array_equal(estimator([[10], [10]], X[1:4]), [expected[1:4]] * 2)
    assert estimator([], []).shape == (0,)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint64", "float16", "float32", ">i4"])
def test_any_number_type(estimator, dtype):
    assert_array_equal(estimator(N.astype(dtype), X.astype(dtype)), estimator(N, X), strict=True)


def test_booleans(estimator):
    assert_array_equal(estimator([True, True], [False, True]), estimator([1, 1], [0, 1]))


def test_scores_are_rates_that_rise_with_successes(estimator):
    rng = np.random.default_rng(0)
    n = 10 ** rng.uniform(-2, 15, size=(40, 1))
    scores = estimator(n, n * np.linspace(0, 1, 9))
    assert ((scores >= 0) & (scores <= 1)).all()
    if not isinstance(estimator, confest.Wald):
        assert (np.diff(scores) >= 0).all()


def test_inputs_are_left_alone(estimator):
    n, x = np.array([4.0, 2.0, np.nan]), np.array([0.0, 3.0, 1.0])
    estimator(n, x, invalid="nan")
    assert_array_equal([n, x], [[4, 2, np.nan], [0, 3, 1]])


def test_nan_stays_missing(estimator):
    scores = estimator([np.nan, 10, 0, np.nan, 10], [0, np.nan, np.nan, np.nan, 3])
    assert_array_equal(scores, [np.nan] * 4 + [estimator(10, 3)])


def test_pandas_pairs_by_label(estimator):
    n = pd.Series([10, 20, 5], index=["a", "b", "c"])
    x = pd.Series([None, 15, 3], index=["c", "b", "a"], dtype="Int64")
    scores = estimator(n, x)
    assert (scores["a"], scores["b"]) == (estimator(10, 3), estimator(20, 15))
    assert pd.isna(scores["c"])


def test_polars(estimator):
    frame = pl.DataFrame({"n": [10, 10], "x": [3, None]})
    expected = [estimator(10, 3), None]
    assert estimator(frame["n"], frame["x"]).to_list() == expected
    lazy = frame.lazy().select(score=estimator(pl.col("n"), pl.col("x")))
    assert lazy.collect()["score"].to_list() == expected


def test_xarray(estimator):
    n = xr.DataArray([10, 20], coords={"item": ["a", "b"]})
    scores = estimator(n, xr.DataArray([0, 3, 7], dims="day"))
    assert scores.dims == ("item", "day")
    assert scores.sel(item="b")[1] == estimator(20, 3)


def test_masks_hide_even_invalid_values(estimator):
    scores = estimator(10, np.ma.array([3, 99], mask=[False, True]))
    assert scores.tolist() == [estimator(10, 3), None]


def test_dask_stays_lazy_and_gives_nan(estimator):
    expected = [estimator(10, 3), np.nan]
    scores = estimator(da.from_array([10, 10], chunks=1), da.from_array([3, 99], chunks=1))
    assert_array_equal(scores.compute(), expected)
    frame = dd.from_pandas(pd.DataFrame({"n": [10, 10], "x": [3, 99]}), npartitions=2)
    assert_array_equal(estimator(frame.n, frame.x).compute(), expected)


@pytest.mark.parametrize(("n", "x"), [(3, 10), (-1, 0), (5, -1), (np.inf, 1), (2**53 + 2, 1)])
def test_invalid_counts(estimator, n, x):
    with pytest.raises(ValueError, match=r"position 1\b"):
        estimator([10, n], [3, x])
    assert_array_equal(estimator([10, n], [3, x], invalid="nan"), [estimator(10, 3), np.nan])


def test_swapped_arguments_are_suggested(estimator):
    with pytest.raises(ValueError, match="swap"):
        estimator(3, 10)


def test_text_is_refused(estimator):
    with pytest.raises(TypeError):
        estimator(["10"], ["3"])
