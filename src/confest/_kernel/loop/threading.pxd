cdef extern from "loop/threading.h" nogil:
    ctypedef struct Thread:
        void (*job)(void*) noexcept nogil
        void* argument

    bint start_thread(Thread* thread)
    void join_thread(Thread* thread)
    long take_ticket(long* counter)
    void finish_writes()

    # The lock of the plans' cache.
    void lock()
    void unlock()
    void keep_lock_safe_across_fork()
