"""Which counts chance explains at a given rate: the exact one-sided binomial and Poisson tests."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import kl_div

from confest._inputs.numbers import Floats
from confest.ufuncs import betainccinv, betaincinv, gammainccinv, gammaincinv

_HALVINGS = 60


class Limits(NamedTuple):
    """A count is outside when its tail, itself included, has probability below 1 - alpha."""

    rate: float
    alpha: float
    poisson: bool

    def is_above(self, n: Floats, x: Floats) -> NDArray[np.bool_]:
        some = np.where(x > 0, x, 1)
        if self.poisson:
            return np.where(x > 0, gammainccinv(some, self.alpha), 0) > self.rate * n
        return np.where(x > 0, betainccinv(some, n - x + 1, self.alpha), 0) > self.rate

    def is_below(self, n: Floats, x: Floats) -> NDArray[np.bool_]:
        if self.poisson:
            return np.asarray(gammaincinv(x + 1, self.alpha) < self.rate * n)
        some = np.where(x < n, n - x, 1)
        return np.where(x < n, betaincinv(x + 1, some, self.alpha), 1) < self.rate

    def curves(self, n: Floats) -> tuple[Floats, Floats]:
        """The observed rates at which the two tests turn; NaN where no count is outside.

        The tails are continuous in the count, so a row is past a curve just when it is outside.
        """
        none = np.zeros_like(n)
        # By Bernstein's inequality, no Poisson tail from here up is as large as 2**-53.
        most = self.rate * n + 10 * np.sqrt(self.rate * n) + 40 if self.poisson else n
        low = _turning_point(lambda x: ~self.is_below(n, x), none, most)
        high = _turning_point(lambda x: self.is_above(n, x), none, most)
        return (
            np.where(self.is_below(n, none), low / n, np.nan),
            np.where(self.is_above(n, most), high / n, np.nan),
        )

    def surprise(self, n: Floats, x: Floats) -> Floats:
        """The log-likelihood ratio against the rate, which orders rows whose tails underflow."""
        failures = 0 if self.poisson else kl_div(n - x, n * (1 - self.rate))
        return np.asarray(kl_div(x, n * self.rate) + failures)


def _turning_point(
    is_past: Callable[[Floats], NDArray[np.bool_]], low: Floats, high: Floats
) -> Floats:
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        past = is_past(middle)
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    return high
