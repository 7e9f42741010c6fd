# The best rules so far, shared by all threads.

cdef struct Rule:
    Tally tally
    int32_t consequent, length
    int32_t antecedent[LONGEST]


cdef inline int compare_labels(const int32_t* a, const int32_t* b, int size) noexcept nogil:
    cdef int k
    for k in range(size):
        if a[k] != b[k]:
            return -1 if a[k] < b[k] else 1
    return 0


cdef inline int precedes(Problem problem, const Rule* a, const Rule* b) except -1 nogil:
    cdef int order = -compare_scores(problem, &a.tally, &b.tally)
    if order == 0:
        order = a.length - b.length
    if order == 0:
        order = compare_labels(a.antecedent, b.antecedent, a.length)
    return order < 0 if order else a.consequent < b.consequent


@cython.final
cdef class Leaders:
    """A heap with the last of the best rules on top.

    A close call takes the GIL while the lock is held, so the lock is never taken with the GIL.
    """

    cdef Problem problem
    cdef Rule* heap
    cdef int64_t size, capacity
    cdef PyThread_type_lock lock

    def __cinit__(self, Problem problem, int64_t capacity):
        self.problem, self.capacity = problem, capacity
        self.heap = <Rule*>malloc(capacity * sizeof(Rule))
        self.lock = PyThread_allocate_lock()
        if self.heap == NULL or self.lock == NULL:
            raise MemoryError(f"no room for {capacity:,} rules; lower top")

    def __dealloc__(self):
        free(self.heap)
        if self.lock != NULL:
            PyThread_free_lock(self.lock)

    cdef inline void copy_last(self, Rule* last) noexcept nogil:
        """With the lock held. Until the heap is full there is no rule to beat."""
        if self.size == self.capacity:
            last[0] = self.heap[0]

    cdef int offer(self, const Rule* rule, Rule* last) except -1 nogil:
        PyThread_acquire_lock(self.lock, WAIT_LOCK)
        try:
            if self.size < self.capacity:
                self.add(rule)
            elif precedes(self.problem, rule, &self.heap[0]):
                self.replace_last(rule)
            self.copy_last(last)
        finally:
            PyThread_release_lock(self.lock)
        return 0

    cdef int add(self, const Rule* rule) except -1 nogil:
        cdef int64_t place = self.size
        while place and precedes(self.problem, &self.heap[(place - 1) // 2], rule):
            self.heap[place] = self.heap[(place - 1) // 2]
            place = (place - 1) // 2
        self.heap[place] = rule[0]
        self.size += 1
        return 0

    cdef int replace_last(self, const Rule* rule) except -1 nogil:
        cdef int64_t place = 0, child = 1
        while child < self.size:
            if child + 1 < self.size:
                child += precedes(self.problem, &self.heap[child], &self.heap[child + 1])
            if precedes(self.problem, &self.heap[child], rule):
                break
            self.heap[place] = self.heap[child]
            place, child = child, 2 * child + 1
        self.heap[place] = rule[0]
        return 0

    def arrays(self, int width):
        """Antecedents padded with -1, consequents, n and x, in no particular order."""
        cdef int32_t[:, ::1] antecedent = np.full((self.size, width), -1, dtype=np.int32)
        cdef int32_t[::1] consequent = np.empty(self.size, dtype=np.int32)
        cdef int64_t[::1] n = np.empty(self.size, dtype=np.int64)
        cdef int64_t[::1] x = np.empty(self.size, dtype=np.int64)
        cdef const Rule* rule
        cdef int64_t i
        for i in range(self.size):
            rule = &self.heap[i]
            memcpy(&antecedent[i, 0], rule.antecedent, rule.length * sizeof(int32_t))
            consequent[i], n[i], x[i] = rule.consequent, rule.tally.n, rule.tally.x
        return antecedent.base, consequent.base, n.base, x.base
