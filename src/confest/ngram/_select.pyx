# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
# cython: cdivision=True
"""Selects each context's member of its Maximum Likelihood Set, without visiting unseen words.

With counts n and reference r, the member is w / sum(w), where w = clip(s r, n, n + 1) and s is
a root of G = sum(w log(w / (s r))). An unseen word has w = min(s r, 1), so together those words
enter only through two sums over the distribution p of the order below, at a threshold t:

    overshoot(t) = sum(max(log(p / t), 0))        clipped_mass(t) = sum(min(p, t))

A distribution in back-off form is its children's own probabilities, plus the order below scaled
and capped, less what the children would have had there. With both lists of every context sorted,
either sum takes two binary searches an order. Both sums are continuous in t, so it is harmless
if rounding puts a word on different sides of t in two lists.
"""

cimport cython
from libc.math cimport exp, fabs, log
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport qsort

from confest.ngram._shared cimport ROOT, stop_on_interrupt

import numpy as np

# In log s, so a relative error in the probabilities; a few times the rounding error of a log.
cdef double TOLERANCE = 5e-14
cdef enum:
    NEWTON_STEPS = 30  # then bisection alone, which always ends


cdef struct Hinge:
    double value
    double slope  # how fast the value falls as the argument's log rises


cdef struct Ranked:
    # One of a list of probabilities in ascending order.
    double log_p
    double log_sum  # of this one and those after it
    double mass  # of this one and those before it


cdef struct Seen:
    # One child of the context being selected.
    double count
    double reference
    double log_lower  # of the reference it would have as an unseen word
    double at_count  # the log s at which s * reference reaches the count
    double at_next  # and at which it reaches the count plus one


cdef int by_mass(const void* left, const void* right) noexcept nogil:
    cdef double a = (<const Ranked*>left).mass, b = (<const Ranked*>right).mass
    return (a > b) - (a < b)


cdef void rank(Ranked* row, Py_ssize_t size) noexcept nogil:
    """Complete a list of which each `mass` holds one probability."""
    cdef Py_ssize_t i
    cdef double mass = 0, log_sum = 0
    if size > 1:
        qsort(row, size, sizeof(Ranked), by_mass)
    for i in range(size):
        row[i].log_p = log(row[i].mass)
        mass += row[i].mass
        row[i].mass = mass
    for i in range(size - 1, -1, -1):
        log_sum += row[i].log_p
        row[i].log_sum = log_sum


cdef inline Py_ssize_t count_below(const Ranked* row, Py_ssize_t size, double log_t) noexcept nogil:
    cdef Py_ssize_t low = 0, half
    if row[size - 1].log_p <= log_t:
        return size
    while size > 1:
        half = size >> 1
        low += half if row[low + half - 1].log_p <= log_t else 0
        size -= half
    return low


cdef inline void add_overshoot(
    Hinge* total, double sign, const Ranked* row, Py_ssize_t size, double log_t
) noexcept nogil:
    cdef Py_ssize_t below = count_below(row, size, log_t)
    if below < size:
        total.value += sign * (row[below].log_sum - (size - below) * log_t)
        total.slope += sign * (size - below)


cdef inline double row_mass(const Ranked* row, Py_ssize_t size, double t) noexcept nogil:
    cdef Py_ssize_t below = count_below(row, size, log(t))
    return (row[below - 1].mass if below else 0) + (size - below) * t


@cython.final
cdef class Selector:
    cdef const int32_t[::1] first_child, occurrences, suffix
    cdef double[::1] prob, scale, ceiling
    # By node: the children's probabilities, and the same tokens' in the order below.
    cdef Ranked[::1] own, lower
    # By context. `capped` is the overshoot that the ceiling takes from unseen words.
    cdef double[::1] log_scale, log_ceiling, capped
    cdef Seen[::1] seen

    def __cinit__(self, counts, model):
        self.first_child, self.suffix = counts.first_child, counts.suffix
        self.occurrences = counts.occurrences
        self.prob, self.scale, self.ceiling = model.prob, model.scale, model.ceiling
        # Only contexts shorter than the longest are backed onto, and their children are contexts.
        contexts = len(model.scale)
        self.own, self.lower = np.empty(contexts, "f8, f8, f8"), np.empty(contexts, "f8, f8, f8")
        self.log_scale, self.log_ceiling, self.capped = np.empty((3, contexts))
        self.seen = np.empty(counts.level_starts[1], "f8, f8, f8, f8, f8")

    cdef Hinge overshoot(self, int32_t context, double log_t) noexcept nogil:
        cdef Hinge total = Hinge(0, 0)
        cdef Py_ssize_t first, size
        while True:
            first = self.first_child[context]
            size = self.first_child[context + 1] - first
            add_overshoot(&total, 1, &self.own[first], size, log_t)
            if context == ROOT or log_t >= self.log_ceiling[context]:
                return total
            log_t -= self.log_scale[context]
            add_overshoot(&total, -1, &self.lower[first], size, log_t)
            total.value -= self.capped[context]
            context = self.suffix[context]

    cdef double clipped_mass(self, int32_t context, double t) noexcept nogil:
        cdef Py_ssize_t first = self.first_child[context]
        cdef Py_ssize_t size = self.first_child[context + 1] - first
        cdef double mass = row_mass(&self.own[first], size, t)
        if context == ROOT:
            return mass
        t = min(t, self.ceiling[context]) / self.scale[context]
        return mass + self.scale[context] * (
            self.clipped_mass(self.suffix[context], t) - row_mass(&self.lower[first], size, t)
        )

    cdef void index(self, int32_t context) noexcept nogil:
        """Prepare a finished context for `overshoot` and `clipped_mass`."""
        cdef Py_ssize_t node, first = self.first_child[context]
        cdef Py_ssize_t size = self.first_child[context + 1] - first
        for node in range(first, first + size):
            self.own[node].mass = self.prob[node]
            self.lower[node].mass = self.prob[self.suffix[node]]
        rank(&self.own[first], size)
        if context == ROOT:
            return
        rank(&self.lower[first], size)
        self.log_scale[context] = log(self.scale[context])
        self.log_ceiling[context] = log(self.ceiling[context])
        cdef double log_t = self.log_ceiling[context] - self.log_scale[context]
        cdef Hinge capped = self.overshoot(self.suffix[context], log_t)
        add_overshoot(&capped, -1, &self.lower[first], size, log_t)
        self.capped[context] = capped.value

    cdef Hinge balance(
        self, int32_t context, Py_ssize_t size, double log_backoff, double log_s
    ) noexcept nogil:
        """G: every word is first taken as unseen, then the children are put right."""
        cdef Hinge g = Hinge(0, 0)
        cdef const Seen* child
        cdef Py_ssize_t i
        if context != ROOT:
            g = self.overshoot(self.suffix[context], -log_s - log_backoff)
            g.value = -g.value
            for i in range(size):
                if log_s + self.seen[i].log_lower > 0:
                    g.value += log_s + self.seen[i].log_lower
                    g.slope -= 1
        for i in range(size):
            child = &self.seen[i]
            if log_s < child.at_count:
                g.value += child.count * (child.at_count - log_s)
                g.slope += child.count
            elif log_s > child.at_next:
                g.value += (child.count + 1) * (child.at_next - log_s)
                g.slope += child.count + 1
        return g

    cdef double solve(self, int32_t context, Py_ssize_t size, double log_backoff) noexcept nogil:
        """The root s of G, which is piecewise linear in log s, so Newton's step lands on it."""
        cdef double low = -1, high = 0, total = 0, log_s
        cdef Py_ssize_t i
        cdef int steps = 0
        cdef Hinge g
        for i in range(size):
            high = max(high, self.seen[i].at_count)
            total += self.seen[i].count
        log_s = min(log(total + size), high)
        high += 1  # the root is often at that bound, and must be strictly inside
        while high - low > TOLERANCE * (1 + fabs(high)):
            g = self.balance(context, size, log_backoff, log_s)
            if fabs(g.value) <= TOLERANCE * max(g.slope, 1.0):
                break
            if g.value > 0:
                low = log_s
            else:
                high = log_s
            steps += 1
            if g.slope > 0 and steps <= NEWTON_STEPS:
                log_s += g.value / g.slope
            if not low < log_s < high:
                log_s = (low + high) / 2
        return exp(log_s)

    cdef void select(self, int32_t context, bint chained) noexcept nogil:
        cdef Py_ssize_t i, first = self.first_child[context]
        cdef Py_ssize_t size = self.first_child[context + 1] - first
        cdef double backoff = self.scale[context], lower, log_reference
        cdef Seen* child
        for i in range(size):
            child = &self.seen[i]
            child.count = self.occurrences[first + i]
            child.reference = self.prob[first + i]
            if context != ROOT:
                lower = backoff * self.prob[self.suffix[first + i]]
                child.log_lower = log(lower)
                if chained:
                    child.reference = lower
            log_reference = log(child.reference)
            child.at_count = log(child.count) - log_reference
            child.at_next = log(child.count + 1) - log_reference

        cdef double s = self.solve(context, size, log(backoff)), total = 0
        backoff *= s
        if context != ROOT:
            total = backoff * self.clipped_mass(self.suffix[context], 1 / backoff)
            for i in range(size):
                total -= min(backoff * self.prob[self.suffix[first + i]], 1.0)
        for i in range(size):
            child = &self.seen[i]
            self.prob[first + i] = min(max(s * child.reference, child.count), child.count + 1)
            total += self.prob[first + i]
        for i in range(size):
            self.prob[first + i] /= total
        self.scale[context] = backoff / total
        self.ceiling[context] = 1 / total


def select_contexts(counts, model, const uint8_t[::1] backed_onto, bint chained):
    """Replace distributions of `model`, in place, by members of their Maximum Likelihood Sets.

    If `chained`, every context but the empty one is selected, with the order below as its
    reference. Otherwise only those not `backed_onto` are, each with its present distribution.
    """
    cdef Selector selector = Selector(counts, model)
    cdef int32_t context
    with nogil:
        for context in range(<int32_t>backed_onto.shape[0]):
            stop_on_interrupt(context)
            if selector.first_child[context] == selector.first_child[context + 1]:
                continue
            if (context != ROOT) if chained else not backed_onto[context]:
                selector.select(context, chained)
            if backed_onto[context]:
                selector.index(context)
