"""The depth-first walk over antecedents."""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, int64_t

from confest.rules._search.counting cimport count_partners, sort_partners
from confest.rules._search.leaders cimport Rule, precedes
from confest.rules._search.nodes cimport Member, Node, Partner, reserve
from confest.rules._search.partners cimport NOT_KEPT, keep_partners, recall_partners
from confest.rules._search.projection cimport project
from confest.rules._search.pruning cimport (
    Floors,
    beats_subsets,
    can_improve,
    floors_at,
    loses_ties,
    lowest_floor,
    twins_fill_the_top,
)
from confest.rules._search.rows cimport insert_sorted
from confest.rules._search.scores cimport reaches, tally_of
from confest.rules._search.team cimport offer, take_item
from confest.rules._search.walker cimport Walker


cdef inline void walk_pass(Walker* walker) noexcept nogil:
    """Take the antecedents of one rarest item after another, until none is left."""
    cdef const Node* root = &walker.nodes[0]
    cdef Floors floors = Floors(1, 1, 1)
    cdef int32_t item, n_taken = 0, renewed_at = 0
    cdef double bar = -INFINITY
    while not walker.team.stopped:
        item = take_item(walker.team, walker.problem, &walker.last)
        if item == root.n_members:
            break
        # The floors cost a pass over all items, so they are renewed ever more rarely.
        if n_taken - renewed_at >= renewed_at // 4 and bar != walker.last.tally.score:
            renewed_at, bar, floors = n_taken, walker.last.tally.score, floors_at(walker, root)
        n_taken += 1
        if walker.team.length_done[item] < walker.team.length:
            walker.length, walker.partners_found = walker.team.length, 0
            descend(walker, 0, item, floors, 0)


cdef inline void descend(
    Walker* walker, int depth, int32_t added, Floors floors, int32_t first_label
) noexcept nogil:
    """Add a member of the node at this depth to the antecedent, unless that is in vain."""
    cdef const Member* member = &walker.nodes[depth].members[added]
    if not member.extends or member.count < floors.to_tie:
        return
    walker.path[depth] = member.item
    if member.count < floors.to_win and loses_ties(walker, depth + 1, first_label):
        return
    if twins_fill_the_top(walker, depth + 1):
        return
    if depth + 1 == walker.length:
        offer_rules(walker, &walker.nodes[depth], added, floors.joint)
    elif not expand(walker, depth + 1, added, floors.joint):
        walker.out_of_memory = walker.team.stopped = True


cdef inline bint expand(Walker* walker, int depth, int32_t added, int64_t least) noexcept nogil:
    """Build the node for the path, and visit its children. False if memory ran out."""
    cdef Node* node = &walker.nodes[depth]
    if not choose_members(walker, &walker.nodes[depth - 1], added, least, node):
        return False
    cdef Floors floors = floors_at(walker, node)
    cdef int32_t m, n_kept = 0, n_extending = 0, first_label = INT32_MAX
    cdef Member* member
    for m in range(node.n_members):
        member = &node.members[m]
        member.extends = member.extends and member.count >= floors.to_tie
        if member.extends:
            n_extending += 1
            first_label = min(first_label, walker.problem.labels[member.item])
        if member.extends or member.predicted:
            node.members[n_kept] = member[0]
            n_kept += 1
    node.n_members = n_kept
    if n_extending < walker.length - depth:
        return True

    if not project(&walker.nodes[depth - 1], added, node, &walker.batch, walker.counts):
        return False
    visit_children(walker, depth, floors, first_label)
    if depth == 1 and may_go_ahead(walker, added):
        walker.length += 1
        walker.team.length_done[added] = walker.length
        visit_children(walker, depth, floors_at(walker, node), first_label)
    return True


cdef inline void visit_children(
    Walker* walker, int depth, Floors floors, int32_t first_label
) noexcept nogil:
    cdef const Node* node = &walker.nodes[depth]
    cdef double bar = walker.last.tally.score
    cdef int32_t m
    for m in range(node.n_members):
        if walker.team.stopped:
            break
        if bar != walker.last.tally.score:
            bar, floors = walker.last.tally.score, floors_at(walker, node)
        descend(walker, depth, m, floors, first_label)


cdef inline bint may_go_ahead(const Walker* walker, int32_t item) noexcept nogil:
    """Whether to do the item's next pass now, at a lower bar, to save gathering its baskets again.

    That pays when the next pass has less to follow up than the item has baskets.
    """
    cdef const int64_t* starts = walker.problem.distinct_holders.starts
    return (
        walker.length < walker.problem.max_antecedent
        and walker.partners_found < starts[item + 1] - starts[item]
    )


cdef inline int32_t find_partners(
    Walker* walker, const Node* node, int32_t added, int64_t least
) noexcept nogil:
    """Put in `walker.partners` the members that share `least` baskets or more with `added`."""
    cdef bint is_root = node == &walker.nodes[0]
    cdef int32_t size = NOT_KEPT
    if is_root:
        size = recall_partners(&walker.team.kept, walker.problem, added, least, walker.partners)
    if size == NOT_KEPT:
        size = count_partners(node, added, least, &walker.batch, walker.counts, walker.partners)
    if is_root:
        keep_partners(&walker.team.kept, walker.problem, added, walker.partners, size)
    else:
        walker.partners_found += size
    return size


cdef inline bint choose_members(
    Walker* walker, const Node* parent, int32_t added, int64_t least, Node* node
) noexcept nogil:
    """False if memory ran out."""
    cdef Partner* partners = walker.partners
    cdef int32_t n_partners = find_partners(walker, parent, added, least)
    cdef int32_t i, n_kept = 0, n = parent.members[added].count
    cdef int64_t floor = lowest_floor(walker, parent, n_partners)
    for i in range(n_partners):
        partners[n_kept] = partners[i]
        n_kept += partners[i].count >= floor
    sort_partners(partners, n_kept)

    node.n_members = n_kept
    node.members = <Member*>reserve(&node.member_memory, n_kept * sizeof(Member))
    if node.members == NULL:
        return False
    cdef Member* member
    for i in range(n_kept):
        member = &node.members[i]
        member[0] = parent.members[partners[i].member]
        member.origin, member.count = partners[i].member, partners[i].count
        # An item in all of the antecedent's baskets changes no count, so it adds no score.
        member.extends = (
            member.extends and member.origin < added
            and (member.count < n or walker.problem.keep_redundant)
        )
        member.predicted = member.predicted and can_improve(walker, member, n)
    return True


cdef inline void offer_rules(
    Walker* walker, const Node* parent, int32_t added, int64_t least
) noexcept nogil:
    """The path is a whole antecedent: try it with each consequent."""
    cdef int32_t n_partners = find_partners(walker, parent, added, least)
    cdef int32_t i, x, group, n = parent.members[added].count
    cdef const Member* member
    cdef Rule rule
    cdef int k
    walker.longest_reached = max(walker.longest_reached, walker.length)
    rule.length = walker.length
    for k in range(rule.length):
        insert_sorted(rule.antecedent, k, walker.problem.labels[walker.path[k]])
    for i in range(n_partners):
        member, x = &parent.members[walker.partners[i].member], walker.partners[i].count
        if not member.predicted:
            continue
        group = walker.problem.group_of[member.item]
        if not reaches(&walker.scorer, n, x, group, max(walker.last.tally.score, member.to_beat)):
            continue
        rule.tally = tally_of(&walker.scorer, n, x, group)
        rule.consequent = walker.problem.labels[member.item]
        if not precedes(&rule, &walker.last):
            continue
        if walker.problem.keep_redundant or beats_subsets(walker, &rule.tally, member):
            offer(walker.team, &rule, &walker.last)
