"""Call an installed confest from `extension.pyx`, built beside this file, and from Numba."""

import sys

import extension
import numpy as np
from numpy.testing import assert_array_equal

import confest

assert "numba" not in sys.modules

rng = np.random.default_rng(0)
n = np.floor(10 ** rng.uniform(0, 6, 5001))
x = np.floor(n * rng.random(len(n)) ** 3) * rng.choice([1, 0.37], len(n))
a, b = rng.uniform(0.1, 30, (2, len(n)))

low, high = np.empty((2, 5, len(n)))
extension.fill(n, x, 0.95, a, b, low, high)
for bound, rows in (confest.lower_bound, low), (confest.upper_bound, high):
    uniform, first = bound(n, x, 0.95), bound(n, x, 0.95, prior=(a[0], b[0]))
    own = [bound(n[k], x[k], 0.95, prior=(a[k], b[k])) for k in range(len(n))]
    assert_array_equal(rows, [uniform, own, uniform, first, own])

import numba  # noqa: E402

assert_array_equal(numba.njit(lambda n, x: confest.lower_bound(n, x, 0.95))(n, x), low[0])
