/* The SIMD block code's interface: the routes that need no iteration, and a batched solver. */
#pragma once
#include <stdint.h>

#include "coefficients.h"
#include "draws/draws.h"
#include "inline.h"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define CONFEST_X86_64 1
#endif

enum {
    BLOCK_SIZE = 512,
    WIDEST_VECTOR = 8,
    BLOCK_PADDING = 32,      /* lists are read and written whole vectors at a time */
    TABLE_SIDE = 256,        /* whole counts below this, or whole shapes up to it, are looked up */
    EDGE_COUNTS = 128,       /* the edge series has a row for each whole shape up to this */
    EDGE_LEAST_LARGE = 256,  /* and needs the other shape to be large; this always is */
    EDGE_ROW_SIZE = EDGE_TERMS + 1,
    CENTRAL_TIERS = 3,       /* larger shapes need a lower order of the central series */
    /* Its coefficients are stored by order k, then by the power j of h, at k * stride + j. */
    CENTRAL_STRIDE = CENTRAL_MAX_ORDER / 2 + 1,
    CENTRAL_SIZE = (CENTRAL_MAX_ORDER + 1) * CENTRAL_STRIDE,
    PIECE_BITS = 4, /* each octave of gamma shapes is cut into equal pieces */
    LEAST_PIECE_OCTAVE = -20,
    PIECES = (54 - LEAST_PIECE_OCTAVE) << PIECE_BITS, /* enough for any count */
    PIECE_TERMS = 12,
    BATCH_SIZE = 128,
    BUCKET_SIZE = 64,
    FIRST_OCTAVE = -8, /* these span the tiles; a shape beyond counts as in the nearest */
    OCTAVES = 32,
    TAIL_BATCH = 256,
    TILE_TERMS = (TILE_DEGREE + 1) * (TILE_DEGREE + 2) / 2
};

/* The batched code's logarithm needs a normal number, and its products must not underflow. */
#define LEAST_BATCHED_TAIL 1e-290

/* Each tier of the central series takes the lowest even order that serves this smaller shape. */
static const double TIER_SHAPES[CENTRAL_TIERS] = {64, 256, 2048};

/* Up to EDGE_LEAST_LARGE, the edge series needs this many times the small shape, and a margin. */
#define EDGE_RATIO 3.25

/* What a block's two inputs hold. */
typedef enum { INTEGER_COUNTS, REAL_COUNTS, SHAPES } InputKind;

/* What the two series need, for one probability. */
typedef struct {
    double z, edge_margin;
    double tier_from[CENTRAL_TIERS]; /* the least smaller shape; rising */
    int tier_order[CENTRAL_TIERS];   /* even */
    double central[CENTRAL_SIZE];
    /* By a - 1, then by b - 1. Other threads fill these while they are read: NaN until then. */
    const double *volatile rows[2 * EDGE_COUNTS];
} Routes;

typedef struct {
    int count;
    uint16_t positions[BLOCK_SIZE + BLOCK_PADDING];
} Positions;

typedef struct {
    /* Given. The arrays are contiguous, and `count` is a multiple of the path's lanes. */
    InputKind input;
    int count;
    const void *first, *second;
    const double *prior_a, *prior_b; /* one vector each, unless the prior varies */
    int prior_varies;
    /* Tables, in which 0 is a missing entry. The one for whole counts under this prior may be NULL. */
    const double *shape_table, *count_table;

    /* Found: the shapes, and the elements that are left to the caller. */
    int keyed_by_counts;
    ALIGNED double a[BLOCK_SIZE], b[BLOCK_SIZE];
    Positions not_in_table, without_row, fractional, unrouted;
    ALIGNED int64_t keys[BLOCK_SIZE + BLOCK_PADDING]; /* by position: the missing entry */
    /* By position, if any element is fractional: a's octave times OCTAVES, plus b's. With a shape of
     * 1, OCTAVES squared. */
    ALIGNED int32_t octaves[BLOCK_SIZE];
} Block;

/* Tiles leave memory idle, so after such a block the next is fetched while they are evaluated. */
#define is_mostly_fractional(block) ((block)->fractional.count > BLOCK_SIZE * 3 / 4)
#define prefetch_next_block(at) PREFETCH((const void *)((uintptr_t)(at) + BLOCK_SIZE * sizeof(double)))

/* With `near` and `far` the two shapes, the quantile is exp(log_tail / near + level + P).
 * It is divided by `far` if that shape's range is open, and taken from 1 if the tile is mirrored. */
typedef struct {
    int mirrored;
    double open_from; /* where the far shape's range starts, if it has no end; else 0 */
    int degree, rows; /* P's total degree, and how many powers of the far variable it has */
    double log_tail_hi, log_tail_lo, level;
    double coefficients[TILE_TERMS]; /* by rising power of the far variable, then of the near */
} Tile;

/* Elements that share a tile, or a closed form. Entries past `count` are overwritten. */
typedef struct {
    double a[BUCKET_SIZE], b[BUCKET_SIZE];
    double *destinations[BUCKET_SIZE];
} Bucket;

typedef struct {
    double centre_lo, padding; /* read in pairs; the first is NaN if the piece does not serve */
    double coefficients[PIECE_TERMS]; /* rising */
} Piece;

/* What gamma quantiles need, for one probability. */
typedef struct {
    double log_p_hi, log_p_lo;
    double steep_below; /* a smaller shape's piece holds only the factor beside p^(1/a) */
    /* Other threads fill these while they are read: NaN until then. The last is never filled. */
    const Piece *volatile filled[PIECES + 1];
} Pieces;

typedef struct {
    /* Given, as in a Block. */
    int count, prior_varies;
    int integer_exposures, integer_events; /* int64, of which only those below 2^52 are served */
    const double *exposures, *events, *prior_shapes, *prior_rates;
    /* Found: the posterior's shape and rate. */
    ALIGNED double shapes[BLOCK_SIZE], totals[BLOCK_SIZE];
} GammaBlock;

/* In [0, PIECES) only if the shape has one; never for NaN or a negative number. */
#define piece_of(shape) \
    ((int64_t)(to_bits(shape) >> (52 - PIECE_BITS)) - ((1023 + LEAST_PIECE_OCTAVE) << PIECE_BITS))
/* From -1 to 1. */
#define place_in_piece(shape) (from_bits(to_bits(shape) << (12 + PIECE_BITS) >> 12 | to_bits(2)) - 3)

/* Valid shapes, and probabilities p and q = 1 - p. A declined problem's quantile is NaN. */
typedef struct {
    int count;
    ALIGNED double a[BATCH_SIZE], b[BATCH_SIZE], p[BATCH_SIZE], q[BATCH_SIZE];
    double quantile[BATCH_SIZE], quantile_lo[BATCH_SIZE];
} Problems;

/* Any numbers. A declined row's tail is NaN. */
typedef struct {
    ALIGNED double n[TAIL_BATCH], x[TAIL_BATCH], rate[TAIL_BATCH];
    double prior_a[TAIL_BATCH], prior_b[TAIL_BATCH], tail[TAIL_BATCH];
} TailRows;

typedef struct {
    const char *name;
    int lanes;
    int (*draw)(const Draws *draws, ptrdiff_t start, ptrdiff_t stop);
    void (*evaluate_tails)(TailRows *rows, int count, int above, int gamma);
    void (*evaluate)(const Routes *routes, Block *block, double *out); /* `out` overlaps nothing */
    void (*evaluate_tile)(const Tile *tile, Bucket *bucket, int count);
    /* For a shape of 1. `logs` is log p, then log q, in two parts each. */
    void (*evaluate_units)(const double *logs, Bucket *bucket, int count);
    void (*solve_units)(Problems *problems);
    void (*solve)(Problems *problems);
    /* Leaves NaN where no piece serves, and returns whether it finished every element. */
    int (*evaluate_pieces)(const Pieces *pieces, GammaBlock *block, double *out);
} BlockPath;

/* The paths that this CPU runs, slowest first; NULL after the last. */
const BlockPath *confest_path(int number);
