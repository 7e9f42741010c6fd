"""The range of places that a row could hold, against known rates and against enumeration."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from confest import compare, exposure, rank, ratings
from confest.ranking._native import counts_below
from tests.ranking.test_defaults import KINDS, STARS, in_memory, rates


@pytest.mark.parametrize("ascending", [False, True])
@pytest.mark.parametrize(("size", "most"), [(10, 1), (100, 0.93), (400, 0.925), (4000, 0.92)])
def test_the_true_place_is_covered(size, most, ascending):
    table = rates(4000, 6, 14).assign(league=np.arange(4000) % (4000 // size))
    table["place"] = table.groupby("league").truth.rank(ascending=ascending)
    found = rank(table, "n", "x", ranks=True, alpha=0.9, within="league", ascending=ascending)
    assert 0.885 <= found.place.between(found.rank_low, found.rank_high).mean() <= most


def test_two_rows_share_the_places_unless_one_is_surely_ahead():
    for x, expected in (58, [[1, 2], [1, 2]]), (75, [[1, 1], [2, 2]]):
        assert (compare(100, 50, 100, x, prior=(1, 1)).probability > 0.995) == (x == 75)
        found = rank(pd.DataFrame({"n": 100, "x": [50, x]}), "n", "x", ranks=True, prior=(1, 1))
        assert found[["rank_low", "rank_high"]].to_numpy().tolist() == expected


@pytest.mark.parametrize("rows", [3, 200])
def test_rows_that_cannot_be_told_apart_can_hold_any_place(rows):
    table = pd.DataFrame({"n": [0] * rows, "x": 0})
    for options in {"prior": (1e-300, 1)}, {"alpha": 1}:
        found = rank(table, "n", "x", ranks=True, **options)
        assert (found.rank_low.max(), found.rank_high.min()) == (1, rows)


def test_a_missing_row_has_no_place_and_takes_none():
    found = rank(pa.table({"n": [None, 900, 900], "x": [1, 5, 800]}), "n", "x", ranks=True)
    assert found["rank_low"].to_pylist() == found["rank_high"].to_pylist() == [1, 2, None]
    assert found["rank_low"].type == pa.int64()


@pytest.mark.parametrize("by", [None, "k"])
@pytest.mark.parametrize("family", ["rates", "exposures", "ratings"])
def test_every_kind_of_table_gets_the_same_places(family, by):
    table = rates(150, 6, 14).assign(k=np.arange(150) % 20, s1=1, s2=lambda t: t.x, s3=50)

    def call(frame):
        if family == "ratings":
            return ratings.rank(frame, STARS, by=by, ranks=True, top=9)
        return (rank if family == "rates" else exposure.rank)(
            frame, "n", "x", by, ranks=True, top=9
        )

    expected = call(table)[["rank_low", "rank_high"]].to_numpy(int)
    assert expected.max() > 3
    for made in KINDS.values():
        found = in_memory(call(made(table)))
        assert found[["rank_low", "rank_high"]].to_numpy(int).tolist() == expected.tolist()


@pytest.mark.parametrize("size", [0, 3, 4, 501])
def test_the_compiled_count_is_numpys(size):
    rng = np.random.default_rng(size)
    points, values = (np.sort(rng.integers(0, 40, k)).astype(float) for k in (90, size))
    assert counts_below(points, values).tolist() == values.searchsorted(points).tolist()
