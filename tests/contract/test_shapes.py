"""Whatever takes a prior for each row reads its shapes as it reads counts."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import confest
from tests.contract.columns import COLUMNS, LAZY, NULLABLE, TEXT, in_memory
from tests.contract.entries import ROW_PRIORS, across, family

N, X, A, B = [20, 35, 15, 8], [2, 14, 15, 0], [1, 15, 2, 60], [1, 3, 100, 7]
INVALID = [0, -0.5, np.inf, -np.inf]

every_entry = pytest.mark.parametrize("entry", ROW_PRIORS)


@pytest.fixture
def call(entry):
    return ROW_PRIORS[entry]


def one_by_one(call, n=N, x=X, a=A, b=B):
    return [call(n, x, prior=(a, b)) for n, x, a, b in np.broadcast(n, x, a, b)]


@across(ROW_PRIORS, COLUMNS)
def test_every_column_gives_the_bits_of_plain_numbers(call, kind):
    n, x, a, b = map(COLUMNS[kind], (N, X, A, B))
    assert_array_equal(in_memory(call(n, x, prior=(a, b))), one_by_one(call))
    assert_array_equal(in_memory(call(9, 2, prior=(0.5, b))), one_by_one(call, 9, 2, 0.5))


@across(ROW_PRIORS, NULLABLE)
def test_a_missing_shape_gives_a_missing_result(call, kind):
    columns = [*N, 5, 5, 5, None], [*X, 1, 1, 9, 1], [*A, None, 1, None, -1], [*B, 1, None, 1, 1]
    n, x, a, b = map(NULLABLE[kind], columns)
    assert_array_equal(in_memory(call(n, x, prior=(a, b))), one_by_one(call) + [np.nan] * 4)


@every_entry
@pytest.mark.parametrize("shape", INVALID)
def test_an_invalid_shape_is_named(entry, call, shape):
    column = pd.Series({"good": 2, "bad": shape})
    is_flat = family(entry) == "exposure" and shape == 0  # a gamma prior's rate may be 0
    for prior in [(column, 1)] if is_flat else [(column, 1), (1, column)]:
        with pytest.raises(ValueError, match=r"invalid prior at position 1: .* labelled 'bad'"):
            call(10, 3, prior=prior)


@every_entry
def test_the_first_invalid_row_is_found_far_into_a_table(call):
    a, x = np.ones((50, 1000)), np.zeros((50, 1000))
    a[45, 7], x[46, 0] = 0, -1
    with pytest.raises(ValueError, match=r"invalid prior at position \(45, 7\)"):
        call(10, x, prior=(a, 1))
    with pytest.raises(ValueError, match=r"invalid counts at position \(46, 0\)"):
        call(10, x, prior=(a + 1, 1))


@every_entry
def test_invalid_shapes_give_nan_on_request(call):
    a, wanted = [2, *INVALID], [call(10, 3, prior=(2, 1))] + [np.nan] * len(INVALID)
    assert_array_equal(call(10, 3, prior=(a, 1), invalid="nan"), wanted)
    for make in LAZY.values():
        assert_array_equal(call(10, 3, prior=(make(a), 1), invalid="nan").compute(), wanted)
    found = pl.DataFrame({"a": np.array(a)}).select(
        call(10, 3, prior=(pl.col("a"), 1), invalid="nan")
    )
    assert_array_equal(found.to_series(), wanted)


@every_entry
def test_shapes_pair_by_label_and_keep_their_container(call):
    n, x, a, b = (pd.Series(values, list("abcd")) for values in (N, X, A, B))
    found = call(n, x, prior=(a[::-1], b[1:]))
    assert_array_equal(found[list("abcd")], [np.nan, *one_by_one(call)[1:]])
    assert call(9, 2, prior=(pl.Series([2, None]), 1)).to_list() == [call(9, 2, prior=(2, 1)), None]
    found = call(xr.DataArray(N, dims="item"), 2, prior=(xr.DataArray([1, 2], dims="prior"), 1))
    assert found.sizes == {"item": 4, "prior": 2}
    with pytest.raises(TypeError, match="cannot be paired"):
        call(n, x, prior=(pl.Series(A), 1))


@every_entry
def test_text_is_refused(call):
    for make in TEXT.values():
        with pytest.raises(TypeError, match="prior holds"):
            call(10, 3, prior=(make(["1", "2"]), 1))


@every_entry
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_pair_for_each_row_is_never_misread(call, rows):
    table = np.column_stack([A, B])[:rows]
    priors = tuple(confest.BetaPrior(*row) for row in table)
    frames = pd.DataFrame(table, columns=[1, 2]), pl.DataFrame(table), xr.DataArray(table)
    for prior in table, table.tolist(), list(table), map(tuple, table), priors, *frames:
        with pytest.raises(ValueError, match=r"give a tuple \(a, b\)"):
            call(N[:rows], X[:rows], prior=prior)
    assert_array_equal(call(N[:rows], X[:rows], prior=tuple(table.T)), one_by_one(call)[:rows])


@every_entry
def test_shapes_may_be_stacked_or_listed_where_that_is_clear(call):
    for prior in np.array([A, B]), [A, B], iter([A, B]):
        assert_array_equal(call(N, X, prior=prior), one_by_one(call))
    assert call([], [], prior=([], [])).shape == (0,)
