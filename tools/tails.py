"""Posterior tails at seeded points, beside mpmath's: `python -m tools.tails [POINTS]`."""

import sys
from collections.abc import Callable
from typing import Any

import mpmath as mp
import numpy as np
from scipy import special

import confest
from confest import exposure
from tools import oracle

# The powers of ten between which the counts lie.
SIZES = {"1 to 1e3": (0, 3), "1e3 to 1e7": (3, 7), "1e7 to 2^53": (7, 15.95)}
_LEAST_NORMAL = 2.0**-1022
Row = tuple[float, float, float, float, float]


def _tail_and_shapes(rng: np.random.Generator) -> tuple[float, float, float]:
    tail = 0.5 * 10 ** -rng.uniform(0, rng.choice([2, 12, 300]))
    a, b = 10 ** rng.uniform(-3, 2, 2) if rng.random() < 0.7 else (1.0, 1.0)
    return tail, a, b


def beta_row(rng: np.random.Generator, size: tuple[float, float]) -> Row:
    """(n, x, rate, a, b), with the rate anywhere from the median to a tail of 1e-300."""
    while True:
        n = float(round(10 ** rng.uniform(*size)))
        x = float(rng.choice([round(n * rng.random()), round((n + 1) ** rng.random()) - 1]))
        x = rng.choice([x, n - x])
        tail, a, b = _tail_and_shapes(rng)
        inverse = confest.ufuncs.betaincinv if rng.random() < 0.5 else confest.ufuncs.betainccinv
        if 0 < (rate := inverse(x + a, n - x + b, tail)) < 1:
            return n, x, rate, a, b


def gamma_row(rng: np.random.Generator, size: tuple[float, float]) -> Row:
    """As `beta_row`, for (exposure, events, threshold, shape, rate)."""
    while True:
        time, events = 10 ** rng.uniform(-2, 8), float(int(10 ** rng.uniform(*size)) - 1)
        tail, a, b = _tail_and_shapes(rng)
        inverse = confest.ufuncs.gammaincinv if rng.random() < 0.5 else confest.ufuncs.gammainccinv
        if (rate := inverse(events + a, tail) / (time + b)) > 0:
            return time, events, rate, a, b


def _error(found: Any, exact: Any) -> float:
    errors = [abs(f - e) / max(e, _LEAST_NORMAL) for f, e in zip(found, exact, strict=True)]
    return float(max(error if error == error else mp.inf for error in errors))


def beta_errors(n: float, x: float, rate: float, a: float, b: float) -> tuple[float, float]:
    """The larger relative error of the two tails: confest's, and SciPy's."""
    with mp.workdps(oracle.DIGITS):
        exact = oracle.beta_tails(mp.mpf(x) + a, mp.mpf(n) - x + b, rate)
    sides = confest.probability_below, confest.probability_above
    ours = [side(n, x, rate, prior=(a, b)) for side in sides]
    theirs = [side(x + a, n - x + b, rate) for side in (special.betainc, special.betaincc)]
    return _error(ours, exact), _error(theirs, exact)


def gamma_errors(n: float, x: float, rate: float, a: float, b: float) -> tuple[float, float]:
    """As `beta_errors`."""
    with mp.workdps(oracle.DIGITS):
        exact = oracle.gamma_tails(mp.mpf(x) + a, (mp.mpf(n) + b) * rate)
    sides = exposure.probability_below, exposure.probability_above
    ours = [side(n, x, rate, prior=(a, b)) for side in sides]
    theirs = [side(x + a, (n + b) * rate) for side in (special.gammainc, special.gammaincc)]
    return _error(ours, exact), _error(theirs, exact)


FAMILIES: dict[str, tuple[Callable[..., Row], Callable[..., tuple[float, float]]]] = {
    "Trials": (beta_row, beta_errors),
    "Events": (gamma_row, gamma_errors),
}


def main(points: int = 1000) -> None:
    rng = np.random.default_rng(0)
    print("| Counts | confest, worst | SciPy, worst | SciPy above 1e-11 |\n|---|---|---|---|")
    for family, (draw, errors) in FAMILIES.items():
        for name, size in SIZES.items():
            ours, theirs = np.transpose([errors(*draw(rng, size)) for _ in range(points)])
            cells = f"{ours.max():.1e} | {theirs.max():.1e} | {(theirs > 1e-11).mean():.1%}"
            print(f"| {family}, {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
