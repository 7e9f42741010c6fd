"""A beta distribution on the scale of log odds, where its density has no spike and no edge."""

import numpy as np
from scipy.special import betaln, expit, gammaln, logit

from confest import _core
from confest._inputs.numbers import Floats

_FAR = 600.0  # Further out a rate would underflow, and the tail is exponential in the log odds.


def below(a: Floats, b: Floats, t: Floats) -> Floats:
    """The probability that the log odds are below t."""
    high, distance = t > 0, np.abs(t)
    a, b = np.where(high, b, a), np.where(high, a, b)
    tail: Floats = _core.probability_below(0.0, 0.0, expit(-np.minimum(distance, _FAR)), a, b)
    tail *= np.exp(a * np.minimum(_FAR - distance, 0))
    return np.where(high, 1 - tail, tail)


def quantile(a: Floats, b: Floats, p: Floats | float) -> Floats:
    """The log odds with probability p below them. Those with p above are -quantile(b, a, p)."""
    rate, rest = _core.betaincinv(a, b, p), _core.betainccinv(b, a, p)
    t: Floats = np.where(rate < rest, logit(rate), -logit(rest))
    t = np.where(t < -_FAR, (np.log(p) + np.log(a) + betaln(a, b)) / a, t)
    return np.where(t > _FAR, -(np.log1p(-p) + np.log(b) + betaln(a, b)) / b, t)


def density(a: Floats, b: Floats, t: Floats) -> Floats:
    """It is taken relative to its peak, so that large shapes don't cancel."""
    step = np.where(a < b, 1, -1) * (t - np.log(a / b))
    a, b = np.minimum(a, b), np.maximum(a, b)
    peak = np.log(a * b / (a + b) / (2 * np.pi)) / 2 + _rest(a + b) - _rest(a) - _rest(b)
    near = np.minimum(step, _FAR)
    fall = a * near - (a + b) * np.log1p(a / (a + b) * np.expm1(near)) - b * (step - near)
    found: Floats = np.exp(peak + fall)
    return found


def _rest(z: Floats) -> Floats:
    """What Stirling's formula leaves of log Γ(z)."""
    direct = gammaln(z) - (z - 0.5) * np.log(z) + z - np.log(2 * np.pi) / 2
    return np.where(z < 1000, direct, 1 / (12 * z))
