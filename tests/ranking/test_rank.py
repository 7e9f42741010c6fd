import itertools
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from confest import MLE, Laplace, LowerBound, lower_bound, rank
from confest.ranking import recall_by_rank

LIBRARIES = {
    "pandas": pd.DataFrame,
    "pandas-nullable": lambda data: pd.DataFrame(data).convert_dtypes(),
    "pandas-arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars-lazy": pl.LazyFrame,
    "arrow": pa.table,
    "narwhals": lambda data: nw.from_native(pl.DataFrame(data)),
}


@pytest.fixture(params=LIBRARIES)
def table(request):
    return LIBRARIES[request.param]


def columns(frame):
    table = nw.from_native(frame).lazy().collect()
    return table.to_arrow().select(table.columns).to_pydict()


def test_best_first_ties_stable_missing_last(table):
    frame = table({"id": list("abcdef"), "n": [1, None, 100, 1, 0, 5], "x": [1, 2, 90, 1, 0, None]})
    before = columns(frame)
    ranked = rank(frame, trials="n", successes="x")
    assert type(ranked) is type(frame)
    assert columns(ranked) == {
        "id": list("cadebf"),
        "n": [100, 1, 1, 0, None, 5],
        "x": [90, 1, 1, 0, 2, None],
        "score": [*lower_bound([100, 1, 1, 0], [90, 1, 1, 0]), None, None],
    }
    assert columns(frame) == before


@pytest.mark.parametrize("top", [None, 0, 1, 37, 290, 1000])
@pytest.mark.parametrize("by", [None, ["a", "b"]])
def test_matches_plain_python(table, by, top):
    rng = np.random.default_rng(0)
    n = rng.integers(0, 4, 300)
    data = {"a": rng.integers(0, 9, 300), "b": rng.integers(0, 9, 300), "n": n}
    data["x"] = rng.integers(0, n + 1)
    rows = list(zip(*(values.tolist() for values in data.values()), strict=True))
    if by:
        sums = {}
        for a, b, trials, successes in rows:
            sums[a, b] = sums.get((a, b), 0) + np.array([trials, successes])
        rows = [(*key, *total) for key, total in sums.items()]
    rows = [(*row, row[3] / row[2] if row[2] else None) for row in rows]
    rows.sort(key=lambda row: 1 if row[4] is None else -row[4])
    ranked = columns(rank(table(data), "n", "x", by=by, estimator=MLE(), top=top))
    assert list(zip(*ranked.values(), strict=True)) == rows[:top]


@pytest.mark.parametrize("top", [None, 500])
def test_order_of_any_scores(top):
    rng = np.random.default_rng(0)
    neighbours = 0.5 + np.arange(40) * 2.0**-53
    pool = [*neighbours, *-neighbours, 0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 5e-324]
    scores = rng.choice(pool, 3000)
    frame = pd.DataFrame({"n": np.ones(3000), "x": 0})
    ranked = rank(frame, "n", "x", estimator=lambda n, x: scores, top=top)
    assert list(ranked.index) == list(np.argsort(-scores, kind="stable")[:top])


def test_groups_skip_incomplete_rows_and_keep_missing_keys(table):
    data = {"k": ["b", "a", None, "a", None], "n": [None, 2, 3, 50, 5], "x": [1, 2, 0, None, 1]}
    ranked = rank(table(data | {"score": [0] * 5}), "n", "x", by="k", estimator=Laplace())
    assert columns(ranked) == {
        "k": ["a", None, "b"],
        "n": [2, 8, 0],
        "x": [2, 1, 0],
        "score": [0.75, 0.2, None],
    }


def test_small_types_do_not_overflow(table):
    data = {"k": [1] * 300, "n": np.full(300, 200, np.uint8), "x": np.ones(300, bool)}
    ranked = columns(rank(table(data), "n", "x", by="k"))
    assert (ranked["n"], ranked["x"]) == ([60_000], [300])
    assert isinstance(ranked["x"][0], int)


def test_sums_past_the_limit(table):
    with pytest.raises(ValueError, match=r"'n' sums to .* limit is 2\*\*53"):
        columns(rank(table({"k": [1] * 2048, "n": [2**53] * 2048, "x": [1] * 2048}), "n", "x", "k"))


@pytest.mark.parametrize("by", [None, "k"])
def test_empty_table(table, by):
    empty = np.array([], dtype=int)
    ranked = rank(table({"k": empty, "n": empty, "x": empty}), "n", "x", by=by)
    assert columns(ranked) == {"k": [], "n": [], "x": [], "score": []}


@pytest.mark.parametrize("by", [None, "k"])
def test_a_bad_row_is_named_even_if_its_group_hides_it(table, by):
    frame = table({"k": [1, 1], "n": [100, 2], "x": [1, 3]})
    with pytest.raises(ValueError, match=r"trials='n' and successes='x'.*position 1"):
        columns(rank(frame, "n", "x", by=by))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"trials": "Views"}, r"trials='Views' is not a column.*did you mean 'views'"),
        ({"by": ["ad", "day"]}, r"by='day' is not a column.*'ad', 'views', 'clicks'"),
        ({"successes": "views"}, "'views' is given twice"),
        ({"by": "clicks"}, "'clicks' is given twice"),
        ({"trials": "ad"}, "'ad' holds String"),
        ({"trials": [3]}, "takes a column's name"),
        ({"top": -1}, "top is -1"),
        ({"top": 2.5}, "top is 2.5"),
        ({"estimator": LowerBound}, r"such as confest.LowerBound\(\)"),
        ({"estimator": "wilson"}, "estimator is 'wilson'"),
        ({"estimator": lambda n, x: [1, 2]}, "2 scores for 1 rows"),
    ],
)
def test_bad_arguments(table, settings, cause):
    frame = table({"ad": ["a"], "views": [3], "clicks": [1]})
    with pytest.raises((ValueError, TypeError), match=cause):
        columns(rank(frame, **{"trials": "views", "successes": "clicks"} | settings))


def test_errors_suggest_no_option_that_rank_lacks():
    with pytest.raises(ValueError, match="or leave such rows out with invalid='skip'") as caught:
        rank(pd.DataFrame({"n": [3], "x": [-1]}), "n", "x")
    assert "nan" not in str(caught.value)


def test_a_score_column_clashes(table):
    with pytest.raises(ValueError, match="already has a column 'score'"):
        rank(table({"n": [3], "x": [1], "score": [9]}), "n", "x")


def test_other_objects_are_refused():
    with pytest.raises(TypeError, match="not a dict"):
        rank({"n": [3], "x": [1]}, "n", "x")


def test_pandas_rows_keep_their_labels():
    frame = pd.DataFrame({"n": [9, 9, 9], "x": [1, 5, 3]}, index=["a", "b", "a"])
    ranked = rank(frame, "n", "x", estimator=MLE())
    assert list(ranked.score.items()) == [("b", 5 / 9), ("a", 3 / 9), ("a", 1 / 9)]


def test_pandas_numbered_columns_and_unused_categories():
    frame = pd.DataFrame({2: pd.Categorical(list("aba"), list("abc")), 0: [4, 4, 4], 1: [0, 3, 2]})
    ranked = rank(frame, 0, 1, by=2, estimator=MLE())
    assert ranked.to_dict("list") == {2: ["b", "a"], 0: [4, 8], 1: [3, 2], "score": [0.75, 0.25]}
    assert list(rank(frame, 0, 1).index) == [1, 2, 0]


def test_pandas_numbers_held_as_objects():
    frame = pd.DataFrame({"n": [4, None, 2], "x": [1, 1, 2]}, dtype=object)
    assert list(rank(frame, "n", "x").index) == [2, 0, 1]


def test_arrow_chunks_decimals_and_dictionaries():
    parts = [
        pa.table({"k": pa.array(keys).dictionary_encode(), "n": [Decimal("2.5")] * 2, "x": [1, 2]})
        for keys in (["a", "b"], ["c", "a"])
    ]
    ranked = rank(pa.concat_tables(parts), "n", "x", by="k", estimator=MLE()).to_pydict()
    assert (ranked["k"], ranked["score"]) == (["b", "a", "c"], [0.8, 0.6, 0.4])


@pytest.mark.parametrize("by", [None, "k"])
def test_arrow_string_views(by):
    table = pa.table({"k": pa.array(["a", "b"], pa.string_view()), "n": [4, 4], "x": [1, 3]})
    assert rank(table, "n", "x", by)["k"].to_pylist() == ["b", "a"]


def test_polars_key_named_like_a_pattern():
    with pytest.raises(ValueError, match="as a pattern"):
        rank(pl.DataFrame({"^k$": [1, 2], "n": [4, 4], "x": [1, 3]}), "n", "x", by="^k$")


def test_polars_wide_integers():
    frame = pl.DataFrame({"n": [4, 4], "x": [1, 3]}).cast(pl.Int128)
    assert rank(frame, "n", "x")["x"].to_list() == [3, 1]


def test_later_steps_of_a_polars_query_follow_the_ranking():
    ranked = rank(pl.LazyFrame({"n": [9, 9, 9], "x": [1, 5, 3]}), "n", "x", top=2)
    assert ranked.filter(pl.col("x") < 5).select("x").collect()["x"].to_list() == [3]
    assert ranked.head(1).collect()["x"].to_list() == [5]


@pytest.mark.parametrize("seed", range(10))
def test_recall_is_the_mean_over_every_order_of_ties(seed):
    rng = np.random.default_rng(seed)
    scores = rng.choice([0.1, 0.5, np.inf, np.nan], 6)
    relevant = np.append(rng.random(5) < 0.5, True)
    curves = []
    for shuffle in map(np.array, itertools.permutations(range(6))):
        order = shuffle[np.argsort(-scores[shuffle], kind="stable")]
        curves.append(np.cumsum(relevant[order] & ~np.isnan(scores[order])) / relevant.sum())
    assert_allclose(recall_by_rank(scores, relevant), np.mean(curves, axis=0))


def test_recall_with_nothing_scored():
    assert recall_by_rank([np.nan, np.nan], [1, 0]).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("relevant", "cause"), [([1], "one of each"), ([0, 2], "True or False"), ([0, 0], "undefined")]
)
def test_recall_refuses(relevant, cause):
    with pytest.raises(ValueError, match=cause):
        recall_by_rank([0.1, 0.2], relevant)


def test_recall_pairs_series_by_label():
    scores = pd.Series({"good": 0.9, "bad": 0.1})
    assert recall_by_rank(scores, pd.Series({"bad": False, "good": True})).tolist() == [1, 1]


def test_arrow_views_inside_lists_and_records():
    others = {"tags": [["a"], ["b"]], "maker": [{"name": "c"}, {"name": "d"}]}
    frame = pa.table(pl.DataFrame(others | {"n": [3, 10], "x": [1, 9]}))
    ranked = rank(frame, "n", "x").select(list(others))
    assert ranked.to_pydict() == {name: cells[::-1] for name, cells in others.items()}
    with pytest.raises(TypeError, match="by= needs plain values"):
        rank(frame, "n", "x", by="tags")


def test_arrow_groups_by_uuid():
    ids = pa.array([b"a" * 16, b"b" * 16, b"b" * 16], pa.uuid())
    ranked = rank(pa.table({"id": ids, "n": [3, 10, 10], "x": [1, 9, 8]}), "n", "x", by="id")
    assert ranked["id"].to_pylist() == [ids[1].as_py(), ids[0].as_py()]
    assert ranked["x"].to_pylist() == [17, 1]
