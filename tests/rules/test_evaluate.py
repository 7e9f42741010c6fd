import os
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from math import comb
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy.stats import fisher_exact

from confest.rules import Evaluation, Rules, Transactions, _itemsets, mine, pairs
from confest.rules._significance import fisher, holm


def random_baskets(seed, size=300, items=range(12)):
    rng = random.Random(seed)
    return [[i for i in items if rng.random() < 1 / (1.3 + i / 3)] for _ in range(size)]


def contents(transactions):
    rows = transactions.to_sparse().toarray()
    return Counter(tuple(transactions.items[i] for i in np.flatnonzero(row)) for row in rows)


def one_fisher(n, x, holders, total):
    return fisher(*np.array([[n], [x], [holders]]), total)[0]


def exact_fisher(n, x, holders, total):
    ways = sum(comb(holders, k) * comb(total - holders, n - k) for k in range(x, n + 1))
    return float(Fraction(ways, comb(total, n)))


def assert_counted(rules, baskets):
    """Compare with the definitions, and with SciPy."""
    tested, baskets = rules.evaluate(baskets), list(map(set, baskets))
    assert len(tested) == len(rules) > 0
    for rule, row in zip(rules, tested, strict=True):
        cells = Counter((set(rule.antecedent) <= b, rule.consequent in b) for b in baskets)
        table = [[cells[a, c] for c in (True, False)] for a in (True, False)]
        n, x, holders = sum(table[0]), table[0][0], table[0][0] + table[1][0]
        assert row[:4] == (rule.antecedent, rule.consequent, n, x)
        lift = x * len(baskets) / (n * holders) if n * holders else np.nan
        expected = (x / n if n else np.nan, lift, fisher_exact(table, "greater").pvalue)
        assert row[4:7] == pytest.approx(expected, rel=1e-12, abs=0, nan_ok=True)
    return tested


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("find", [pairs, lambda b: mine(b, top=150, keep_redundant=True)])
def test_held_out_baskets_may_have_other_items_and_lack_some(seed, find, monkeypatch):
    monkeypatch.setattr(_itemsets, "_WORDS_AT_ONCE", 10**seed)
    held_out = random_baskets(seed + 10, 64 * (seed + 1), [0, 1, 2, 4, 5, 7, 8, 9, 20, 21])
    tested = assert_counted(find(random_baskets(seed)), held_out)
    assert (tested["n"] == 0).any()


def test_the_mined_baskets_give_the_mined_counts():
    baskets = random_baskets(0, 3000, range(25))
    rules = mine(baskets, top=20_000, max_antecedent=5, keep_redundant=True)
    tested = rules.evaluate(baskets)
    for name in ("n", "x", "confidence", "lift"):
        np.testing.assert_array_equal(tested[name], rules[name])


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("format-1-*")), ids=str)
def test_stored_rules(path):
    rules = (Rules.read_csv if path.suffix == ".csv" else Rules.read_parquet)(path)
    baskets = [[*rule.antecedent, rule.consequent] for rule in rules] + [["other"]]
    assert (assert_counted(rules, baskets)["x"] > 0).all()


def test_every_small_table_against_fractions():
    for total in (1, 2, 3, 7, 24):
        cases = [
            (n, x, holders)
            for n in range(total + 1)
            for holders in range(total + 1)
            for x in range(max(0, n + holders - total), min(n, holders) + 1)
        ]
        expected = [exact_fisher(*case, total) for case in cases]
        np.testing.assert_allclose(fisher(*np.array(cases).T, total), expected, rtol=1e-13)


@pytest.mark.parametrize(
    ("n", "holders", "total"),
    [(480, 500, 1000), (40, 60, 10**6), (30, 10**9, 2**31 - 1), (300, 4000, 5000)],
)
def test_far_tails_against_fractions(n, holders, total):
    for x in np.linspace(1, n, 15).astype(int).tolist():
        expected = exact_fisher(n, x, holders, total)
        assert one_fisher(n, x, holders, total) == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize("deviations", [-3, 0, 0.1, 4, 35])
def test_a_million_baskets_against_mpmath(deviations):
    n, holders, total = 300_000, 400_000, 10**6
    x = 120_000 + int(deviations * 224)
    with mpmath.workdps(30):
        choose = mpmath.binomial
        term, tail = choose(holders, x) * choose(total - holders, n - x) / choose(total, n), 0
        for k in range(x, x + 3500):
            tail += term
            term = term * (n - k) * (holders - k) / ((k + 1) * (total - n - holders + k + 1))
    assert one_fisher(n, x, holders, total) == pytest.approx(float(tail), rel=1e-11, abs=0)


def test_a_p_value_below_the_least_float_is_zero():
    assert one_fisher(5000, 5000, 5000, 10_000) == 0


def test_holm_against_statsmodels():
    multitest = pytest.importorskip("statsmodels.stats.multitest")
    p_values = np.random.default_rng(0).choice(np.geomspace(1e-6, 1, 40), 100)
    np.testing.assert_allclose(
        holm(p_values), multitest.multipletests(p_values, method="holm")[1], rtol=1e-13
    )


def test_independent_items_seldom_yield_a_rule_unless_tested_where_they_were_mined():
    rng = np.random.default_rng(0)
    honest = reused = 0
    for seed in range(200):
        kept, held_out = Transactions.from_sparse(rng.random((600, 16)) < 0.4).split(0.5, seed)
        rules = mine(kept, top=10, by="lift", max_antecedent=2)
        honest += (rules.evaluate(held_out)["adjusted_p_value"] <= 0.05).any()
        reused += (rules.evaluate(kept)["adjusted_p_value"] <= 0.05).any()
    assert honest <= 10
    assert reused > 100


def test_a_planted_rule_is_kept():
    matrix = np.random.default_rng(0).random((2000, 20)) < 0.2
    matrix[:600, 1] = matrix[:600, 0]
    kept, held_out = Transactions.from_sparse(matrix).split(0.5)
    rules = pairs(kept)
    real = rules[rules.evaluate(held_out)["adjusted_p_value"] <= 0.05]
    assert {rule[:2] for rule in real} == {((0,), 1), ((1,), 0)}


def test_rows_columns_and_conversions():
    tested = mine(random_baskets(0), top=30).evaluate(random_baskets(1))
    rows = list(tested)
    assert tested[-1] == rows[-1]
    assert list(tested[tested["n"] > 20]) == [row for row in rows if row.n > 20]
    assert list(tested.to_pandas().itertuples(index=False)) == rows
    listed = [row._asdict() | {"antecedent": list(row.antecedent)} for row in rows]
    assert tested.to_arrow().to_pylist() == tested.to_polars().to_dicts() == listed
    assert repr(tested).endswith("... and 10 more")
    tested["n"][:] = -1
    assert list(tested) == rows
    with pytest.raises(KeyError, match="adjusted_p_value"):
        tested["score"]
    with pytest.raises(TypeError, match=r"Rules\.evaluate"):
        Evaluation([], {})


def test_nothing_on_either_side():
    rules = pairs([[1, 2]])
    for none in (rules[:0], pairs([]), mine([[1]])):
        assert none.evaluate([[1, 2]]).to_arrow().shape == (0, 8)
    assert rules.evaluate([[], []])["p_value"].tolist() == [1, 1]
    with pytest.raises(ValueError, match="no held-out baskets"):
        rules.evaluate([])


def test_items_of_another_type_are_refused():
    with pytest.raises(ValueError, match="held-out items, such as '1'"):
        pairs([[1, 2]]).evaluate([["1", "2"]])


@pytest.mark.parametrize("seed", range(5))
def test_a_split_loses_nothing_and_ignores_order(seed):
    baskets = random_baskets(seed, 101, range(0, 60, 3))
    whole = Transactions.from_baskets(baskets)
    kept, held_out = whole.split(0.1, seed)
    assert (len(kept), len(held_out)) == (91, 10)
    assert contents(kept) + contents(held_out) == contents(whole)
    assert held_out.counts.all()
    assert held_out.to_sparse().has_canonical_format
    random.Random(seed).shuffle(baskets)
    reordered = Transactions.from_baskets(basket[::-1] for basket in baskets)
    assert contents(reordered.split(0.1, seed)[1]) == contents(held_out)
    assert contents(whole.split(0.1, seed + 1)[1]) != contents(held_out)


def test_equal_baskets_are_drawn_like_any_others():
    whole = Transactions.from_baskets(50 * [["a"], ["b"]])
    drawn = [contents(whole.split(0.3, seed)[1])["a",] for seed in range(400)]
    # The hypergeometric mean and variance, to three standard errors.
    assert np.mean(drawn) == pytest.approx(15, abs=0.35)
    assert np.var(drawn) == pytest.approx(30 * 0.25 * 70 / 99, abs=1.13)


def test_another_process_makes_the_same_split():
    code = (
        "from confest.rules import Transactions\n"
        "baskets = Transactions.from_baskets({c, 'x'} for c in 'abcdefghijklmnop')\n"
        "print(*baskets.split(0.5)[1].items)"
    )
    whole = Transactions.from_baskets([c, "x"] for c in "abcdefghijklmnop")
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert tuple(printed.split()) == whole.split(0.5)[1].items


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((30,), ValueError, "write 30% as 0.3"),
        ((0,), ValueError, "between 0 and 1"),
        ((np.nan,), ValueError, "between 0 and 1"),
        (("0.3",), TypeError, "must be a number"),
        ((0.01,), ValueError, "one part empty"),
        ((0.99,), ValueError, "one part empty"),
        ((0.5, -1), ValueError, "seed must be 0 or more"),
        ((0.5, None), TypeError, "seed must be a whole number"),
    ],
)
def test_a_bad_split(arguments, error, message):
    with pytest.raises(error, match=message):
        Transactions.from_baskets(10 * [["a"]]).split(*arguments)
