"""Every SIMD path that this CPU has."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from confest import _core, draw, exposure, ufuncs
from tests.bounds.draws import fractional_shapes, mixed_counts, row_priors
from tests.bounds.processes import printed, python


def digests():
    """One for each kind of call. Between them they take every route."""
    size = 20_003
    n, x = mixed_counts(size)
    large = np.random.default_rng(0).integers(10**4, 10**9, (2, size))
    for function in draw, exposure.draw:
        for prior in (1, 1), row_priors(size):
            yield hashlib.sha256(function(n, x, prior=prior, rng=0)).hexdigest()
    for alpha in 0.5, 0.99, 1 - 1e-12, np.linspace(0.5, 1, size):
        for found in [
            ufuncs.lower_bound(n, x, alpha),
            ufuncs.upper_bound(n * 0.37, x * 0.37, alpha),
            ufuncs.lower_bound(large.sum(axis=0), large[0], alpha),
            ufuncs.betainccinv(*fractional_shapes(size), alpha),
            _core.lower_bound_with_prior(n, x, alpha, 0.17, 1.06),
            _core.exposure_lower_bound(n, x, alpha, 0.17, 1.06),
            _core.upper_bound_with_prior(n, x, alpha, *row_priors(size)),
        ]:
            yield hashlib.sha256(found).hexdigest()
    for tail in _core.probability_above, _core.exposure_probability_below:
        yield hashlib.sha256(tail(n, x, 0.2, *row_priors(size))).hexdigest()


def digests_on(path):
    code = "from tests.bounds.test_paths import digests; print(*digests())"
    return printed(code, CONFEST_SIMD=path).split()


@pytest.mark.parametrize("path", _core.SIMD_PATHS)
def test_a_path_can_be_chosen(path):
    assert f"SIMD path: {path}" in printed("confest.show_config()", CONFEST_SIMD=path)


def test_the_fastest_path_is_the_default():
    shown = printed("confest.show_config()", CONFEST_SIMD="")
    assert f"SIMD path: {_core.SIMD_PATHS[-1]}" in shown


def test_an_unknown_path_is_refused():
    assert "CONFEST_SIMD is 'sse9'" in python("-c", "import confest", CONFEST_SIMD="sse9").stderr


@pytest.mark.parametrize("path", [p for p in _core.SIMD_PATHS if p != _core.SIMD_PATH.split()[0]])
def test_the_kernel_tests_pass_on_the_other_paths(path):
    # AVX2 and AVX-512 give the same bits, as the next test shows, so they are equally accurate.
    same_bits = {path, _core.SIMD_PATH.split()[0]} == {"avx2", "avx512"}
    names = ["inputs", "reproducible", *([] if same_bits else ["accuracy", "tiles", "gamma"])]
    files = [str(Path(__file__).with_name(f"test_{name}.py")) for name in names]
    if not same_bits:
        files.append(str(Path(__file__).parents[1] / "decisions/test_draws.py"))
        files.append(str(Path(__file__).parents[1] / "decisions" / "test_tail_routes.py"))
    done = python(
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *files,
        CONFEST_SIMD=path,
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif("avx512" not in _core.SIMD_PATHS, reason="needs AVX-512, or its emulation")
def test_avx512_gives_the_bits_of_avx2():
    expected = digests_on("avx2")
    assert digests_on("avx512") == expected
    # The baseline doesn't fuse its multiply-adds, and these inputs are enough to show that.
    assert digests_on("baseline") != expected
