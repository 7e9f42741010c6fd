"""Every reason to turn back."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t

from confest.rules._search.excess cimport may_explain, raise_excess_floor
from confest.rules._search.nodes cimport Member, Node
from confest.rules._search.problem cimport EXCESS, LONGEST, count_of
from confest.rules._search.rows cimport compare_lists, insert_sorted
from confest.rules._search.scores cimport (
    Group,
    Tally,
    floor_of,
    may_exceed,
    may_reach,
    reaches,
    tally_of,
)
from confest.rules._search.subsets cimport count_holders
from confest.rules._search.walker cimport Walker


cdef struct Floors:
    # The fewest baskets that an antecedent needs to tie with the last leader, and to beat it.
    int64_t to_tie, to_win
    int64_t joint  # The fewest that it must share with its consequent.


cdef inline int64_t joint_floor(Walker* walker, int32_t group) noexcept nogil:
    """Fewer joint baskets can't reach the bar."""
    cdef const Group* prior = &walker.scorer.groups[group]
    if walker.last.tally.score > prior.renew_above:
        renew_joint_floor(walker, group)
    return prior.too_few + <int64_t>1


cdef inline void renew_joint_floor(Walker* walker, int32_t group) noexcept nogil:
    cdef Group* prior = &walker.scorer.groups[group]
    cdef double bar = walker.last.tally.score
    if walker.problem.by == EXCESS:
        raise_excess_floor(&walker.scorer, group, bar)
        prior.renew_above = max(bar, 0) * 1.0625  # That takes many scores, so it is done seldom.
    else:  # The other scores are highest at x out of x.
        prior.too_few = floor_of(&walker.scorer, group, bar) - 1
        prior.renew_above = max(bar, prior.reach)


cdef inline Floors floors_at(Walker* walker, const Node* node) noexcept nogil:
    cdef int64_t floor = INT32_MAX + <int64_t>1
    cdef Floors lowest = Floors(floor, floor, floor)
    cdef const Tally* last = &walker.last.tally
    cdef int32_t m, group
    cdef bint only_ties
    for m in range(node.n_members):
        if node.members[m].predicted:
            group = walker.problem.group_of[node.members[m].item]
            floor = joint_floor(walker, group)
            if floor <= node.members[m].count:
                lowest.joint = min(lowest.joint, floor)
                if walker.problem.by == EXCESS:
                    floor = floor_of(&walker.scorer, group, last.score)
                only_ties = last.n == floor and last.x == floor and last.group == group
                lowest.to_tie = min(lowest.to_tie, floor)
                lowest.to_win = min(lowest.to_win, floor + only_ties)
    return lowest


cdef inline int64_t lowest_floor(
    Walker* walker, const Node* parent, int32_t n_partners
) noexcept nogil:
    """A count below which a member is of no use, as a consequent or in an antecedent."""
    cdef int64_t floor, lowest = INT32_MAX + <int64_t>1
    cdef const Member* member
    cdef int32_t i
    for i in range(n_partners):
        member = &parent.members[walker.partners[i].member]
        if member.predicted:
            floor = joint_floor(walker, walker.problem.group_of[member.item])
            if floor <= walker.partners[i].count:
                lowest = min(lowest, floor)
    return lowest


cdef inline bint loses_ties(const Walker* walker, int depth, int32_t first_label) noexcept nogil:
    """Whether the path comes after the last leader, even if completed by the first labels."""
    cdef int32_t labels[LONGEST]
    cdef int32_t label
    cdef int k, length = walker.length
    if walker.last.length != length:
        return walker.last.length < length
    for k in range(length):
        label = walker.problem.labels[walker.path[k]] if k < depth else first_label + k - depth
        insert_sorted(labels, k, label)
    return compare_lists(labels, walker.last.antecedent, length) > 0


cdef inline bint twins_fill_the_top(const Walker* walker, int depth) noexcept nogil:
    """Swapping an item for an earlier twin that the rule lacks gives an earlier rule."""
    cdef int64_t equal_rules = 1
    cdef int32_t twins, first_twin, counted = -1
    cdef int k
    for k in range(depth):
        twins = walker.problem.twins_before[walker.path[k]]
        first_twin = walker.path[k] - twins
        if first_twin != counted and twins > walker.length:
            equal_rules *= 1 + twins - walker.length
            if equal_rules > walker.team.leaders.top:
                return True
        counted = first_twin
    return False


cdef inline bint can_improve(Walker* walker, Member* member, int32_t n) noexcept nogil:
    """Note the path's own rule for this consequent, and say whether a longer one may count."""
    cdef int32_t x = member.count, group = walker.problem.group_of[member.item]
    cdef double bar = walker.last.tally.score
    if x < joint_floor(walker, group):
        return False
    if walker.problem.keep_redundant:
        return True
    if reaches(&walker.scorer, n, x, group, max(bar, member.to_beat)):
        member.to_beat = tally_of(&walker.scorer, n, x, group).score
    if member.to_beat < bar:
        return True
    # A longer rule with the same counts is redundant, so after x out of x it must lose a basket.
    if walker.problem.by == EXCESS:
        return may_explain(&walker.scorer, n - 1, x - (x == n), group, member.to_beat)
    return may_exceed(&walker.scorer, x - (x == n), group, member.to_beat)


cdef inline bint beats_subsets(
    Walker* walker, const Tally* tally, const Member* consequent
) noexcept nogil:
    """Whether the path's rule scores above the rule of each proper subset of the path."""
    cdef int32_t items[LONGEST + 1]
    cdef int32_t n, x
    cdef int k, size, subset, length = walker.length
    if tally.score <= consequent.to_beat:
        return False
    for subset in range((1 << length) - 2, 1, -1):
        if subset & (subset + 1) == 0:  # The path began with these items, so `to_beat` covers them.
            continue
        if walker.team.stopped:
            return False
        size = 0
        for k in range(length - 1, -1, -1):
            if subset >> k & 1:
                items[size] = walker.path[k]
                size += 1
        n = count_holders(walker.problem, walker.set_cache, items, size)
        x = min(n, count_of(walker.problem, consequent.item))  # At most, which may settle it.
        if not may_reach(&walker.scorer, n, x, tally.group, tally.score):
            continue
        insert_sorted(items, size, consequent.item)
        x = count_holders(walker.problem, walker.set_cache, items, size + 1)
        if reaches(&walker.scorer, n, x, tally.group, tally.score):
            return False
    return True
