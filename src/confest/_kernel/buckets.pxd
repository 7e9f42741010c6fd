"""Elements with a fractional shape, gathered by tile until there are enough to fill vectors."""

from libc.stdint cimport uint8_t
from libc.stdlib cimport malloc
from libc.string cimport memset

from confest._kernel.block cimport BUCKET_SIZE, Block, Bucket, Tile
from confest._kernel.doubledouble cimport to_bits
from confest._kernel.plan cimport Plan, serving_tile
from confest._kernel.queue cimport Queue, enqueue
from confest._kernel.tiles cimport TILES, tile_of


cdef enum:
    UNITS = TILES  # the bucket for a shape of 1
    BUCKETS = TILES + 1


cdef struct Buckets:
    uint8_t counts[BUCKETS]
    Bucket buckets[BUCKETS]


cdef inline Buckets* new_buckets() noexcept nogil:
    """Too large for a thread's stack. Only the buckets that are used are ever touched."""
    cdef Buckets* waiting = <Buckets*>malloc(sizeof(Buckets))
    if waiting:
        memset(waiting.counts, 0, BUCKETS)
    return waiting


cdef inline void empty(Buckets* waiting, int number, Plan* plan, Queue* queue) noexcept nogil:
    cdef Bucket* bucket = &waiting.buckets[number]
    cdef int count = waiting.counts[number], k
    waiting.counts[number] = 0
    if number == UNITS:
        queue.path.evaluate_units(<const double*>plan.logs, bucket, count)
        return
    cdef const Tile* tile = serving_tile(plan, number)
    if tile:
        queue.path.evaluate_tile(tile, bucket, count)
        return
    for k in range(count):
        enqueue(queue, bucket.a[k], bucket.b[k], plan.p, plan.q, bucket.destinations[k])


cdef inline void empty_all(Buckets* waiting, Plan* plan, Queue* queue) noexcept nogil:
    cdef int number
    for number in range(BUCKETS if waiting else 0):
        if waiting.counts[number]:
            empty(waiting, number, plan, queue)


cdef inline void deal(
    Buckets* waiting, const Block* block, char* out, Py_ssize_t stride, Plan* plan, Queue* queue
) noexcept nogil:
    """Put the block's fractional elements in their buckets, and empty any that fills."""
    cdef Bucket* bucket
    cdef Py_ssize_t k, at, number, count
    cdef double a, b
    for k in range(block.fractional.count):
        at = block.fractional.positions[k]
        a, b = block.a[at], block.b[at]
        number = tile_of(a, b)
        # Arithmetic, since a branch here would often be mispredicted.
        number += (UNITS - number) * ((to_bits(a) == to_bits(1)) | (to_bits(b) == to_bits(1)))
        bucket, count = &waiting.buckets[number], waiting.counts[number]
        bucket.a[count], bucket.b[count] = a, b
        bucket.destinations[count] = <double*>(out + at * stride)
        waiting.counts[number] = <uint8_t>(count + 1)
        if count + 1 == BUCKET_SIZE:
            empty(waiting, <int>number, plan, queue)
