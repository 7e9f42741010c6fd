"""Chains of nested group columns, and the exact weighted least squares of one chain.

A chain is a tree: every group lies inside one group of the column before. One pass up and one pass
down solve for all of its effects and the coefficients together, and give their variances. Updating
a column at a time would crawl, since a parent and its children can explain the same rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from confest._inputs.numbers import Floats
from confest.priors._design import Grouping, Indices


class Chain(NamedTuple):
    """Group columns from the coarsest to the finest."""

    columns: list[int]
    parents: list[Indices]  # for each column, each group's parent; all 0 for the coarsest
    codes: Indices  # each row's finest group


class Level(NamedTuple):
    """What is known of one column's groups. A group's path is its effect plus its ancestors'."""

    effects: Floats
    variances: Floats  # of each path, if the coefficients were known
    absorbed: Floats  # (coefficients, groups): how far a path falls as a coefficient rises


class Solution(NamedTuple):
    step: Floats  # of the coefficients
    covariance: Floats  # of the coefficients
    levels: list[Level]
    freedom: list[Floats]  # from 0 to 1: how much of each effect the data decides


def chains_of(groupings: Sequence[Grouping]) -> list[Chain]:
    """Put each column, finest first, on top of the first chain that is nested in it."""
    chains: list[Chain] = []
    for column in sorted(range(len(groupings)), key=lambda at: -len(groupings[at].keys)):
        codes, keys = groupings[column]
        root = np.zeros(len(keys), np.intp)
        for chain in chains:
            children = groupings[chain.columns[0]].codes
            parents = np.zeros_like(chain.parents[0])
            parents[children] = codes
            if np.array_equal(parents[children], codes):
                chain.columns.insert(0, column)
                chain.parents[:1] = [root, parents]
                break
        else:
            chains.append(Chain([column], [root], codes))
    return chains


def summed(codes: Indices, values: Floats, groups: int) -> Floats:
    return np.asarray(np.bincount(codes, values, groups), np.float64)


def gather(values: Floats, codes: Indices) -> Floats:
    """`values[..., codes]`, a row at a time and unchecked, which is several times faster."""
    if values.ndim == 1:
        return values.take(codes, mode="clip")
    found = np.empty((len(values), len(codes)))
    for row, out in zip(values, found, strict=True):
        row.take(codes, out=out, mode="clip")
    return found


def path_sums(chain: Chain, effects: Sequence[Floats]) -> Floats:
    """For each of the finest groups, its effect plus its ancestors'."""
    total = np.zeros(1)
    for column, parents in zip(chain.columns, chain.parents, strict=True):
        total = gather(total, parents) + effects[column]
    return total


def solve(
    chain: Chain, spreads: Floats, sums: Floats, information: Floats, gradient: Floats
) -> Solution:
    """The best effects and coefficients, given each column's variance in `spreads`.

    For each finest group, `sums` has a row of Σ weight * regressor for each coefficient, the
    intercept first, and last a row of Σ weight * response. `information` and `gradient` are the
    coefficients' own, with every effect at 0.
    """
    upward = []
    for depth in reversed(range(len(chain.columns))):
        shrinkage = 1 / (1 + spreads[depth] * sums[0])
        passed = sums * shrinkage
        explained = spreads[depth] * np.einsum("ig,jg->ij", sums[:-1], passed)
        information, gradient = information - explained[:, :-1], gradient - explained[:, -1]
        upward.append((shrinkage, passed))
        if depth:
            groups = len(chain.parents[depth - 1])
            sums = np.array([summed(chain.parents[depth], row, groups) for row in passed])
    covariance = np.asarray(np.linalg.inv(information), np.float64)
    step = covariance @ gradient

    levels, freedom = [], []
    paths, variances = np.zeros((len(sums), 1)), np.zeros(1)
    for spread, parents, (shrinkage, passed) in zip(
        spreads, chain.parents, reversed(upward), strict=True
    ):
        paths = gather(paths, parents)
        above, weight = gather(variances, parents), passed[0]
        pulls = passed - weight * paths
        paths += spread * pulls
        variances = shrinkage * (spread + shrinkage * above)
        effects = spread * (pulls[-1] - combination(step, pulls[:-1]))
        levels.append(Level(effects, variances, paths[:-1]))
        freedom.append(spread * (weight - weight**2 * above - quadratic(covariance, pulls[:-1])))
    return Solution(step, covariance, levels, freedom)


def combination(factors: Floats, rows: Floats) -> Floats:
    """`factors @ rows`, but equal columns give equal bits, which BLAS does not promise."""
    total: Floats = factors[0] * rows[0]
    for factor, row in zip(factors[1:], rows[1:], strict=True):
        total += factor * row
    return total


def quadratic(matrix: Floats, rows: Floats) -> Floats:
    """The quadratic form of a symmetric matrix, at each column of `rows`."""
    doubled = matrix * (2 - np.eye(len(matrix)))
    total: Floats = rows[0] * combination(doubled[0], rows)
    for at, row in enumerate(rows[1:], 1):
        total += row * combination(doubled[at, at:], rows[at:])
    return total
