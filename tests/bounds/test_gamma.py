import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import mpmath as mp
import numpy as np
import pytest
from scipy import special

from confest import exposure, ufuncs
from tools import oracle

LIMIT = 4
BOTH = pytest.mark.parametrize("inverse", [ufuncs.gammaincinv, ufuncs.gammainccinv])


def by_the_solver(inverse, a, p):
    return inverse(np.r_[a, 1], np.r_[np.full(len(a), p), 0.123])[:-1]


def error(inverse, found, a, p):
    upper_tail = inverse is ufuncs.gammainccinv
    exact, condition = oracle.gamma_quantile(a, p, upper_tail=upper_tail, near=found)
    return oracle.ulps(found, exact) / max(1, condition)


@pytest.mark.parametrize(("a", "p"), [(0.01, 0.9), (2.5, 0.01), (4000, 0.001), (4000, 0.999)])
def test_the_oracle_agrees_with_the_incomplete_gamma_of_mpmath(a, p):
    exact, _ = oracle.gamma_quantile(a, p)
    with mp.workdps(oracle.DIGITS):
        assert abs(mp.gammainc(a, 0, exact, regularized=True) - p) < 1e-20


@pytest.mark.parametrize("near", [0.19, 0.4])
def test_the_oracle_corrects_a_wrong_start(near):
    for find in partial(oracle.gamma_quantile, 2.5, 0.01), partial(oracle.quantile, 2.5, 9, 0.7):
        assert abs(find(near=near)[0] - find()[0]) < 1e-25


@BOTH
@pytest.mark.parametrize("p", [0.5, 0.3, 0.01, 0.99, 0.001, 1 - 1e-9, 1e-40, 1e-300])
def test_the_pieces_and_the_solver_are_right_even_where_they_differ_most(inverse, p):
    rng = np.random.default_rng(0)
    a = 10 ** rng.uniform(-7, rng.choice([2, 17], 5000))
    fast, solved = inverse(a, p), by_the_solver(inverse, a, p)
    assert (fast != solved).any()
    apart = abs(fast - solved) / np.spacing(solved) * np.minimum(a, 1)
    for k in [*np.argsort(apart)[-2:], *rng.integers(len(a), size=3)]:
        assert error(inverse, fast[k], a[k], p) <= LIMIT
        assert error(inverse, solved[k], a[k], p) <= LIMIT


@pytest.mark.parametrize(
    ("a", "p"),
    [
        *[(a, 0.01) for a in (np.nextafter(1, 0), 1, np.nextafter(17, 0), 17, 2.0**53, 2.0**54)],
        *[(a, 1e-300) for a in (0.97, 1, 1.2, 2, 2.01)],
        *[(a, 1e-7) for a in (0.99 * 2.0**-20, 2.0**-20)],
        *[(a, 1e-300) for a in (2.0**110, 2.0**129, 2.0**131)],
        (1e-30, 1e-32),
        (1e-100, 1e-102),
        (3, 5e-324),
    ],
)
@BOTH
def test_both_sides_of_each_boundary(inverse, a, p):
    assert error(inverse, inverse(a, p), a, p) <= LIMIT


@BOTH
def test_whole_counts_agree_with_scipy_and_rise(inverse):
    a = np.arange(1, 20_000)
    found = inverse(a, 0.025)
    np.testing.assert_allclose(found, getattr(special, inverse.__name__)(a, 0.025), rtol=1e-13)
    assert (np.diff(found) > 0).all()


def test_extremes_give_sound_answers():
    a = np.array([5e-324, 1e-300, 1e-30, 1e-5, 0.5, 1, 3, 1e5, 1e18, 1e70, 1.7e308])[:, None]
    p = np.array([0, 5e-324, 1e-200, 1e-17, 0.01, 0.5, 0.99, 1 - 2**-53, 1])
    found = ufuncs.gammaincinv(a, p)
    assert (found[:, 0] == 0).all()
    assert (found[:, -1] == np.inf).all()
    assert (np.diff(found[:, :-1], axis=0) >= 0).all()
    assert (np.diff(found, axis=1) >= 0).all()


@BOTH
def test_missing_is_quiet_and_invalid_raises_the_flag(inverse):
    with np.errstate(all="raise"):
        assert np.isnan(inverse([np.nan, 2, 2], [0.3, np.nan, 0.3])).tolist() == [1, 1, 0]
        for a, p in (0, 0.3), (-1, 0.3), (np.inf, 0.3), (2, -0.1), (2, 1.1):
            with pytest.raises(FloatingPointError):
                inverse(a, p)
            with np.errstate(invalid="ignore"):
                assert np.isnan(inverse(a, p))


@BOTH
def test_bits_depend_on_the_element_alone(inverse):
    a = 10 ** np.random.default_rng(1).uniform(-2, 7, 200_000)
    with ThreadPoolExecutor(3) as pool:
        together, *others = pool.map(lambda _: inverse(a, 0.0321), range(3))
    assert all((other == together).all() for other in others)
    assert [inverse(one, 0.0321) for one in a[:50]] == together[:50].tolist()
    assert (inverse(a[::-3], 0.0321) == together[::-3]).all()
    assert (inverse(a, 0.0321, out=a) == together).all()
    assert pickle.loads(pickle.dumps(inverse)) is inverse


@pytest.mark.parametrize("prior", [(1, 0), (0.2, 3.5)])
@pytest.mark.parametrize("bits", [20, 53, 62])
def test_integers_give_the_quantile_over_the_exposure(prior, bits):
    rng = np.random.default_rng(2)
    sizes = 1 + (rng.integers(2**bits, size=1500) >> rng.integers(bits, size=1500))
    events = np.minimum(rng.permutation(sizes) - 1, 2**53)
    expected = ufuncs.gammainccinv(events + float(prior[0]), 0.99) / (sizes + float(prior[1]))
    for kinds in (np.int64, np.int64), (float, np.int64), (np.int64, float):
        found = exposure.lower_bound(sizes.astype(kinds[0]), events.astype(kinds[1]), prior=prior)
        assert (found == expected).all()


@pytest.mark.parametrize("row", [(-1, 0), (0, 1), (5, -1), (5, 2**53 + 1), (-(2**62), 1)])
def test_one_invalid_row_in_a_whole_block_is_found(row):
    counts = np.full((2, 512), 7)
    counts[:, 100] = row
    found = exposure.lower_bound(*counts, prior=(2, 3), invalid="nan")
    assert np.flatnonzero(np.isnan(found)).tolist() == [100]
