"""The functions that outside extensions bind to, called through their capsules."""

import ctypes
import re
from importlib.resources import files

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from confest import _core, cython_api

# Cython compares these texts when an extension is imported. Add to them; never change one.
PROMISED = {
    "": "double (double, double, double)",
    "_with_prior": "double (double, double, double, double, double)",
    "_array": "int (double const *, double const *, double, double *, Py_ssize_t)",
    "_array_with_prior": (
        "int (double const *, double const *, double, double, double, double *, Py_ssize_t)"
    ),
    "_array_with_row_priors": (
        "int (double const *, double const *, double, double const *, double const *, double *, "
        "Py_ssize_t)"
    ),
}
SIDES = ["lower_bound", "upper_bound"]
C_TYPES = {"double": ctypes.c_double, "int": ctypes.c_int, "Py_ssize_t": ctypes.c_ssize_t}
ARRAY = np.ctypeslib.ndpointer(np.float64, flags="C")
pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def bind(side, suffix):
    """Raises ValueError, as an extension's import would, unless the signature is as promised."""
    address = pointer_in(cython_api.__pyx_capi__[side + suffix], PROMISED[suffix].encode())
    kinds = re.split(r" \(|, ", PROMISED[suffix].rstrip(")"))
    return ctypes.CFUNCTYPE(*(C_TYPES.get(kind, ARRAY) for kind in kinds))(address)


def test_exactly_the_promised_functions_are_declared_nogil_and_exported():
    names = {side + suffix for side in SIDES for suffix in PROMISED}
    declarations = files("confest").joinpath("cython_api.pxd").read_text("utf-8")
    assert set(re.findall(r"(\w+)\([^)]*\) noexcept nogil", declarations)) == names
    assert set(cython_api.__pyx_capi__) == names
    assert "cimport" not in declarations


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("weight", [1, 0.37])
def test_the_bits_are_the_ufuncs(side, weight):
    rng = np.random.default_rng(0)
    n = np.floor(10 ** rng.uniform(0, 6, 1001))
    n, x = weight * n, weight * np.floor(n * rng.random(len(n)) ** 3)
    a, b = rng.uniform(0.1, 30, (2, len(n)))
    for suffix, prior in [("", ()), ("_with_prior", (0.5, 7.0)), ("_with_row_priors", (a, b))]:
        wanted = getattr(_core, side + "_with_prior" * bool(prior))(n, x, 0.95, *prior)
        out = x.copy()
        assert bind(side, "_array" + suffix)(n, out, 0.95, *prior, out, len(n)) == 0
        assert_array_equal(out, wanted)
        one = bind(side, "_with_prior" * bool(prior))
        assert_array_equal([one(*row) for row in np.broadcast(n, x, 0.95, *prior)], wanted)


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(
    ("n", "x", "alpha", "a", "invalid"),
    [
        (3, 4, 0.9, 1, 1),
        (3, -1, 0.9, 1, 1),
        (2.0**54, 1, 0.9, 1, 1),
        (3, 1, 1.5, 1, 1),
        (3, 1, 0.9, 0, 1),
        (3, 1, 0.9, np.inf, 1),
        (np.nan, 1, 0.9, 1, 0),
        (3, 1, 0.9, np.nan, 0),
    ],
)
def test_invalid_and_missing_input_give_nan(side, n, x, alpha, a, invalid):
    assert np.isnan(bind(side, "_with_prior")(n, x, alpha, a, 1))
    many, out = bind(side, "_array_with_prior"), np.zeros(1)
    given = np.array([n], float), np.array([x], float), alpha, a, 1, out
    assert (many(*given, 0), out[0]) == (0, 0)
    assert many(*given, 1) == invalid
    assert np.isnan(out[0])
