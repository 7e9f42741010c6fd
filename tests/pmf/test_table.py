from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from sklearn.metrics import mutual_info_score

from confest.pmf import MLS, MaximumLikelihood, entropy, mutual_information, table

RNG = np.random.default_rng(0)
WORDS, NUMBERS = RNG.choice(list("abcde"), 60).tolist(), RNG.integers(8, 12, 60).tolist()
COLUMNS = {
    "list": list,
    "iterator": iter,
    "numpy": np.array,
    "pandas": pd.Series,
    "category": lambda values: pd.Series(values, dtype="category"),
    "Categorical": pd.Categorical,
    "Index": pd.Index,
    "polars": pl.Series,
    "arrow": pa.array,
    "chunks": lambda values: pa.chunked_array([values[:2], values[2:]]),
    "dictionary": lambda values: pa.array(values).dictionary_encode(),
    "xarray": xr.DataArray,
}
every_column = pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)


@every_column
def test_pairs_are_counted(make):
    counted = table(make(WORDS), make(NUMBERS))
    assert counted.to_dict() == Counter(zip(WORDS, NUMBERS, strict=True))
    assert (counted.rows, counted.columns) == (tuple("abcde"), (8, 9, 10, 11))


@every_column
def test_spellings_are_merged_and_missing_labels_left_out(make):
    counted = table(make(["a", " a", "b", "", None]), make([1.0, 1.0, np.nan, 2.0, 1.0]))
    assert (counted.to_dict(), counted.counts.shape, counted.missing) == ({("a", 1): 2}, (1, 1), 3)


def test_masks_tuples_and_mixed_labels():
    counted = table(np.ma.array([1, 2, 3, 3], mask=[0, 1, 0, 0]), [("a", 1), "x", "1", 1])
    assert counted.to_dict() == {(1, ("a", 1)): 1, (3, "1"): 1, (3, 1): 1}


def test_it_is_read_as_the_crosstab_is():
    counted, frame = table(WORDS, NUMBERS), pd.crosstab(np.array(WORDS), np.array(NUMBERS))
    pd.testing.assert_frame_equal(counted.to_pandas(), frame, check_names=False)
    for estimator in None, MLS({11: 1, 10: 2, 9: 3, 8: 4}):
        assert entropy(counted, estimator) == entropy(frame, estimator).to_dict()
    assert mutual_information(counted) == mutual_information(frame)
    plug_in = mutual_information(counted, MaximumLikelihood())
    assert plug_in == pytest.approx(mutual_info_score(WORDS, NUMBERS), rel=1e-12)


def test_many_labels_stay_sparse():
    ids = np.arange(20_000)
    counted = table(ids, -ids)
    assert mutual_information(counted, MaximumLikelihood()) == pytest.approx(np.log(20_000))
    assert set(entropy(counted).values()) == {0}
    for dense in counted.to_pandas, lambda: MLS()(counted):
        with pytest.raises(ValueError, match="400,000,000 cells"):
            dense()


@pytest.mark.parametrize(
    ("first", "error", "message"),
    [
        ([1], ValueError, "first has 1 observations and second 2"),
        ([None, ""], ValueError, "no observation has both"),
        (pd.Series([1, 2], [1, 0]), ValueError, "different indexes"),
        ("ab", TypeError, "not one column"),
        ({1, 2}, TypeError, "not one column"),
        (3, TypeError, "not one column"),
        (np.eye(2), TypeError, "not one column"),
        (pd.DataFrame({"a": [1, 2], "b": [1, 2]}), TypeError, "not one column"),
        ([[1], [2]], TypeError, "more than one value a row"),
    ],
)
def test_refusals(first, error, message):
    with pytest.raises(error, match=message):
        table(first, pd.Series([1, 2]))
