import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import combinations, islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta

import confest
from confest.rules import Transactions, mine, pairs
from tests.rules.brute_force import best_rules, random_baskets, rows, shop

SCORES = ["confidence", "lift", "excess"]


@pytest.fixture
def threads():
    yield confest.set_num_threads
    confest.set_num_threads(None)


def random_settings(rng, baskets):
    items = sorted({item for basket in baskets for item in basket})
    some = [item for item in items if rng.random() < 0.3]
    most = [item for item in items if rng.random() < 0.6]
    return {
        "top": int(rng.choice([1, 2, 3, 7, 20, 100, 10_000])),
        "max_antecedent": int(rng.integers(1, 6)),
        "by": SCORES[rng.integers(3)],
        "alpha": float(rng.choice([0.99, 0.99, 0.5, 0.9, 0.6, 1 - 1e-9])),
        "keep_redundant": bool(rng.random() < 0.4),
        "consequents": some if rng.random() < 0.25 else None,
        "antecedents": most if rng.random() < 0.25 else None,
    }


@pytest.mark.parametrize("seed", range(8))
def test_equals_brute_force(seed, threads):
    rng = np.random.default_rng(seed)
    threads(1 + seed % 3)
    for _ in range(50):
        baskets = random_baskets(rng)
        settings = random_settings(rng, baskets)
        assert rows(mine(baskets, **settings)) == best_rules(baskets, **settings), settings


@pytest.mark.parametrize("by", SCORES)
def test_equals_brute_force_where_most_items_are_rare(by):
    baskets = shop(n_baskets=3000, n_items=150)
    expected = best_rules(baskets, None, 3, by)
    for top in 10, 300, 10**6:
        assert rows(mine(baskets, top, 3, by)) == expected[:top]


@pytest.mark.parametrize("by", SCORES)
def test_equals_brute_force_where_common_items_have_many_partners(by, threads):
    """Their baskets fill several batches, stay as rows, and are partly repeats."""
    rng = np.random.default_rng(3)
    common = rng.random((4000, 4)) < [0.8, 0.6, 0.5, 0.3]
    rare = 4 + rng.integers(600, size=(4000, 1)) + [0, 1]
    baskets = [
        [*np.flatnonzero(row).tolist(), *pair]
        for row, pair in zip(common, rare.tolist(), strict=True)
    ]
    baskets += 2 * baskets[:500]
    expected = best_rules(baskets, None, 4, by)
    for k in (1, 3):
        threads(k)
        for top in 30, 3000:
            assert rows(mine(baskets, top, 4, by)) == expected[:top]


@pytest.mark.parametrize("by", SCORES)
@pytest.mark.parametrize("seed", range(3))
def test_every_top_is_the_start_of_a_larger_one(by, seed):
    """Rules of several lengths tie here, and some are found ahead of their pass."""
    baskets = shop(seed, n_baskets=150, n_items=25)
    expected = best_rules(baskets, 400, 4, by, keep_redundant=True)
    data = Transactions.from_baskets(baskets)
    for top in range(1, 400, 9):
        assert rows(mine(data, top, 4, by, keep_redundant=True)) == expected[:top]


@pytest.mark.parametrize("by", SCORES)
@pytest.mark.parametrize("keep_redundant", [False, True])
@pytest.mark.parametrize("top", [1, 5, 40, 700])
def test_equals_brute_force_among_ties(by, keep_redundant, top):
    """Long baskets of items that occur nowhere else, with their labels interleaved."""
    baskets = [list(range(0, 26, 2)), list(range(1, 26, 2)), [0, 1, 2, 3, 30], [4, 5, 6]]
    expected = best_rules(baskets, top, 3, by, keep_redundant=keep_redundant)
    assert rows(mine(baskets, top, 3, by, keep_redundant=keep_redundant)) == expected


@pytest.mark.parametrize("alpha", [1 - 1e-13, 1 - 2**-53])
def test_equals_brute_force_where_rounding_decides(alpha):
    """At extreme levels, different counts give scores that are equal or a few ulp apart."""
    rng = np.random.default_rng(1)
    for _ in range(25):
        baskets = random_baskets(rng, most_items=8)
        settings = random_settings(rng, baskets) | {"alpha": alpha}
        assert rows(mine(baskets, **settings)) == best_rules(baskets, **settings), settings


@pytest.mark.parametrize("alpha", [0.5, 0.99])
@pytest.mark.parametrize("top", [1, 4, 30, 1000])
@pytest.mark.parametrize("by", ["lift", "excess"])
def test_equals_brute_force_where_consequents_are_nearly_everywhere(by, alpha, top):
    """The posterior is then almost a point at 1, so many quantiles round to 1 or lie near it."""
    held = np.random.default_rng(2).random((4000, 7)) > [3e-4, 5e-4, 1e-3, 2e-3, 0.3, 0.5, 0.9]
    baskets = [np.flatnonzero(row).tolist() for row in held]
    expected = best_rules(baskets, top, 3, by, alpha, consequents=range(4))
    assert rows(mine(baskets, top, 3, by, alpha, consequents=range(4))) == expected


@pytest.mark.parametrize("alpha", [Fraction(3, 4), Decimal("0.75"), np.float32(0.75)])
def test_alpha_may_be_any_kind_of_number(alpha):
    assert mine(shop(), alpha=alpha) == mine(shop(), alpha=0.75)


@pytest.mark.parametrize("alpha", [0.9, 0.99])
def test_a_confidence_score_has_the_bits_of_lower_bound(alpha):
    rules = mine(shop(n_baskets=5000), top=3000, alpha=alpha)
    assert len(rules) == 3000
    assert_array_equal(rules["score"], confest.lower_bound(rules["n"], rules["x"], alpha))


def test_a_lift_score_is_the_bound_under_a_prior_centred_on_the_base_rate():
    baskets = shop()
    rules = mine(baskets, top=30, by="lift")
    assert (rules.by, rules.alpha, len(rules)) == ("lift", 0.99, 30)
    for rule in rules:
        share = np.mean([rule.consequent in basket for basket in baskets])
        bound = confest.lower_bound(rule.n, rule.x, prior=(1, (1 - share) / share))
        assert_allclose(rule.score, bound / share, rtol=1e-14)
        assert_allclose(rule.lift, rule.x / rule.n / share, rtol=1e-15)


def test_an_excess_is_the_extra_cases_at_that_bound():
    baskets = shop()
    rules = mine(baskets, top=10, by="excess")
    assert (rules.by, len(rules)) == ("excess", 10)
    for rule in rules:
        share = np.mean([rule.consequent in basket for basket in baskets])
        bound = beta.ppf(0.01, rule.x + 1, rule.n - rule.x + (1 - share) / share)
        assert_allclose(rule.score, rule.n * (bound - share), rtol=1e-11)


@pytest.mark.parametrize("seed", range(6))
def test_equals_brute_force_by_excess_on_tables_with_a_rare_outcome(seed, threads):
    """Here a segment with the same cases and more rows can score higher."""
    rng = np.random.default_rng(seed)
    threads(1 + seed % 3)
    table = rng.integers([2, 3, 6, 12], size=(3000, 4))
    rate = 10 ** rng.uniform(-2.7, -1.5) * (1 + 30 * (table[:, :3] == 0).all(axis=1))
    rate *= 1 + 4 * (table[:, 3] < 2)
    baskets = (table + 20 * np.arange(4)).tolist()
    for row in np.flatnonzero(rng.random(3000) < rate):
        baskets[row].append(99)
    data = Transactions.from_baskets(baskets)
    for keep_redundant in (False, True):
        settings = (4, "excess", [0.99, 0.5, 0.9][seed // 2], keep_redundant, [99])
        expected = best_rules(baskets, None, *settings)
        assert expected
        for top in (1, 2, 3, 5, 9, 20, 50, 1000):
            assert rows(mine(data, top, *settings)) == expected[:top]


def test_a_twin_that_is_not_allowed_takes_no_place_in_the_top():
    rules = mine([range(50)] * 3 + [[99]] * 9, top=2, antecedents=[48, 49], consequents=[0])
    assert [rule[:2] for rule in rules] == [((48,), 0), ((49,), 0)]


@pytest.mark.parametrize("by", ["confidence", "lift"])
def test_single_antecedents_are_the_pairs(by):
    assert mine(shop(), 10**9, 1, by, keep_redundant=True) == pairs(shop(), by=by)


@pytest.mark.parametrize("by", SCORES)
def test_threads_and_order_do_not_matter(by, threads):
    baskets = shop(n_baskets=2000, n_items=100)
    threads(1)
    expected = mine(baskets, 500, 4, by)
    rng = np.random.default_rng(0)
    for k in (2, 3, 8):
        threads(k)
        shuffled = [baskets[i][::-1] for i in rng.permutation(len(baskets))]
        assert mine(shuffled, 500, 4, by) == expected


def test_searches_may_run_side_by_side():
    data = Transactions.from_baskets(shop(n_baskets=2000, n_items=100))
    calls = [partial(mine, data, 300, 3, by, alpha) for by in SCORES for alpha in (0.8, 0.95)]
    with ThreadPoolExecutor(len(calls)) as pool:
        together = list(pool.map(lambda call: call(), calls))
    assert together == [call() for call in calls]


def test_an_item_in_every_basket_is_no_consequent_by_lift():
    baskets = [[*basket, "bag"] for basket in shop()]
    assert "bag" not in mine(baskets, 10**5, 2, "lift", keep_redundant=True)["consequent"]
    assert len(mine(baskets, by="lift", consequents=["bag"])) == 0


@pytest.mark.parametrize("by", SCORES)
@pytest.mark.parametrize("baskets", [[], [[]], [["a"], ["b"]], [["a"]]])
def test_nothing_to_find_gives_an_empty_table(baskets, by):
    assert mine(baskets, by=by).to_pandas().shape == (0, 8)


def test_one_consequent_may_be_given_bare():
    assert mine(shop(), consequents="item 11") == mine(shop(), consequents=["item 11 "])


@pytest.mark.parametrize("by", SCORES)
@pytest.mark.parametrize("keep_redundant", [False, True])
@pytest.mark.parametrize("copies", [1, 300])
def test_long_baskets_are_not_enumerated(by, keep_redundant, copies):
    """There are 4e10 rules here."""
    data = Transactions.from_baskets([range(700)] * copies + [["other"]] * 5 * copies)
    rules = mine(data, by=by, alpha=0.6 if by == "excess" else 0.99, keep_redundant=keep_redundant)
    assert [rule[:4] for rule in rules] == [((0,), k, copies, copies) for k in range(1, 101)]


# tracemalloc misses what the search takes with malloc, and ru_maxrss starts at the parent's peak.
MEASURE_MEMORY = """
import re
from pathlib import Path
import confest
from confest.rules import Transactions, mine

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1000

confest.set_num_threads(2)
inputs = [Transactions.from_baskets([range(700)] * k + [["other"]] * 5 * k) for k in (1, 300)]
mine([[1, 2]])
before = peak()
for data in inputs:
    for by in ("confidence", "lift"):
        for keep_redundant in (False, True):
            mine(data, by=by, keep_redundant=keep_redundant)
print(peak() - before)
mine(inputs[0], top=480_000, max_antecedent=1, progress=lambda *_: print(peak() - before))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_long_baskets_take_little_memory():
    printed = subprocess.check_output([sys.executable, "-c", MEASURE_MEMORY], text=True)
    for_100_rules, *_, for_480_000_rules = map(float, printed.split())
    assert for_100_rules < 30 < for_480_000_rules  # Megabytes. The second is all from malloc.


def test_long_rules_among_equals_come_in_label_order():
    rules = mine([range(60)], top=3000, max_antecedent=5, keep_redundant=True, consequents=[0])
    every = (items for size in (1, 2, 3) for items in combinations(range(1, 60), size))
    assert rules["antecedent"].tolist() == list(islice(every, 3000))


def test_progress_rises_to_its_total_on_the_calling_thread():
    calls = []
    mine(shop(), progress=lambda *call: calls.append((*call, threading.current_thread())))
    done, totals, callers = zip(*calls, strict=True)
    assert list(done) == sorted(done)
    assert set(totals) == {done[-1]}
    assert done.count(done[-1]) == 1
    assert set(callers) == {threading.current_thread()}


def test_ctrl_c_stops_a_search_that_would_take_days():
    noise = np.random.default_rng(0).random((1000, 150)) < 0.5
    before = threading.active_count()

    def interrupt_the_long_part(done, total):
        if done >= 2 * total / 8:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        mine(noise, max_antecedent=8, progress=interrupt_the_long_part)
    assert threading.active_count() <= before


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"top": 0}, ValueError, "top must be 1 or more"),
        ({"top": 2.5}, TypeError, "top must be a whole number"),
        ({"top": None}, TypeError, "top must be a whole number"),
        ({"top": 10**8}, ValueError, "at most 10,000,000 rules"),
        ({"max_antecedent": 0}, ValueError, "max_antecedent must be 1 or more"),
        ({"max_antecedent": 17}, ValueError, "at most 16"),
        ({"by": "support"}, ValueError, "'confidence', 'lift' or 'excess'"),
        ({"by": "mutual"}, ValueError, "pairs scores by"),
        ({"antecedents": [1, "tea"]}, ValueError, "antecedent 'tea' is in no basket"),
        ({"alpha": 99}, ValueError, "such as 0.99"),
        ({"alpha": 0}, ValueError, "below 0.5"),
        ({"alpha": 1}, ValueError, "below 1"),
        ({"alpha": float("nan")}, ValueError, "such as 0.99"),
        ({"consequents": [1, "tea"]}, ValueError, "'tea' is in no basket"),
    ],
)
def test_bad_settings_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        mine([range(700)], **settings)
