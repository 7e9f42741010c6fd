from libc.stdint cimport int64_t, uint16_t

from confest._kernel.draws.draws cimport Draws


cdef extern from "simd/block.h" nogil:
    enum:
        CACHE_LINE
        BLOCK_SIZE
        WIDEST_VECTOR
        TABLE_SIDE
        EDGE_COUNTS
        EDGE_LEAST_LARGE
        EDGE_ROW_SIZE
        CENTRAL_TIERS
        CENTRAL_STRIDE
        CENTRAL_SIZE
        BATCH_SIZE
        BUCKET_SIZE
        TAIL_BATCH
        TILE_TERMS

    const double LEAST_BATCHED_TAIL
    const double TIER_SHAPES[]

    ctypedef enum InputKind:
        INTEGER_COUNTS
        REAL_COUNTS
        SHAPES

    ctypedef struct Routes:
        double z
        double* tier_from
        int* tier_order
        double* central
        const double** rows

    ctypedef struct Positions:
        int count
        uint16_t* positions

    ctypedef struct Block:
        InputKind input
        int count
        const void* first
        const void* second
        const double* prior_a
        const double* prior_b
        bint prior_varies
        const double* shape_table
        const double* count_table
        bint keyed_by_counts
        double* a
        double* b
        Positions not_in_table, without_row, fractional, unrouted
        int64_t* keys

    ctypedef struct Tile:
        bint mirrored
        double open_from
        int degree, rows
        double log_tail_hi, log_tail_lo, level
        double* coefficients

    ctypedef struct Bucket:
        double* a
        double* b
        double** destinations

    ctypedef struct Problems:
        int count
        double* a
        double* b
        double* p
        double* q
        double* quantile
        double* quantile_lo

    ctypedef struct TailRows:
        double* n
        double* x
        double* rate
        double* prior_a
        double* prior_b
        double* tail

    ctypedef struct BlockPath:
        const char* name
        int lanes
        bint (*draw)(const Draws*, Py_ssize_t, Py_ssize_t) noexcept nogil
        void (*evaluate_tails)(TailRows*, int, bint, bint) noexcept nogil
        void (*evaluate)(const Routes*, Block*, double*) noexcept nogil
        void (*evaluate_tile)(const Tile*, Bucket*, int) noexcept nogil
        void (*evaluate_units)(const double*, Bucket*, int) noexcept nogil
        void (*solve_units)(Problems*) noexcept nogil
        void (*solve)(Problems*) noexcept nogil

    const BlockPath* confest_path(int number)
