"""Pairs of Dask collections, in this process and on a cluster of worker processes."""

import os
import pickle
import time

import dask
import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Event, Queue

from confest import MLE, LowerBound
from confest.rules import Transactions, mine, pairs
from tests.cluster import PATIENCE, cluster_client
from tests.rules.brute_force import random_baskets, shop

BASKETS = shop()


@pytest.fixture(scope="module")
def lines():
    """Shuffled, so that a basket is spread over partitions, and untidy."""
    rng = np.random.default_rng(0)
    rows = [(f"order {k}", item) for k, basket in enumerate(BASKETS) for item in basket]
    table = pd.DataFrame(rows + rows[:200], columns=["order", "product"])
    table["count"] = rng.integers(-1, 9, len(table))
    table.loc[::5, "order"] += " "
    table.loc[::41, "order"] = None
    table.loc[::43, "product"] = None
    return table.iloc[rng.permutation(len(table))].reset_index(drop=True)


def orders(table):
    return Transactions.from_order_lines(table, "order", "product", quantity="count")


@pytest.fixture(scope="module")
def client():
    """Two of the workers get stopped."""
    with cluster_client(3) as client:
        yield client


@pytest.mark.parametrize("estimator", [LowerBound(), MLE(min_support=3)])
def test_a_bag_gives_the_local_result(estimator):
    rng = np.random.default_rng(0)
    for n_partitions in (1, 2, 3, 4, 5, 11):
        baskets = random_baskets(rng, most_items=25)
        bag = db.from_sequence(baskets, npartitions=n_partitions)
        for top in (None, 7):
            assert pairs(bag, estimator, top) == pairs(baskets, estimator, top)


@pytest.mark.parametrize("by", ["confidence", "lift", "mutual"])
def test_scores_and_selections_give_the_local_result(by):
    baskets = [[*basket, "bag"] for basket in BASKETS]
    bag = db.from_sequence(baskets, npartitions=3)
    some = [f"item {k:02}" for k in range(0, 40, 3)]
    for options in (
        {"per_antecedent": 2},
        {"per_antecedent": 3, "consequents": some, "top": 50},
        {"antecedents": some},
    ):
        assert pairs(bag, by=by, **options) == pairs(baskets, by=by, **options)
    with pytest.raises(ValueError, match="antecedent 'tea' is in no basket"):
        pairs(bag, by=by, antecedents=iter(["tea"]))


def test_more_partitions_than_shards():
    assert pairs(db.from_sequence(BASKETS, npartitions=35)) == pairs(BASKETS)


def test_partitions_may_be_empty_or_hold_other_types_of_label():
    parts = [[[1, "x"]], [], [[], ["x ", 2.0]], [[1.0, 2]]]
    bag = db.from_delayed([dask.delayed(part) for part in parts])
    assert pairs(bag) == pairs([basket for part in parts for basket in part])
    assert len(pairs(bag.filter(lambda basket: False))) == 0


@pytest.mark.parametrize("n_partitions", [1, 7])
def test_order_lines_of_one_basket_may_lie_apart(lines, n_partitions):
    assert pairs(orders(dd.from_pandas(lines, n_partitions))) == pairs(orders(lines))


def test_order_lines_with_empty_partitions_and_clashing_names():
    table = pd.DataFrame({"item": [1, 2, 1, 2, 3], "route": [5, 5, 6, 7, 5], "basket": 0})
    frame = dd.from_pandas(table, 5)
    found = pairs(Transactions.from_order_lines(frame[frame["route"] < 7], "item", "route"))
    assert [rule[:4] for rule in found] == [((6,), 5, 1, 1), ((5,), 6, 3, 1)]


def test_one_hot_tables_arrays_and_columns_of_lists():
    held = np.random.default_rng(0).random((50, 6)) < 0.4
    table = pd.DataFrame(held, columns=list("abcdef"))
    array = da.from_array(held, chunks=(20, 4))
    assert pairs(dd.from_pandas(table, 3)) == pairs(table)
    assert pairs(array) == pairs(held)
    assert pairs(Transactions.from_sparse(array * 2, "abcdef")) == pairs(table)
    with dask.config.set({"dataframe.convert-string": False}):
        assert pairs(dd.from_pandas(pd.Series(BASKETS), 3)) == pairs(BASKETS)


def test_lists_that_dask_turned_into_text_are_refused_with_the_remedy():
    with pytest.raises(TypeError, match="convert-string"):
        pairs(dd.from_pandas(pd.Series(BASKETS), 3))


def test_nothing_is_computed_until_pairs_is_called():
    data = Transactions.from_baskets(db.range(4, npartitions=2).map(lambda k: 1 / 0))
    assert repr(data) == "<Transactions: 2 Dask partitions>"
    with pytest.raises(TypeError, match=r"only pairs takes.*compute"):
        mine(data)


def test_a_missing_column_is_reported_at_once(lines):
    with pytest.raises(ValueError, match="no column 'sku'"):
        Transactions.from_order_lines(dd.from_pandas(lines, 2), "order", "sku")


def test_what_cannot_fit_is_refused():
    with pytest.raises(ValueError, match="Drop the longest baskets"):
        pairs(db.from_sequence([range(100_000), [1, 2]]))
    bag = db.from_sequence([[2 * k, 2 * k + 1] for k in range(20)], npartitions=4)
    with pytest.raises(ValueError, match="at least 40 pairs"):
        pairs(bag, max_pairs=39)
    assert len(pairs(bag, top=5, max_pairs=39)) == 5


def test_a_cluster_gives_the_local_result(client, lines):
    with dask.config.set(scheduler=client):
        assert pairs(orders(dd.from_pandas(lines, 5))) == pairs(orders(lines))
        assert pairs(db.from_sequence(BASKETS, npartitions=5), top=50) == pairs(BASKETS, top=50)
        also = {"by": "lift", "per_antecedent": 2}
        assert pairs(db.from_sequence(BASKETS, npartitions=2), **also) == pairs(BASKETS, **also)


def test_a_cluster_reports_progress_and_refusals(client):
    calls = []
    bag = db.from_sequence(BASKETS, npartitions=3)
    with dask.config.set(scheduler=client):
        count = len(pairs(bag, progress=lambda *call: calls.append(call)))
        with pytest.raises(ValueError, match="max_pairs"):
            pairs(bag, max_pairs=count - 1)
    assert [done == total for done, total in calls] == [False] * (len(calls) - 1) + [True]


def test_only_totals_and_the_best_pairs_leave_the_cluster(client, monkeypatch):
    def baskets(seed):
        return [np.flatnonzero(row) for row in np.random.default_rng(seed).random((2000, 60)) < 0.3]

    gathered, gather = [], client.gather

    def recording_gather(*arguments, **options):
        gathered.append(gather(*arguments, **options))
        return gathered[-1]

    monkeypatch.setattr(client, "gather", recording_gather)
    with dask.config.set(scheduler=client):
        found = pairs(db.from_delayed([dask.delayed(baskets)(k) for k in range(4)]), top=10)
    assert found == pairs([basket for k in range(4) for basket in baskets(k)], top=10)
    assert gathered
    assert len(pickle.dumps(gathered)) < 5000  # The baskets hold 144,000 items.


@pytest.mark.parametrize("stage", ["reading", "scoring"])
def test_a_worker_is_stopped_mid_run(client, lines, stage):
    waiting, resume = Queue(client=client), Event(client=client)
    here = os.getpid()

    def pause(at):
        if at == stage and os.getpid() != here and not resume.is_set():
            waiting.put(os.getpid())
            resume.wait(PATIENCE)

    def read(partition, partition_info=None):
        if partition_info and partition_info["number"] == 4:
            pause("reading")
        return partition

    def estimator(n, x):
        pause("scoring")
        return LowerBound()(n, x)

    frame = dd.from_pandas(lines, 6)
    data = orders(frame.map_partitions(read, meta=frame))
    victims, deadline = [], time.monotonic() + PATIENCE

    def stop_a_worker(done, total):
        """Freeze it first, so that the others are left waiting for its data."""
        assert time.monotonic() < deadline
        if not victims:
            victims.append(psutil.Process(waiting.get(timeout=PATIENCE)))
            victims[0].suspend()
            resume.set()
        elif len(victims) == 1:
            assert done < total
            victims[0].kill()
            victims.append(None)

    with dask.config.set(scheduler=client):
        found = pairs(data, estimator, progress=stop_a_worker)
    assert victims[0].pid not in client.run(os.getpid).values()
    assert found == pairs(orders(lines))
