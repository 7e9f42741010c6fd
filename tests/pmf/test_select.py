"""Selection against a convex solver, and against bisection in extended precision."""

import math

import cvxpy as cp
import mpmath
import numpy as np
import pytest

from confest import MaximumLikelihoodSet
from confest.pmf import MLS, Zipf


def bisect(counts, reference, digits=40):
    with mpmath.workdps(digits):
        symbols = [(mpmath.mpf(n), mpmath.mpf(q)) for n, q in zip(counts, reference, strict=True)]
        low, high = mpmath.mpf(-800), mpmath.mpf(800)
        for _ in range(80):
            middle = (low + high) / 2
            s = mpmath.exp(middle)
            pairs = [(min(max(s * q, n), n + 1), s * q) for n, q in symbols]
            if sum(w * mpmath.log(w / free) for w, free in pairs if w) > 0:
                low = middle
            else:
                high = middle
        total = sum(w for w, _ in pairs)
        return [float(w / total) for w, _ in pairs]


def bisect_in_doubles(counts, reference):
    """For many symbols. G is summed exactly, so the root is good to a few roundings."""
    low, high = 1e-30, 1e30
    for _ in range(64):
        s = math.sqrt(low * high)
        w = np.clip(s * reference, counts, counts + 1)
        if math.fsum((w * np.log(w / (s * reference))).tolist()) > 0:
            low = s
        else:
            high = s
    return w / math.fsum(w)


def test_the_two_bisections_agree():
    rng = np.random.default_rng(0)
    q = rng.uniform(1, 2, 32)
    counts = rng.poisson(30 * q)
    np.testing.assert_allclose(bisect_in_doubles(counts, q), bisect(counts.tolist(), q), rtol=1e-15)


@pytest.mark.parametrize(
    ("counts", "reference", "expected"),
    [
        ([7, 2, 1], None, np.array([7, 3, 2]) / 12),
        (
            [3, 1, 0, 0],
            "uniform",
            [0.4327017494359657, 0.2788304176067238, *[0.1442339164786552] * 2],
        ),
        ([1, 0, 0], [0.1, 0.6, 0.3], [1 / 3] * 3),
        ([1, 0, 0], [0.6, 0.1, 0.3], [0.6, 0.1, 0.3]),
        ([0, 0, 0], [2, 0, 6], [0.25, 0, 0.75]),
        ([0, 0, 0], "zipf", [1 / 3] * 3),
        ([0], None, [1]),
        ([5], [3], [1]),
    ],
)
def test_known_answers(counts, reference, expected):
    np.testing.assert_allclose(MaximumLikelihoodSet(counts).select(reference), expected, rtol=1e-14)


@pytest.mark.parametrize("seed", range(20))
def test_against_cvxpy(seed):
    rng = np.random.default_rng(seed)
    k = rng.integers(2, 12)
    counts, q = rng.poisson(rng.choice([0.5, 4]), k), rng.dirichlet(np.ones(k))
    p = cp.Variable(k, nonneg=True)
    inside = [counts[i] * p <= (counts + 1) * p[i] for i in range(k)]
    problem = cp.Problem(cp.Minimize(cp.sum(cp.rel_entr(p, q))), [cp.sum(p) == 1, *inside])
    least = problem.solve()
    selected = MaximumLikelihoodSet(counts).select(q)
    np.testing.assert_allclose(selected, p.value, atol=1e-4)
    assert selected @ np.log(selected / q) == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("decades", [1, 10, 300])
@pytest.mark.parametrize("largest", [0.5, 4, 1e6, 9e15])
def test_against_mpmath(decades, largest):
    rng = np.random.default_rng(decades)
    for _ in range(4):
        counts = (largest * rng.random(6) ** 4).round(1) * (rng.random(6) < 0.7)
        q = 10 ** rng.uniform(-decades, decades, 6)
        # The logarithm of s is rounded, so the error grows with the reference's range.
        rtol = 2e-15 * (10 + decades)
        np.testing.assert_allclose(MLS(q)(counts), bisect(counts, q), rtol=rtol, atol=1e-300)


def test_a_scale_beyond_the_doubles():
    counts, q = [3, 1, 0, 0], [5e-324, 1e-320, 3e-323, 0]
    np.testing.assert_allclose(MLS(q)(counts), bisect(counts, q), rtol=1e-12)


@pytest.mark.parametrize("copies", [63, 64, 65, 1001, 40_000])
@pytest.mark.parametrize("decades", [0.001, 1, 8, 40])
def test_large_alphabets_against_small_ones(copies, decades):
    # Repeating every symbol multiplies G by a constant, so its root stays where it is.
    rng = np.random.default_rng(copies)
    for mean in (0, 0.3, 5, 1e4, 1e12):
        counts, q = rng.poisson(mean, 8), 10 ** rng.uniform(-decades, decades, 8)
        q[(counts == 0) & (np.arange(8) % 3 == 1)] = 0
        order = rng.permutation(np.tile(np.arange(8), copies))
        selected = MLS(q[order])(counts[order])
        np.testing.assert_allclose(selected * copies, MLS(q)(counts)[order], rtol=1e-12)


@pytest.mark.parametrize("k", [511, 512, 5000, 100_001])
@pytest.mark.parametrize("mean", [0.01, 3, 1e4, 1e9])
@pytest.mark.parametrize("mismatch", [0, 1e-3, 2])
def test_distinct_symbols_meet_the_conditions_for_a_minimum(k, mean, mismatch):
    rng = np.random.default_rng(k)
    truth = rng.dirichlet(np.ones(k))
    counts, q = rng.poisson(mean * k * truth), truth * rng.lognormal(0, mismatch, k)
    mls = MaximumLikelihoodSet(counts)
    p = mls.select(q)
    assert p in mls
    assert p.sum() == pytest.approx(1, abs=1e-13)
    # No vertex lies downhill: the steepest adds 1 wherever the gradient is below its mean.
    gradient = np.log(p / q)
    gradient -= p @ gradient
    vertex = counts + (gradient < 0)
    assert vertex @ gradient / vertex.sum() > -1e-13
    # A reference this large takes the route without a histogram.
    np.testing.assert_allclose(mls.select(q * 2.0**100), p, rtol=1e-12)


@pytest.mark.parametrize("distinct", [32, 2**14])
def test_hinges_that_crowd_around_the_root(distinct):
    # Smoothly spread hinges put the root in the guessed bracket; a few distinct ones do not.
    rng, copies = np.random.default_rng(0), 2**18 // distinct
    q = rng.uniform(1, 2, distinct)
    counts = rng.poisson(1e4 * q)
    expected = np.tile(bisect_in_doubles(counts, q), copies) / copies
    for shift in np.linspace(1, 1.004, 5):
        selected = MLS(np.tile(q * shift, copies))(np.tile(counts, copies))
        np.testing.assert_allclose(selected, expected, rtol=1e-13)


@pytest.mark.parametrize("k", [5, 50, 2000])
def test_faithful_to_the_reference_where_counts_tie(k):
    rng = np.random.default_rng(k)
    for _ in range(30):
        counts, q = rng.poisson(1, k), rng.dirichlet(np.ones(k))
        assert (np.diff(MLS(q)(counts)[np.lexsort([q, counts])]) >= 0).all()


@pytest.mark.parametrize("k", [5, 2000])
def test_a_reference_inside_the_set_is_kept(k):
    rng = np.random.default_rng(k)
    counts = rng.poisson(3, k)
    weights = counts + rng.random(k)
    np.testing.assert_allclose(MLS(weights)(counts), weights / weights.sum(), rtol=1e-13)


@pytest.mark.parametrize("counts", [[0, 9, 2, 0, 2, 0], [0, 1e9, 2, 0, 2, 0], [0, 2.5, 2, 0, 2, 0]])
def test_zipf_ranks_by_count_and_shares_ties(counts):
    tied, unseen = (1 / 2 + 1 / 3) / 2, (1 / 4 + 1 / 5 + 1 / 6) / 3
    expected = MLS([unseen, 1, tied, unseen, tied, unseen])(counts)
    np.testing.assert_allclose(MLS("Zipf")(counts), expected, rtol=1e-14)
    np.testing.assert_allclose(MLS(Zipf(0))(counts), MLS()(counts), rtol=1e-14)


@pytest.mark.parametrize("k", [4, 600])
def test_a_table_takes_one_reference_a_row(k):
    rng = np.random.default_rng(0)
    table, references = rng.poisson(2, (5, k)), rng.random((5, k))
    expected = [MLS(q)(counts) for counts, q in zip(table, references, strict=True)]
    np.testing.assert_array_equal(MLS(references)(table), expected)


@pytest.mark.parametrize("k", [3, 1000])
@pytest.mark.parametrize(
    ("weight", "message"),
    [(0, "symbol 1 was seen"), (-1, "of -1.0"), (np.nan, "of nan"), (np.inf, "of inf")],
)
def test_unusable_weights_are_named(k, weight, message):
    q = np.ones(k)
    q[1] = weight
    with pytest.raises(ValueError, match=message):
        MLS(q)(np.arange(k))


@pytest.mark.parametrize(
    ("reference", "message"),
    [("zipfs", "unknown reference"), ([0, 0], "all zeros"), ([[1, 1]], "is a table")],
)
def test_unusable_references(reference, message):
    with pytest.raises(ValueError, match=message):
        MLS(reference)([0, 0])


@pytest.mark.parametrize("k", [7, 30_001])
def test_the_portable_path_gives_the_same_bits(k, monkeypatch):
    rng = np.random.default_rng(k)
    counts, estimator = rng.poisson(3, k), MLS(rng.random(k))
    best = estimator(counts)
    monkeypatch.setattr("confest.pmf._native.HAS_AVX2", False)
    np.testing.assert_array_equal(estimator(counts), best)


def test_zipf_exponent_is_checked():
    with pytest.raises(ValueError, match="from 0 to 20"):
        Zipf(-1)


def test_an_unknown_name_is_refused_when_the_estimator_is_made():
    with pytest.raises(ValueError, match="unknown reference"):
        MLS("zipfs")
