"""Inside `numba.njit`, the bounds do what they do outside."""

import os
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import confest
from confest import _core

numba = pytest.importorskip("numba")
# `.ci/outside.py` checks the entry point, which a checkout that isn't installed lacks.
import_module("confest.bounds._numba")

rng = np.random.default_rng(0)
N = np.floor(10 ** rng.uniform(0, 6, 20_002)).astype(np.int64)  # more than two chunks
X = rng.binomial(N, 0.05)


@numba.njit(nogil=True, fastmath=True)
def lower(n, x):
    return confest.lower_bound(n, x)


@numba.njit
def upper(n, x, alpha, prior, invalid):
    return confest.upper_bound(n, x, alpha=alpha, prior=prior, invalid=invalid)


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except ValueError as error:
        return str(error)
    return np.shape(result), np.where(np.isnan(result), -1, result).tolist()


def assert_as_in_python(function, *arguments):
    assert outcome(function, *arguments) == outcome(function.py_func, *arguments)


@pytest.fixture
def without_python(monkeypatch):
    monkeypatch.setattr(confest.bounds, "quantile", None)


def test_valid_input_never_leaves_compiled_code(without_python):
    wanted = _core.lower_bound(N, X, 0.99)
    assert_array_equal(lower(N, X), wanted)
    assert [lower(n, x) for n, x in zip(N[:200], X[:200], strict=True)] == list(wanted[:200])


def test_a_prior_for_each_row_in_any_layout(without_python):
    n, x = N.reshape(2, -1).T, (X * 0.7).reshape(2, -1).T.copy()
    a = np.linspace(0.1, 9, N.size, dtype=np.float32).reshape(n.shape)
    wanted = _core.upper_bound_with_prior(n, x, 0.9, a, 3)
    assert_array_equal(upper(n, x, 0.9, (a, 3), "raise"), wanted)


@pytest.mark.parametrize(("n", "x"), [(3, 4), (3, -1), (-1, -1), (2**53 + 1, 1)])
def test_invalid_counts_raise_pythons_error(n, x):
    for given in (n, x), (np.append(N, n), np.append(X, x)):
        with pytest.raises(ValueError, match="invalid counts"):
            lower(*given)
        assert_as_in_python(lower, *given)


@pytest.mark.parametrize("invalid", ["raise", "nan", "skip"])
@pytest.mark.parametrize("alpha", [0.9, 1.0, 0.05, 99.0, np.nan])
@pytest.mark.parametrize("a", [0.5, 0.0, np.nan])
def test_settings_and_missing_counts(alpha, a, invalid):
    for n, x in (2**53, 2.5), (2**53 + 1, 2.5), (3, 4.0), (3, np.nan):
        assert_as_in_python(upper, n, x, alpha, (a, 2.0), invalid)
        assert_as_in_python(upper, np.array([9, 0, n])[::2], x, alpha, (a, 2.0), invalid)


def test_broadcasting():
    for n, x in (N[:5], X[:1] * 0), (N[:0], X[:0]), (N[:3, None], X[:2] * 0):
        assert_as_in_python(lower, n, x)
    with pytest.raises(ValueError, match="broadcast"):
        lower(N[:2], X[:3])
    assert_as_in_python(upper, 10, 3, np.array([[0.9, 0.95], [0.6, 0.7]]).T, (1, 1), "raise")


def test_a_fitted_prior():
    assert_as_in_python(upper, 10, 3, 0.9, confest.BetaPrior(0.5, 2.0), "raise")


def test_interval():
    both = numba.njit(lambda n, x, alpha: confest.interval(n, x, alpha, invalid="nan"))
    for x, alpha in (X, 0.95), (X + 1, 0.95), (X, -0.5), (X[:1], 0.9):
        assert_as_in_python(both, N, x, alpha)


def test_other_types_are_refused():
    with pytest.raises(numba.TypingError, match="real numbers and NumPy arrays"):
        lower(1j, 0)


def test_a_parallel_loop_cannot_lose_an_error():
    @numba.njit(parallel=True)
    def raising(n, x):
        return confest.lower_bound(n, x)

    @numba.njit(parallel=True)
    def quiet(alphas):
        out = np.zeros(len(alphas))
        for k in numba.prange(len(alphas)):
            out[k] = confest.lower_bound(0, 0, alphas[k], invalid="nan")
        return out

    assert lower(0, 0) > 0  # compiled for the same types, without parallel=True
    with pytest.raises(numba.TypingError, match="write invalid='nan'"):
        raising(0, 0)
    assert_array_equal(quiet(np.array([0.05, 0.75])), [np.nan, 0.25])


PROGRAM = """
import numba, numpy as np, confest, confest.bounds._numba

@numba.njit(cache=True, parallel=True)
def widths(n, x):
    out = np.empty(len(n))
    for k in numba.prange(len(n)):
        out[k] = confest.upper_bound(n[k], x, invalid="nan")
        out[k] -= confest.lower_bound(n[k], 0, invalid="nan")
    return out

n = np.arange(1000)
wanted = confest.upper_bound(n, 5, invalid="nan") - confest.lower_bound(n, 0)
np.testing.assert_array_equal(widths(n, 5), wanted)
print(len(widths.stats.cache_hits))
"""


def test_a_parallel_loop_is_cached_between_processes(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_NUM_THREADS": "2"}
    hits = [subprocess.check_output([sys.executable, program], env=env) for _ in range(2)]
    assert list(map(int, hits)) == [0, 1]
