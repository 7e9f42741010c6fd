"""The accuracy of the routes for fractional shapes: tiles, and closed forms for a shape of 1."""

import mpmath as mp
import numpy as np
import pytest

from confest import _core, ufuncs
from tests.bounds.draws import fractional_shapes, ulps
from tests.bounds.references import column, reference, shape_limit
from tools import oracle
from tools.boundaries import tile_edges

QUANTILES = {"lower": ufuncs.betainccinv, "upper": ufuncs.betaincinv}
SOLVERS = {"lower": _core.solved_lower_bound, "upper": _core.solved_upper_bound}
either_side = pytest.mark.parametrize("side", ["lower", "upper"])


def edges_and_corners():
    """Each pair of shapes from: both sides of every edge, points between, and the open ends."""
    edges = np.array(tile_edges())
    between = np.outer(edges, [1.13, 1.41, 1.87]).ravel()
    far = [1e5 + 0.5, 1e9 + 0.5, 2.0**51 - 0.5]
    shapes = np.r_[np.nextafter(edges, 0), edges, np.nextafter(edges, np.inf), between, far]
    return [grid.ravel() for grid in np.meshgrid(shapes, shapes)]


def test_the_solvers_are_a_second_opinion_on_tiles():
    a, b = 2 ** np.random.default_rng(0).uniform(-4, 5, (2, 2000))
    assert (QUANTILES["lower"](a, b, 0.99) != SOLVERS["lower"](0, 0, 0.99, a, b)).mean() > 0.05


@either_side
def test_the_corners_match_the_reference(side):
    rows = reference("tiles.csv")
    a, b, alpha = (column(rows, name) for name in ("a", "b", "alpha"))
    tiled = np.empty(len(rows))
    for level in np.unique(alpha):
        QUANTILES[side](a, b, level, out=tiled, where=alpha == level)
    for found in tiled, QUANTILES[side](a, b, alpha):
        for value, row in zip(found, rows, strict=True):
            assert oracle.ulps(value, row[side]) <= shape_limit(row[f"{side}_condition"]), row


@either_side
@pytest.mark.parametrize("alpha", [0.5, 0.6, 0.8, 0.95, 0.99, 0.999, 1 - 1e-6])
def test_where_tiles_and_solvers_differ_most_both_are_right(side, alpha):
    a, b = np.concatenate([edges_and_corners(), fractional_shapes(10_000)], axis=1)
    tiled, solved = QUANTILES[side](a, b, alpha), SOLVERS[side](0, 0, alpha, a, b)
    difference = ulps(tiled, solved)
    # The condition number is about 1 / a, but less in an upper tail, so both orders count.
    suspects = {*np.argsort(difference)[-2:], *np.argsort(difference * np.minimum(a, 1))[-3:]}
    for k in suspects:
        exact, condition = oracle.quantile(
            a[k], b[k], alpha, upper_tail=side == "lower", near=solved[k]
        )
        for found in tiled[k], solved[k]:
            assert oracle.ulps(found, exact) <= shape_limit(condition), (a[k], b[k])


def unit_quantile(a, b, p):
    """From the definition, with its condition number in the smaller tail."""
    with mp.workdps(oracle.DIGITS):
        p = mp.mpf(p)
        if b == 1:
            exact = mp.exp(max(mp.log(p) / a, -2000))
            return exact, min(p, 1 - p) / p / a
        exponent = max(mp.log1p(-p) / b, -2000)
        exact = -mp.expm1(exponent)
        return exact, min(p, 1 - p) / (1 - p) / b * mp.exp(exponent) / exact


@pytest.mark.parametrize("p", [1e-304, 1e-280, 1e-30, 1e-6, 0.01, 0.5, 0.7, 0.99, 1 - 2**-53])
@pytest.mark.parametrize("unit", "ab")
def test_a_shape_of_one_matches_its_closed_form(unit, p):
    extremes = [5e-324, 1e-306, 1e-300, 1e-100, 2.0**52 - 0.5, 1e100, 1e300, 1e305, 1.7e308]
    other = np.r_[10 ** np.random.default_rng(0).uniform(-20, 20, 60), 2.0 ** np.arange(-6, 9)]
    other = np.r_[other, np.nextafter(1, [0, 2]), extremes]
    a, b = np.broadcast_arrays(*((1.0, other) if unit == "a" else (other, 1.0)))
    among_other_levels = ufuncs.betaincinv(a[:, None], b[:, None], [p, 0.25], order="C")[:, 0]
    for k, pair in enumerate(zip(ufuncs.betaincinv(a, b, p), among_other_levels, strict=True)):
        exact, condition = unit_quantile(a[k], b[k], p)
        for found in pair:
            assert oracle.ulps(found, exact) <= shape_limit(min(condition, 1e3)), (a[k], b[k])
