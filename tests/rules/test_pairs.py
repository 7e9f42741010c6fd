import tracemalloc

import numpy as np
import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori, association_rules
from mlxtend.preprocessing import TransactionEncoder
from numpy.testing import assert_allclose, assert_array_equal

import confest
from confest import MLE, Laplace, LowerBound, UpperBound, Wald
from confest.rules import Transactions, _cooccurrence, pairs
from tests.rules.brute_force import count_itemsets, random_baskets, rows, shop


def misses(n, x):
    """Falls as x rises, is negative, and declines some pairs."""
    return np.where(x % 3 == 2, np.nan, n - 2.0 * x)


def expected_pairs(baskets, estimator):
    counts = count_itemsets(baskets, 2)
    both_ways = [(pair[::step], x) for pair, x in counts.items() for step in (1, -1)]
    found = [((p[0],), p[1], counts[p[:1]], x) for p, x in both_ways if len(p) == 2]
    scores = estimator(*np.array([rule[2:] for rule in found], dtype=np.int64).reshape(-1, 2).T)
    found = [(*rule, s) for rule, s in zip(found, scores, strict=True) if not np.isnan(s)]
    return sorted(found, key=lambda r: (-r[4], r[0], r[1]))


@pytest.fixture(params=["one block", "many blocks"])
def blocks(request, monkeypatch):
    if request.param == "many blocks":
        monkeypatch.setattr(_cooccurrence, "_STEPS_PER_BLOCK", 1)


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize(
    "estimator",
    [LowerBound(), LowerBound(0.9, (0.2, 3)), UpperBound(), MLE(3), Laplace(), Wald(), misses],
)
def test_equals_brute_force(estimator):
    rng = np.random.default_rng(0)
    for _ in range(20):
        baskets = random_baskets(rng, most_items=25)
        expected = expected_pairs(baskets, estimator)
        data = Transactions.from_baskets(baskets)
        for top in (None, 1, 9, 10**9):
            assert rows(pairs(data, estimator, top)) == expected[:top]


def test_many_distinct_scores_are_in_order():
    rng = np.random.default_rng(0)
    held = rng.random((1500, 500)) < rng.random(500)
    rules = pairs(held)
    assert len(np.unique(rules["score"])) > 2**16
    joint = held.T.astype(float) @ held
    a, b = np.nonzero(joint * ~np.eye(500, dtype=bool))
    order = np.lexsort((b, a, -confest.lower_bound(joint[a, a], joint[a, b])))
    assert_array_equal(rules["consequent"], b[order])
    assert_array_equal(rules["x"], joint[a, b][order])


@pytest.mark.parametrize("min_support", [1, 5, 30])
def test_mle_with_a_minimum_support_gives_the_pairs_of_apriori(min_support):
    baskets = shop()
    encoder = TransactionEncoder().fit(baskets)
    table = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
    itemsets = apriori(table, (min_support - 0.5) / len(baskets), use_colnames=True, max_len=2)
    theirs = association_rules(itemsets, min_threshold=0)
    theirs.index = [(*a, *b) for a, b in zip(theirs.antecedents, theirs.consequents, strict=True)]

    ours = pairs(table, MLE(min_support=min_support))
    keys = [(*rule.antecedent, rule.consequent) for rule in ours]
    assert keys
    assert sorted(keys) == sorted(theirs.index)
    for name in ("support", "confidence", "lift"):
        assert_allclose(ours[name], theirs[name][keys], rtol=1e-14)
    assert_array_equal(ours["score"], ours["confidence"])


def test_the_score_has_the_bits_of_lower_bound():
    rules = pairs(shop(n_baskets=5000))
    assert_array_equal(rules["score"], confest.lower_bound(rules["n"], rules["x"]))


@pytest.mark.parametrize("baskets", [[], [[]], [["a"], ["b"]], [[None]]])
def test_nothing_to_find_gives_an_empty_table(baskets):
    assert pairs(baskets).to_pandas().shape == (0, 8)
    assert len(pairs(baskets, top=5)) == 0


def test_all_pairs_of_an_enormous_basket_are_refused_before_any_is_counted():
    calls = []
    with pytest.raises(ValueError, match=r"9,999,900,000 pairs.*top"):
        pairs([range(100_000)], progress=lambda *call: calls.append(call))
    assert not calls


def test_the_best_pairs_of_an_enormous_basket_take_little_memory():
    tracemalloc.start()
    rules = pairs([range(50_000), [7, 9], [7, 9]], top=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [rule[:2] for rule in rules] == [((7,), 9), ((9,), 7), ((0,), 1), ((0,), 2)]
    assert peak < 200e6


def test_an_enormous_basket_is_no_obstacle_to_a_minimum_support():
    assert len(pairs([range(100_000), [7, 9]], MLE(min_support=2))) == 2


@pytest.mark.usefixtures("blocks")
def test_max_pairs_is_exact():
    count = len(pairs(shop()))
    assert len(pairs(shop(), max_pairs=count)) == count
    with pytest.raises(ValueError, match="raise max_pairs"):
        pairs(shop(), max_pairs=count - 1)
    assert len(pairs(shop(), top=5, max_pairs=5)) == 5


@pytest.mark.usefixtures("blocks")
def test_progress_rises_to_its_total():
    calls = []
    pairs(shop(), progress=lambda *call: calls.append(call))
    done, totals = zip(*calls, strict=True)
    assert done[0] == 0
    assert list(done) == sorted(set(done))
    assert set(totals) == {done[-1]}


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"estimator": MLE}, TypeError, r"such as confest.LowerBound\(\)"),
        ({"estimator": 100}, TypeError, r"such as confest.LowerBound\(\)"),
        ({"estimator": lambda n, x: 0.5}, ValueError, "one score for each pair"),
        ({"top": 0}, ValueError, "top must be 1 or more"),
        ({"top": True}, TypeError, "top must be a whole number"),
    ],
)
def test_bad_settings_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        pairs([["a", "b"]], **settings)
