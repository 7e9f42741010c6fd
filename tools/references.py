"""Generate reference values for seeded counts and shapes, across the ranges that the manual states.

python -m tools.references [--check]

Writing takes minutes, so --check compares every input but recomputes only some of the values.
"""

import itertools
import math
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial

import mpmath as mp

from tools import oracle
from tools.boundaries import tile_edges
from tools.generated import ROOT, write_or_check

FOLDER = "tests/bounds/reference"
COMMON_ALPHAS = [0.5, 0.8, 0.9, 0.95, 0.975, 0.99, 0.99, 0.99, 0.999, 1 - 1e-6, 1 - 1e-12]
TILE_ALPHAS = [0.5, 0.8, 0.99, 0.999, 1 - 1e-6]
CHECK_ONE_ROW_IN = 25
Inputs = tuple[float, float, float]


def log_uniform(rng: random.Random, low: float, high: float) -> float:
    """Between two powers of ten. Only `random()` is the same in every Python."""
    with mp.workdps(30):  # the C library's pow differs between platforms
        return float(mp.power(10, low + (high - low) * rng.random()))


def one_of(rng: random.Random, choices: list[float]) -> float:
    return choices[int(rng.random() * len(choices))]


def counts() -> Iterator[Inputs]:
    rng = random.Random(1)
    for _ in range(2500):
        digits = one_of(rng, [2, 3, 4, 9, 15])
        successes, failures = (int(log_uniform(rng, 0, digits)) - 1 for _ in range(2))
        alpha = one_of(rng, COMMON_ALPHAS) if rng.random() < 0.92 else 0.5 + 0.499 * rng.random()
        yield successes + failures, successes, alpha


def shapes() -> Iterator[Inputs]:
    rng = random.Random(2)
    for row in range(2250):
        digits = one_of(rng, [1, 3, 9])
        a, b = log_uniform(rng, -2, digits), log_uniform(rng, -2, digits)
        # The quantile is about p^(1/a), and should not underflow.
        far = log_uniform(rng, -min(250, 280 * a), 0)
        near = log_uniform(rng, -min(15, 280 * a), 0)
        yield a, b, [rng.random(), near, 1 - log_uniform(rng, -15, 0), far][row % 4]


def tile_corners() -> Iterator[Inputs]:
    """Two opposite sides of each corner, and of each open tile's far end."""
    rng = random.Random(3)
    for a, b in itertools.product([*tile_edges(), 2.0**40], repeat=2):
        if min(a, b) <= 256:  # beyond, the central series serves both sides
            alpha, lean = one_of(rng, TILE_ALPHAS), one_of(rng, [-1, 1])
            for side in -math.inf, math.inf:
                yield math.nextafter(a, side), math.nextafter(b, lean * side), alpha


def bounds(n: float, x: float, alpha: float) -> str:
    return ",".join(mp.nstr(bound, 20) for bound in oracle.bounds(n, x, alpha))


def quantile(a: float, b: float, p: float, upper_tail: bool = False) -> str:
    exact, condition = oracle.quantile(a, b, p, upper_tail=upper_tail)
    return f"{mp.nstr(exact, 20)},{mp.nstr(condition, 3)}"


def both_quantiles(a: float, b: float, alpha: float) -> str:
    return f"{quantile(a, b, alpha, upper_tail=True)},{quantile(a, b, alpha)}"


def table(
    name: str, header: str, inputs: Callable[[], Iterator[Inputs]], values: Callable[..., str]
) -> str:
    stored = (ROOT / name).read_text("utf-8").splitlines()[1:] if "--check" in sys.argv else []
    lines = [header]
    for k, row in enumerate(inputs()):
        is_trusted = k < len(stored) and k % CHECK_ONE_ROW_IN
        found = stored[k].split(",", len(row))[-1] if is_trusted else values(*row)
        lines.append(",".join([*map(repr, row), found]))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    tables: dict[str, tuple[str, Callable[[], Iterator[Inputs]], Callable[..., str]]] = {
        f"{FOLDER}/counts.csv": ("n,x,alpha,lower,upper", counts, bounds),
        f"{FOLDER}/shapes.csv": ("a,b,p,quantile,condition", shapes, quantile),
        f"{FOLDER}/tiles.csv": (
            "a,b,alpha,lower,lower_condition,upper,upper_condition",
            tile_corners,
            both_quantiles,
        ),
    }
    write_or_check(__doc__, {name: partial(table, name, *parts) for name, parts in tables.items()})
