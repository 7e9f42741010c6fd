"""Many integrals at once, each by Lobatto's rule on panels that are halved until it suffices."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from confest._inputs.numbers import Floats

# The ends are nodes, so a step can't hide between the last node and the end.
_NODES = np.r_[-1, legendre.Legendre.basis(27).deriv().roots(), 1]
# From values at the nodes to the first Legendre coefficient, which is their mean, and the last two.
_COEFFICIENTS = np.linalg.inv(legendre.legvander(_NODES, _NODES.size - 1))[[0, -2, -1]]
_MOST_HALVINGS = 60

Integrand = Callable[[NDArray[np.intp], Floats, Floats], Floats]


def integrals(integrand: Integrand, low: Floats, high: Floats, tolerance: float) -> Floats:
    """A row of integrals for each range.

    `integrand(rows, points, widths)` gives its functions times the panels' widths, with the axes
    (panel, function, node). A panel is done when its last coefficients are within the tolerance.
    The rule is exact to twice their degree, so its own error is far smaller.
    """
    size, rows, widths = low.size, np.arange(low.size), high - low
    owners, parts = [], []
    for _ in range(_MOST_HALVINGS):
        rows, low, widths = np.tile(rows, 2), np.r_[low, low + widths / 2], np.tile(widths / 2, 2)
        spans = widths[:, None, None]
        values = integrand(rows, low[:, None, None] + spans * (_NODES + 1) / 2, spans)
        found = np.einsum("pfn,cn->cpf", values, _COEFFICIENTS)  # BLAS would round by position
        rough = np.abs(found[1:]).max(axis=(0, 2)) > tolerance
        owners.append(rows[~rough])
        parts.append(found[0, ~rough])
        rows, low, widths = rows[rough], low[rough], widths[rough]
        if not rows.size:
            break
    sums = np.zeros((size, found.shape[2]))
    np.add.at(sums, np.concatenate([*owners, rows]), np.concatenate([*parts, found[0, rough]]))
    return sums
