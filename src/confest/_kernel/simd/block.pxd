from libc.stdint cimport int32_t, int64_t, uint16_t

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
        PIECE_BITS
        LEAST_PIECE_OCTAVE
        PIECES
        PIECE_TERMS
        BATCH_SIZE
        BUCKET_SIZE
        FIRST_OCTAVE
        OCTAVES
        TAIL_BATCH
        TILE_TERMS

    const double LEAST_BATCHED_TAIL
    const double EDGE_RATIO
    const double TIER_SHAPES[]

    ctypedef enum InputKind:
        INTEGER_COUNTS
        REAL_COUNTS
        SHAPES

    ctypedef struct Routes:
        double z, edge_margin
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
        int32_t* octaves

    bint is_mostly_fractional(const Block* block)
    void prefetch_next_block(const double* at)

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

    ctypedef struct Piece:
        double centre_lo, padding
        double* coefficients

    ctypedef struct Pieces:
        double log_p_hi, log_p_lo, steep_below
        const Piece** filled

    ctypedef struct GammaBlock:
        int count
        bint prior_varies, integer_exposures, integer_events
        const double* exposures
        const double* events
        const double* prior_shapes
        const double* prior_rates
        double* shapes

    int64_t piece_of(double shape)
    double place_in_piece(double shape)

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
        bint (*evaluate_pieces)(const Pieces*, GammaBlock*, double*) noexcept nogil

    const BlockPath* confest_path(int number)
