import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from mlxtend.frequent_patterns import apriori, association_rules
from mlxtend.preprocessing import TransactionEncoder
from numpy.testing import assert_allclose, assert_array_equal

import confest
from confest import MLE, Laplace, LowerBound, UpperBound, Wald
from confest.rules import Transactions, _cooccurrence, pairs
from tests.rules.brute_force import best_rules, count_itemsets, random_baskets, rows, shop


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


def selected(found, antecedents, consequents, per_antecedent):
    taken = Counter()
    for rule in found:
        (left,), right = rule[:2]
        if left in (antecedents or [left]) and right in (consequents or [right]):
            taken[left] += 1
            if taken[left] <= (per_antecedent or np.inf):
                yield rule


def expected_mutual(baskets, estimator):
    found = expected_pairs(baskets, estimator)
    score = {(*rule[0], rule[1]): rule[4] for rule in found}
    found = [(*r[:4], min(r[4], score[back])) for r in found if (back := (r[1], *r[0])) in score]
    return sorted(found, key=lambda r: (-r[4], r[0], r[1]))


@pytest.mark.usefixtures("blocks")
@pytest.mark.parametrize(
    ("by", "estimator"),
    [
        ("confidence", LowerBound()),
        ("confidence", misses),
        ("lift", LowerBound()),
        ("lift", LowerBound(0.6)),
        ("mutual", LowerBound(0.9, (0.2, 3))),
        ("mutual", lambda n, x: np.where(n % 3, n - 2 * x, np.nan)),
    ],
)
def test_scores_and_selections_equal_brute_force(by, estimator):
    rng = np.random.default_rng(1)
    for _ in range(12):
        baskets = random_baskets(rng, most_items=20)
        data = Transactions.from_baskets(baskets)
        if by == "lift":
            every = best_rules(baskets, None, 1, by, estimator.alpha, keep_redundant=True)
        else:
            every = (expected_mutual if by == "mutual" else expected_pairs)(baskets, estimator)
        for top in (None, None, 1, 3, 9):
            left, right = ([i for i in data.items if rng.random() < 0.5] for _ in range(2))
            options = {
                "antecedents": left if left and rng.random() < 0.4 else None,
                "consequents": right if right and rng.random() < 0.4 else None,
                "per_antecedent": [None, 1, 3, 10**30][rng.integers(4)],
            }
            expected = list(selected(every, **options))[:top]
            found = pairs(data, estimator, top, by=by, max_pairs=len(expected) or 1, **options)
            assert (rows(found), found.by) == (expected, by), options


def test_no_item_chosen_gives_no_pair():
    assert not pairs(shop(), antecedents=[])
    assert not pairs(shop(), by="lift", consequents=[])


def test_the_best_for_each_antecedent_take_little_memory(monkeypatch):
    """All 2.2 million pairs would take 54 MB before sorting."""
    monkeypatch.setattr(_cooccurrence, "_STEPS_PER_BLOCK", 2**15)
    tracemalloc.start()
    rules = pairs([range(1500), [7, 9]], per_antecedent=2, max_pairs=3000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rules.having(7)["consequent"].tolist() == [9, 0]
    assert (len(rules), peak < 10e6) == (3000, True)


@pytest.mark.parametrize("by", ["lift", "mutual"])
def test_an_enormous_basket_is_not_enumerated(by):
    data = Transactions.from_baskets([range(100_000), [7, 9], [7, 9], *50 * [["other"]]])
    assert [rule[:2] for rule in pairs(data, top=2, by=by)] == [((7,), 9), ((9,), 7)]
    assert len(pairs(data, by=by, consequents=7)) == len(pairs(data, antecedents=7)) == 99_999
    with pytest.raises(ValueError, match="9,999,900,000 pairs"):
        pairs(data, by=by)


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
        ({"by": "excess"}, ValueError, "'lift' or 'mutual'.*mine scores by"),
        ({"by": "lift", "estimator": MLE()}, ValueError, "leave the estimator out"),
        ({"by": "lift", "estimator": LowerBound(prior=(2, 3))}, ValueError, "prior of its own"),
        ({"by": "lift", "estimator": LowerBound(1)}, ValueError, "below 1"),
        ({"antecedents": "c"}, ValueError, "antecedent 'c' is in no basket"),
        ({"consequents": ["a", 1]}, ValueError, "consequent 1 is in no basket"),
        ({"per_antecedent": 0}, ValueError, "per_antecedent must be 1 or more"),
        ({"top": 0}, ValueError, "top must be 1 or more"),
        ({"top": True}, TypeError, "top must be a whole number"),
    ],
)
def test_bad_settings_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        pairs([["a", "b"]], **settings)


def test_a_tuple_names_the_item_that_it_equals_and_else_its_parts():
    baskets = [[("size", 1), "tea"], ["size", 1, "jam"]]
    for found in (pairs(baskets, antecedents=("size", 1)), pairs(baskets).having(("size", 1))):
        assert [(*rule.antecedent, rule.consequent) for rule in found] == [(("size", 1), "tea")]
    assert pairs(baskets, antecedents=("size", "tea")) == pairs(baskets).having(["size", "tea"])
