import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import confest
from benchmarks.league_tables import judged, patients
from confest import exposure
from confest.ranking._streams import Batches

ADJUST = ["age", "entry"]
LOG = {"successes": "died", "by": "hospital", "adjust": ADJUST}


@pytest.fixture(scope="module")
def table():
    return patients(0, 20, 100)[0]


@pytest.mark.parametrize("events", [False, True])
@pytest.mark.parametrize(("units", "size", "order"), [(40, 300, 0.8), (300, 20, 0.4)])
def test_finds_the_best_units_though_they_get_the_hardest_cases(units, size, order, events):
    tables = [
        patients(seed, units, size, events=events) for seed in range(1200 // units)
    ]  # bounds a side
    found, *held = np.mean([judged(*each, ADJUST) for each in tables], axis=0)
    assert judged(*tables[0], [])[0] < 0
    assert found > order
    assert min(held) >= 0.98


def test_ample_counts_give_the_directly_standardised_rate():
    odds = np.outer([0.5, 1, 3], [0.1, 2])
    n = np.array([[1, 9], [5, 5], [8, 2]]) * 1e6
    rates = odds / (1 + odds)
    cells = pd.DataFrame({"unit": list("aabbcc"), "case": ["easy", "hard"] * 3})
    cells = cells.assign(n=n.ravel(), x=(n * rates).ravel())
    ranked = confest.rank(cells, "n", "x", "unit", adjust="case", ascending=True, score="mean")
    assert list(ranked.columns) == ["unit", "n", "x", "expected", "score"]
    np.testing.assert_allclose(ranked["score"], rates @ n.sum(0) / n.sum(), rtol=0.01)
    assert ranked["expected"].sum() == pytest.approx(cells["x"].sum())


def test_a_column_that_never_varies_changes_nothing(table):
    ranked = confest.rank(table.assign(one=1), **LOG | {"adjust": "one"})
    plain = confest.rank(table, successes="died", by="hospital", prior="fit")
    pd.testing.assert_frame_equal(ranked.drop(columns="expected"), plain)


def test_one_lucky_patient_does_not_lead(table):
    lucky = pd.DataFrame({"hospital": [99], "age": [900], "entry": ["u"], "died": [False]})
    ranked = confest.rank(pd.concat([table, lucky]), **LOG, ascending=True)
    assert 99 not in ranked["hospital"].head(5).tolist()


def test_the_average_is_the_observed_rate(table):
    given = confest.rank(table, **LOG, above=table["died"].mean())
    pd.testing.assert_frame_equal(confest.rank(table, **LOG, above="average"), given)
    votes = table.assign(died=table["died"] * 1, lived=1 - table["died"])
    voted = confest.rank(votes, **LOG, failures="lived", above="average")
    np.testing.assert_allclose(voted["q_value"], given["q_value"])


def test_several_keys_and_categories(table):
    whole = confest.rank(table, **LOG)
    split = table.assign(region=table["hospital"] // 5, number=table["hospital"] % 5)
    both = confest.rank(split, **LOG | {"by": ["region", "number"]})
    np.testing.assert_allclose(both["score"], whole["score"])
    best = confest.rank(split, **LOG | {"by": "number"}, within="region", top=1)
    np.testing.assert_allclose(best["score"], whole.groupby(whole["hospital"] // 5)["score"].max())


@pytest.mark.parametrize("kind", ["arrow", "batches", "polars", "lazy", "dask", "duckdb", "ibis"])
def test_every_kind_of_table_agrees(table, kind):
    table = table.assign(
        age=table["age"].mask(table.index % 9 == 0), entry=table["entry"].mask(table.index % 7 == 0)
    )
    options = LOG | {"below": "average", "details": True, "top": 8}
    arrow = pa.Table.from_pandas(table)
    if kind == "dask":
        frame = pytest.importorskip("dask.dataframe").from_pandas(table, npartitions=11)
        found = confest.rank(frame, **options).compute(scheduler="sync")
    elif kind == "lazy":
        frame = pytest.importorskip("polars").from_arrow(arrow).lazy()
        found = confest.rank(frame, **options).collect().to_pandas()
    else:
        frame = {
            "arrow": lambda: arrow,
            "batches": lambda: Batches(lambda: [arrow[:500], arrow[500:]]),
            "polars": lambda: pytest.importorskip("polars").from_arrow(arrow),
            "duckdb": lambda: pytest.importorskip("duckdb").from_arrow(arrow),
            "ibis": lambda: pytest.importorskip("ibis").memtable(arrow),
        }[kind]()
        found = confest.rank(frame, **options).to_pandas()
    pd.testing.assert_frame_equal(found, confest.rank(table, **options), rtol=5e-3)


def test_units_and_tables_that_say_nothing(table):
    gaps = table.assign(died=(table["died"] * 1.0).mask(table["hospital"] == 3))
    last = confest.rank(gaps, **LOG).iloc[-1]
    assert last["hospital"] == 3
    assert last[["expected", "score"]].isna().all()
    assert not confest.rank(table.assign(died=0), **LOG)["expected"].any()
    assert confest.rank(table.head(0), **LOG).empty


def test_expected_events_add_up():
    table = patients(0, 20, 100, events=True)[0]
    ranked = exposure.rank(table, "years", "died", "hospital", adjust=ADJUST)
    assert ranked["expected"].sum() == pytest.approx(table["died"].sum())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": None}, "needs by="),
        ({"adjust": "hospital"}, "both adjust= and by="),
        ({"adjust": "died"}, "'died'"),
        ({"adjust": "agee"}, "'agee'"),
        ({"adjust": "beds"}, "one value in each group"),
        ({"adjust": "endless"}, "infinite"),
        ({"adjust": "day"}, "convert it"),
        ({"adjust": "expected"}, "clashes"),
        ({"prior": confest.PriorModel(["beds"])}, "one prior"),
        ({"adjust": None, "prior": confest.PriorModel(["entry"])}, "adjust="),
    ],
)
def test_refusals(table, options, message):
    day = pd.Timestamp("2020-01-01")
    table = table.assign(beds=table["hospital"] % 3, endless=np.inf, day=day, expected=1)
    with pytest.raises((ValueError, TypeError), match=message):
        confest.rank(table, **LOG | options)
