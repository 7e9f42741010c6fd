"""Scores, which have the bits of the ufuncs, and cheap proofs that a score is too low.

Rules are ordered by their computed scores, with no tolerance. The proofs, though, are about true
quantiles, which computed ones miss by a few ulp either way: where the true score barely moves,
a computed one can fall as the counts improve. So a proof must clear `safely_below(bar)`. That
only ever sends more rules on to the exact comparison.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free

from confest._core cimport betainccinv_of, lower_bound_of
from confest.rules._search.hashing cimport CACHE_SLOTS, cache_slot
from confest.rules._search.problem cimport Problem


cdef struct Tally:
    int32_t n, x, group
    double score


cdef struct Group:
    double prior_failures
    double share  # The quantile is divided by this.
    int32_t floor  # The least x that can reach the bar,
    double reach  # and the score of that x out of x.


cdef struct Scorer:
    # One thread's scores, with a cache of a fixed size.
    const Problem* problem
    Tally* cache  # An unused slot has n = 0, which no rule has.
    Tally* failures  # For an x and a group, the last n that fell short of a bar.
    Group* groups
    double odds_below


cdef inline bint open_scorer(Scorer* scorer, const Problem* problem) noexcept nogil:
    """False if memory ran out."""
    scorer.problem, scorer.odds_below = problem, (1 - problem.alpha) / problem.alpha
    scorer.cache = <Tally*>calloc(CACHE_SLOTS, sizeof(Tally))
    scorer.failures = <Tally*>calloc(CACHE_SLOTS, sizeof(Tally))
    scorer.groups = <Group*>calloc(problem.n_groups, sizeof(Group))
    if scorer.cache == NULL or scorer.failures == NULL or scorer.groups == NULL:
        return False
    cdef int32_t group
    cdef double count
    for group in range(problem.n_groups):
        scorer.groups[group] = Group(prior_failures=1, share=1, floor=0, reach=-INFINITY)
        if problem.by_lift:
            count = problem.group_counts[group]
            scorer.groups[group].prior_failures = (problem.n_baskets - count) / count
            scorer.groups[group].share = count / problem.n_baskets
    return True


cdef inline void close_scorer(Scorer* scorer) noexcept nogil:
    free(scorer.cache)
    free(scorer.failures)
    free(scorer.groups)


cdef inline Tally tally_of(Scorer* scorer, int32_t n, int32_t x, int32_t group) noexcept nogil:
    cdef Tally* cached = &scorer.cache[cache_slot(n, x, group)]
    cdef const Group* prior = &scorer.groups[group]
    if cached.n != n or cached.x != x or cached.group != group:
        cached.n, cached.x, cached.group = n, x, group
        if scorer.problem.by_lift:
            cached.score = betainccinv_of(
                x + 1.0, (n - x) + prior.prior_failures, scorer.problem.alpha
            ) / prior.share
        else:
            cached.score = lower_bound_of(n, x, scorer.problem.alpha)
    return cached[0]


cdef inline double safely_below(double bar) noexcept nogil:
    """Lower by 450 ulp or more: far beyond the errors of two scores and of a proof's arithmetic."""
    return bar * (1 - 1e-13)


cdef inline bint may_reach(
    const Scorer* scorer, int32_t n, int32_t x, int32_t group, double bar
) noexcept nogil:
    """False only if x out of n, or fewer, scores below the bar. It computes no score."""
    cdef const Group* prior = &scorer.groups[group]
    cdef double a = x + 1.0, b = (n - x) + prior.prior_failures
    # By Cantelli's inequality the p-quantile is at most mean + sd * sqrt(p / (1 - p)). Both sides
    # are multiplied by a + b. The subtraction may cancel, but errs by a few ulp of the bar's term.
    cdef double gap = safely_below(bar) * prior.share * (a + b) - a
    return not (gap > 0 and gap * gap * (a + b + 1) > a * b * scorer.odds_below)


cdef inline bint reaches(
    Scorer* scorer, int32_t n, int32_t x, int32_t group, double bar
) noexcept nogil:
    """Whether the computed score is at least the bar. Most that aren't are never computed."""
    if not may_reach(scorer, n, x, group, bar):
        return False
    cdef Tally* failure = &scorer.failures[cache_slot(0, x, group)]
    if (
        0 < failure.n <= n and failure.x == x and failure.group == group
        and failure.score < safely_below(bar)
    ):
        return False  # More baskets without the consequent only lower the score.
    cdef Tally tally = tally_of(scorer, n, x, group)
    if tally.score < bar:
        failure[0] = tally
    return tally.score >= bar


cdef inline bint may_exceed(Scorer* scorer, int32_t x, int32_t group, double bar) noexcept nogil:
    """False only if no rule with at most x joint baskets scores above the bar."""
    if x == 0 or bar >= 1 / scorer.groups[group].share:  # No quantile is above 1.
        return False
    return reaches(scorer, x, x, group, safely_below(bar))


cdef inline int32_t floor_of(Scorer* scorer, int32_t group, double bar) noexcept nogil:
    """No rule scores above x out of x, so fewer joint baskets than this can't reach the bar.

    The bar must not fall from one call to the next.
    """
    if scorer.groups[group].reach < safely_below(bar):
        raise_floor(scorer, group, safely_below(bar))
    return scorer.groups[group].floor


cdef inline void raise_floor(Scorer* scorer, int32_t group, double bar) noexcept nogil:
    """Each `low` is seen to fall short, so the floor holds even where scores are out of order."""
    cdef int64_t most = scorer.problem.n_baskets
    cdef int64_t low = scorer.groups[group].floor, step = 1, middle
    cdef int64_t high = min(low + 1, most)
    while high < most and perfect_score(scorer, high, group) < bar:
        low, step = high, 2 * step
        high = min(low + step, most)
    while high - low > 1:
        middle = (low + high) // 2
        if perfect_score(scorer, middle, group) < bar:
            low = middle
        else:
            high = middle
    scorer.groups[group].floor = <int32_t>high
    scorer.groups[group].reach = perfect_score(scorer, high, group)


cdef inline double perfect_score(Scorer* scorer, int64_t x, int32_t group) noexcept nogil:
    return tally_of(scorer, <int32_t>x, <int32_t>x, group).score
