"""Beta and gamma quantiles in mpmath, sharing no code or expansion with the kernel."""

from typing import Any

import mpmath as mp

DIGITS = 60
# Past this smaller shape, a series needs more terms than quadrature needs points.
_QUADRATURE_FROM = 3000


def _log_front(a: Any, b: Any, x: Any, y: Any) -> Any:
    return a * mp.log(x) + b * mp.log(y) + mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)


def _series(a: Any, b: Any, x: Any) -> Any:
    """I_x(a, b) over x^a y^b / B(a, b): DLMF 8.17.8, whose terms are all positive."""
    term = total = 1 / a
    n, negligible = 0, mp.mpf(10) ** -(mp.mp.dps - 10)
    while term > negligible * total:
        term *= (a + b + n) * x / (a + 1 + n)
        total += term
        n += 1
    return total


def _quadrature(a: Any, b: Any, x: Any, y: Any) -> Any:
    """The same ratio, by integrating the density of logit x leftwards."""
    width = 1 / (mp.sqrt((a + b) * x * y) + max(a * y - b * x, 0))

    def density(steps: Any) -> Any:
        with mp.workdps(DIGITS):
            t = -steps * width
            return mp.exp(a * t - (a + b) * mp.log1p(x * mp.expm1(t)))

    with mp.workdps(26):
        return width * mp.quad(density, [0, 3, 8, 20, 40, 90], method="gauss-legendre")


def _lower_tail(a: Any, b: Any, t: Any) -> tuple[Any, Any]:
    """I_x(a, b) at t = logit x, and its derivative in t."""
    x, y = 1 / (1 + mp.exp(-t)), 1 / (1 + mp.exp(t))
    front = mp.exp(_log_front(a, b, x, y))
    if min(a, b) >= _QUADRATURE_FROM:
        return front * _quadrature(a, b, x, y), front
    if x < 0.5:
        return front * _series(a, b, x), front
    with mp.extradps(int(max(0, -mp.log10(front)))):  # what the subtraction cancels
        x, y = 1 / (1 + mp.exp(-t)), 1 / (1 + mp.exp(t))
        return 1 - mp.exp(_log_front(a, b, x, y)) * _series(b, a, y), front


def _solve_logit(a: Any, b: Any, p: Any, start: Any) -> tuple[Any, Any]:
    """Newton's method on log I, which is concave in t. For p <= 1/2."""
    t = mp.log(a / b)
    if min(a, b) > 20 * -mp.log(p):
        t -= mp.sqrt(-2 * mp.log(2 * p) * (1 / a + 1 / b))
    t = t if start is None else start
    for _ in range(500):
        tail, slope = _lower_tail(a, b, t)
        step = mp.log(p / tail) * tail / slope
        if abs(mp.log(p / tail)) < 1e-14:  # the step squares what is left
            return t + step, slope
        # A long step may land where the series is slow, unless it follows a power law.
        t += step if t < mp.log(a / b) - 1 and t < 0 else max(min(step, 1 + abs(t) / 4), -1)
    raise ArithmeticError(f"no convergence for {a}, {b}, {p}")


def quantile(
    a: Any, b: Any, p: Any, *, upper_tail: bool = False, near: float = 0
) -> tuple[Any, Any]:
    """The point with probability p below it (or above it), and its condition number in p.

    The search starts from `near`, if that is given. It saves steps, and ends at the same root.
    """
    with mp.workdps(DIGITS):
        a, b, below = mp.mpf(a), mp.mpf(b), mp.mpf(p)
        below, above = (1 - below, below) if upper_tail else (below, 1 - below)
        sign, problem = (1, (a, b, below)) if below <= above else (-1, (b, a, above))
        start = sign * mp.log(near / (1 - mp.mpf(near))) if 0 < near < 1 else None
        t, slope = _solve_logit(*problem, start)
        t *= sign
        return 1 / (1 + mp.exp(-t)), min(below, above) / slope / (1 + mp.exp(t))


def bounds(n: Any, x: Any, alpha: float, prior: tuple[float, float] = (1, 1)) -> tuple[Any, Any]:
    """The lower and the upper bound."""
    with mp.workdps(DIGITS):
        a, b = mp.mpf(x) + prior[0], mp.mpf(n) - x + prior[1]
    return quantile(a, b, alpha, upper_tail=True)[0], quantile(a, b, alpha)[0]


def _gamma_tail(a: Any, g: Any, upper: bool) -> tuple[Any, Any]:
    """One tail of Gamma(a) at g, and g times the density there."""
    front = mp.exp(a * mp.log(g) - g - mp.loggamma(a))
    if g < 1:  # where mpmath's upper tail can take minutes
        lower = front / a * mp.hyp1f1(1, a + 1, g)
        return 1 - lower if upper else lower, front
    if a < _QUADRATURE_FROM:
        return mp.gammainc(a, *((g, mp.inf) if upper else (0, g)), regularized=True), front
    width = (1 if upper else -1) / (mp.sqrt(g) + abs(g - a))

    def density(steps: Any) -> Any:
        with mp.workdps(DIGITS + int(mp.log10(a))):
            return mp.exp(a * steps * width - g * mp.expm1(steps * width))

    with mp.workdps(26):
        ratio = mp.quad(density, [0, 3, 8, 20, 40, 90], method="gauss-legendre")
    return front * abs(width) * ratio, front


def gamma_quantile(a: Any, p: Any, *, upper_tail: bool = False, near: float = 0) -> tuple[Any, Any]:
    """As `quantile`, for Gamma(a). Newton's method on the log of a tail, concave in log g."""
    with mp.workdps(DIGITS + int(abs(mp.log10(a)))):
        a, tail = mp.mpf(a), min(mp.mpf(p), 1 - mp.mpf(p))
        upper = upper_tail == (p <= 0.5)
        if upper:
            t = mp.log(a + mp.sqrt(-2 * a * mp.log(tail)) - mp.log(tail))
        else:
            t = mp.log(a) - mp.sqrt(-2 * mp.log(tail) / a)
        power_law = ((mp.log1p(-tail) if upper else mp.log(tail)) + mp.loggamma(a + 1)) / a
        t = power_law if power_law < -3 else t
        # With a huge shape, the rounding of `near` is many standard deviations.
        t = mp.log(near) if near > 0 and a < 2**53 else t
        for _ in range(500):
            found, slope = _gamma_tail(a, mp.exp(t), upper)
            t += mp.log(tail / found) * found / (-slope if upper else slope)
            if abs(mp.log(tail / found)) < 1e-14:
                return mp.exp(t), tail / slope
    raise ArithmeticError(f"no convergence for {a}, {p}")


def beta_tails(a: Any, b: Any, x: float) -> tuple[Any, Any]:
    """The probabilities below and above x in (0, 1). The shapes may be mpmath numbers."""
    with mp.workdps(DIGITS + int(abs(mp.log10(a)) + abs(mp.log10(b)))):
        a, b, x = mp.mpf(a), mp.mpf(b), mp.mpf(x)
        t = mp.log(x / (1 - x))
        if x * (a + b + 2) < a + 1:
            below = _lower_tail(a, b, t)[0]
            return below, 1 - below
        above = _lower_tail(b, a, -t)[0]
        return 1 - above, above


def gamma_tails(a: Any, g: Any) -> tuple[Any, Any]:
    """As `beta_tails`, for Gamma(a) at g > 0."""
    with mp.workdps(DIGITS + int(abs(mp.log10(a)))):
        upper = g > a
        tail = _gamma_tail(mp.mpf(a), mp.mpf(g), upper)[0]
        return (1 - tail, tail) if upper else (tail, 1 - tail)


def ulps(value: float, exact: Any) -> float:
    """The error of a double, in units of the last place of the exact value. NaN is infinite."""
    with mp.workdps(DIGITS):
        exact = mp.mpf(exact)
        unit = mp.ldexp(1, max(mp.frexp(exact)[1] - 53 if exact else -1074, -1074))
        return float(abs(value - exact) / unit) if value == value else mp.inf
