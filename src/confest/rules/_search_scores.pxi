# Scores: cheap bounds first, then the solver, and the published function for close calls.

# Scores nearer than this, relatively, are too close for the solver to order.
cdef double SLACK = 1e-11

cdef enum:
    CACHE_BITS = 16


cdef struct Tally:
    int32_t n, x, group
    double score


cdef inline uint64_t cache_slot(int32_t a, int32_t b, int32_t c) noexcept nogil:
    cdef uint64_t mixed = (<uint64_t>a << 32) + <uint64_t>b + <uint64_t>c * 0xD6E8FEB86659FD93ULL
    return (mixed * 0x9E3779B97F4A7C15ULL) >> (64 - CACHE_BITS)


cdef inline bint same_counts(const Tally* a, const Tally* b) noexcept nogil:
    return a.n == b.n and a.x == b.x and a.group == b.group


cdef inline int compare_scores(Problem problem, const Tally* a, const Tally* b) except -2 nogil:
    """The sign of a's score minus b's, as the scores that are returned will have it."""
    if fabs(a.score - b.score) > SLACK * fabs(a.score):
        return 1 if a.score > b.score else -1
    return 0 if same_counts(a, b) else compare_exactly(problem, a, b)


cdef int compare_exactly(Problem problem, const Tally* a, const Tally* b) except -2 with gil:
    cdef double first = problem.exact_score(a.n, a.x, problem.group_counts[a.group])
    cdef double second = problem.exact_score(b.n, b.x, problem.group_counts[b.group])
    return (first > second) - (first < second)


@cython.final
cdef class Scorer:
    """One thread's scores, with a cache of a fixed size."""

    cdef Tally* cache
    cdef double alpha, odds_below
    cdef int32_t n_baskets
    cdef double[::1] prior_failures, scale

    # For each group, the least x that can reach the bar, and the score of x out of x.
    cdef int32_t[::1] floors
    cdef double[::1] reach

    def __cinit__(self, Problem problem):
        self.cache = <Tally*>calloc(1 << CACHE_BITS, sizeof(Tally))
        if self.cache == NULL:
            raise MemoryError
        self.alpha, self.n_baskets = problem.alpha, problem.n_baskets
        self.odds_below = (1 - problem.alpha) / problem.alpha
        counts = np.asarray(problem.group_counts, dtype=np.float64)
        ones = np.ones_like(counts)
        self.prior_failures = (problem.n_baskets - counts) / counts if problem.by_lift else ones
        self.scale = problem.n_baskets / counts if problem.by_lift else ones
        self.floors = np.zeros(len(counts), dtype=np.int32)
        self.reach = np.full(len(counts), -np.inf)

    def __dealloc__(self):
        free(self.cache)

    cdef inline Tally tally(self, int32_t n, int32_t x, int32_t group) noexcept nogil:
        cdef Tally* cached = &self.cache[cache_slot(n, x, group)]
        if cached.n != n or cached.x != x or cached.group != group:
            cached.n, cached.x, cached.group = n, x, group
            cached.score = self.scale[group] * betainccinv_of(
                x + 1.0, (n - x) + self.prior_failures[group], self.alpha
            )
        return cached[0]

    cdef inline bint may_reach(
        self, int32_t n, int32_t x, int32_t group, double bar
    ) noexcept nogil:
        """False only when the score is surely below the bar."""
        cdef double a = x + 1.0, b = (n - x) + self.prior_failures[group]
        # By Cantelli's inequality the p-quantile is at most mean + sd * sqrt(p / (1 - p)).
        # Both sides are multiplied by a + b.
        cdef double gap = bar * (1 - SLACK) * (a + b) - self.scale[group] * a
        if gap > 0 and gap * gap * (a + b + 1) > self.scale[group] ** 2 * a * b * self.odds_below:
            return False
        return self.tally(n, x, group).score >= bar * (1 - SLACK)

    cdef inline int32_t floor(self, int32_t group, double bar) noexcept nogil:
        """No rule scores above x out of x, so fewer joint baskets than this can't reach the bar.

        The bar must not fall from one call to the next.
        """
        if self.reach[group] < bar * (1 - SLACK):
            self.raise_floor(group, bar * (1 - SLACK))
        return self.floors[group]

    cdef void raise_floor(self, int32_t group, double bar) noexcept nogil:
        cdef int64_t low = self.floors[group], step = 1, middle
        cdef int64_t high = min(low + 1, self.n_baskets)
        while high < self.n_baskets and self.perfect(high, group) < bar:
            low, step = high, 2 * step
            high = min(low + step, self.n_baskets)
        while high - low > 1:
            middle = (low + high) // 2
            if self.perfect(middle, group) < bar:
                low = middle
            else:
                high = middle
        self.floors[group] = <int32_t>high
        self.reach[group] = self.perfect(high, group)

    cdef inline double perfect(self, int64_t x, int32_t group) noexcept nogil:
        return self.tally(<int32_t>x, <int32_t>x, group).score
