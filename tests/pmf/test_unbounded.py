"""An unbounded alphabet against a finite one so long that the rest cannot matter."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from confest import MaximumLikelihoodSet
from confest.pmf import MLS


@pytest.mark.parametrize(
    ("counts", "reference", "low", "high"),
    [
        ({1: 1, 4: 2}, stats.geom(0.5), 1, 900),
        ({0: 0}, stats.poisson(3), 0, 150),
        ({2: 1}, stats.poisson(3), 0, 150),
        ({0: 5, 40: 3}, stats.poisson(3), 0, 190),
        ({900: 30, 1010: 2}, stats.poisson(1000), 300, 2000),
        ({10**6: 4, 10**6 + 9: 400}, stats.poisson(5, loc=10**6), 10**6, 10**6 + 200),
        ({-30: 2, 7: 1}, stats.dlaplace(0.1), -5000, 5000),
        ({3: 2, 9000: 5}, stats.geom(0.001), 1, 200_000),
        ({1: 20, 6: 1}, stats.zipf(5), 1, 100_000),
        ({0: 3, 2: 0, 50: 0}, stats.binom(10, 0.6), 0, 50),
        ({0: 3, 19: 1}, stats.betabinom(20, 0.3, 0.3), 0, 20),
        ({3: 2, 900: 1}, stats.betabinom(70_000, 0.3, 0.4), 0, 70_000),
        ({1: 1}, stats.rv_discrete(values=([0, 500, 10**5], [0.1, 0.6, 0.3]))(1), 1, 10**5 + 1),
        ({5: 3, 70_000: 1}, stats.randint(0, 100_000), 0, 99_999),
    ],
)
def test_against_a_long_finite_alphabet(counts, reference, low, high):
    symbols = np.arange(low, high + 1)
    listed = np.array(list(counts)) - low
    dense = np.zeros(symbols.size)
    dense[listed] = list(counts.values())
    with np.errstate(divide="ignore"):  # SciPy 1.13 warns in zipf.pmf
        weights = reference.pmf(symbols)
    expected = MLS(weights)(dense)
    p = pickle.loads(pickle.dumps(MaximumLikelihoodSet(counts).select(reference)))
    np.testing.assert_allclose(p.pmf(symbols), expected, rtol=1e-9, atol=1e-250)
    assert p.listed == pytest.approx(dict(zip(counts, expected[listed], strict=True)), rel=1e-9)
    assert p.rest == pytest.approx(np.delete(expected, listed).sum(), rel=1e-9)


def test_a_heavy_tail_is_one_lump():
    reference = stats.zipf(1.2)
    p = MaximumLikelihoodSet(pd.Series({1: 9, 2: 1, 50: 2})).select(reference)
    head = np.arange(1, 10_001)
    tail = p.pmf(10**9) / reference.pmf(10**9) * (1 - reference.pmf(head).sum())
    assert p.pmf(head).sum() + tail == pytest.approx(1, abs=1e-12)
    assert p.listed.index.tolist() == [1, 2, 50]
    assert p.pmf([0, 1.5, -3]).tolist() == [0, 0, 0]


def test_an_array_counts_from_zero():
    by_position = MaximumLikelihoodSet([2, 0, 5]).select(stats.poisson(1))
    by_label = MaximumLikelihoodSet({2: 5, 0: 2}).select(stats.poisson(1))
    np.testing.assert_allclose(by_position.pmf(range(9)), by_label.pmf(range(9)), rtol=1e-13)


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy 1.16")
def test_scipys_newer_interface():
    mls = MaximumLikelihoodSet([2, 0, 5])
    old, new = mls.select(stats.binom(9, 0.4)), mls.select(stats.Binomial(n=9, p=0.4))
    np.testing.assert_allclose(new.pmf(range(11)), old.pmf(range(11)), rtol=1e-12)


@pytest.mark.parametrize(
    ("counts", "reference", "message"),
    [
        ({"a": 1}, stats.poisson(1), "'a' is not an integer"),
        ({0.5: 1}, stats.poisson(1), "0.5 is not an integer"),
        ([1, 1], stats.geom(0.5), "an array counts the integers from 0"),
        ([1, 1], stats.norm(), "one discrete distribution"),
        ({1: 1}, stats.rv_discrete(values=([1, 1.5], [0.3, 0.7])), "on the integers"),
        ({1: 0}, stats.poisson(3, loc=0.5), "on the integers"),
        ([1, 1], stats.poisson, "one discrete distribution"),
        ([1, 1], stats.poisson(-1), "one discrete distribution"),
        ([1, 1], stats.poisson([1, 2]), "one discrete distribution"),
        ({10**14: 5}, stats.geom(0.5), "from the reference's peak"),
    ],
)
def test_refusals(counts, reference, message):
    with pytest.raises(ValueError, match=message):
        MaximumLikelihoodSet(counts).select(reference)


def test_the_estimator_points_to_the_set():
    with pytest.raises(ValueError, match=r"MaximumLikelihoodSet\(counts\)"):
        MLS(stats.poisson(1))([1, 2])


class TwoPeaks(stats.rv_discrete):
    def _logpmf(self, k, far):
        return np.logaddexp(stats.poisson.logpmf(k, 3), stats.poisson.logpmf(k - far, 3)) - np.log(
            2
        )

    def _pmf(self, k, far):
        return np.exp(self._logpmf(k, far))


@pytest.mark.parametrize("counts", [{2: 40, 3: 50}, {2: 1}, {3: 9, 20: 2}, {2: 7, 90_002: 60}])
def test_a_second_peak_is_found(counts):
    reference, symbols = TwoPeaks()(90_000), np.arange(91_000)
    dense = np.zeros(symbols.size)
    dense[list(counts)] = list(counts.values())
    p = MaximumLikelihoodSet(counts).select(reference)
    with np.errstate(divide="ignore"):  # SciPy 1.13 warns in zipf.pmf
        weights = reference.pmf(symbols)
    expected = MLS(weights)(dense)
    np.testing.assert_allclose(p.pmf(symbols), expected, rtol=1e-9, atol=1e-250)


def test_a_second_peak_out_of_reach_is_refused(monkeypatch):
    monkeypatch.setattr("confest.pmf._unbounded._LARGEST_RADIUS", 2**12)
    with pytest.raises(ValueError, match=r"probability 0\.5 more than .* another peak"):
        MaximumLikelihoodSet({2: 40, 3: 50}).select(TwoPeaks()(90_000))


def test_a_reference_that_sums_to_more_than_one_is_refused():
    class Unnormalised(stats.rv_discrete):
        def _pmf(self, k):
            return 0.5**k

    with pytest.raises(ValueError, match="sum to at least 2"):
        MaximumLikelihoodSet({1: 3}).select(Unnormalised()())


@pytest.mark.parametrize("mean", [10**7, 3 * 10**7, 10**8])
def test_the_error_in_a_references_sum_is_not_magnified(mean):
    deviation = int(mean**0.5)
    reference, seen = stats.poisson(mean), mean + deviation
    symbols = np.arange(mean - 14 * deviation, mean + 14 * deviation)
    expected = MLS(reference.pmf(symbols))((symbols == seen) * 10**6)
    p = MaximumLikelihoodSet({seen: 10**6}).select(reference)
    np.testing.assert_allclose(p.pmf(symbols), expected, rtol=1e-12)


def test_the_mean_is_not_asked_for(monkeypatch):
    reference = stats.zipfian(1.1, 10**5)  # its mean is a sum over the whole support
    monkeypatch.setattr(reference, "mean", lambda: pytest.fail("the mean was computed"))
    p = MaximumLikelihoodSet({1: 3, 5: 1}).select(reference)
    assert p.pmf(np.arange(1, 10**5 + 1)).sum() == pytest.approx(1, abs=1e-11)


def test_underflow_is_not_called_probability_zero():
    with pytest.raises(ValueError, match="800 was seen, but SciPy's logpmf underflows there"):
        MaximumLikelihoodSet({0: 5, 800: 1}).select(stats.dlaplace(1))
    gap = stats.rv_discrete(values=([0, 5], [0.5, 0.5]))
    for reference in stats.binom(2, 0.5), stats.binom(5, 0), stats.poisson(0), gap:
        with pytest.raises(ValueError, match="gives it probability 0, so every"):
            MaximumLikelihoodSet({0: 5, 3: 1}).select(reference)


def test_a_subnormal_probability_with_few_digits_is_refused():
    with pytest.raises(ValueError, match="740 was seen, but SciPy's logpmf nearly underflows"):
        MaximumLikelihoodSet({0: 5, 740: 1}).select(stats.dlaplace(1))
    MaximumLikelihoodSet({0: 5, 700: 1}).select(stats.dlaplace(1))
    assert -745 < stats.poisson(1).logpmf(175) < -720  # as faint, but from a formula
    MaximumLikelihoodSet({0: 5, 175: 1}).select(stats.poisson(1))
