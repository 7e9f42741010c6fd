"""Whatever takes one count a symbol reads them as the bounds read theirs."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from tests.contract.columns import COLUMNS, EXACT, NULLABLE, TEXT
from tests.contract.entries import MATCHED, SYMBOLS, flat

COUNTS = [127, 1, 0, 15]
LABELLED = {
    "dict": lambda values, labels: dict(zip(labels, values, strict=True)),
    "pandas": lambda values, labels: pd.Series(values, list(labels)),
    "xarray": lambda values, labels: xr.DataArray(values, {"symbol": list(labels)}),
}

every_entry = pytest.mark.parametrize("call", SYMBOLS.values(), ids=SYMBOLS)


@every_entry
def test_every_column_gives_the_same_bits(call):
    expected = flat(call(COUNTS))
    for kind, make in COLUMNS.items():
        assert_array_equal(flat(call(make(COUNTS))), expected, kind, strict=True)
    assert_array_equal(flat(call([127, 1, -0.0, 15])), expected)


@every_entry
def test_a_missing_count_is_refused(call):
    for make in NULLABLE.values():
        with pytest.raises(ValueError, match="symbol 1 is nan"):
            call(make([1, None, 2, 3]))


@every_entry
def test_no_count_is_rounded_into_range(call):
    for make in [*EXACT.values(), np.array, np.uint64, pd.Series, lambda v: [*v[:3], 0.5]]:
        with pytest.raises(ValueError, match=r"symbol 2 .* from 0 to 2\*\*53"):
            call(make([1, 2, 2**53 + 1, 3]))


@every_entry
def test_text_is_refused(call):
    for make in TEXT.values():
        with pytest.raises(TypeError, match="not a real number"):
            call(make(["3", "1", "0", "2"]))


@every_entry
def test_bad_counts_are_named(call):
    for counts, message in [
        ({"a": 1, "b": -1}, "count of symbol 'b' is -1.0"),
        ([1, np.nan], "symbol 1 is nan"),
        ([1, np.inf], "symbol 1 is inf"),
        ([1, 2**54], r"from 0 to 2\*\*53"),
        (pd.DataFrame({"a": [1, -2]}, index=["x", "y"]), "symbol 'a' in row 'y'"),
        (["a", "b"], "collections.Counter"),
        ([1j, 2], "one number a symbol"),
        ([[1, 2], [3]], "one number a symbol"),
        ({"a": [1, 2]}, "each symbol to one number"),
        ([], "no symbols"),
        (3, "0 dimensions"),
    ]:
        with pytest.raises(ValueError, match=message):
            call(counts)


@pytest.mark.parametrize("call", MATCHED.values(), ids=MATCHED)
def test_labels_decide_what_pairs(call):
    expected = flat(call([2, 1, 0], [0.1, 0.2, 0.7]))
    assert not np.array_equal(flat(call([2, 1, 0], [0.7, 0.2, 0.1])), expected)
    for one in LABELLED.values():
        for other in LABELLED.values():
            found = call(one([2, 1, 0], "abc"), other([0.7, 0.2, 0.1], "cba"))
            assert_array_equal(flat(found), expected)
            with pytest.raises(ValueError, match="lacks the label 'a'"):
                call(one([2, 1, 0], "abc"), other([0.7, 0.2, 0.1], "cbz"))
