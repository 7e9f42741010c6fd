"""Ranking Dask DataFrames, in this process and on a cluster of worker processes."""

import os
import sys
import weakref
from datetime import date
from types import ModuleType

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Event, Queue
from pandas.testing import assert_frame_equal

from confest import MLE, LowerBound, PriorModel, rank
from confest.ranking import _partitions
from tests.cluster import PATIENCE, cluster_client


@pytest.fixture(scope="module")
def frame():
    """Many ties, and missing keys, counts and scores."""
    rng = np.random.default_rng(0)
    n = rng.integers(0, 4, 2000)
    data = {
        "item": pd.array(
            [f"item {k}" if k else None for k in rng.integers(0, 400, n.size)], "string[pyarrow]"
        ),
        "shop": rng.integers(0, 3, n.size),
        "n": n,
        "x": pd.array(rng.integers(0, n + 1), dtype="Int64"),
    }
    data["x"][::17] = None
    return pd.DataFrame(data)


@pytest.fixture(scope="module")
def client():
    """With the scheduler's queue off, as the manual advises where a worker may be lost."""
    with (
        dask.config.set({"distributed.scheduler.worker-saturation": "inf"}),
        cluster_client(2) as client,
    ):
        yield client


def assert_same(result, expected, by):
    if by:  # each partition of groups is numbered from 0
        result = result.reset_index(drop=True)
    assert_frame_equal(result, expected, check_exact=True)


@pytest.mark.parametrize("by", [None, ["shop", "item"]])
@pytest.mark.parametrize(
    ("partitions", "top"), [(1, None), (1, 25), (9, None), (3, 0), (9, 25), (3, 5000)]
)
def test_equals_the_local_ranking(frame, partitions, by, top):
    ranked = rank(dd.from_pandas(frame, npartitions=partitions), "n", "x", by, MLE(), top)
    assert isinstance(ranked, dd.DataFrame)
    expected = rank(frame, "n", "x", by, MLE(), top)
    assert ranked.dtypes.to_dict() == expected.dtypes.to_dict()
    assert_same(ranked.compute(scheduler="sync"), expected, by)


@pytest.mark.parametrize("by", [None, "item"])
@pytest.mark.parametrize("rows", ["n == 0", "n > 99", "index > 1500", "index == 7"])
def test_empty_partitions_and_no_scores(frame, rows, by):
    parts = dd.from_pandas(frame, npartitions=3).query(rows)
    result = rank(parts, "n", "x", by, MLE()).compute(scheduler="sync")
    assert_same(result, rank(frame.query(rows), "n", "x", by, MLE()), by)


@pytest.mark.parametrize("top", [None, 30])
@pytest.mark.parametrize("by", [None, "item"])
def test_later_steps_follow_the_ranking(frame, tmp_path, by, top):
    dd.from_pandas(frame, npartitions=4).to_parquet(tmp_path)
    ranked = rank(dd.read_parquet(tmp_path), "n", "x", by, top=top)
    expected = rank(frame, "n", "x", by, top=top)
    with dask.config.set(scheduler="sync"):
        assert len(ranked) == len(expected)
        assert list(ranked.head(3).score) == list(expected.score[:3])
        assert list(ranked[ranked.n > 2].n.compute()) == list(expected[expected.n > 2].n)


def test_ties_are_spread_over_the_partitions():
    parts = dd.from_pandas(pd.DataFrame({"n": np.ones(8000), "x": 1}), npartitions=4)
    sizes = rank(parts, "n", "x").map_partitions(len).compute(scheduler="sync")
    assert sizes.between(1500, 2500).all()


def test_an_index_of_two_levels_is_kept(frame):
    sums = dd.from_pandas(frame.dropna(), npartitions=2).groupby(["shop", "item"]).sum(split_out=2)
    with dask.config.set({"scheduler": "sync", "dataframe.shuffle.method": "tasks"}):
        assert_frame_equal(rank(sums, "n", "x").compute(), rank(sums.compute(), "n", "x"))


def test_keys_whose_categories_differ_by_partition(frame):
    parts = dd.from_pandas(frame, npartitions=3).astype({"item": "category"})
    result = (
        rank(parts, "n", "x", "item").compute(scheduler="sync").astype({"item": "string[pyarrow]"})
    )
    assert_same(result, rank(frame, "n", "x", "item"), "item")


def test_nothing_is_computed_until_asked_and_then_once(frame):
    scored = []

    def counting(n, x):
        scored.append(n.size)
        return x

    ranked = rank(dd.from_pandas(frame, npartitions=3), "n", "x", estimator=counting)
    with dask.config.set(scheduler="sync"):
        assert (ranked.npartitions, scored) == (3, [])
        ranked.compute()
    assert sum(scored) == len(frame)


def test_columns_are_checked_at_once_and_counts_when_computed(frame):
    parts = dd.from_pandas(frame, npartitions=3)
    with pytest.raises(ValueError, match="not a column"):
        rank(parts, "views", "x")
    with pytest.raises(TypeError, match="'item' holds String"):
        rank(parts, "item", "x")
    swapped = rank(parts, "x", "n", by="item", top=3)
    with pytest.raises(ValueError, match=r"partition \d, with trials='x' and successes='n'"):
        swapped.compute(scheduler="sync")


@pytest.mark.parametrize("top", [None, 25])
@pytest.mark.parametrize("by", [None, "item"])
def test_on_a_cluster(client, frame, by, top):
    here = os.getpid()

    def on_workers_only(n, x):
        assert os.getpid() != here
        return LowerBound()(n, x)

    with client.as_current(), dask.config.set(scheduler=client):
        ranked = rank(dd.from_pandas(frame, npartitions=6), "n", "x", by, on_workers_only, top)
        result = client.compute(ranked).result(PATIENCE)
    assert_same(result, rank(frame, "n", "x", by, top=top), by)


@pytest.mark.parametrize("by", [None, "item"])
@pytest.mark.parametrize("prior", [lambda: (2, 3), lambda: PriorModel(groups=["shop"])])
def test_every_argument_on_a_cluster(client, frame, by, prior):
    frame = frame.assign(n=frame.n.mask((frame.index % 100 == 1) & frame.x.notna(), -1))
    settings = {"top": 4, "within": "shop", "ascending": True, "details": True, "invalid": "skip"}
    settings["below"] = "average"
    skipped = f"skipped {(frame.n < 0).sum()} rows"
    with pytest.warns(UserWarning, match=skipped):
        expected = rank(frame, "n", "x", by, prior=prior(), **settings)
    parts = dd.from_pandas(frame, npartitions=4)
    with client.as_current(), dask.config.set(scheduler=client):  # noqa: SIM117
        with pytest.warns(UserWarning, match=skipped):
            result = rank(parts, "n", "x", by, prior=prior(), **settings).compute()
    assert_same(result, expected, by)


@pytest.mark.parametrize("settings", [{}, {"above": "average"}, {"prior": PriorModel(["shop"])}])
def test_learning_from_all_rows_is_lazy_and_holds_no_partition(frame, settings):
    made = []

    def partition(number):
        held.append(sum(earlier() is not None for earlier in made))
        part = frame[number::12].assign(note="long text")
        made.append(weakref.ref(part))
        return part

    held, meta = [], frame[:0].assign(note="")
    ranked = rank(dd.from_map(partition, range(12), meta=meta), "n", "x", top=3, **settings)
    assert not made
    assert len(ranked.compute(scheduler="sync")) == 3
    assert max(held) <= 1


def test_a_fit_leaves_keys_their_type():
    days = [date(2024, 1, day) for day in (1, 2, 1, 3)]
    frame = pd.DataFrame({"day": days, "n": [50] * 4, "x": [40, 20, 45, 1]})
    with dask.config.set({"dataframe.convert-string": False}):
        parts = dd.from_pandas(frame, npartitions=2)
    ranked = rank(parts, "n", "x", "day", prior="fit").compute()
    assert list(ranked["day"]) == sorted(set(days))


def test_a_fit_across_an_empty_partition(frame):
    frame, settings = frame.assign(row=range(len(frame))), {"within": "shop", "top": 2}
    parts = dd.from_pandas(frame.reset_index(drop=True), npartitions=3)
    parts = parts[parts.row >= len(frame) / 2]
    with dask.config.set(scheduler="sync"):
        result = rank(parts, "n", "x", prior=PriorModel(["shop"]), **settings).compute()
        expected = rank(parts.compute(), "n", "x", prior=PriorModel(["shop"]), **settings)
    assert_frame_equal(result, expected)


def test_a_worker_stopped_mid_run(client, frame):
    def held_up(n, x):
        """Scores the groups only once a worker is gone, with its share of the sums."""
        Queue("scoring").put(os.getpid())
        assert Event("stopped").wait(PATIENCE)
        return LowerBound()(n, x)

    workers = set(client.run(os.getpid).values())
    parts, tops = dd.from_pandas(frame, npartitions=6), [None, 25]
    with client.as_current(), dask.config.set(scheduler=client):
        running = [client.compute(rank(parts, "n", "x", "item", held_up, top)) for top in tops]
        try:
            busy = Queue("scoring", client).get(timeout=PATIENCE)
            assert busy in workers
            psutil.Process(busy).kill()
        finally:
            Event("stopped", client).set()
        for top, future in zip(tops, running, strict=True):
            assert_same(future.result(PATIENCE), rank(frame, "n", "x", "item", top=top), "item")
    assert busy not in client.run(os.getpid).values()


@pytest.mark.parametrize("top", [None, 3])
@pytest.mark.parametrize("by", [None, "k"])
def test_categories_that_differ_between_files(by, top, tmp_path):
    for number, keys in enumerate(["ab", "cd", "ea"]):
        part = pd.DataFrame({"k": list(keys), "n": 100, "x": np.array([90, 80]) - 20 * number})
        part.to_csv(tmp_path / f"{number}.csv", index=False)
    lazy = dd.read_csv(tmp_path / "*.csv", dtype={"k": "category"})
    ranked = rank(lazy, "n", "x", by=by, top=top).compute(scheduler="sync")
    assert ranked["k"].dtype == "category"
    assert list(ranked["k"]) == list("bcade" if by else "abcdea")[:top]


def test_successes_in_unknown_categories():
    lazy = dd.from_pandas(pd.DataFrame({"n": 1, "x": [0, 0, 1, 1]}), npartitions=2)
    ranked = rank(lazy.astype({"x": "category"}), "n", "x").compute(scheduler="sync")
    assert list(ranked["x"]) == [1, 1, 0, 0]


def test_a_sum_across_partitions_just_past_the_limit():
    lazy = dd.from_pandas(pd.DataFrame({"k": 1, "n": [2**53, 1], "x": 0}), npartitions=2)
    with pytest.raises(ValueError, match="sums to 9,007,199,254,740,993"):
        rank(lazy, "n", "x", by="k").compute(scheduler="sync")


def test_another_thread_may_be_importing_distributed(monkeypatch):
    for name in ("distributed", "distributed.worker"):
        monkeypatch.setitem(sys.modules, name, ModuleType(name))
    with pytest.warns(UserWarning, match="2"):
        _partitions._warn(np.array([2]))
