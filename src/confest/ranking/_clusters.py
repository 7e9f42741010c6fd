"""Counts whose rows come in clusters, scaled down to what independent ones would be worth.

These are Korn and Graubard's effective counts.
"""

import numpy as np
from numpy.typing import NDArray

from confest._families.family import Family, Statistics
from confest._support.forks import fork_waits

_LEVEL = 0.99  # at which the doubt about a variance from few clusters is allowed for
_ROUNDING = np.finfo(float).eps


def effective(
    family: Family, clusters: Statistics, groups: NDArray[np.intp], sums: Statistics
) -> Statistics:
    """`sums` are those of the clusters in each group, which `groups` numbers."""
    with fork_waits():
        from scipy.special import ndtri, stdtrit

    n, x, _ = (np.nan_to_num(moment) for moment in family.moments(clusters))
    size, outcomes, variance = family.moments(sums)
    with np.errstate(all="ignore"):  # from groups with no data, or one cluster
        rate, m = outcomes / size, np.bincount(groups, n > 0, size.size)
        # A large cluster pulls the rate towards its own, so leave it out, as the jackknife does.
        weights = np.where(n > 0, n / size[groups], 0)
        residuals = ((x - n * rate[groups]) / np.maximum(1 - weights, _ROUNDING)) ** 2
        squares, fourths = (np.bincount(groups, residuals**k, size.size) for k in (1, 2))
        # Satterthwaite's degrees of freedom, which are few where a few clusters hold the outcomes.
        freedom = np.fmin(m - 1, 2 / np.abs(fourths / squares**2 - 1 / m))
        even = 1 / np.bincount(groups, weights**2, size.size)  # Kish's number of equal clusters
        freedom = np.fmin(freedom, np.maximum(even - 1, 1))
        doubt = (stdtrit(freedom, _LEVEL) / ndtri(_LEVEL)) ** 2
        share = size * variance * m / ((m - 1) * squares * doubt)
        # Where the counts can't show how alike a cluster's rows are, each counts as one.
        blind = size / np.bincount(groups, n**2, size.size)
        if family.span[1] == np.inf:  # an exposure has no natural unit, but its events do
            blind = 1 / np.maximum(outcomes, 1)
    share = np.fmin(np.where((m > 1) & (variance > 0), share, blind), 1)
    return family.settled(tuple(count * share for count in sums))
