"""Fits to rows that come a part at a time, with more distinct counts than are held."""

import numpy as np
import pytest

from confest._families import histogram as _histogram
from confest.priors import BetaPrior, DirichletPrior, GammaPrior


@pytest.fixture(autouse=True)
def few_held(monkeypatch):
    monkeypatch.setattr(_histogram, "_MAX_TALLIED_VALUES", 100)


def in_parts(*columns):
    return zip(*(np.array_split(column.astype(float), 7) for column in columns), strict=True)


@pytest.mark.parametrize("seed", range(3))
def test_parts_give_the_fit_to_the_whole(seed):
    rng = np.random.default_rng(seed)
    n = np.sort((10 ** rng.uniform(0, 6, 5000)).astype(int))
    x = rng.binomial(n, rng.beta(2, 30, n.size))
    assert BetaPrior._fit_parts(in_parts(n, x)) == pytest.approx(BetaPrior.fit(n, x), rel=1e-9)
    whole = GammaPrior.fit(n / 7, x)
    assert GammaPrior._fit_parts(in_parts(n / 7, x)) == pytest.approx(whole, rel=1e-9)
    counts = rng.multinomial(n, rng.dirichlet([1, 2, 5], n.size))
    counts[:800] = [9, 0, 0]  # so that the first part is nothing like the rest
    found = DirichletPrior._fit_parts(in_parts(*counts.T), (1, 2, 3))
    assert tuple(found) == pytest.approx(tuple(DirichletPrior.fit(counts)), rel=1e-9)


def test_a_tally_stays_small_and_keeps_its_moments():
    numbers = np.random.default_rng(0).uniform(1, 16, 50_000)
    tally = _histogram.Tally()
    for part in np.array_split(numbers, 50):
        tally.add(part)
    assert tally.values.size < 2000
    assert tally.weights @ np.log(tally.values) == pytest.approx(np.log(numbers).sum(), rel=1e-12)
