"""Maximum likelihood, add-beta and Simple Good-Turing."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from confest import lower_bound
from confest.pmf import AddBeta, GoodTuring, MaximumLikelihood, types


@pytest.mark.parametrize("beta", [0.01, 0.5, 1, 7])
def test_add_beta_is_the_dirichlet_mean(beta):
    counts = np.array([4, 0, 1.5, 9])
    np.testing.assert_allclose(
        AddBeta(beta)(counts), stats.dirichlet(counts + beta).mean(), rtol=1e-13
    )


def test_add_beta_at_its_ends():
    assert AddBeta(0)([3, 1]).tolist() == [0.75, 0.25]
    assert AddBeta(1e308)([3, 1]).tolist() == [0.5, 0.5]
    for beta in (-1, np.nan, np.inf):
        with pytest.raises(ValueError, match="beta is"):
            AddBeta(beta)


def test_maximum_likelihood_needs_an_observation():
    with pytest.raises(ValueError, match="every count is 0"):
        MaximumLikelihood()([0, 0])
    np.testing.assert_array_equal(MaximumLikelihood()([[1, 0], [0, 0]]), [[1, 0], [np.nan] * 2])


def textbook_good_turing(counts):
    """Gale and Sampson's steps, one at a time: the probability for each count."""
    n, frequency = sum(counts), Counter(counts)
    rs = sorted(frequency.keys() - {0})
    before, after = [0, *rs[:-1]], [*rs[1:], 2 * rs[-1] - rs[-2]]
    z = [2 * frequency[r] / (k - i) for i, r, k in zip(before, rs, after, strict=True)]
    slope = np.polyfit(np.log(rs), np.log(z), 1)[0]
    starred, switched = {}, False
    for r in rs:
        here, following = frequency[r], frequency[r + 1]
        x, y = (r + 1) * following / here, (r + 1) * ((r + 1) / r) ** slope
        limit = 1.96 * math.sqrt((r + 1) ** 2 * following / here**2 * (1 + following / here))
        switched = switched or not following or abs(x - y) <= limit
        starred[r] = y if switched else x
    unseen, total = frequency[1] / n, sum(frequency[r] * starred[r] for r in rs)
    return {0: unseen / frequency[0]} | {r: (1 - unseen) * starred[r] / total for r in rs}


@pytest.mark.parametrize("n", [300, 5000, 100_000])
def test_good_turing_against_the_textbook(n):
    weights = 1 / np.arange(1, 20_001)
    counts = np.random.default_rng(n).multinomial(n, weights / weights.sum())
    expected = textbook_good_turing(counts.tolist())
    np.testing.assert_allclose(GoodTuring()(counts), [expected[r] for r in counts], rtol=1e-12)


@pytest.mark.parametrize(("n", "k"), [(0, 3), (1, 1), (1, 3), (4, 4), (4, 5), (9, 4)])
def test_good_turing_is_positive_on_every_small_sample(n, k):
    p = GoodTuring()(types(n, k))
    assert (p > 0).all()
    np.testing.assert_allclose(p.sum(axis=1), 1, rtol=1e-14)


def test_good_turing_on_singletons_and_on_huge_counts():
    np.testing.assert_allclose(GoodTuring()([1, 1, 1, 1]), 0.25, rtol=1e-13)
    np.testing.assert_allclose(GoodTuring()([1, 1, 1, 1, 0]), [0.05] * 4 + [0.8], rtol=1e-13)
    np.testing.assert_allclose(GoodTuring()([2**53, 2**53 - 1]), 0.5, rtol=1e-13)


@pytest.mark.parametrize("counts", [[5, 2, 1, 1, 1, 0], [5, 2, 1, 1, 1], [7], [1, 0], [0, 0]])
def test_adjusted_counts_are_successes_for_the_bound(counts):
    n, adjusted = sum(counts), GoodTuring().adjusted_counts(counts)
    seen = adjusted[np.array(counts) > 0].sum()
    assert seen == pytest.approx(n * (1 - GoodTuring().unseen_mass(counts)), rel=1e-12)
    expected = stats.beta.ppf(0.01, adjusted + 1, n - adjusted + 1)
    np.testing.assert_allclose(lower_bound(n, adjusted), expected, rtol=1e-13)


def test_good_turing_needs_whole_counts():
    with pytest.raises(ValueError, match=r"symbol 1 is 0\.5; Good-Turing needs whole counts"):
        GoodTuring()([1, 0.5])
