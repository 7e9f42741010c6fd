"""One contract for every estimator, and the matching of labels."""

import pickle
import sys
from collections import Counter
from decimal import Decimal
from types import ModuleType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from scipy import sparse

from confest import MaximumLikelihoodSet
from confest.pmf import (
    MLS,
    AddBeta,
    GoodTuring,
    MaxEntropy,
    MaximumLikelihood,
    Zipf,
    mutual_information,
)

SMOOTHERS = [AddBeta(0.5), GoodTuring(), MLS(), MLS("zipf"), MaxEntropy([[1, 1, 0, 0]], penalty=1)]
ESTIMATORS = [MaximumLikelihood(), *SMOOTHERS]
COUNTS = np.array([255, 1, 0, 2])
TABLE = np.array([COUNTS, [1, 1, 1, 1], [0, 0, 9, 0], [3, 4, 5, 6]])


def name(value):
    return type(value).__name__


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name)
class TestContract:
    def test_labels_are_kept(self, estimator):
        counts = dict(zip("dcba", COUNTS, strict=True))
        expected = dict(zip("dcba", estimator(COUNTS), strict=True))
        assert estimator(Counter(counts)) == expected
        series = estimator(pd.Series(counts, dtype="Int64", name="word"))
        pd.testing.assert_series_equal(series, pd.Series(expected, name="word"))

    def test_a_table_is_estimated_row_by_row(self, estimator):
        expected = np.array([estimator(row) for row in TABLE])
        np.testing.assert_allclose(expected.sum(axis=1), 1, rtol=1e-14)
        for table in (TABLE, np.asfortranarray(TABLE), sparse.csr_array(TABLE)):
            np.testing.assert_array_equal(estimator(table), expected)
        labels = {"index": list("wxyz"), "columns": list("abcd")}
        frame = estimator(pd.DataFrame(TABLE, **labels))
        pd.testing.assert_frame_equal(frame, pd.DataFrame(expected, **labels))
        assert estimator(TABLE[:0]).shape == (0, 4)

    def test_pickles_and_leaves_its_input_alone(self, estimator):
        counts = COUNTS.astype(float)
        counts.flags.writeable = False
        copy = pickle.loads(pickle.dumps(estimator))
        np.testing.assert_array_equal(copy(counts), estimator(COUNTS))


@pytest.mark.parametrize("estimator", SMOOTHERS, ids=name)
def test_smoothers_leave_no_zero(estimator):
    assert (estimator(TABLE) > 0).all()
    np.testing.assert_allclose(estimator([0, 0, 0, 0]), 0.25, rtol=1e-13)


def test_arguments_are_matched_by_label():
    mls = MaximumLikelihoodSet(pd.Series({"a": 3, "b": 1}))
    assert mls.contains({"b": 0.3, "a": 0.7})
    assert not mls.contains(pd.Series({"b": 0.7, "a": 0.3}))
    assert mls.select({"b": 0.3, "a": 0.7}).to_dict() == pytest.approx(
        {"a": 0.7, "b": 0.3}, rel=1e-12
    )
    stack = pd.DataFrame({"b": [0.3, 0.7], "a": [0.7, 0.3]}, index=["in", "out"])
    assert mls.contains(stack).to_dict() == {"in": True, "out": False}
    zeros = pd.DataFrame(0, index=["out", "in"], columns=["a", "b"])
    pd.testing.assert_frame_equal(MLS(stack)(zeros), stack.iloc[::-1, ::-1])


@pytest.mark.parametrize(
    ("p", "message"),
    [
        ({"a": 1.0}, "lacks the label 'b'"),
        ({"a": 0.5, "b": 0.5, "c": 0}, "has the label 'c'"),
        (pd.Series([0.5, 0.5], ["a", "a"]), "'a' is repeated"),
        ([1.0], "has length 1, but the counts have 2"),
        ([3, 1], "symbol 'a' has 3.0"),
        ([0.5, 0.4], "sums to 0.9"),
        ([-0.5, 1.5], "symbol 'a' has -0.5"),
        ([0.5, np.nan], "symbol 'b' has nan"),
        ([np.inf, 0], "symbol 'a' has inf"),
    ],
)
@pytest.mark.parametrize("method", ["contains", "check"])
def test_bad_pmfs(method, p, message):
    with pytest.raises(ValueError, match=message):
        getattr(MaximumLikelihoodSet({"a": 3, "b": 1}), method)(p)


def test_tables_where_one_distribution_belongs():
    with pytest.raises(ValueError, match="selects for each row"):
        MaximumLikelihoodSet(TABLE)
    with pytest.raises(ValueError, match=r"use contains\(\)"):
        MaximumLikelihoodSet([1, 1]).check([[0.5, 0.5]])
    with pytest.raises(ValueError, match="has 2 rows, but the counts have 4"):
        MLS(np.ones((2, 4)))(TABLE)


def test_the_set_keeps_its_own_counts():
    counts = np.array([3.0, 1.0])
    mls = MaximumLikelihoodSet(counts)
    counts[0] = mls.counts[1] = 50
    assert pickle.loads(pickle.dumps(mls)).counts.tolist() == [3, 1]
    assert repr(mls) == "<MaximumLikelihoodSet: n=4, k=2>"


def test_a_polars_table_is_matched_by_column_name():
    counts, reference = pl.DataFrame({"a": [0, 1], "b": [0, 0]}), {"b": [3, 1], "a": [1, 1]}
    estimate = MLS(pl.DataFrame(reference))(counts)
    assert estimate.columns == ["a", "b"]
    np.testing.assert_allclose(estimate, [[0.25, 0.75], [0.5, 0.5]], rtol=1e-13)
    inside = MaximumLikelihoodSet({"a": 1, "b": 0}).contains(estimate.select("b", "a"))
    assert inside.tolist() == [False, True]


def test_the_values_of_a_counter_are_counts():
    np.testing.assert_array_equal(MaximumLikelihood()(Counter("aaab").values()), [0.75, 0.25])


def test_an_unreadable_reference_is_not_taken_for_observations():
    with pytest.raises(ValueError, match=r"the reference must .* dict or Series$"):
        MaximumLikelihoodSet([1, 2]).select(AddBeta(1))


def test_xarray_is_matched_by_label_and_dimension():
    counts = xr.DataArray([0, 0, 0], {"symbol": list("abc")})
    q = xr.DataArray([0.7, 0.2, 0.1], {"symbol": list("cba")})
    np.testing.assert_allclose(MLS(q)(counts), [0.1, 0.2, 0.7], rtol=1e-13)
    np.testing.assert_allclose(
        MLS(q)([0, 0, 0]), [0.7, 0.2, 0.1], rtol=1e-13
    )  # nothing to match with
    zeros = xr.DataArray(np.zeros((2, 2)), {"row": ["u", "v"], "symbol": ["a", "b"]})
    table = zeros + np.array([[0.1, 0.9], [0.3, 0.7]])
    np.testing.assert_allclose(MLS(table[::-1, ::-1].T)(zeros), table, rtol=1e-13)
    with pytest.raises(ValueError, match="runs along 'row'"):
        MLS(table[:, 0])(zeros)


def test_an_arrow_table_is_matched_by_column_name():
    estimate = MLS(pa.table({"b": [3], "a": [1]}))(pa.table({"a": [0], "b": [0]}))
    np.testing.assert_allclose(estimate, [[0.25, 0.75]], rtol=1e-13)


def test_targets_are_matched_to_labelled_features():
    features = xr.DataArray(np.eye(3)[:2], {"feature": ["f", "g"]}, dims=("feature", "symbol"))
    targets = xr.DataArray([0.2, 0.7], {"feature": ["g", "f"]})
    estimate = MaxEntropy(features, targets=targets)([0, 0, 0])
    np.testing.assert_allclose(estimate, [0.7, 0.2, 0.1], atol=1e-12, rtol=1e-11)


def test_settings_may_be_decimals_but_not_text():
    np.testing.assert_array_equal(AddBeta(Decimal("0.5"))(COUNTS), AddBeta(0.5)(COUNTS))
    np.testing.assert_array_equal(MLS(Zipf(Decimal(2)))(COUNTS), MLS(Zipf(2))(COUNTS))
    with pytest.raises(TypeError, match="epsilon holds '1'"):
        MaxEntropy([{0}], epsilon="1")


def test_a_sparse_count_is_not_rounded_into_range():
    with pytest.raises(ValueError, match=r"symbol 0 in row 1.*2\*\*53"):
        mutual_information(sparse.csr_array([[1, 0], [2**53 + 1, 1]]))


def test_another_thread_may_be_importing_scipy_sparse(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.sparse", ModuleType("scipy.sparse"))
    assert mutual_information([[2, 0], [0, 2]], base=2) == pytest.approx(1, rel=1e-12)
