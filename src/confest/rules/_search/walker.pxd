"""One thread's state. Its memory is at most the data's, for each level."""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free

from confest.rules._search.batches cimport Batch, close_batch, open_batch
from confest.rules._search.hashing cimport CACHE_SLOTS
from confest.rules._search.leaders cimport Rule
from confest.rules._search.nodes cimport Member, Node, Partner, reserve
from confest.rules._search.problem cimport LONGEST, Problem, count_of
from confest.rules._search.scores cimport Scorer, close_scorer, open_scorer, tally_of
from confest.rules._search.subsets cimport SmallSet
from confest.rules._search.team cimport Team


cdef struct Walker:
    const Problem* problem
    Team* team
    Scorer scorer
    SmallSet* set_cache
    Rule last  # A recent copy of the last leader. The real one can only be better.
    Node nodes[LONGEST]
    int32_t path[LONGEST]
    int32_t* counts  # Scratch, for each member of a node: all zero between uses.
    Partner* partners  # Scratch too,
    Batch batch  # and so is this.
    int length  # Of the antecedents that it is looking for.
    int longest_reached  # If no thread reaches a length, no longer antecedent can matter.
    int64_t partners_found  # Below the root, since it took its item.
    bint out_of_memory


cdef inline bint open_walker(Walker* walker, const Problem* problem, Team* team) noexcept nogil:
    """The walker starts as zeros, and there is at least one item. False if memory ran out."""
    cdef Node* root = &walker.nodes[0]
    walker.problem, walker.team = problem, team
    walker.last.tally.score = problem.first_bar
    walker.counts = <int32_t*>calloc(problem.n_items, sizeof(int32_t))
    walker.partners = <Partner*>calloc(problem.n_items, sizeof(Partner))
    walker.set_cache = <SmallSet*>calloc(CACHE_SLOTS, sizeof(SmallSet))
    root.members = <Member*>reserve(&root.member_memory, problem.n_items * sizeof(Member))
    if not (
        walker.counts and walker.partners and walker.set_cache and root.members
        and open_scorer(&walker.scorer, problem) and open_batch(&walker.batch, problem.n_items)
    ):
        return False

    root.n_members, root.repeats = problem.n_items, problem.repeats
    root.baskets, root.holders = problem.baskets, problem.distinct_holders
    root.n_entries = root.baskets.starts[problem.n_baskets]
    root.n_holders = root.holders.starts[problem.n_items]
    cdef Member* member
    cdef int32_t item
    for item in range(problem.n_items):
        member = &root.members[item]
        member.item, member.count = item, count_of(problem, item)
        member.predicted = problem.wanted[item]
        member.extends = problem.allowed[item] and (
            problem.keep_redundant or member.count < problem.n_baskets
        )
        member.to_beat = problem.first_bar
        if member.predicted and not problem.keep_redundant:
            member.to_beat = tally_of(
                &walker.scorer, problem.n_baskets, member.count, problem.group_of[item]
            ).score
    return True


cdef inline void close_walker(Walker* walker) noexcept nogil:
    cdef int depth
    close_scorer(&walker.scorer)
    close_batch(&walker.batch)
    free(walker.counts)
    free(walker.partners)
    free(walker.set_cache)
    for depth in range(LONGEST):
        free(walker.nodes[depth].member_memory.data)
        free(walker.nodes[depth].basket_memory.data)
