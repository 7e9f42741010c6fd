"""Which counts chance explains, by exact one-sided tests, at one true rate or a spread of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, kl_div

from confest._families.binomial import BINOMIAL
from confest._families.poisson import POISSON
from confest._inputs.numbers import MOST_TRIALS, Floats
from confest.decisions import compare
from confest.ufuncs import betainccinv, betaincinv, gammainccinv, gammaincinv

_HALVINGS = 60
_LEAST_SHAPE = 1e-12  # that `compare` takes


class Limits(NamedTuple):
    """A count is outside when its tail, itself included, has probability below 1 - alpha.

    The true rate is `rate`, or else is drawn from `prior`, whose mean that is.
    """

    rate: float
    alpha: float
    poisson: bool
    prior: tuple[float, float] | None = None

    def with_spread(self, n: Floats, x: Floats, keep_rate: bool) -> "Limits":
        """With the prior that fits these rows, around its own mean or moved to the rate."""
        if not (self.rate > 0 and (self.poisson or self.rate < 1)):
            return self  # no rates spread around an end of their range
        family = POISSON if self.poisson else BINOMIAL
        a, b = family.fit(family.summary((n, x)))
        rate = self.rate if keep_rate else a / (b if self.poisson else a + b)
        prior = (a, a / rate) if self.poisson else ((a + b) * rate, (a + b) * (1 - rate))
        return self._replace(rate=rate, prior=prior)

    def least_rate(self, n: Floats, x: Floats) -> Floats:
        """The lowest true rate that explains each count."""
        some = np.where(x > 0, x, 1)
        if self.poisson:
            return np.where(x > 0, gammainccinv(some, self.alpha) / n, 0)
        return np.where(x > 0, betainccinv(some, n - x + 1, self.alpha), 0)

    def most_rate(self, n: Floats, x: Floats) -> Floats:
        if self.poisson:
            return np.asarray(gammaincinv(x + 1, self.alpha) / n)
        return np.where(x < n, betaincinv(x + 1, np.where(x < n, n - x, 1), self.alpha), 1)

    def is_above(self, n: Floats, x: Floats) -> NDArray[np.bool_]:
        if self.prior is None:
            return self.least_rate(n, x) > self.rate
        return (x > 0) & (self._at_least(n, x, self.prior) < 1 - self.alpha)

    def is_below(self, n: Floats, x: Floats) -> NDArray[np.bool_]:
        if self.prior is None:
            return self.most_rate(n, x) < self.rate
        return (self.poisson | (x < n)) & (self._at_least(n, x + 1, self.prior) > self.alpha)

    def _at_least(self, n: Floats, x: Floats, prior: tuple[float, float]) -> Floats:
        """The negative binomial or beta-binomial probability of x or more."""
        if self.poisson:
            return np.asarray(betainc(x, prior[0], n / (n + prior[1])))
        # The xth least of n uniform numbers is Beta(x, n - x + 1), and must be below the true rate.
        shapes = np.clip(np.broadcast_arrays(x, n - x + 1, *prior), _LEAST_SHAPE, MOST_TRIALS)
        found = compare(0, 0, 0, 0, priors=(tuple(shapes[:2]), tuple(shapes[2:])), interval=False)
        return np.asarray(found.probability)

    def curves(self, n: Floats) -> tuple[Floats, Floats]:
        """The observed rates at which the two tests turn; NaN where no count is outside.

        The tails are continuous in the count, so a row is past a curve just when it is outside.
        """
        none = np.zeros_like(n)
        most = self.rate * n + 1 if self.poisson else n
        while self.poisson and (short := ~self.is_above(n, most) & (most < MOST_TRIALS)).any():
            most = np.where(short, 2 * most, most)
        low = _turning_point(lambda x: ~self.is_below(n, x), none, most)
        high = _turning_point(lambda x: self.is_above(n, x), none, most)
        return (
            np.where(self.is_below(n, none), low / n, np.nan),
            np.where(self.is_above(n, most), high / n, np.nan),
        )

    def surprise(self, n: Floats, x: Floats) -> Floats:
        """The log-likelihood ratio against the rate, which orders rows whose tails underflow.

        Under a prior, the row and the prior's own pseudo-counts are held to one rate.
        """
        if self.prior is None:
            return self._log_ratio(n, x, self.rate)
        a = self.prior[0]
        size = a / self.rate
        shared = (x + a) / (n + size)
        return self._log_ratio(n, x, shared) + self._log_ratio(size, a, shared)

    def _log_ratio(self, n: Floats | float, x: Floats | float, rate: Floats | float) -> Floats:
        failures = 0 if self.poisson else kl_div(n - x, n * (1 - rate))
        return np.asarray(kl_div(x, n * rate) + failures)


def _turning_point(
    is_past: Callable[[Floats], NDArray[np.bool_]], low: Floats, high: Floats
) -> Floats:
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        past = is_past(middle)
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    return high
