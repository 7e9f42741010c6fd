from libc.stdint cimport int64_t, uint16_t


cdef extern from "block.h" nogil:
    enum:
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

    const double TIER_SHAPES[]

    ctypedef enum InputKind:
        INTEGER_COUNTS
        REAL_COUNTS
        SHAPES

    ctypedef struct Routes:
        double prior_a, prior_b
        double z
        double* tier_from
        int* tier_order
        double* central
        double* table
        const double** rows

    ctypedef struct Positions:
        int count
        uint16_t* positions

    ctypedef struct Leftovers:
        Positions not_in_table, without_row, unrouted
        int64_t* keys

    ctypedef struct Problems:
        int count
        double* a
        double* b
        double* p
        double* q
        double* quantile

    ctypedef struct BlockPath:
        const char* name
        void (*evaluate)(
            const Routes*, InputKind, const void*, const void*, int, double*, Leftovers*
        ) noexcept nogil
        void (*solve)(Problems*) noexcept nogil

    const BlockPath confest_baseline_path
    const BlockPath* confest_best_path()
