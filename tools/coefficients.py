"""Generate the kernel's constants: python -m tools.coefficients [--check]."""

import math
import textwrap
from collections.abc import Callable, Iterable
from typing import Any

import mpmath as mp

from tools.generated import write_or_check
from tools.series import Polynomial, central_series, edge_series

CENTRAL_MAX_ORDER = 20
CENTRAL_TOLERANCE = 3e-17
# Truncation error follows (z^2 + this) / min(a, b) closely at every order.
CENTRAL_Z_OFFSET = 9
EDGE_ORDERS = 10
EDGE_TERMS = 11
LOG_STEPS = 128
STIRLING_TERMS = 24
ATANH_TERMS = 11
EXP_TERMS = 11
TILE_DEGREE = 17
TILE_NODES = 19


def define(name: str, value: Any) -> str:
    return f"#define {name} ({value if isinstance(value, int) else float(value)!r})\n"


def array(name: str, values: Iterable[Any], comment: str) -> str:
    body = textwrap.indent(textwrap.fill(", ".join(repr(float(v)) for v in values), 96), "    ")
    return f"\n/* {comment} */\nstatic const double {name}[] = {{\n{body}\n}};\n"


def fit(function: Callable[[Any], Any], low: Any, high: Any, terms: int, error: float) -> list[Any]:
    """A near-minimax polynomial about the middle of a range, highest power first."""
    middle, radius = mp.mpf(low + high) / 2, mp.mpf(high - low) / 2
    nodes = [radius * mp.cospi(mp.mpf(2 * k + 1) / (2 * terms)) for k in range(terms)]
    powers = mp.matrix([[node**k for k in reversed(range(terms))] for node in nodes])
    coefficients = list(mp.lu_solve(powers, [function(middle + node) for node in nodes]))
    for point in mp.linspace(-radius * 0.9999, radius * 0.9999, 40):
        value = mp.fdot(coefficients, [point**k for k in reversed(range(terms))])
        if abs(value - function(middle + point)) > error:
            raise ArithmeticError(f"{terms} terms miss {error} on [{low}, {high}]; use more")
    return coefficients


def split(value: Any, bits: int = 53) -> tuple[float, float]:
    with mp.workprec(bits):
        head = +value
    return float(head), float(value - head)


def logarithm() -> str:
    # Eleven bits in a reciprocal make its products with both halves of a mantissa exact.
    reciprocals = [
        mp.mpf(round(1024 * LOG_STEPS / step)) / 1024
        for step in range(LOG_STEPS * 3 // 4, LOG_STEPS * 3 // 2 + 1)
    ]
    # Any binary exponent times the head of ln 2 is exact.
    constants = {
        "LN2": split(mp.log(2), 42),
        "SQRT2": split(mp.sqrt(2)),
        "HALF_LOG_2PI": split(mp.log(2 * mp.pi) / 2),
    }
    return (
        "".join(define(f"{k}_HI", hi) + define(f"{k}_LO", lo) for k, (hi, lo) in constants.items())
        + define("HALF_SQRT_PI", mp.sqrt(mp.pi) / 2)
        + define("LOG_STEPS", LOG_STEPS)
        + array(
            "LOG_TABLE",
            (value for r in reciprocals for value in (r, *split(-mp.log(r)))),
            "For each step from 3/4 to 3/2: a short reciprocal r, then -log r in two parts.",
        )
        + define("ATANH_TERMS", ATANH_TERMS)
        + array(
            "ATANH_SERIES",
            (2 / (2 * k + 1) for k in range(ATANH_TERMS, 0, -1)),
            "(2 atanh s - 2 s) / s^3, in s^2.",
        )
    )


def exponential() -> str:
    def rest(r: Any) -> Any:
        return mp.hyp1f1(1, 3, r) / 2

    return define("EXP_TERMS", EXP_TERMS) + array(
        "EXP_FIT", fit(rest, -0.347, 0.347, EXP_TERMS, 1e-17), "(exp r - 1 - r) / r^2."
    )


def gamma_function() -> str:
    def scaled_remainder(u: Any) -> Any:
        z = 1 / u
        return z * (mp.loggamma(z) - (z - 0.5) * mp.log(z) + z - mp.log(2 * mp.pi) / 2)

    log_gamma = fit(lambda c: mp.loggamma(1 + c) / c, 0, 1, 24, 1e-18)
    lows = [split(coefficient)[1] for coefficient in log_gamma[-3:]]
    asymptotic = [mp.bernoulli(2 * k) / (2 * k * (2 * k - 1)) for k in range(1, 11)]
    return (
        define("STIRLING_TERMS", STIRLING_TERMS)
        + array(
            "STIRLING_FIT",
            fit(scaled_remainder, 0, 1, STIRLING_TERMS, 2e-18),
            "z times the remainder of Stirling's formula, for z >= 1, in 1/z - 1/2.",
        )
        + define("STIRLING_SERIES_TERMS", len(asymptotic))
        + array("STIRLING_SERIES", asymptotic, "That remainder in 1/z, 1/z^3, ... (DLMF 5.11.1).")
        + define("LOG_GAMMA_TERMS", len(log_gamma))
        + array("LOG_GAMMA_FIT", log_gamma, "log Gamma(1 + c) / c on [0, 1], in c - 1/2.")
        + define("LOG_GAMMA_WIDE_TERMS", len(lows))
        + array("LOG_GAMMA_LOWS", lows, "The low parts of its last coefficients.")
    )


def normal_quantile() -> str:
    def shortfall(s: Any) -> Any:
        t = 1 / s**2
        return t - mp.findroot(lambda z: mp.log(mp.ncdf(-z)) + t * t / 2, t - 1 / t)

    low, high = 0.15, 0.93
    coefficients = fit(shortfall, low, high, 10, 2e-6)
    return (
        define("NORMAL_MIDDLE", (low + high) / 2)
        + define("NORMAL_TERMS", len(coefficients))
        + array("NORMAL_FIT", coefficients, "t - |z|, in t^-1/2 - middle; t = sqrt(-2 log tail).")
    )


def central_reach(series: list[Polynomial], order: int) -> float:
    """The largest (z^2 + offset) / min(a, b) at which the next two orders are negligible."""

    def reach_at(z: float, ratio: float) -> float:
        # With a = 1 and b = 1 / ratio; larger shapes scale order k by min(a, b)^(-k/2).
        e, h = (1 - ratio) / math.sqrt(1 + ratio), ratio / (1 + ratio)
        omitted = {
            k: math.fsum(c * z**n * h**j * e ** (k - 2 * j) for (n, j), c in series[k].items())
            for k in (order + 1, order + 2)
        }
        low, high = 0.0, 1.0
        for _ in range(60):
            reach = (low + high) / 2
            scale = math.sqrt(reach / (z * z + CENTRAL_Z_OFFSET))
            error = sum(abs(term) * scale ** (k + 1) for k, term in omitted.items())
            low, high = (
                (reach, high) if error < CENTRAL_TOLERANCE * (1 - z * scale) else (low, reach)
            )
        return low

    zs = [k / 4 for k in range(32)] + [8, 10, 14, 20, 28, 39]
    return float(f"{min(reach_at(z, ratio / 8) for z in zs for ratio in range(9)):.2e}")


def central() -> str:
    series = central_series(CENTRAL_MAX_ORDER + 2)
    orders = range(CENTRAL_MAX_ORDER + 1)
    return (
        define("CENTRAL_MAX_ORDER", CENTRAL_MAX_ORDER)
        + define("CENTRAL_Z_OFFSET", CENTRAL_Z_OFFSET)
        + array(
            "CENTRAL_REACH",
            (central_reach(series, order) for order in orders),
            "The largest (z^2 + offset) / min(a, b) that each order serves.",
        )
        + array(
            "CENTRAL_SERIES",
            (
                series[k].get((n, j), 0)
                for k in orders[1:]
                for n in range(k + 1, -1, -2)
                for j in range(k // 2 + 1)
            ),
            "U_k for k from 1: by powers of z (k + 1, k - 1, ...), then by powers of h from 0.",
        )
    )


def edge() -> str:
    series = edge_series(EDGE_ORDERS)
    n = EDGE_TERMS
    chebyshev = [
        (-1) ** (n - k) * mp.mpf(n * math.comb(n + k, 2 * k)) / (n + k) * 2 / 4 ** (n - k)
        for k in range(n)
    ]
    return (
        define("EDGE_ORDERS", EDGE_ORDERS)
        + array(
            "EDGE_SERIES",
            (
                series[k].get((i + 1, j), 0)
                for k in range(1, EDGE_ORDERS + 1)
                for i in range(2 * k - 1, -1, -1)
                for j in range(2 * k - i, -1, -1)
            ),
            "T_k / g for k from 1: by falling powers i of g from 2k - 1, then of m from 2k - i.",
        )
        + define("EDGE_TERMS", EDGE_TERMS)
        + array("EDGE_CHEBYSHEV", chebyshev, "The monic Chebyshev polynomial on [0, 1], rising.")
    )


def tiles() -> str:
    """Nodes are doubles, and the matrices are for the nodes as rounded."""
    centre, degrees = mp.mpf(math.sqrt(2)), range(TILE_NODES)
    radius = mp.mpf(float(3 - 2 * mp.sqrt(2)))
    ideal = [-radius * mp.cospi(mp.mpf(2 * k + 1) / (2 * TILE_NODES)) for k in degrees]
    mantissas = [mp.mpf(float(centre * (1 + t) / (1 - t))) for t in ideal]
    variables = [(m - centre) / (m + centre) for m in mantissas]
    to_chebyshev = mp.matrix([[mp.chebyt(k, t / radius) for t in variables] for k in degrees]) ** -1
    powers = [[1], [0, 1]]
    while len(powers) < TILE_NODES:
        pairs = zip([0, *powers[-1]], [*powers[-2], 0, 0], strict=True)
        powers.append([2 * last - before for last, before in pairs])
    return (
        define("TILE_DEGREE", TILE_DEGREE)
        + define("TILE_NODES", TILE_NODES)
        + define("TILE_RADIUS", radius)
        + array("TILE_MANTISSAS", mantissas, "The shapes at the nodes of the octave from 1.")
        + array(
            "TILE_OPEN_SHAPES",
            (2 * radius / (t + radius) for t in variables),
            "The shapes at the nodes of the open range from 1.",
        )
        + array(
            "TILE_VARIABLES",
            (part for t in variables for part in split(t)),
            "A tile's variable at each node, in two parts.",
        )
        + array(
            "TILE_TO_CHEBYSHEV",
            (mp.chop(to_chebyshev[i, k], 1e-40) for i in degrees for k in degrees),
            "By node, then by degree: from values to Chebyshev coefficients.",
        )
        + array(
            "TILE_TO_POWERS",
            (powers[k][j] / radius**j if j <= k else 0 for k in degrees for j in degrees),
            "By degree, then by power: the Chebyshev polynomials in a tile's variable.",
        )
    )


def header() -> str:
    with mp.workdps(60):
        parts = [logarithm(), exponential(), gamma_function(), normal_quantile()]
        parts += [central(), edge(), tiles()]
    notice = "/* Generated by `python -m tools.coefficients`. Do not edit. */\n#pragma once\n"
    return "\n".join([notice, *parts])


if __name__ == "__main__":
    write_or_check(__doc__, {"src/confest/_kernel/coefficients.h": header})
