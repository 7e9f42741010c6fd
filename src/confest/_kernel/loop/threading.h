/* Threads, a lock that survives fork, and two atomic operations, for POSIX and Windows. */
#pragma once

#ifdef _MSC_VER
#define THREAD_LOCAL __declspec(thread)
#else
#define THREAD_LOCAL _Thread_local
#endif

typedef void (*ThreadJob)(void *);

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#include <process.h>

typedef HANDLE ThreadHandle;
#else
#include <pthread.h>

typedef pthread_t ThreadHandle;
#endif

typedef struct {
    ThreadHandle handle;
    ThreadJob job;
    void *argument;
} Thread;

#ifdef _WIN32
static SRWLOCK module_lock = SRWLOCK_INIT;
static inline void lock(void) { AcquireSRWLockExclusive(&module_lock); }
static inline void unlock(void) { ReleaseSRWLockExclusive(&module_lock); }
static inline void keep_lock_safe_across_fork(void) {}
static inline void finish_writes(void) { MemoryBarrier(); }

static inline unsigned __stdcall run_thread(void *thread) {
    ((Thread *)thread)->job(((Thread *)thread)->argument);
    return 0;
}
static inline int start_thread(Thread *thread) {
    thread->handle = (HANDLE)_beginthreadex(NULL, 0, run_thread, thread, 0, NULL);
    return thread->handle != NULL;
}
static inline void join_thread(Thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}
static inline long take_ticket(volatile long *counter) { return InterlockedIncrement(counter) - 1; }

#else
static pthread_mutex_t module_lock = PTHREAD_MUTEX_INITIALIZER;
static inline void lock(void) { pthread_mutex_lock(&module_lock); }
static inline void unlock(void) { pthread_mutex_unlock(&module_lock); }
/* The forking thread holds the lock through the fork, so a child never inherits it mid-change. */
static inline void keep_lock_safe_across_fork(void) { pthread_atfork(lock, unlock, unlock); }
static inline void finish_writes(void) { __atomic_thread_fence(__ATOMIC_RELEASE); }

static inline void *run_thread(void *thread) {
    ((Thread *)thread)->job(((Thread *)thread)->argument);
    return NULL;
}
static inline int start_thread(Thread *thread) {
    return pthread_create(&thread->handle, NULL, run_thread, thread) == 0;
}
static inline void join_thread(Thread *thread) { pthread_join(thread->handle, NULL); }
static inline long take_ticket(volatile long *counter) {
    return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}
#endif
