"""Hashes of a few integers."""

from libc.stdint cimport int32_t, uint64_t


cdef enum:
    CACHE_BITS = 16
    CACHE_SLOTS = 1 << CACHE_BITS


cdef inline uint64_t scramble(uint64_t value) noexcept nogil:
    """Fibonacci hashing: the high bits are the well-mixed ones."""
    return value * 0x9E3779B97F4A7C15ULL


cdef inline uint64_t cache_slot(int32_t a, int32_t b, int32_t c) noexcept nogil:
    cdef uint64_t key = (<uint64_t>a << 32) + <uint64_t>b + <uint64_t>c * 0xD6E8FEB86659FD93ULL
    return scramble(key) >> (64 - CACHE_BITS)
