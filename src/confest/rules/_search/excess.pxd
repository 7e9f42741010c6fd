"""How few joint baskets can explain a given excess.

The other scores fall as n grows with x fixed, so x out of x is their ceiling. Excess, which is
n * (bound - share), first rises: the prior outweighs a small n. But the bound itself falls with n
and rises with x, so one rule's excess per basket caps that of every rule with a larger n and no
larger x.
"""

from libc.math cimport ceil
from libc.stdint cimport int32_t, int64_t

from confest.rules._search.scores cimport Group, Scorer, safely_below, tally_of


cdef inline bint may_explain(
    Scorer* scorer, int32_t most_n, int32_t x, int32_t group, double bar
) noexcept nogil:
    """False only if every rule with at most these counts scores below the bar."""
    cdef const Group* prior = &scorer.groups[group]
    cdef double best, needed, target = safely_below(prior, bar)
    cdef int32_t n = x
    if x == 0 or bar < 0:
        return x > 0
    # A median of Beta(a, b) is at most a / (a + b - 1), for a >= 1, and no bound is above it.
    if x * (1 - prior.share) + prior.share < target:
        return False
    while True:
        best = -safely_below(prior, -tally_of(scorer, n, x, group).score)
        if best <= 0:
            return False
        needed = ceil(n * target / best)  # No smaller n reaches the bar.
        if needed > most_n:
            return False
        if needed <= n + n // 32:  # So near the peak, a proof takes more steps than it saves.
            return True
        n = <int32_t>needed


cdef inline void raise_excess_floor(Scorer* scorer, int32_t group, double bar) noexcept nogil:
    """Raise the group's `too_few`. Steps double until one is too long, and then halve."""
    cdef Group* prior = &scorer.groups[group]
    cdef int64_t x, step = 1
    cdef bint rising = True
    while step:
        x = prior.too_few + step
        if x > scorer.problem.group_counts[group] or may_explain(
            scorer, scorer.problem.n_baskets, <int32_t>x, group, bar
        ):
            rising = False
        else:
            prior.too_few = <int32_t>x
        step = 2 * step if rising else step // 2
