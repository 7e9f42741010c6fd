"""Whatever takes counts reads them alike, be they trials, exposures or ratings."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from tests.contract.columns import COLUMNS, EXACT, LAZY, NULLABLE, TEXT, in_memory
from tests.contract.entries import (
    DRAWS,
    ELEMENTWISE,
    PAIRS,
    RANKS,
    SUMMARIES,
    TABLES,
    across,
    family,
)

# Arrow's own cast takes the decimal 15 to the double below it.
N, X = [20, 35, 15, 8, 127], [2, 14, 15, 0, 64]
NO_COUNTS = [(-1, 0), (5, -1), (np.inf, 1), (np.inf, np.inf)]
INVALID = {
    "rates": [*NO_COUNTS, (3, 10), (2**53 + 2, 1)],
    "exposure": [*NO_COUNTS, (0, 1), (1, 2**53 + 2)],
    "ratings": [*NO_COUNTS, (2**53, 2), (1, 2**53 + 2)],
}
LARGEST = {"rates": (2**53, 2**53 - 9), "exposure": (2**54, 2**53), "ratings": (2**53, 0)}
ONE_TOO_MANY = {"rates": (2**53 + 1, 1), "exposure": (1, 2**53 + 1), "ratings": (2**53 + 1, 0)}
BOUNDS = ["lower_bound", "Laplace()", "exposure.lower_bound"]

elementwise = pytest.mark.parametrize("call", ELEMENTWISE.values(), ids=ELEMENTWISE)


@cache
def expected(entry):
    return in_memory(PAIRS[entry](pd.Series(N), pd.Series(X)))


@across(PAIRS, COLUMNS)
def test_every_column_gives_the_same_bits(entry, kind):
    make = COLUMNS[kind]
    assert_array_equal(in_memory(PAIRS[entry](make(N), make(X))), expected(entry), strict=True)


@across(PAIRS, ["pandas arrow decimal", "polars decimal", "arrow decimal"])
def test_a_decimal_equals_the_integer_beside_it(entry, kind):
    plain = {"pandas": pd.Series, "polars": pl.Series, "arrow": EXACT["arrow"]}[kind.split()[0]]
    for n, x in (EXACT[kind](N), plain(X)), (plain(N), EXACT[kind](X)):
        assert_array_equal(in_memory(PAIRS[entry](n, x)), expected(entry))


@across(BOUNDS, sorted(COLUMNS.keys() - LAZY.keys()))
def test_every_column_goes_with_a_plain_array(entry, kind):
    for n, x in (COLUMNS[kind](N), np.array(X)), (np.array(N), COLUMNS[kind](X)):
        assert_array_equal(in_memory(PAIRS[entry](n, x)), expected(entry), strict=True)


@across([*ELEMENTWISE, *DRAWS, *SUMMARIES, *RANKS], NULLABLE)
def test_a_missing_count_changes_no_other_row(entry, kind):
    make = NULLABLE[kind]
    found = in_memory(PAIRS[entry](make([*N, None, 7, 0, None]), make([*X, 1, None, None, None])))
    assert_array_equal(found, np.append(expected(entry), [np.nan] * 4 * (entry not in SUMMARIES)))


@across(PAIRS, EXACT)
def test_no_count_is_rounded_into_range(entry, kind):
    make, (n, x) = EXACT[kind], ONE_TOO_MANY[family(entry)]
    for beside in 3, None:
        with pytest.raises(ValueError, match=r"2\*\*53"):
            PAIRS[entry](make([*N, n, beside]), make([*X, x, beside]))


@across([*BOUNDS, "ratings.lower_bound", *RANKS], EXACT)
def test_the_largest_count_is_taken(entry, kind):
    make, (n, x) = EXACT[kind], LARGEST[family(entry)]
    found = in_memory(PAIRS[entry](make([n, None, 5]), make([x, 1, None])))[0]
    # So many counts leave no doubt. A rating's lowest level is 1.
    assert found == pytest.approx(1 if family(entry) == "ratings" else x / n, rel=1e-7)


@across(PAIRS, TEXT)
def test_text_is_refused(entry, kind):
    make = TEXT[kind]
    with pytest.raises(TypeError, match="convert it"):
        PAIRS[entry](make(["10", "20"]), make(["3", "4"]))


@pytest.mark.parametrize("entry", PAIRS)
def test_invalid_counts_are_named(entry):
    for n, x in INVALID[family(entry)]:
        with pytest.raises(ValueError, match=r"position 1\b"):
            PAIRS[entry](pd.Series([10, n]), pd.Series([3, x]))


@pytest.mark.parametrize("entry", [entry for entry in PAIRS if family(entry) == "rates"])
def test_swapped_counts_are_recognised(entry):
    with pytest.raises(ValueError, match="swapped"):
        PAIRS[entry](pd.Series(X), pd.Series(N))


@pytest.mark.parametrize("entry", PAIRS)
def test_series_pair_by_label(entry):
    n, x = pd.Series(N, list("abcde")), pd.Series(X, list("abcde"), dtype="Int64")
    if entry in TABLES:  # labels would name the rows of a plot
        n, x = n.reset_index(drop=True), x.reset_index(drop=True)
    assert_array_equal(in_memory(PAIRS[entry](n, x[::-1])), expected(entry))


@pytest.mark.parametrize("entry", ELEMENTWISE)
def test_invalid_counts_give_nan_only_on_request(entry):
    call, invalid = ELEMENTWISE[entry], INVALID[family(entry)]
    n, x = zip((10, 3), *invalid, strict=True)
    wanted = [call(10, 3)] + [np.nan] * len(invalid)
    assert_array_equal(call(n, x, invalid="nan"), wanted)
    for make in LAZY.values():
        assert_array_equal(call(make(n), make(x), invalid="nan").compute(), wanted)
        with pytest.raises(ValueError, match="invalid counts"):
            call(make(n), make(x)).compute()


@pytest.mark.parametrize("entry", DRAWS)
def test_an_invalid_count_or_prior_gives_no_draw(entry):
    call = DRAWS[entry]
    n, x = zip((10, 3), *INVALID[family(entry)], strict=True)
    assert_array_equal(call(n, x, invalid="nan"), [call(10, 3)] + [np.nan] * (len(n) - 1))
    prior = np.array([[2, 0, -1, np.inf, 1, 1], [3, 1, 1, 1, -1, np.inf]])
    found = call(10, 3, prior=prior, invalid="nan")
    assert_array_equal(found, [call(10, 3, prior=(2, 3))] + [np.nan] * 5)
    with pytest.raises(ValueError, match="invalid prior at position 1"):
        call(10, 3, prior=prior)


@elementwise
def test_scalars_and_shapes(call):
    scores = call(N, X)
    assert type(call(20, 2)) is np.float64
    assert call(n=20, x=2) == scores[0]
    assert_array_equal(call(N[::-1], X[::-1]), scores[::-1])
    assert_array_equal(call([[20], [20]], [0, 2, 20]), [[call(20, x) for x in (0, 2, 20)]] * 2)
    assert call([], []).shape == (0,)


@elementwise
def test_small_types_do_not_wrap(call):
    assert_array_equal(call([True, True], [False, True]), call([1, 1], [0, 1]))
    assert_array_equal(call(np.uint8([255]), np.uint8([255])), call([255], [255]))


@elementwise
def test_inputs_are_left_alone(call):
    n, x = np.array([4.0, 2.0, np.nan]), np.array([0.0, -3.0, 1.0])
    call(n, x, invalid="nan")
    assert_array_equal([n, x], [[4, 2, np.nan], [0, -3, 1]])


@elementwise
def test_results_keep_their_container(call):
    wanted = [call(10, 3), None]
    frame = pl.DataFrame({"n": [10, 10], "x": [3, None]})
    assert call(frame["n"], frame["x"]).to_list() == wanted
    lazy = frame.lazy().select(score=call(pl.col("n"), pl.col("x")))
    assert lazy.collect()["score"].to_list() == wanted
    assert call([10, 10], np.ma.array([3, 99], mask=[False, True])).tolist() == wanted
    scores = call(pd.Series({"a": 10, "b": 5}), pd.Series({"b": None, "a": 3}, dtype="Int64"))
    assert scores["a"] == wanted[0]
    assert scores["b"] is pd.NA
    scores = call(xr.DataArray([10, 20], {"item": ["a", "b"]}), xr.DataArray([0, 3, 7], dims="day"))
    assert scores.dims == ("item", "day")
    assert scores.sel(item="b")[1] == call(20, 3)
