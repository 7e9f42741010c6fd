"""What a fit keeps of its rows, which may come a batch at a time."""

import pickle

import mpmath
import numpy as np
import pytest

from confest._families import histogram
from confest._families.binomial import BINOMIAL
from confest._families.histogram import Histogram
from confest._families.poisson import POISSON
from confest._families.ratings import Ratings

FAMILIES = pytest.mark.parametrize("family", [BINOMIAL, POISSON, Ratings((1, 2.5, 3))])


def table(family, scale=1):
    rng = np.random.default_rng(0)
    n = np.sort((10 ** rng.uniform(0, 6, 5000)).astype(int))
    counts = rng.multinomial(n, rng.dirichlet([2, 9, 20], n.size)).T
    columns = np.vstack([n, counts if isinstance(family, Ratings) else counts[0]]) * float(scale)
    columns[:, ::50] = np.nan
    return columns


def fit_in_batches(family, columns):
    summary = family.summary(tuple(columns[:, :0]))
    for batch in np.array_split(columns, 7, axis=1)[::-1]:
        summary.merge(pickle.loads(pickle.dumps(family.summary(tuple(batch)))))
    return family.fit(summary)


@FAMILIES
def test_batches_of_whole_counts_give_the_same_bits_and_missing_rows_are_skipped(family):
    columns = table(family)
    whole = family.fit(family.summary(tuple(columns[:, ~np.isnan(columns[0])])))
    assert fit_in_batches(family, columns) == whole


@FAMILIES
@pytest.mark.parametrize("scale", [1, 1 / 7])
def test_condensed_batches_give_the_fit_to_every_distinct_count(family, scale, monkeypatch):
    columns = table(family, scale)
    monkeypatch.setattr(histogram, "_MAX_EXACT_VALUES", 10**6)
    whole = family.fit(family.summary(tuple(columns)))
    monkeypatch.setattr(histogram, "_MAX_HELD_VALUES", 100)
    monkeypatch.setattr(histogram, "_BLOCK", 300)
    assert fit_in_batches(family, columns) == pytest.approx(whole, rel=1e-9)


def test_a_histogram_stays_small_and_keeps_its_moments():
    numbers = np.random.default_rng(0).uniform(1, 16, 100_000)
    found = Histogram.of(numbers)
    assert found.values.size == 4 * 16 * 8
    assert found.sum(np.log(found.values)) == pytest.approx(np.log(numbers).sum(), rel=1e-13)


@pytest.mark.parametrize("value", [0.25, 1, 1000, 2**53])
def test_the_gain_matches_mpmath(value):
    shapes = [1e-9, 0.5, 255, 256, 1e6, 1e12]
    with mpmath.workdps(50):
        exact = [
            float(c * (mpmath.psi(0, mpmath.mpf(c) + value) - mpmath.psi(0, c))) for c in shapes
        ]
    found = Histogram.of(np.array([float(value)])).gain(np.array(shapes))
    np.testing.assert_allclose(found, exact, rtol=2e-12)
