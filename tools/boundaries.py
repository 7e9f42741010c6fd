"""Generate reference values on both sides of each boundary between the kernel's routes.

python -m tools.boundaries [--check]
"""

import itertools
import math
import re
from collections.abc import Iterator
from statistics import NormalDist

import mpmath as mp

from tools import oracle
from tools.generated import ROOT, write_or_check

UNIFORM = (1.0, 1.0)
SETTINGS = [
    (0.5, UNIFORM),
    (0.9, UNIFORM),
    (0.99, UNIFORM),
    (0.999, UNIFORM),
    (1 - 1e-6, UNIFORM),
    (1 - 1e-12, UNIFORM),
    (0.99, (0.17, 1.06)),
    (0.95, (40.5, 130.25)),
]


def constant(name: str, file: str) -> list[float]:
    """Read a limit from the kernel's source, so that --check fails if one moves."""
    text = (ROOT / "src/confest/_kernel" / file).read_text(encoding="utf-8")
    found = re.search(rf"\b{name}(?:\[\w*\])?(?: = | )[({{\[]?([-+.,\de\s]+)", text)
    assert found, name
    return [float(number) for number in re.findall(r"-?\d[-+.\de]*", found[1])]


def tile_edges() -> list[float]:
    """The shapes at which one tile ends and the next begins."""
    least, last_near, gap = (
        int(constant(name, "quantile/tiles.pxd")[0])
        for name in ("LEAST_OCTAVE", "LAST_NEAR_SPAN", "OPEN_GAP")
    )
    return [2.0**octave for octave in range(least, last_near + gap)]


def around(limit: float) -> list[int]:
    return [count for count in (math.ceil(limit) - 1, math.ceil(limit)) if count >= 0]


def counts(alpha: float, prior_few: float, prior_many: float) -> Iterator[tuple[int, int]]:
    """Pairs of the smaller count and the larger."""
    (side,), (rows,) = (
        constant("TABLE_SIDE", "simd/block.h"),
        constant("EDGE_COUNTS", "simd/block.h"),
    )
    (least_large,) = constant("EDGE_LEAST_LARGE", "simd/block.h")
    first_tier = constant("TIER_SHAPES", "simd/block.h")[0]
    spread = NormalDist().inv_cdf(alpha) ** 2 + constant("CENTRAL_Z_OFFSET", "coefficients.h")[0]
    tiers = [spread / reach for reach in constant("CENTRAL_REACH", "coefficients.h")[8::2]]
    (batch_small,) = constant("BATCH_SMALL_BELOW", "simd/block_solver.h")
    (batch_large,) = constant("BATCH_LARGE_BITS", "simd/block_solver.h")

    few = [0, 1, *around(first_tier - prior_few), *around(rows)]
    yield from itertools.product(
        [*few, int(side) - 1], around(side) + around(least_large - prior_many)
    )
    for limit in [*tiers, batch_small]:
        for small in around(limit - prior_few):
            yield from [(small, max(small, int(side))), (small, 10**7)]
    for small in 2, 100:
        yield from ((small, large) for large in around(2**batch_large - prior_many))
        yield from ((small, total - small) for total in around(2**52))


def table() -> str:
    lines = ["n,x,alpha,prior_a,prior_b,lower,upper"]
    for alpha, (a, b) in SETTINGS:
        pairs = {(few + many, few) for few, many in counts(alpha, a, b)}
        pairs |= {(few + many, many) for few, many in counts(alpha, b, a)}
        for n, x in sorted(pairs):
            lower, upper = (mp.nstr(bound, 20) for bound in oracle.bounds(n, x, alpha, (a, b)))
            lines.append(f"{n},{x},{alpha!r},{a},{b},{lower},{upper}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    write_or_check(__doc__, {"tests/bounds/reference/boundaries.csv": table})
