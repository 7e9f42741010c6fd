"""Real `numpy.ufunc` objects, for code that wants NumPy's own rules.

- ``lower_bound(n, x, alpha)`` and ``upper_bound(n, x, alpha)``: the bounds under a uniform prior.
- ``betaincinv(a, b, p)`` and ``betainccinv(a, b, p)``: the point of Beta(a, b) with probability
  ``p`` below it, or above it, as in SciPy.
- ``gammaincinv(a, p)`` and ``gammainccinv(a, p)``: the same for Gamma(a) with a rate of 1.

An invalid entry gives NaN and raises NumPy's ``invalid`` flag, which `numpy.errstate` controls.

Examples
--------
>>> from confest import ufuncs
>>> float(ufuncs.betaincinv(5, 5, 0.5))
0.5
"""

from confest._core import (
    betainccinv,
    betaincinv,
    gammainccinv,
    gammaincinv,
    lower_bound,
    upper_bound,
)

__all__ = ["betainccinv", "betaincinv", "gammainccinv", "gammaincinv", "lower_bound", "upper_bound"]
