# The depth-first walk over antecedents, and every reason to turn back.

cdef extern from *:
    ctypedef int shared_flag "volatile int"


@cython.final
cdef class Search:
    """One pass, which finds the rules whose antecedents have a given length."""

    cdef int length
    cdef int32_t next_item  # Under the leaders' lock.
    cdef shared_flag stopped
    cdef readonly int64_t steps_done
    cdef readonly bint reached_length  # If not, no longer antecedent can matter.

    def __init__(self, int length):
        self.length = length

    def stop(self):
        self.stopped = True


cdef struct Floors:
    # The fewest baskets that an antecedent needs to tie with the last leader, and to beat it.
    int64_t to_tie, to_win


@cython.final
cdef class Walker:
    """One thread's share of the search. Its memory is at most the data's, for each level."""

    cdef Problem problem
    cdef Leaders leaders
    cdef Search search
    cdef Scorer scorer
    cdef SmallSet* set_cache
    cdef Rule last  # A recent copy of the last leader. The real one can only be better.
    cdef Node nodes[LONGEST]
    cdef int32_t path[LONGEST]
    cdef int32_t[::1] counts, seen  # Scratch, for each member of a node.

    def __cinit__(self, Problem problem, Leaders leaders):
        self.problem, self.leaders, self.scorer = problem, leaders, Scorer(problem)
        self.last.tally.score = -1
        self.counts = np.zeros(problem.n_items, dtype=np.int32)
        self.seen = np.empty(problem.n_items, dtype=np.int32)
        self.set_cache = <SmallSet*>calloc(1 << CACHE_BITS, sizeof(SmallSet))
        if self.set_cache == NULL:
            raise MemoryError

        cdef Node* root = &self.nodes[0]
        root.n_members = problem.n_items
        root.members = <Member*>reserve(&root.member_memory, problem.n_items * sizeof(Member))
        root.baskets, root.holders = problem.distinct_baskets, problem.distinct_holders
        root.repeats = &problem.repeats[0]
        cdef Member* member
        cdef int32_t item
        for item in range(problem.n_items):
            member = &root.members[item]
            member.item, member.count = item, problem.counts[item]
            member.predicted = problem.wanted[item]
            member.extends = problem.keep_redundant or member.count < problem.n_baskets
            member.to_beat = Tally(0, 0, 0, -1)
            if member.predicted and not problem.keep_redundant:
                member.to_beat = self.scorer.tally(
                    problem.n_baskets, member.count, problem.group_of[item]
                )

    def __dealloc__(self):
        cdef int depth
        free(self.set_cache)
        for depth in range(LONGEST):
            free(self.nodes[depth].member_memory.data)
            free(self.nodes[depth].basket_memory.data)

    def walk(self, Search search):
        """Take the antecedents of one rarest item after another, until none is left."""
        self.search = search
        cdef const Node* root = &self.nodes[0]
        cdef Floors floors = Floors(1, 1)
        cdef int32_t item, renewed_at = 0
        with nogil:
            while not search.stopped:
                PyThread_acquire_lock(self.leaders.lock, WAIT_LOCK)
                item = search.next_item
                if item < root.n_members:
                    search.next_item += 1
                    search.steps_done += root.members[item].count
                self.leaders.copy_last(&self.last)
                PyThread_release_lock(self.leaders.lock)
                if item == root.n_members or root.members[item].count < floors.to_tie:
                    break
                # The floors cost a pass over all items, so they are renewed ever more rarely.
                if item - renewed_at >= renewed_at // 8:
                    renewed_at, floors = item, self.floors(root)
                self.descend(0, item, floors, 0)

    cdef Floors floors(self, const Node* node) noexcept nogil:
        cdef Floors lowest = Floors(INT32_MAX + <int64_t>1, INT32_MAX + <int64_t>1)
        cdef const Tally* last = &self.last.tally
        cdef int32_t m, group
        cdef int64_t floor
        cdef bint only_ties
        for m in range(node.n_members):
            if node.members[m].predicted:
                group = self.problem.group_of[node.members[m].item]
                floor = self.scorer.floor(group, last.score)
                if floor <= node.members[m].count:
                    only_ties = last.n == floor and last.x == floor and last.group == group
                    lowest.to_tie = min(lowest.to_tie, floor)
                    lowest.to_win = min(lowest.to_win, floor + only_ties)
        return lowest

    cdef int descend(
        self, int depth, int32_t added, Floors floors, int32_t first_label
    ) except -1 nogil:
        """Add a member of the node at this depth to the antecedent, unless that is in vain."""
        cdef const Member* member = &self.nodes[depth].members[added]
        if not member.extends or member.count < floors.to_tie:
            return 0
        self.path[depth] = member.item
        if member.count < floors.to_win and self.loses_ties(depth + 1, first_label):
            return 0
        if self.twins_fill_the_top(depth + 1):
            return 0
        if depth + 1 == self.search.length:
            return self.offer_rules(&self.nodes[depth], added, floors.to_tie)
        return self.expand(depth + 1, added, floors.to_tie)

    cdef bint loses_ties(self, int depth, int32_t first_label) noexcept nogil:
        """Whether the path comes after the last leader, even if completed by the first labels."""
        cdef int32_t labels[LONGEST]
        cdef int32_t label
        cdef int k, length = self.search.length
        if self.last.length < length:
            return True
        for k in range(length):
            label = self.problem.labels[self.path[k]] if k < depth else first_label + k - depth
            insert_sorted(labels, k, label)
        return compare_labels(labels, self.last.antecedent, length) > 0

    cdef inline bint twins_fill_the_top(self, int depth) noexcept nogil:
        """Swapping an item for an earlier twin that the rule lacks gives an earlier rule."""
        cdef int64_t equal_rules = 1
        cdef int32_t twins, first_twin, counted = -1
        cdef int k
        for k in range(depth):
            twins = self.problem.twins_before[self.path[k]]
            first_twin = self.path[k] - twins
            if first_twin != counted and twins > self.search.length:
                equal_rules *= 1 + twins - self.search.length
                if equal_rules > self.leaders.capacity:
                    return True
            counted = first_twin
        return False

    cdef int expand(self, int depth, int32_t added, int64_t least) except -1 nogil:
        """Build the node for the path, and visit its children."""
        cdef Node* node = &self.nodes[depth]
        self.choose_members(&self.nodes[depth - 1], added, least, node)
        cdef double bar = self.last.tally.score
        cdef Floors floors = self.floors(node)
        cdef int32_t m, n_kept = 0, n_extending = 0, first_label = INT32_MAX
        cdef Member* member
        for m in range(node.n_members):
            member = &node.members[m]
            member.extends = member.extends and member.count >= floors.to_tie
            if member.extends:
                n_extending += 1
                first_label = min(first_label, self.problem.labels[member.item])
            if member.extends or member.predicted:
                node.members[n_kept] = member[0]
                n_kept += 1
        node.n_members = n_kept
        if n_extending < self.search.length - depth:
            return 0

        cdef bint last = depth + 1 == self.search.length
        project(&self.nodes[depth - 1], added, node, last, &self.counts[0])
        for m in range(node.n_members):
            if self.search.stopped:
                break
            if bar != self.last.tally.score:
                bar, floors = self.last.tally.score, self.floors(node)
            self.descend(depth, m, floors, first_label)
        return 0

    cdef int choose_members(
        self, const Node* parent, int32_t added, int64_t least, Node* node
    ) except -1 nogil:
        cdef int32_t* counts = &self.counts[0]
        cdef int32_t* seen = &self.seen[0]
        cdef int32_t n_seen = count_members(parent, added, least, counts, seen)
        cdef int32_t i, n_kept = 0, n = parent.members[added].count
        cdef int64_t floor = self.lowest_floor(parent, seen, n_seen)
        for i in range(n_seen):
            if counts[seen[i]] >= floor:
                seen[n_kept] = seen[i]
                n_kept += 1
            else:
                counts[seen[i]] = 0

        node.n_members = n_kept
        node.members = <Member*>reserve(&node.member_memory, n_kept * sizeof(Member))
        cdef Member* member
        for i in range(n_kept):
            member = &node.members[i]
            member[0] = parent.members[seen[i]]
            member.origin, member.count = seen[i], counts[seen[i]]
            counts[seen[i]] = 0
            # An item in all of the antecedent's baskets changes no count, so it adds no score.
            member.extends = (
                member.extends and seen[i] < added
                and (member.count < n or self.problem.keep_redundant)
            )
            member.predicted = member.predicted and self.can_improve(member, n)
        return 0

    cdef int64_t lowest_floor(
        self, const Node* parent, const int32_t* seen, int32_t n_seen
    ) noexcept nogil:
        """A count below which a member is of no use, as a consequent or in an antecedent."""
        cdef int64_t floor, lowest = INT32_MAX + <int64_t>1
        cdef const Member* member
        cdef int32_t i
        for i in range(n_seen):
            member = &parent.members[seen[i]]
            if member.predicted:
                floor = self.scorer.floor(self.problem.group_of[member.item], self.last.tally.score)
                if floor <= self.counts[seen[i]]:
                    lowest = min(lowest, floor)
        return lowest

    cdef inline bint can_improve(self, Member* member, int32_t n) noexcept nogil:
        """Note the path's own rule for this consequent, and say whether a longer one may count."""
        cdef int32_t x = member.count, group = self.problem.group_of[member.item]
        cdef double bar = self.last.tally.score
        if x < self.scorer.floor(group, bar):
            return False
        if self.problem.keep_redundant:
            return True
        if x == n:
            return False
        if self.scorer.may_reach(n, x, group, max(bar, member.to_beat.score)):
            member.to_beat = self.scorer.tally(n, x, group)
        if member.to_beat.score < bar:
            return True
        return self.scorer.may_reach(x, x, group, member.to_beat.score)

    cdef int offer_rules(self, const Node* parent, int32_t added, int64_t least) except -1 nogil:
        """The path is a whole antecedent: try it with each consequent."""
        cdef int32_t* counts = &self.counts[0]
        cdef int32_t* seen = &self.seen[0]
        cdef int32_t n_seen = count_members(parent, added, least, counts, seen)
        cdef int32_t i, x, group, n = parent.members[added].count
        cdef const Member* member
        cdef double bar
        cdef Rule rule
        cdef int k
        if not self.search.reached_length:
            self.search.reached_length = True
        rule.length = self.search.length
        for k in range(rule.length):
            insert_sorted(rule.antecedent, k, self.problem.labels[self.path[k]])
        for i in range(n_seen):
            member, x = &parent.members[seen[i]], counts[seen[i]]
            counts[seen[i]] = 0
            if not member.predicted:
                continue
            group = self.problem.group_of[member.item]
            bar = max(self.last.tally.score, member.to_beat.score)
            if not self.scorer.may_reach(n, x, group, bar):
                continue
            rule.tally = self.scorer.tally(n, x, group)
            rule.consequent = self.problem.labels[member.item]
            if not precedes(self.problem, &rule, &self.last):
                continue
            if self.problem.keep_redundant or self.beats_subsets(&rule.tally, member):
                self.leaders.offer(&rule, &self.last)
        return 0

    cdef int beats_subsets(self, const Tally* tally, const Member* consequent) except -1 nogil:
        """Whether the path's rule scores above the rule of each proper subset of the path."""
        cdef int32_t items[LONGEST + 1]
        cdef int32_t n, x
        cdef int k, size, length = self.search.length
        cdef int subset
        cdef Tally other
        if compare_scores(self.problem, tally, &consequent.to_beat) <= 0:
            return False
        for subset in range((1 << length) - 2, -1, -1):
            if self.search.stopped:
                return False
            size = 0
            for k in range(length - 1, -1, -1):
                if subset >> k & 1:
                    items[size] = self.path[k]
                    size += 1
            n = count_holders(self.problem, self.set_cache, items, size)
            insert_sorted(items, size, consequent.item)
            x = count_holders(self.problem, self.set_cache, items, size + 1)
            if self.scorer.may_reach(n, x, tally.group, tally.score):
                other = self.scorer.tally(n, x, tally.group)
                if compare_scores(self.problem, tally, &other) <= 0:
                    return False
        return True
