"""All that the threads write in common. One pass finds the antecedents of one length."""

from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport calloc, free

from confest.rules._search.leaders cimport Leaders, Rule, consider, open_leaders, weed
from confest.rules._search.partners cimport KeptPartners, close_partners, open_partners
from confest.rules._search.problem cimport Problem, count_of


cdef extern from *:
    ctypedef int shared_flag "volatile int"


cdef struct Team:
    int length  # Changes only between passes.
    shared_flag stopped  # Only rises during a pass, and a late reading only delays the stop.

    # For each item, and only for the thread that took it.
    KeptPartners kept
    uint8_t* length_done  # By a thread that went ahead of its pass.

    # The lock guards the rest. Its holder never waits for anything else, the GIL included.
    PyThread_type_lock lock
    Leaders leaders
    int32_t next_turn
    int64_t steps_done


cdef inline bint open_team(Team* team, const Problem* problem, int64_t top) noexcept:
    """False if memory ran out."""
    team.length_done = <uint8_t*>calloc(problem.n_items + <size_t>1, 1)
    team.lock = PyThread_allocate_lock()
    return (
        team.lock != NULL and team.length_done != NULL and open_partners(&team.kept, problem)
        and open_leaders(&team.leaders, top, problem.first_bar)
    )


cdef inline void close_team(Team* team) noexcept:
    free(team.leaders.rules)
    free(team.length_done)
    close_partners(&team.kept)
    if team.lock != NULL:
        PyThread_free_lock(team.lock)


cdef inline void begin_pass(Team* team, int length) noexcept nogil:
    """No thread may be walking."""
    weed(&team.leaders)
    team.length, team.stopped, team.next_turn, team.steps_done = length, False, 0, 0


cdef inline int32_t take_item(Team* team, const Problem* problem, Rule* last) noexcept nogil:
    """The next item that no thread has taken, or the number of items. Renews `last`."""
    PyThread_acquire_lock(team.lock, WAIT_LOCK)
    cdef int32_t item = problem.n_items
    if team.next_turn < problem.n_items:
        item = problem.first_order[team.next_turn] if team.length == 1 else team.next_turn
        team.next_turn += 1
        team.steps_done += count_of(problem, item)
    last[0] = team.leaders.last
    PyThread_release_lock(team.lock)
    return item


cdef inline void offer(Team* team, const Rule* rule, Rule* last) noexcept nogil:
    """Keep the rule if it is among the best. Renews `last`."""
    PyThread_acquire_lock(team.lock, WAIT_LOCK)
    consider(&team.leaders, rule)
    last[0] = team.leaders.last
    PyThread_release_lock(team.lock)


cdef inline int64_t read_steps(Team* team) noexcept nogil:
    PyThread_acquire_lock(team.lock, WAIT_LOCK)
    cdef int64_t steps = team.steps_done
    PyThread_release_lock(team.lock)
    return steps
