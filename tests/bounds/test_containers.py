import dask.array as da
import dask.dataframe as dd
import duckdb
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from confest import BetaPrior, interval, lower_bound, ratings, ufuncs

pytestmark = pytest.mark.filterwarnings("error")

N, X = np.array([1, 100, 7, 5000]), np.array([1, 95, 0, 640])
EXPECTED = lower_bound(N, X)


def test_series_are_paired_by_label():
    n, x = pd.Series(N, list("abcd")), pd.Series(X, list("abcd"))
    expected = pd.Series(EXPECTED, list("abcd"))
    pd.testing.assert_series_equal(lower_bound(n, x[::-1]), expected)
    assert lower_bound(n[:3], x[1:]).dropna().to_dict() == expected[1:3].to_dict()
    alpha = pd.Series([0.9, 0.8, 0.7, 0.6], list("abcd"))
    assert_array_equal(lower_bound(n, x[::-1], alpha[::-1]), lower_bound(N, X, alpha.to_numpy()))


def test_pairing_that_would_be_a_guess_is_refused():
    n, x = pd.Series(N, list("abcd")), pd.Series(X, list("abcd"))
    with pytest.raises(ValueError, match="without labels"):
        lower_bound(n, x[::-1], np.array([0.9, 0.8, 0.7, 0.6]))
    with pytest.raises(ValueError, match="some repeat"):
        lower_bound(n.set_axis(list("aabc")), x)
    with pytest.raises(TypeError, match="rows or its columns"):
        lower_bound(n, x.to_frame())
    repeated = list("aabb")
    assert_array_equal(lower_bound(n.set_axis(repeated), x.set_axis(repeated)), EXPECTED)


def test_an_error_names_the_label():
    with pytest.raises(ValueError, match=r"position 1.*labelled 'b'"):
        lower_bound(pd.Series([5, 5], ["a", "b"]), [1, 6])


@pytest.mark.parametrize(
    ("dtype", "result"),
    [("Int64", "Float64"), ("int64[pyarrow]", "double[pyarrow]"), (object, "float64")],
)
def test_pandas_missing_values(dtype, result):
    found = lower_bound(10, pd.Series([3, pd.NA], dtype=dtype, name="hits"))
    assert (found.dtype, found.name) == (result, "hits")
    assert found[0] == pytest.approx(0.08366029017547459, rel=1e-15)
    assert found.isna().tolist() == [False, True]


def test_values_hidden_under_a_mask_are_ignored():
    hidden, mask = np.array([3, -99]), np.array([False, True])
    assert lower_bound(10, pd.Series(pd.arrays.IntegerArray(hidden, mask)))[1] is pd.NA
    found = lower_bound(np.array([[10], [20]]), np.ma.array(hidden, mask=mask))
    assert found.tolist() == [[lower_bound(10, 3), None], [lower_bound(20, 3), None]]
    assert np.ma.is_masked(lower_bound(10, np.ma.masked))
    out = np.ma.zeros(2)
    assert lower_bound(10, np.ma.array(hidden, mask=mask), out=out).tolist() == found[0].tolist()


@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize(
    "view",
    [
        lambda a: pd.Series(a, copy=False),
        np.ma.array,
        xr.DataArray,
        pa.array,
        pl.Series,
        memoryview,
    ],
)
def test_an_interval_may_overwrite_what_a_container_wraps(view, end):
    out = np.array([100.0, 40]), np.array([100.0, 40])
    low, high = interval(view(out[end]), 0, out=out)
    assert low is out[0]
    assert high is out[1]
    # With no successes, the tail above p is (1 - p) ** (n + 1).
    np.testing.assert_allclose(out, 1 - np.array([[0.995], [0.005]]) ** [1 / 101, 1 / 41], 1e-11)


def test_an_interval_may_overwrite_a_masked_input():
    n, high = np.ma.array([100.0, -1, 40], mask=[0, 1, 0]), np.ma.zeros(3)
    interval(n, 0, out=(n, high), where=[True, True, False])
    ends = interval(100, 0)
    assert (n.tolist(), high.tolist()) == ([ends[0], None, 40], [ends[1], None, 0])


def test_no_count_is_rounded_into_range_on_its_way_in():
    beyond = 2**53 + 1
    for n, x in [
        ([beyond, 0.5], 0),
        (pd.DataFrame({"a": [beyond], "b": [0.5]}), 0),
        (pd.Series([beyond], ["a"]), pd.Series([0, 0], ["b", "a"])),
    ]:
        with pytest.raises(ValueError, match=r"2\*\*53"):
            lower_bound(n, x)


def test_frames_and_indexes():
    n = pd.DataFrame({"u": N, "v": N})
    x = pd.DataFrame({"v": X, "u": pd.array([None, 0, 0, 0], "Int64")})
    found = lower_bound(n, x[::-1])
    assert found["v"].tolist() == EXPECTED.tolist()
    assert found["u"][0] is pd.NA
    pd.testing.assert_index_equal(lower_bound(pd.Index(N), X), pd.Index(EXPECTED))


def test_polars_series_and_nulls():
    found = lower_bound(pl.Series("n", [10, None, 10]), pl.Series([3, 3, None]))
    assert (found.name, found.to_list()) == ("n", [lower_bound(10, 3), None, None])
    with pytest.raises(ValueError, match="position 1"):
        lower_bound(pl.Series([5, 5]), pl.Series([1, 6]))
    with pytest.raises(TypeError, match="pass its columns"):
        lower_bound(pl.DataFrame({"n": N}), 0)


def test_polars_expressions_stay_lazy():
    frame = pl.LazyFrame({"n": [10, 10, 10], "x": [3, None, 11], "alpha": [0.9, 0.9, 0.9]})
    low, high = interval(pl.col("n"), pl.col("x"), pl.col("alpha"), prior=(2, 3), invalid="nan")
    found = frame.select(
        low=low, high=high, fixed=lower_bound(10, pl.col("x"), invalid="nan")
    ).collect()
    assert found.row(0) == (*interval(10, 3, 0.9, prior=(2, 3)), lower_bound(10, 3))
    assert found.row(1) == (None, None, None)
    assert np.isnan(found.row(2)).all()


SWAPPED = pd.DataFrame({"n": [1, 3, 5], "x": [1, 100, 200], "low": 0.05})
LAZY = {
    "Polars": (pl.col, lambda found: pl.LazyFrame(SWAPPED).select(found).collect()),
    "Dask array": (lambda name: da.from_array(SWAPPED[name].to_numpy(), 2), da.Array.compute),
    "Dask Series": (dd.from_pandas(SWAPPED, 2).__getitem__, dd.Series.compute),
    "xarray": (lambda name: xr.DataArray(SWAPPED[name]).chunk(2), xr.DataArray.compute),
}


@pytest.mark.parametrize("kind", LAZY)
def test_lazy_mistakes_raise_on_computing(kind):
    column, compute = LAZY[kind]
    n, x = column("n"), column("x")
    swapped, low = lower_bound(n, x), lower_bound(x, n, column("low"), invalid="nan")
    with pytest.raises(ValueError, match=r"of a chunk: .*swapped.*invalid='nan'"):
        compute(swapped)
    with pytest.raises(ValueError, match="confidence level"):
        compute(low)
    # The libraries' dummy values, such as 1 of 0.5, are not taken for the user's.
    assert_array_equal(np.ravel(compute(lower_bound(0.5, column("low")))), lower_bound(0.5, 0.05))


def test_a_lazy_number_is_not_judged_by_its_dummy():
    n, x, alpha = da.from_array(N, 2).sum(), da.from_array(X, 2).sum(), da.full(2, 0.75).max()
    assert lower_bound(n, x, alpha).compute() == lower_bound(N.sum(), X.sum(), 0.75)


def test_the_columns_of_a_query_are_refused():
    # As in Ibis, this one would run when NumPy asked for its values.
    ibis = type("Column", (), {"__module__": "ibis.expr.types", "__array__": lambda *_, **__: N})
    for column in ibis(), nw.col("n"), duckdb.sql("SELECT 1 AS n"), pl.LazyFrame({"n": N}):
        for call in lower_bound, BetaPrior.fit, lambda *both: ratings.lower_bound(list(both)):
            with pytest.raises(TypeError, match="is a query, whose rows cannot be paired"):
                call(column, column)


def test_arrow_arrays():
    found = lower_bound(pa.chunked_array([[10], [None]]), pa.array([3, 3]))
    assert isinstance(found, pa.ChunkedArray)
    assert found.to_pylist() == [lower_bound(10, 3), None]


@pytest.mark.parametrize("lazy", [False, True])
def test_xarray_pairs_by_dimension_and_label(lazy):
    n = xr.DataArray(N, {"item": list("abcd")})
    x = xr.DataArray(X, {"item": list("abcd")})[::-1].expand_dims(day=2)
    found = lower_bound(n.chunk(2) if lazy else n, x)
    assert (found.chunks is not None) == lazy
    assert_array_equal(found.sel(item=list("abcd")).isel(day=1), EXPECTED)


def test_dask_arrays_stay_lazy():
    found = lower_bound(
        da.from_array(np.append(N, 1), 2), da.from_array(np.append(X, 2), 3), invalid="nan"
    )
    assert isinstance(found, da.Array)
    assert_array_equal(found.compute(), [*EXPECTED, np.nan])
    assert_array_equal(lower_bound(da.from_array(N, 3), X.tolist()).compute(), EXPECTED)
    masked = da.ma.masked_equal(da.from_array(X, 2), 0)
    assert lower_bound(N, masked).compute().mask.tolist() == [False, False, True, False]
    with pytest.raises(TypeError, match="lazy"):
        lower_bound(da.from_array(N), X, out=np.empty(4))
    with pytest.raises(TypeError, match="lazy"):
        lower_bound(10, 3, prior=(da.ones(3), 1), out=np.empty(3))


def test_dask_series_stay_lazy_and_pair_by_label():
    table = pd.DataFrame({"n": [*N, 1], "x": [*X, 2]})
    frame = dd.from_pandas(table, npartitions=2)
    for x in frame.x, dd.from_pandas(table.x, npartitions=3):
        found = lower_bound(frame.n, x, invalid="nan")
        assert isinstance(found, dd.Series)
        assert_array_equal(found.compute(), [*EXPECTED, np.nan])
    filtered = lower_bound(frame.n[frame.n > 5], frame.x).compute()
    assert filtered.to_dict() == dict(list(enumerate(EXPECTED))[1:])


def test_dask_columns_whose_partitions_repeat_their_labels():
    table = pd.DataFrame({"n": N, "x": X})
    frame = dd.from_pandas(table, npartitions=2).reset_index(drop=True)  # as read_csv leaves them
    assert_array_equal(lower_bound(frame.n, frame.x).compute(), EXPECTED)


@pytest.mark.parametrize("wrap", [pd.Series, pl.Series, xr.DataArray, da.from_array, np.ma.array])
def test_the_raw_ufuncs_follow_each_library(wrap):
    found = ufuncs.lower_bound(wrap(N), wrap(X), 0.99)
    assert type(found) is type(wrap(N))
    assert_array_equal(np.asarray(found), EXPECTED)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (xr.DataArray, pd.Series),  # xarray takes a Series for a mapping of variables
        (pl.Series, pa.array),
        (pd.Series, pl.Series),
        (da.from_array, pl.Series),
        (da.from_array, lambda x: dd.from_pandas(pd.Series(x), 2)),
    ],
)
def test_containers_of_two_libraries_are_refused(one, other):
    with pytest.raises(TypeError, match="use one kind for all"):
        lower_bound(one(N), other(X))


def test_numpy_goes_with_any_library_and_dask_with_xarray():
    assert_array_equal(lower_bound(pd.Series(N), np.ma.array(X)), EXPECTED)
    assert_array_equal(lower_bound(xr.DataArray(N), da.from_array(X)), EXPECTED)


def test_labels_with_nothing_in_common_are_refused():
    table = pd.DataFrame({"n": N, "x": X})
    with pytest.raises(ValueError, match=r"no column label in common.*'n' and 'x'"):
        lower_bound(table[["n"]], table[["x"]])
    with pytest.raises(ValueError, match=r"no row label in common.*0 and '0'"):
        lower_bound(table.n, table.x.rename(str))
    assert lower_bound(table.n, table.x[:0]).isna().all()
