"""The set against its definition, and the properties that Khudanpur's talk claims for it."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from confest import MaximumLikelihoodSet
from confest.pmf import types

SIZES = [(0, 3), (1, 4), (3, 3), (10, 3), (7, 2), (5, 5), (4, 1)]


def vertices(counts):
    weights = counts + np.array(list(itertools.product([0, 1], repeat=len(counts))))
    weights = weights[weights.any(axis=1)]
    return weights / weights.sum(axis=1, keepdims=True)


def random_counts(cases=100):
    rng = np.random.default_rng(0)
    for _ in range(cases):
        yield rng.poisson(rng.choice([0.3, 2, 30]), rng.integers(1, 8))


@pytest.mark.parametrize(("n", "k"), SIZES)
def test_cells_tile_the_simplex_as_the_definition_says(n, k):
    every_type = types(n, k)
    pmfs = np.random.default_rng(n).dirichlet(np.full(k, 0.7), 500)
    likelihoods = stats.multinomial.logpmf(every_type[:, None], n, pmfs)
    inside = np.array([MaximumLikelihoodSet(counts).contains(pmfs) for counts in every_type])
    np.testing.assert_array_equal(inside, likelihoods == likelihoods.max(axis=0))
    assert (inside.sum(axis=0) == 1).all()


@pytest.mark.parametrize(("n", "k"), [(0, 3), (1, 3), (3, 3), (4, 3), (2, 4)])
def test_boundaries_and_zeros_in_exact_arithmetic(n, k):
    every_type = types(n, k).tolist()
    sets = [MaximumLikelihoodSet(counts) for counts in every_type]
    for weights in types(12, k).tolist():
        likelihoods = [
            math.prod(Fraction(w**c, math.factorial(c)) for w, c in zip(weights, t, strict=True))
            for t in every_type
        ]
        expected = [likelihood == max(likelihoods) for likelihood in likelihoods]
        assert [np.divide(weights, 12) in mls for mls in sets] == expected


@pytest.mark.parametrize(("n", "k"), SIZES[1:])
def test_each_cell_holds_its_own_type_and_no_other(n, k):
    every_type = types(n, k)
    inside = [MaximumLikelihoodSet(counts).contains(every_type / n) for counts in every_type]
    np.testing.assert_array_equal(inside, np.eye(len(every_type)))


def test_members_are_near_the_type_and_faithful_to_the_evidence():
    # Each claim is convex in p, so the vertices decide it.
    for counts in random_counts():
        n, k, members = counts.sum(), counts.size, vertices(counts)
        assert MaximumLikelihoodSet(counts).contains(members).all()
        assert (members[:, counts > 0] > 0).all()
        more, fewer = np.nonzero(counts[:, None] > counts)
        assert (members[:, more] >= members[:, fewer]).all()
        if n:
            assert np.abs(members - counts / n).sum(axis=1).max() <= 2 * (k - 1) / n


def test_every_set_has_a_smooth_member():
    for counts in random_counts():
        mls = MaximumLikelihoodSet(counts)
        assert mls.select() in mls
        assert (mls.select() > 0).all()


def test_the_whole_set_converges_to_the_truth():
    rng, truth = np.random.default_rng(0), np.array([0.7, 0.2, 0.1, 0])
    for n in (10**2, 10**5, 10**8):
        bounds = MaximumLikelihoodSet(rng.multinomial(n, truth)).bounds()
        assert np.abs(np.array(bounds) - truth).max() < 3 / math.sqrt(n)


def test_check_and_constraints_agree_with_every_pair():
    rng = np.random.default_rng(1)
    for counts in random_counts(300):
        mls, k = MaximumLikelihoodSet(counts), counts.size
        p = counts + rng.uniform(0.01, 1.4, k)
        p /= p.sum()
        left, right = np.outer(counts, p), np.outer(p, counts + 1)
        slack = (left - right)[~np.eye(k, dtype=bool)]
        np.testing.assert_allclose(mls.constraints() @ p, slack, atol=1e-13, rtol=1e-13)
        report = mls.check(p)
        assert bool(report) is mls.contains(p) is bool((slack <= 0).all())
        if not report:
            assert report.violation == pytest.approx((left / right).max() - 1, abs=1e-14)
            assert (left / right)[report.pair] == pytest.approx((left / right).max(), rel=1e-14)


@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_a_seen_symbol_with_no_probability(zero):
    report = MaximumLikelihoodSet({"a": 1, "b": 2}).check([zero, 1])
    assert (report.pair, report.violation) == (("a", "b"), math.inf)
    assert str(report) == "outside: 'a' was seen, but has probability 0"


def test_tolerance_is_relative():
    mls, p = MaximumLikelihoodSet([10**12, 1]), np.array([1, 0.99e-12])
    assert not mls.contains(p)
    assert mls.contains(p, rtol=0.02)
    with pytest.raises(ValueError, match="rtol is -1"):
        mls.contains(p, rtol=-1)


@pytest.mark.parametrize("position", [0, 1, 127, 128, 500, 998, 1000])
def test_one_violation_is_found_anywhere(position):
    counts = np.random.default_rng(0).poisson(5, 1001) + 1
    weights = counts + 1.0
    weights[position] = counts[position] * (1 - 1e-9)
    report = MaximumLikelihoodSet(counts).check(weights / weights.sum())
    assert report.pair[0] == position
    assert report.violation == pytest.approx(1e-9, rel=1e-5)


@pytest.mark.parametrize("scale", [1, 0.37])
def test_bounds_and_entropy_range_are_those_of_the_vertices(scale):
    for counts in random_counts(200):
        mls, members = MaximumLikelihoodSet(counts * scale), vertices(counts * scale)
        np.testing.assert_allclose(mls.bounds(), [members.min(0), members.max(0)], rtol=1e-14)
        low, high = mls.entropy_range()
        entropies = stats.entropy(members, axis=1)
        assert low == pytest.approx(entropies.min(), abs=1e-14)
        assert high == pytest.approx(stats.entropy(mls.select()), abs=1e-14)
        assert high >= entropies.max() - 1e-14


def test_a_million_symbols_need_no_pairs():
    mls = MaximumLikelihoodSet(np.random.default_rng(0).zipf(1.7, 10**6) - 1)
    p = mls.select("zipf")
    low, high = mls.bounds()
    assert p in mls
    assert ((low <= p) & (p <= high)).all()
    least, most = mls.entropy_range()
    assert least < stats.entropy(p) < most
    with pytest.raises(ValueError, match="limit is 2,000 symbols"):
        mls.constraints()
