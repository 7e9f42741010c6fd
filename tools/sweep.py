"""Feed the compiled code seeded, arbitrary numbers, and check that every result is sound.

A bound, tail or draw must be NaN if its input is missing or invalid, and in range otherwise. A
smoothed distribution must be a pmf, unless its input is refused. A call that hangs ends the
process.
"""

import argparse
import faulthandler
import itertools
import sys
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import confest
from confest import _core, ufuncs
from confest._families.ratings import LEAST_PRIOR, Ratings
from confest.pmf import MLS
from tools.boundaries import tile_edges

Array = NDArray[Any]

MOST_TRIALS = 2**53
SECONDS_FOR_A_CALL = 120
# Around the widths of a vector, a batch, a block and a chunk, and long enough to start threads.
SIZES = [1, 2, 3, 5, 127, 129, 511, 512, 513, 2000, 8191, 8193, 40_000]
POWERS = [-1074, -1022, -200, -60, -53, -40, 31, 32, 40, 52, 53, 63, 200, 1023]
LANDMARKS = np.array([0, 0.1, 1e-20, 1e100, np.inf, np.nan, *tile_edges(), *np.ldexp(1.0, POWERS)])


def mixture(rng: Generator, *choices: Array) -> Array:
    """Each element from one of the choices, in proportions that differ from call to call."""
    weights = rng.dirichlet(np.full(len(choices), 0.5))
    return np.choose(rng.choice(len(choices), len(choices[0]), p=weights), choices)


def doubles(rng: Generator, size: int) -> Array:
    """Any bit pattern, with most of the weight on those that get past the checks."""
    bits = rng.integers(2**64, size=size, dtype=np.uint64)
    landmarks = rng.choice(LANDMARKS, size)
    return mixture(
        rng,
        bits.view(np.float64),
        (bits >> 1).view(np.float64),  # positive
        (bits >> 12).view(np.float64),  # subnormal
        landmarks * rng.choice([1, 1, 1, -1], size),
        np.nextafter(landmarks, rng.choice([-np.inf, np.inf], size)),
        10 ** rng.uniform(-20, 20, size),
        10 ** rng.uniform(-2, 4, size),
        np.floor(2 ** rng.uniform(-1, 12, size)),
        np.ones(size),  # as a shape, or as a prior beside a count of 0, it has a closed form
    )


def integers(rng: Generator, size: int) -> Array:
    bits = rng.integers(2**64, size=size, dtype=np.uint64).view(np.int64)
    return mixture(
        rng,
        bits,
        bits >> rng.integers(64, size=size),
        np.abs(bits >> rng.integers(10, 64, size)),
        (1 << rng.integers(64, size=size)) + rng.integers(-2, 3, size),
        rng.integers(300, size=size),
        rng.integers(2, size=size),
    )


def probabilities(rng: Generator, size: int) -> Array:
    return mixture(
        rng,
        doubles(rng, size),
        rng.random(size),
        2 ** rng.uniform(-1075, 0, size),
        1 - 2 ** rng.uniform(-54, 0, size),
        0.5 + rng.choice([-1, 1], size) * 2 ** rng.uniform(-56, -1, size),
        rng.choice([0.01, 0.5, 0.95, 0.99], size),
    )


def levels(rng: Generator, size: int) -> Array:
    """One level, one level with gaps, or a level for each element."""
    kind = rng.random()
    if kind < 0.25:
        return probabilities(rng, size)
    # Most arbitrary levels are so extreme that no tile serves them.
    level = probabilities(rng, 1) if rng.random() < 0.6 else rng.choice([0.5, 0.99, 1 - 1e-6], 1)
    return mixture(rng, level.repeat(size), np.full(size, np.nan)) if kind < 0.45 else level


def counts(rng: Generator, size: int) -> tuple[Array, Array]:
    draw = doubles if rng.random() < 0.5 else integers
    one, other = draw(rng, size), draw(rng, size)
    n, x = np.maximum(one, other), np.minimum(one, other)
    x = mixture(rng, x, n - x, other)
    wider = ["f8", "f8", "f4"] if draw is doubles else ["i8", "i8", "u8", "i4", "f8", "u2"]
    return n.astype(rng.choice(wider)), x.astype(rng.choice(wider))


def prior(rng: Generator) -> tuple[float, float]:
    while True:
        a, b = doubles(rng, 2)
        if 0 < a < np.inf and 0 < b < np.inf:
            return float(a), float(b)


def laid_out(rng: Generator, values: Array) -> Array:
    """The same values; often backwards in memory, or with gaps."""
    step = rng.choice([1, 1, 1, -1, 3])
    view = np.empty(len(values) * abs(step), values.dtype)[::step]
    view[:] = values
    return view


def are_shapes(a: Array, b: Array) -> Array:
    return (a > 0) & (a < np.inf) & (b > 0) & (b < np.inf)


def are_counts(n: Array, x: Array) -> Array:
    # Before converting, which would round 2**53 + 1 into range.
    in_range = (n <= np.int64(MOST_TRIALS)) & (x <= np.int64(MOST_TRIALS))
    return in_range & (x >= 0) & (x.astype(float) <= n.astype(float))


def check_quantiles(rng: Generator, tally: Counter[str]) -> None:
    size = rng.choice(SIZES)
    level = levels(rng, size)
    options: dict[str, Any] = {}
    priors: list[Array] = []
    kind = rng.integers(4)
    if kind == 0:
        function: Any = [ufuncs.betaincinv, ufuncs.betainccinv][rng.integers(2)]
        first, second = doubles(rng, size), doubles(rng, size)
        valid = are_shapes(first, second)
    else:
        first, second = counts(rng, size)
        valid = are_counts(first, second)
        function = [ufuncs.lower_bound, ufuncs.upper_bound][rng.integers(2)]
    if kind == 2:  # the functions refuse a whole call for one level outside [0.5, 1]
        function = [confest.lower_bound, confest.upper_bound, confest.interval][rng.integers(3)]
        level = np.where((level >= 0.5) & (level <= 1), level, np.nan)
        options = {"prior": prior(rng), "invalid": "nan"}
    if kind == 3:
        function = [_core.lower_bound_with_prior, _core.upper_bound_with_prior][rng.integers(2)]
        priors = [doubles(rng, size if rng.random() < 0.8 else 1) for _ in "ab"]
        valid &= are_shapes(*priors)
    valid &= (level >= 0) & (level <= 1)

    confest.set_num_threads(rng.integers(1, 4))
    columns = [laid_out(rng, values) for values in (first, second, level, *priors)]
    if kind != 2 and rng.random() < 0.3:  # write over an input
        fitting = [k for k, one in enumerate(columns) if one.dtype == float and len(one) == size]
        options["out"] = columns[rng.choice(fitting)] if fitting else None
    found = function(*columns, **options)
    for result in np.atleast_2d(found):
        sound = np.where(valid, (result >= 0) & (result <= 1), np.isnan(result))
        report(partial(function, **options), [first, second, level, *priors], result, sound, tally)
    tally["quantiles"] += size
    tally["valid quantiles"] += int(valid.sum())


def check_gamma(rng: Generator, tally: Counter[str]) -> None:
    size = rng.choice(SIZES[:-1])
    shape, level, (_, events) = doubles(rng, size), levels(rng, size), counts(rng, size)
    valid = are_shapes(shape, shape) & (level >= 0) & (level <= 1)
    function = [ufuncs.gammaincinv, ufuncs.gammainccinv][rng.integers(2)]
    columns = [shape, level]
    if rng.random() < 0.5:
        function = [_core.exposure_lower_bound, _core.exposure_upper_bound][rng.integers(2)]
        exposure, rate = (
            (doubles if rng.random() < 0.5 else integers)(rng, size),
            doubles(rng, size),
        )
        if rng.random() < 0.5:  # one prior
            shape, rate = shape[:1], rate[:1]
            valid = are_shapes(shape, shape) & (level >= 0) & (level <= 1) & np.ones(size, bool)
        columns = [exposure, events, level, shape, rate]
        valid &= are_counts(events, events) & (rate >= 0) & (exposure + rate < np.inf)
        valid &= (exposure > 0) | ((exposure == 0) & (events == 0))
    result = function(*(laid_out(rng, values) for values in columns))
    report(function, columns, result, np.where(valid, result >= 0, np.isnan(result)), tally)
    tally["gamma quantiles"] += size


def check_ratings(rng: Generator, tally: Counter[str]) -> None:
    width = rng.choice([2, 3, 5, 10, 101])
    size = rng.choice([1, 2, 300 // width])
    values = np.cumsum(10 ** rng.uniform(rng.choice([-12, -1]), 0, width))
    values = rng.permutation(values - rng.choice(values)) * 10 ** rng.uniform(-290, 290)
    family = Ratings(tuple(values.tolist()))
    lowest, highest = family.span
    found, added = np.abs(np.nan_to_num(doubles(rng, 2 * width * size))).reshape(2, width, size)
    found = np.minimum(found, MOST_TRIALS / width) * (rng.random(found.shape) < rng.random())
    added = np.clip(added, rng.choice([LEAST_PRIOR, 0.2]), MOST_TRIALS)
    posterior, side = ((found[0], *found), tuple(added)), bool(rng.integers(2))
    alpha = 1 - rng.choice([0, 2**-53, 1e-6, 0.01, rng.random() / 2, 0.5])
    bound = family.bound(side, *posterior, alpha)
    sound = (bound >= lowest) & (bound <= highest)
    report(partial(family.bound, side, alpha), [*found, *added], bound, sound, tally)
    anywhere = lowest + (highest - lowest) * np.nan_to_num(probabilities(rng, size))
    rate = mixture(rng, bound, rng.choice(values, size), family.mean(*posterior), anywhere)
    tail = family.tail(side, *posterior, rate)
    sound = (tail >= 0) & (tail <= 1)
    report(partial(family.tail, side), [*found, *added, rate], tail, sound, tally)
    tally["ratings"] += size


def check_draws(rng: Generator, tally: Counter[str]) -> None:
    size = rng.choice(SIZES)
    (n, x), (a, b) = counts(rng, size), (doubles(rng, rng.choice([1, size])) for _ in range(2))
    function, valid, most = confest.draw, are_counts(n, x) & are_shapes(a, b), 1.0
    if rng.random() < 0.5:
        function, n, most = confest.exposure.draw, doubles(rng, size), np.inf
        valid = are_counts(x, x) & are_shapes(a, n + b) & (b >= 0)
        valid &= (n > 0) | ((n == 0) & (x == 0))
    laid = [laid_out(rng, values) for values in (n, x, a, b)]
    result = function(laid[0], laid[1], prior=(laid[2], laid[3]), rng=rng, invalid="nan")
    sound = np.where(valid, (result >= 0) & (result <= most), np.isnan(result))
    report(function, [n, x, a, b], result, sound, tally)
    tally["draws"] += size


def check_tails(rng: Generator, tally: Counter[str]) -> None:
    size = rng.choice(SIZES)
    n, x = counts(rng, size)
    one = rng.random() < 0.5  # one prior and one rate have a table
    a, b = np.array(prior(rng))[:, None] if one else (doubles(rng, size), doubles(rng, size))
    rate = probabilities(rng, 1 if one else size)
    if not one:  # few arbitrary rates are near enough to the mean to need a sum
        rate = mixture(
            rng, rate, (x + a) / (n + a + b) * (1 + rng.normal(size=size) / (x + a) ** 0.5)
        )
    if rng.random() < 0.5:
        sides = _core.probability_below, _core.probability_above
        valid = are_counts(n, x) & are_shapes(a, b) & (rate >= 0) & (rate <= 1)
    else:
        sides = _core.exposure_probability_below, _core.exposure_probability_above
        valid = are_counts(x, x) & are_shapes(a, a) & (b >= 0) & (rate >= 0)
        valid &= ((n > 0) | ((n == 0) & (x == 0))) & are_shapes(n + b, n + b)
    columns = [n, x, rate, a, b]
    below, above = (side(*(laid_out(rng, values) for values in columns)) for side in sides)
    in_range = (np.minimum(below, above) >= 0) & (abs(below + above - 1) < 1e-11)
    sound = np.where(valid, in_range, np.isnan(below) & np.isnan(above))
    report(sides[0], columns, below, sound, tally)
    tally["tails"] += size
    tally["valid tails"] += int(valid.sum())


def report(
    function: Any, columns: list[Array], result: Array, sound: Array, tally: Counter[str]
) -> None:
    if not sound.all():
        at = sound.argmin()
        inputs = tuple(one[at % len(one)].item() for one in columns)
        print(f"{function!r}{inputs} gave {result[at]}", flush=True)
        tally["unsound"] += int((~sound).sum())


def check_pmf(rng: Generator, tally: Counter[str]) -> None:
    size = rng.choice(SIZES[:-1])
    observed, reference = integers(rng, size), doubles(rng, size)
    if rng.random() < 0.9:  # one bad entry refuses the call, so most calls have none
        observed = (observed & (2**53 - 1)) >> rng.integers(54)
        reference = np.where((reference > 0) & (reference < np.inf), reference, 1)
    tally["symbols"] += size
    try:
        pmf = MLS(reference)(observed)
    except ValueError:
        return
    tally["valid symbols"] += size
    if not (((pmf >= 0) & (pmf <= 1)).all() and abs(pmf.sum() - 1) < 1e-9):
        print(f"MLS({reference!r})({observed!r}) gave {pmf!r}", flush=True)
        tally["unsound"] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10**7, help="how many quantiles to check")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    confest.show_config()
    tally = Counter(unsound=0)
    for call in itertools.count():
        if tally["quantiles"] >= arguments.size:
            break
        rng = np.random.default_rng([arguments.seed, call])
        faulthandler.dump_traceback_later(SECONDS_FOR_A_CALL, exit=True)
        with np.errstate(all="ignore"):
            check_quantiles(rng, tally)
            check_gamma(rng, tally)
            check_ratings(rng, tally)
            check_draws(rng, tally)
            check_tails(rng, tally)
            check_pmf(rng, tally)
    faulthandler.cancel_dump_traceback_later()
    for name, number in sorted(tally.items()):
        print(f"{name}: {number:,}")
    sys.exit(tally["unsound"] > 0)


if __name__ == "__main__":
    main()
