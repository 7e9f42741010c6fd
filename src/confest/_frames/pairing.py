"""Counts as plain arrays, for code that looks at all of them together."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from confest._families.binomial import BINOMIAL
from confest._families.family import PairFamily
from confest._frames.containers import computed, evaluate
from confest._frames.elementwise import usable_rows
from confest._inputs.numbers import Floats, as_numbers


def paired_counts(n: Any, x: Any, family: PairFamily = BINOMIAL) -> tuple[Floats, Floats]:
    """Check and pair counts as the bounds do. Both come back flat, and NaN if either is missing."""
    return paired(partial(_rows_of_counts, family), n, x)


def paired(
    read: Callable[[Any, Any], tuple[Floats, Floats]], first: Any, second: Any
) -> tuple[Floats, Floats]:
    """Line up two containers as the bounds do, and flatten what `read` makes of their values."""
    found: list[Floats] = []

    def keep(first: Any, second: Any) -> Floats:
        if found:
            raise TypeError("an xarray Dataset has several columns; pass one of its variables")
        found.extend(read(first, second))
        return found[0]

    evaluate(keep, *computed(first, second))
    return found[0].ravel(), found[1].ravel()


def _rows_of_counts(family: PairFamily, n: Any, x: Any) -> tuple[Floats, Floats]:
    first, second = family.arguments
    n, x = as_numbers(n, first), as_numbers(x, second)
    if np.broadcast(n, x).size > max(n.size, x.size):
        raise ValueError(
            f"{first} has shape {n.shape} and {second} has shape {x.shape}, which would pair each "
            "count with those of other rows; give both the same shape"
        )
    n, x = usable_rows(n, x, strict=True, way_out="leave such rows out", family=family)
    return n, x
