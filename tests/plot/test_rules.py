import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta

from confest import MLE, LowerBound, plot
from confest.rules import Rules, mine, pairs
from tests.rules.brute_force import shop


def draw(rules, **options):
    ax = Figure().subplots()
    assert plot.rules(rules, ax=ax, **options) is ax
    ax.figure.savefig(io.BytesIO(), format="svg")
    return ax


def bars(ax):
    return np.array(ax.collections[0].get_segments())[:, :, 0].T


def labels(ax):
    return [tick.get_text() for tick in ax.get_yticklabels()]


@pytest.mark.parametrize("by", ["confidence", "lift"])
def test_a_bar_runs_from_the_score_to_the_upper_bound(by):
    baskets = shop()
    rules = mine(baskets, by=by, alpha=0.9)
    ax = draw(rules, top=8)
    n, x = rules["n"][:8], rules["x"][:8]
    share = np.array(
        [np.mean([c in basket for basket in baskets]) for c in rules["consequent"][:8]]
    )
    failures, scale = ((1 - share) / share, share) if by == "lift" else (1, 1)
    low, high = bars(ax)
    assert_allclose(low, rules["score"][:8], rtol=1e-13)
    assert_allclose(high, beta.ppf(0.9, x + 1, n - x + failures) / scale, rtol=1e-13)
    assert_array_equal(ax.lines[0].get_xdata(), rules["score"][:8])
    assert_array_equal(ax.lines[1].get_xdata(), rules[by][:8])
    assert ax.get_xlabel() == by
    assert ax.yaxis_inverted()


def test_bars_of_excess_count_extra_cases():
    baskets = shop()
    rules = mine(baskets, 8, by="excess")
    n, x, ax = rules["n"], rules["x"], draw(rules)
    share = np.array([np.mean([c in basket for basket in baskets]) for c in rules["consequent"]])
    high = n * (beta.ppf(0.99, x + 1, n - x + (1 - share) / share) - share)
    assert_allclose(bars(ax), [rules["score"], high], rtol=1e-12)
    assert_allclose(ax.lines[1].get_xdata(), x - n * share, rtol=1e-12)


def test_mutual_bars_are_those_of_the_commoner_item():
    baskets = shop()
    rules = pairs(baskets, top=8, by="mutual")
    n = np.maximum(rules["n"], [sum(c in b for b in baskets) for c in rules["consequent"]])
    x, ax = rules["x"], draw(rules)
    assert_allclose(bars(ax), [rules["score"], beta.ppf(0.99, x + 1, n - x + 1)], rtol=1e-13)
    assert_array_equal(ax.lines[1].get_xdata(), x / n)


def test_pairs_under_other_estimators():
    rules = pairs(shop(), LowerBound(0.8, prior=(0.5, 4)), top=5)
    assert_allclose(bars(draw(rules, prior=(0.5, 4)))[0], rules["score"], rtol=1e-13)
    with pytest.raises(ValueError, match="give the prior="):
        draw(rules)
    rules = pairs(shop(), MLE(), top=5)
    assert_allclose(bars(draw(rules))[0], LowerBound()(rules["n"], rules["x"]), rtol=1e-13)


def test_labels_stay_short_text():
    assert labels(draw(pairs([["$\\oops$", "a\n" + "b" * 99]]), top=1)) == [
        f"$\\oops$ → a {'b' * 37}…  (1 of 1)"
    ]
    longest = mine([range(7)], 1000, max_antecedent=6, keep_redundant=True)[-1:]
    assert labels(draw(longest)) == ["1, 2, 3, 3 more → 0  (1 of 1)"]


def test_no_rules_give_empty_axes():
    assert labels(draw(mine([], by="lift"))) == []


def test_rules_from_csv_need_their_kind_of_score(tmp_path):
    rules = mine(shop(), top=3, by="lift")
    rules.to_csv(tmp_path / "rules.csv")
    stored = Rules.read_csv(tmp_path / "rules.csv")
    with pytest.raises(ValueError, match="by='lift'"):
        draw(stored)
    assert_array_equal(bars(draw(stored, by="lift")), bars(draw(rules)))


def test_bad_arguments_are_refused():
    rules = pairs([["a", "b"]])
    with pytest.raises(TypeError, match="pairs or mine"):
        draw(rules.to_pandas())
    with pytest.raises(ValueError, match="1 to 200"):
        draw(rules, top=201)
    with pytest.raises(ValueError, match="scored by confidence"):
        draw(rules, by="lift")


@pytest.mark.parametrize(("by", "other"), [("lift", "excess"), ("excess", "lift")])
def test_rules_from_csv_are_not_drawn_on_the_bars_of_another_score(tmp_path, by, other):
    rules = mine(shop(), top=5, by=by, alpha=0.9)
    rules.to_csv(tmp_path / "rules.csv")
    stored = Rules.read_csv(tmp_path / "rules.csv")
    for wrong in ({"by": other, "alpha": 0.9}, {"by": by}):
        with pytest.raises(ValueError, match="give the by= and alpha="):
            draw(stored, **wrong)
    assert_allclose(bars(draw(stored, by=by, alpha=0.9))[0], rules["score"], rtol=1e-12)
