"""Elements with a fractional shape, gathered by tile until there are enough to fill vectors."""

from libc.math cimport ldexp
from libc.stdint cimport uint8_t, uint16_t
from libc.stdlib cimport malloc
from libc.string cimport memset

from confest._kernel.loop.plan cimport Plan, serving_tile
from confest._kernel.quantile.queue cimport Queue, enqueue
from confest._kernel.quantile.tiles cimport span_of, tile_of
from confest._kernel.simd.block cimport (
    BUCKET_SIZE,
    FIRST_OCTAVE,
    LEAST_BATCHED_TAIL,
    OCTAVES,
    Block,
    Bucket,
    Tile,
    is_mostly_fractional,
    prefetch_next_block,
)


cdef enum:
    MOST_BUCKETS = 240
    UNITS = 0  # the bucket for the closed forms


cdef struct Directory:  # looking a bucket up is quicker than working it out
    uint8_t buckets[OCTAVES * OCTAVES + 1]  # by a block's `octaves`
    uint16_t tiles[MOST_BUCKETS]


cdef struct Buckets:
    const Directory* directory
    int counts[MOST_BUCKETS]
    Bucket buckets[MOST_BUCKETS]


cdef inline int fill_directory(Directory* zeroed) except -1:
    cdef int key, tile
    numbers = {}
    for key in range(OCTAVES * OCTAVES):
        tile = tile_of(
            span_of(ldexp(1, FIRST_OCTAVE + key // OCTAVES)),
            span_of(ldexp(1, FIRST_OCTAVE + key % OCTAVES)),
        )
        zeroed.buckets[key] = numbers.setdefault(tile, len(numbers) + 1)
        if len(numbers) == MOST_BUCKETS:
            raise OverflowError("there are more tiles than buckets")
        zeroed.tiles[zeroed.buckets[key]] = tile
    return 0


cdef inline Buckets* new_buckets(const Directory* directory) noexcept nogil:
    """Too large for a thread's stack. Only the buckets that are used are ever touched."""
    cdef Buckets* waiting = <Buckets*>malloc(sizeof(Buckets))
    if waiting:
        waiting.directory = directory
        memset(waiting.counts, 0, sizeof(waiting.counts))
    return waiting


cdef inline void empty(Buckets* waiting, int number, Plan* plan, Queue* queue) noexcept nogil:
    cdef Bucket* bucket = &waiting.buckets[number]
    cdef int count = waiting.counts[number], k
    waiting.counts[number] = 0
    if number == UNITS and min(plan.p, plan.q) >= LEAST_BATCHED_TAIL:
        queue.path.evaluate_units(<const double*>plan.logs, bucket, count)
        return
    cdef const Tile* tile = NULL
    if number != UNITS:
        tile = serving_tile(plan, waiting.directory.tiles[number])
    if tile:
        queue.path.evaluate_tile(tile, bucket, count)
        for k in range(count if plan.p == plan.q else 0):
            if bucket.a[k] == bucket.b[k]:  # a symmetric median is exact
                bucket.destinations[k][0] = 0.5
        return
    for k in range(count):
        enqueue(queue, bucket.a[k], bucket.b[k], plan.p, plan.q, bucket.destinations[k])


cdef inline void empty_all(Buckets* waiting, Plan* plan, Queue* queue) noexcept nogil:
    cdef int number
    for number in range(MOST_BUCKETS if waiting else 0):
        if waiting.counts[number]:
            empty(waiting, number, plan, queue)


cdef inline void deal(
    Buckets* waiting, const Block* block, char* out, Py_ssize_t stride, Plan* plan, Queue* queue
) noexcept nogil:
    """Put the block's fractional elements in their buckets, and empty any that fills."""
    if not block.fractional.count:
        return
    cdef const uint8_t* numbers = &waiting.directory.buckets[0]
    cdef const double* first = <const double*>block.first
    cdef const double* second = <const double*>block.second
    cdef const double* prior_a = block.prior_a
    cdef const double* prior_b = block.prior_b
    cdef bint fetches = is_mostly_fractional(block)
    cdef Bucket* bucket
    cdef Py_ssize_t k, at, number, count
    for k in range(block.fractional.count):
        if fetches and k % 8 == 0:  # once a cache line
            prefetch_next_block(first + k)
            prefetch_next_block(second + k)
            prefetch_next_block(prior_a + k)
            prefetch_next_block(prior_b + k)
        at = block.fractional.positions[k]
        number = numbers[block.octaves[at]]
        bucket, count = &waiting.buckets[number], waiting.counts[number]
        bucket.a[count], bucket.b[count] = block.a[at], block.b[at]
        bucket.destinations[count] = <double*>(out + at * stride)
        waiting.counts[number] = <int>count + 1
        if count + 1 == BUCKET_SIZE:
            empty(waiting, <int>number, plan, queue)
