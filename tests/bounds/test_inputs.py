import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import confest
from confest import interval, lower_bound, ufuncs, upper_bound

N, X = np.array([1, 100, 7, 120]), np.array([1, 95, 0, 64])
INVALID = [(3, 10), (-1, 0), (5, -1), (np.inf, 1), (np.inf, np.inf), (2**53 + 1, 5), (10**400, 1)]


def test_small_types_do_not_wrap():
    assert lower_bound(np.uint8([255]), np.uint8([255])) == pytest.approx(
        0.98217188918803781, 1e-15
    )
    assert_array_equal(lower_bound([True, True], [True, False]), lower_bound(1, [1, 0]))
    assert lower_bound(1000, np.uint8([255])) == lower_bound(1000, 255)


def test_scalars_of_any_kind_give_a_float64():
    for n in 10, 10.0, np.int8(10), np.array(10), Decimal(10), Fraction(10):
        found = lower_bound(n, 3)
        assert type(found) is np.float64
        assert found == lower_bound([10], [3])[0]


def test_broadcasting_and_empty_input():
    found = lower_bound(N[:, None], [0, 1], np.array([0.9, 0.99])[:, None, None])
    assert found.shape == (2, 4, 2)
    assert found[0, 1, 1] == pytest.approx(lower_bound(100, 1, 0.9), rel=1e-15)
    assert lower_bound([], []).shape == (0,)
    assert lower_bound(np.empty((0, 3)), 1, np.empty((0, 1))).shape == (0, 3)


def test_no_trials_give_the_bound_of_the_prior():
    assert lower_bound(0, 0, 0.75) == 0.25
    assert lower_bound(0, 0, 0.75, prior=(2, 1)) == 0.5


def test_certainty_gives_the_ends():
    assert (lower_bound(5, 2, 1), upper_bound(5, 2, 1)) == (0, 1)
    assert interval(5, 2, 1) == (0, 1)


@pytest.mark.filterwarnings("error")
def test_missing_entries_stay_missing_quietly():
    with np.errstate(all="raise"):
        found = lower_bound([10, None, np.nan, 10, 10], [3, 1, -4, np.nan, 3], [0.9] * 4 + [None])
        assert np.isnan(ufuncs.lower_bound(np.nan, 1, 0.9))
    assert_array_equal(np.isnan(found), [False, True, True, True, True])


@pytest.mark.parametrize(("n", "x"), INVALID)
def test_invalid_counts_are_named_or_give_nan(n, x):
    with pytest.raises(ValueError, match="invalid counts: n = "):
        lower_bound(n, x)
    with pytest.raises(ValueError, match="at position 2"):
        interval([5, 5, n, n], [1, 1, x, x], prior=(2, 3))
    assert_array_equal(upper_bound([5, n], [1, x], invalid="nan"), [upper_bound(5, 1), np.nan])


def test_the_first_bad_position_is_found_far_into_a_table():
    n = np.full((400, 1000), 5, order="F")
    n[300, 7] = n[301, 0] = 1
    with pytest.raises(ValueError, match=r"position \(300, 7\): n = 1, x = 2") as caught:
        lower_bound(n, 2)
    assert "swapped" not in str(caught.value)


def test_the_limit_on_trials_is_exact():
    assert 0 < lower_bound(np.array([2**53]), 5) < 1
    for dtype in np.int64, np.uint64, object:
        with pytest.raises(ValueError, match=r"2\*\*53"):
            lower_bound(np.array([2**53 + 1] * 8, dtype), np.full(8, 5))


@pytest.mark.parametrize("alpha", [99, -0.1, np.nan, None, [0.5, 1.5], [np.nan, -1]])
def test_a_bad_alpha_is_refused_even_with_invalid_nan(alpha):
    with pytest.raises(ValueError, match=r"outside \[0.5, 1\]"):
        lower_bound(10, 3, alpha, invalid="nan")


@pytest.mark.parametrize("bound", [lower_bound, upper_bound, interval])
@pytest.mark.parametrize("alpha", [0.05, [0.05, 0.05], [0.95, np.nan, 0.05]])
def test_an_error_rate_is_refused_with_the_level_to_give(bound, alpha):
    with pytest.raises(ValueError, match=r"for 95% confidence, give 0\.95$"):
        bound(100, 30, alpha, invalid="nan")


@pytest.mark.parametrize("n", ["10", ["10"], [1j], np.array([1], "m8[s]"), [{}], {1: 2}])
def test_what_is_not_a_number_is_refused(n):
    with pytest.raises(TypeError, match="not a real number"):
        lower_bound(n, 0)


def test_an_unknown_option_is_refused():
    with pytest.raises(ValueError, match="'raise' or 'nan'"):
        lower_bound(1, 1, invalid="ignore")


def test_out_and_where():
    out, where = np.full(4, -1.0), np.array([True, False, True, False])
    assert lower_bound(N, np.where(where, X, -5), out=out, where=where) is out
    assert_array_equal(out, np.where(where, lower_bound(N, X), -1))
    assert_array_equal(lower_bound(N, X, where=where), np.where(where, out, np.nan))
    with pytest.raises(TypeError, match="array of floats"):
        lower_bound(N, X, out=np.empty(4, int))


def test_an_error_leaves_out_untouched():
    n = N.astype(float)
    with pytest.raises(ValueError, match="position 3"):
        lower_bound(n, [1, 1, 1, 500], out=n)
    assert_array_equal(n, N)


def test_an_interval_may_overwrite_its_inputs():
    n, x = N.astype(float), X.astype(float)
    interval(n, x, out=(n, x))
    assert_array_equal((n, x), interval(N, X))


@pytest.mark.parametrize("name", ufuncs.__all__)
def test_the_ufuncs_are_real_and_pickle(name):
    ufunc = getattr(ufuncs, name)
    assert isinstance(ufunc, np.ufunc)
    assert (ufunc.nin, ufunc.nout) == (2 if "gamma" in name else 3, 1)
    assert pickle.loads(pickle.dumps(ufunc)) is ufunc


@pytest.mark.parametrize(
    ("ufunc", "first", "second", "level"),
    [
        (ufuncs.lower_bound, 3, 10, 0.9),
        (ufuncs.upper_bound, 3, 1, 1.5),
        (ufuncs.betaincinv, 0, 1, 0.9),
        (ufuncs.betaincinv, 0, 1000, 0.9),
        (ufuncs.betainccinv, np.inf, 1, 0.9),
    ],
)
def test_the_ufuncs_flag_invalid_entries_every_time(ufunc, first, second, level):
    for _ in range(3):
        with pytest.warns(RuntimeWarning, match="invalid value"):
            assert np.isnan(ufunc(np.full(20, first), second, level)).all()


def test_show_config_names_the_path_and_threads(capsys):
    confest.set_num_threads(3)
    confest.show_config()
    printed = capsys.readouterr().out
    assert "threads: 3" in printed
    assert f"SIMD path: {confest._core.SIMD_PATH}" in printed


def test_a_prior_in_the_place_of_alpha_is_refused():
    jeffreys = confest.BetaPrior(0.5, 0.5)
    with pytest.raises(TypeError, match="prior="):
        confest.lower_bound([10, 20], [3, 4], jeffreys)
    with pytest.raises(TypeError, match="prior="):
        confest.LowerBound(jeffreys)
