"""Searches and sorts the trie that _arpa_trie.py builds."""

from libc.stdint cimport int32_t
from libc.string cimport memset

from confest.ngram._sentences cimport BLOCK, Block, narrow, prefetch


cdef inline void descend(
    const int32_t* starts, const int32_t* token, int32_t* nodes, const int32_t* wanted, int count
) noexcept nogil:
    """Replace up to BLOCK nodes by their children for the `wanted` tokens.

    A child that is missing is the complement of the place where it would go. A node that is
    already negative stays so.
    """
    cdef Block block
    cdef int32_t low[BLOCK]
    cdef int32_t size, last
    cdef int i, searching = 0
    for i in range(count):
        prefetch(&starts[max(nodes[i], 0)])
    for i in range(count):
        low[i] = starts[max(nodes[i], 0)]
        size = starts[nodes[i] + 1] - low[i] if nodes[i] >= 0 else 0
        prefetch(&token[low[i] + (size >> 1)])
        block.nodes[0][i], block.candidates[i], block.searching[searching] = wanted[i], size, i
        searching += size > 1
    narrow(token, &block, low, searching)
    for i in range(count):
        if not block.candidates[i]:
            nodes[i] = ~low[i]
        else:
            last = token[low[i]]
            nodes[i] = low[i] if last == wanted[i] else ~(low[i] + (last < wanted[i]))


cdef inline void counting_sort(
    const int32_t* keys, const int32_t* rows, Py_ssize_t count,
    int32_t* starts, Py_ssize_t key_count, int32_t* result
) noexcept nogil:
    """A stable sort of the rows by their keys. `starts` gets each key's first place."""
    cdef Py_ssize_t i
    cdef int32_t row
    memset(starts, 0, (key_count + 1) * sizeof(int32_t))
    for i in range(count):
        starts[keys[i]] += 1
    for i in range(key_count):
        starts[i + 1] += starts[i]
    for i in range(count - 1, -1, -1):
        row = rows[i] if rows else <int32_t>i
        starts[keys[row]] -= 1
        result[starts[keys[row]]] = row
