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

from libc.math cimport exp, fabs, log
from libc.stdint cimport int32_t, uint8_t

from confest.ngram._ranked cimport Hinge, Ranked, add_overshoot, rank, row_mass
from confest.ngram._shared cimport ROOT, stop_on_interrupt

cdef enum:
    NEWTON_STEPS = 30  # then bisection alone, which always ends


cdef struct Seen:
    # One child of the context being selected.
    double count
    double reference
    double log_lower  # of the reference it would have as an unseen word
    double at_count  # the log s at which s * reference reaches the count; -inf for a count of 0
    double at_next  # and at which it reaches the count plus one


cdef struct Selector:
    const int32_t* first_child
    const int32_t* occurrences
    const int32_t* suffix
    double* prob
    double* scale
    double* ceiling
    # By node: the children's probabilities, and the same tokens' in the order below.
    Ranked* own
    Ranked* lower
    # By context. `capped` is the overshoot that the ceiling takes from unseen words.
    double* log_scale
    double* log_ceiling
    double* capped
    Seen* seen


cdef inline Hinge overshoot(Selector* trie, int32_t context, double log_t) noexcept nogil:
    cdef Hinge total = Hinge(0, 0)
    cdef Py_ssize_t first, size
    while True:
        first = trie.first_child[context]
        size = trie.first_child[context + 1] - first
        add_overshoot(&total, 1, &trie.own[first], size, log_t)
        if context == ROOT or log_t >= trie.log_ceiling[context]:
            return total
        log_t -= trie.log_scale[context]
        add_overshoot(&total, -1, &trie.lower[first], size, log_t)
        total.value -= trie.capped[context]
        context = trie.suffix[context]


cdef inline double clipped_mass(Selector* trie, int32_t context, double t) noexcept nogil:
    cdef Py_ssize_t first = trie.first_child[context]
    cdef Py_ssize_t size = trie.first_child[context + 1] - first
    cdef double mass = row_mass(&trie.own[first], size, t)
    if context == ROOT:
        return mass
    t = min(t, trie.ceiling[context]) / trie.scale[context]
    return mass + trie.scale[context] * (
        clipped_mass(trie, trie.suffix[context], t) - row_mass(&trie.lower[first], size, t)
    )


cdef inline void index_context(Selector* trie, int32_t context) noexcept nogil:
    """Prepare a finished context for `overshoot` and `clipped_mass`."""
    cdef Py_ssize_t node, first = trie.first_child[context]
    cdef Py_ssize_t size = trie.first_child[context + 1] - first
    for node in range(first, first + size):
        trie.own[node].mass = trie.prob[node]
        trie.lower[node].mass = trie.prob[trie.suffix[node]]
    rank(&trie.own[first], size)
    if context == ROOT:
        return
    rank(&trie.lower[first], size)
    trie.log_scale[context] = log(trie.scale[context])
    trie.log_ceiling[context] = log(trie.ceiling[context])
    cdef double log_t = trie.log_ceiling[context] - trie.log_scale[context]
    cdef Hinge capped = overshoot(trie, trie.suffix[context], log_t)
    add_overshoot(&capped, -1, &trie.lower[first], size, log_t)
    trie.capped[context] = capped.value


cdef inline Hinge balance(
    Selector* trie, int32_t context, Py_ssize_t size, double log_backoff, double log_s
) noexcept nogil:
    """G: every word is first taken as unseen, then the children are put right."""
    cdef Hinge g = Hinge(0, 0)
    cdef const Seen* child
    cdef Py_ssize_t i
    if context != ROOT:
        g = overshoot(trie, trie.suffix[context], -log_s - log_backoff)
        g.value = -g.value
        for i in range(size):
            if log_s + trie.seen[i].log_lower > 0:
                g.value += log_s + trie.seen[i].log_lower
                g.slope -= 1
    for i in range(size):
        child = &trie.seen[i]
        if log_s < child.at_count:
            g.value += child.count * (child.at_count - log_s)
            g.slope += child.count
        elif log_s > child.at_next:
            g.value += (child.count + 1) * (child.at_next - log_s)
            g.slope += child.count + 1
    return g


cdef inline double solve(
    Selector* trie, int32_t context, Py_ssize_t size, double log_backoff
) noexcept nogil:
    """The root s of G, which is piecewise linear in log s, so Newton's step lands on it."""
    # In log s, so a relative error in the probabilities; a few times the rounding error of a log.
    cdef double tolerance = 5e-14
    cdef double low = -1, high = 0, total = 0, log_s
    cdef Py_ssize_t i
    cdef int steps = 0
    cdef Hinge g
    for i in range(size):
        high = max(high, trie.seen[i].at_count)
        total += trie.seen[i].count
    log_s = min(log(total + size), high)
    high += 1  # the root is often at that bound, and must be strictly inside
    while high - low > tolerance * (1 + fabs(high)):
        g = balance(trie, context, size, log_backoff, log_s)
        if fabs(g.value) <= tolerance * max(g.slope, 1.0):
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


cdef inline void interpolate(Selector* trie, int32_t context) noexcept nogil:
    """Add to each child its share of the order below."""
    cdef Py_ssize_t node
    for node in range(trie.first_child[context], trie.first_child[context + 1]):
        trie.prob[node] += trie.scale[context] * trie.prob[trie.suffix[node]]


cdef inline bint has_counts(Selector* trie, int32_t context) noexcept nogil:
    cdef Py_ssize_t node
    for node in range(trie.first_child[context], trie.first_child[context + 1]):
        if trie.occurrences[node]:
            return True
    return False


cdef inline void select_context(Selector* trie, int32_t context) noexcept nogil:
    """Replace the context's distribution by the member that is closest to it."""
    if not has_counts(trie, context):
        return  # every distribution is a member
    cdef Py_ssize_t i, first = trie.first_child[context]
    cdef Py_ssize_t size = trie.first_child[context + 1] - first
    cdef double backoff = trie.scale[context], log_reference
    cdef Seen* child
    for i in range(size):
        child = &trie.seen[i]
        child.count = trie.occurrences[first + i]
        child.reference = trie.prob[first + i]
        if context != ROOT:
            child.log_lower = log(backoff * trie.prob[trie.suffix[first + i]])
        log_reference = log(child.reference)
        child.at_count = log(child.count) - log_reference
        child.at_next = log(child.count + 1) - log_reference

    cdef double s = solve(trie, context, size, log(backoff)), total = 0
    backoff *= s
    if context != ROOT:
        total = backoff * clipped_mass(trie, trie.suffix[context], 1 / backoff)
        for i in range(size):
            total -= min(backoff * trie.prob[trie.suffix[first + i]], 1.0)
    for i in range(size):
        child = &trie.seen[i]
        trie.prob[first + i] = min(max(s * child.reference, child.count), child.count + 1)
        total += trie.prob[first + i]
    for i in range(size):
        trie.prob[first + i] /= total
    trie.scale[context] = backoff / total
    trie.ceiling[context] = 1 / total


cdef inline int select_all(
    Selector* trie, const uint8_t* backed_onto, Py_ssize_t contexts, bint chained
) except -1 nogil:
    cdef int32_t context
    for context in range(<int32_t>contexts):
        stop_on_interrupt(context)
        if trie.first_child[context] == trie.first_child[context + 1]:
            continue
        if chained and context != ROOT:
            interpolate(trie, context)
            select_context(trie, context)
        elif not chained and not backed_onto[context]:
            select_context(trie, context)
        if backed_onto[context]:
            index_context(trie, context)
    return 0
