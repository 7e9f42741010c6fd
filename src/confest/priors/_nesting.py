"""Chains of nested group columns, each of which _nesting.h solves as one."""

from collections.abc import Sequence
from itertools import permutations, product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.priors._design import Indices
from confest.priors._native import nested

GroupCodes: TypeAlias = NDArray[np.int32]


class Chain(NamedTuple):
    """Group columns from the coarsest to the finest. Each group lies inside one of those before."""

    columns: list[int]
    parents: list[GroupCodes]  # for each column, each group's parent; all 0 for the coarsest
    codes: GroupCodes  # each row's finest group


class Link(NamedTuple):
    """A column whose groups each lie inside a group of another."""

    child: int
    parent: int
    parents: Indices  # of each of the child's groups
    counts: Indices  # of each parent's children


class Level(NamedTuple):
    """What is known of one column's groups. A group's path is its effect plus its ancestors'."""

    effects: Floats
    variances: Floats  # of each path, if the coefficients were known
    absorbed: Floats  # (coefficients, groups): how far a path falls as a coefficient rises


def chains_of(columns: Sequence[GroupCodes], sizes: Sequence[int]) -> list[Chain]:
    """Put each column, finest first, on top of the first chain that is nested in it."""
    chains: list[Chain] = []
    for column in sorted(range(len(sizes)), key=lambda at: -sizes[at]):
        root = np.zeros(sizes[column], np.int32)
        for chain in chains:
            parents = np.zeros_like(chain.parents[0])
            if nested(columns[chain.columns[0]], columns[column], parents):
                chain.columns.insert(0, column)
                chain.parents[:1] = [root, parents]
                break
        else:
            chains.append(Chain([column], [root], columns[column]))
    return chains


def links_of(
    columns: Sequence[GroupCodes], sizes: Sequence[int], chains: list[Chain]
) -> list[Link]:
    """The columns that are nested in a column of another chain, as a pair is in both its parts."""
    links = []
    for one, other in permutations(chains, 2):
        for child, parent in product(one.columns, other.columns):
            if sizes[child] < sizes[parent]:
                continue
            parents = np.zeros(sizes[child], np.int32)
            if nested(columns[child], columns[parent], parents):
                counts = np.bincount(parents, minlength=sizes[parent])
                links.append(Link(child, parent, parents.astype(np.intp), counts))
    return links


def share(link: Link, effects: Sequence[Floats], spreads: Floats) -> None:
    """Move to each parent the likeliest share of its children's effects, which changes no row.

    The counts cannot tell the two apart, so solving one chain at a time would crawl.
    """
    child, parent = effects[link.child], effects[link.parent]
    ratio = spreads[link.child] / spreads[link.parent]
    moved = (np.bincount(link.parents, child, len(parent)) - ratio * parent) / (ratio + link.counts)
    parent += moved
    child -= moved.take(link.parents)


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
