"""Elements with a fractional shape, gathered by tile until there are enough to fill vectors."""

from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.stdlib cimport malloc
from libc.string cimport memset

from confest._kernel.doubledouble cimport from_bits, to_bits
from confest._kernel.loop.plan cimport Plan, serving_tile
from confest._kernel.quantile.queue cimport Queue, enqueue
from confest._kernel.quantile.tiles cimport SPANS, span_of, tile_of
from confest._kernel.simd.block cimport BUCKET_SIZE, LEAST_BATCHED_TAIL, Block, Bucket, Tile


cdef enum:
    EXPONENTS = 1024 + 53  # shapes above 2^53 never come here
    SIDE = 32
    MOST_BUCKETS = 240
    UNITS = 0  # the bucket for the closed forms


cdef struct Directory:  # looking a bucket up is quicker than working it out
    uint8_t spans[EXPONENTS]
    uint8_t buckets[SIDE * SIDE]  # by the two spans
    uint16_t tiles[MOST_BUCKETS]


cdef struct Buckets:
    const Directory* directory
    int counts[MOST_BUCKETS]
    Bucket buckets[MOST_BUCKETS]


cdef inline int fill_directory(Directory* zeroed) except -1:
    cdef int exponent, a, b
    for exponent in range(EXPONENTS):
        zeroed.spans[exponent] = span_of(from_bits(<uint64_t>exponent << 52))
    numbers = {}
    for a in range(SPANS):
        for b in range(SPANS):
            zeroed.buckets[a * SIDE + b] = numbers.setdefault(tile_of(a, b), len(numbers) + 1)
            if len(numbers) == MOST_BUCKETS:
                raise OverflowError("there are more tiles than buckets")
            zeroed.tiles[zeroed.buckets[a * SIDE + b]] = tile_of(a, b)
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
    cdef const Directory* directory = waiting.directory
    cdef Bucket* bucket
    cdef Py_ssize_t k, at, number, count
    cdef uint64_t a, b
    for k in range(block.fractional.count):
        at = block.fractional.positions[k]
        a, b = to_bits(block.a[at]), to_bits(block.b[at])
        number = directory.buckets[directory.spans[a >> 52] * SIDE + directory.spans[b >> 52]]
        # Arithmetic, since a branch here would often be mispredicted.
        number *= (a != to_bits(1)) & (b != to_bits(1))
        bucket, count = &waiting.buckets[number], waiting.counts[number]
        bucket.a[count], bucket.b[count] = from_bits(a), from_bits(b)
        bucket.destinations[count] = <double*>(out + at * stride)
        waiting.counts[number] = <int>count + 1
        if count + 1 == BUCKET_SIZE:
            empty(waiting, <int>number, plan, queue)
