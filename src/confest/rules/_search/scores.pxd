"""Scores, which have the bits of the ufuncs, and cheap proofs that a score is too low.

Rules are ordered by their computed scores, with no tolerance. The proofs, though, are about true
quantiles, which computed ones miss by a few ulp either way: where the true score barely moves,
a computed one can fall as the counts improve. So a proof must clear `safely_below` the bar. That
only ever sends more rules on to the exact comparison.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free

from confest._core cimport betainccinv_of, lower_bound_of
from confest.rules._search.hashing cimport CACHE_SLOTS, cache_slot
from confest.rules._search.problem cimport CONFIDENCE, EXCESS, Problem


cdef struct Tally:
    int32_t n, x, group
    double score


cdef struct Group:
    double prior_failures
    double share  # Lift divides the quantile by this, and excess subtracts it.
    double cancelled  # The most that the subtraction takes from a score.
    int32_t floor  # The least n that can reach the bar,
    double reach  # and the score of that n out of n.
    int32_t too_few  # An x that can't reach the bar,
    double renew_above  # and the bar above which to look for a larger one.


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
        scorer.groups[group] = Group(
            prior_failures=1, share=1, cancelled=0, floor=0, reach=-INFINITY,
            too_few=0, renew_above=-INFINITY,
        )
        if problem.by != CONFIDENCE:
            count = problem.group_counts[group]
            scorer.groups[group].prior_failures = (problem.n_baskets - count) / count
            scorer.groups[group].share = count / problem.n_baskets
            scorer.groups[group].cancelled = count if problem.by == EXCESS else 0
    return True


cdef inline void close_scorer(Scorer* scorer) noexcept nogil:
    free(scorer.cache)
    free(scorer.failures)
    free(scorer.groups)


cdef inline Tally tally_of(Scorer* scorer, int32_t n, int32_t x, int32_t group) noexcept nogil:
    cdef Tally* cached = &scorer.cache[cache_slot(n, x, group)]
    cdef const Group* prior = &scorer.groups[group]
    cdef double bound
    if cached.n != n or cached.x != x or cached.group != group:
        cached.n, cached.x, cached.group = n, x, group
        if scorer.problem.by == CONFIDENCE:
            cached.score = lower_bound_of(n, x, scorer.problem.alpha)
        else:
            bound = betainccinv_of(x + 1.0, (n - x) + prior.prior_failures, scorer.problem.alpha)
            if scorer.problem.by == EXCESS:
                cached.score = n * (bound - prior.share)
            else:
                cached.score = bound / prior.share
    return cached[0]


cdef inline double safely_below(const Group* prior, double bar) noexcept nogil:
    """Lower by 450 ulp or more: far beyond the errors of two scores and of a proof's arithmetic."""
    return bar - 1e-13 * (fabs(bar) + prior.cancelled)


cdef inline bint may_reach(
    const Scorer* scorer, int32_t n, int32_t x, int32_t group, double bar
) noexcept nogil:
    """False only if x out of n, or fewer, scores below the bar. It computes no score."""
    cdef const Group* prior = &scorer.groups[group]
    cdef double a = x + 1.0, b = (n - x) + prior.prior_failures
    cdef double bound = bar * (1 - 1e-13) * prior.share
    if prior.cancelled:
        bound = safely_below(prior, bar) / n + prior.share
    # By Cantelli's inequality the p-quantile is at most mean + sd * sqrt(p / (1 - p)). Both sides
    # are multiplied by a + b. The subtraction may cancel, but errs by a few ulp of the bar's term.
    cdef double gap = bound * (a + b) - a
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
        and failure.score < safely_below(&scorer.groups[group], bar)
    ):
        return False  # More baskets without the consequent only lower confidence and lift.
    cdef Tally tally = tally_of(scorer, n, x, group)
    if tally.score < bar and scorer.problem.by != EXCESS:
        failure[0] = tally
    return tally.score >= bar


cdef inline bint may_exceed(Scorer* scorer, int32_t x, int32_t group, double bar) noexcept nogil:
    """False only if no rule with at most x joint baskets scores above the bar. Not for excess."""
    if x == 0 or bar >= 1 / scorer.groups[group].share:  # No quantile is above 1.
        return False
    return reaches(scorer, x, x, group, safely_below(&scorer.groups[group], bar))


cdef inline int32_t floor_of(Scorer* scorer, int32_t group, double bar) noexcept nogil:
    """No rule scores above n out of n, so an antecedent in fewer baskets can't reach the bar.

    The bar must not fall from one call to the next.
    """
    cdef const Group* prior = &scorer.groups[group]
    if prior.reach < safely_below(prior, bar):
        raise_floor(scorer, group, safely_below(prior, bar))
    return prior.floor


cdef inline void raise_floor(Scorer* scorer, int32_t group, double bar) noexcept nogil:
    """Each `low` is seen to fall short, so the floor holds even where scores are out of order."""
    cdef int64_t most = scorer.problem.n_baskets
    cdef int64_t low = scorer.groups[group].floor, step = 1, middle
    cdef int64_t high = min(low + 1, most)
    while high < most and perfect_score(scorer, high, group) < bar:
        low, step = high, 2 * step if bar > 0 else 1  # A negative excess may fall as n grows.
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
