"""One contract for every estimator, and the matching of labels."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from confest import MaximumLikelihoodSet
from confest.pmf import MLS, AddBeta, GoodTuring, MaxEntropy, MaximumLikelihood

SMOOTHERS = [AddBeta(0.5), GoodTuring(), MLS(), MLS("zipf"), MaxEntropy([[1, 1, 0, 0]], penalty=1)]
ESTIMATORS = [MaximumLikelihood(), *SMOOTHERS]
COUNTS = np.array([255, 1, 0, 2])
TABLE = np.array([COUNTS, [1, 1, 1, 1], [0, 0, 9, 0], [3, 4, 5, 6]])


def name(value):
    return type(value).__name__


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name)
class TestContract:
    def test_any_array_gives_the_same_pmf(self, estimator):
        expected = estimator(COUNTS)
        unaligned = np.frombuffer(b" " + COUNTS.astype(float).tobytes(), offset=1)
        typed = [COUNTS.astype(dtype) for dtype in ("u1", ">i4", "f4", object)]
        strided = np.repeat(COUNTS[::-1], 2).astype(float)[::-2]
        for counts in [*typed, unaligned, strided, tuple(COUNTS), pl.Series(COUNTS)]:
            np.testing.assert_array_equal(estimator(counts), expected)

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
    np.testing.assert_allclose(estimator([0, 0, 0, 0]), 0.25)


@pytest.mark.parametrize("user", [MaximumLikelihoodSet, *ESTIMATORS], ids=name)
def test_bad_counts(user):
    for counts, message in [
        ({"a": 1, "b": -1}, "count of symbol 'b' is -1.0"),
        ([1, np.nan], "symbol 1 is nan"),
        ([1, np.inf], "symbol 1 is inf"),
        ([1, 2**54], r"from 0 to 2\*\*53"),
        ([1, None], "symbol 1 is nan"),
        (np.ma.array([1, 2], mask=[0, 1]), "symbol 1 is nan"),
        (pd.Series([1, pd.NA], dtype="Int64"), "symbol 1 is nan|none missing"),
        (pd.DataFrame({"a": [1, -2]}, index=["x", "y"]), "symbol 'a' in row 'y'"),
        (["a", "b"], "collections.Counter"),
        ([1j, 2], "one number a symbol"),
        ([[1, 2], [3]], "one number a symbol"),
        ({"a": [1, 2]}, "each symbol to one number"),
        ([], "no symbols"),
        (3, "0 dimensions"),
    ]:
        with pytest.raises(ValueError, match=message):
            user(counts)


def test_arguments_are_matched_by_label():
    mls = MaximumLikelihoodSet(pd.Series({"a": 3, "b": 1}))
    assert mls.contains({"b": 0.3, "a": 0.7})
    assert not mls.contains(pd.Series({"b": 0.7, "a": 0.3}))
    assert mls.select({"b": 0.3, "a": 0.7}).to_dict() == pytest.approx({"a": 0.7, "b": 0.3})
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
    np.testing.assert_allclose(estimate, [[0.25, 0.75], [0.5, 0.5]])
    inside = MaximumLikelihoodSet({"a": 1, "b": 0}).contains(estimate.select("b", "a"))
    assert inside.tolist() == [False, True]


def test_the_values_of_a_counter_are_counts():
    np.testing.assert_array_equal(MaximumLikelihood()(Counter("aaab").values()), [0.75, 0.25])


def test_an_unreadable_reference_is_not_taken_for_observations():
    with pytest.raises(ValueError, match=r"the reference must .* dict or Series$"):
        MaximumLikelihoodSet([1, 2]).select(AddBeta(1))
