/* The SIMD block code's interface: the routes that need no iteration, and a batched solver. */
#pragma once
#include <stdint.h>

#include "coefficients.h"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define CONFEST_X86_64 1
#endif

enum {
    BLOCK_SIZE = 512,
    WIDEST_VECTOR = 4,
    BLOCK_PADDING = 32,      /* lists are read and written whole vectors at a time */
    TABLE_SIDE = 256,        /* whole successes and failures below this are looked up */
    EDGE_COUNTS = 128,       /* the edge series has a row for each whole count below this */
    EDGE_LEAST_LARGE = 256,  /* and needs the other shape to be at least this */
    EDGE_ROW_SIZE = EDGE_TERMS + 1,
    CENTRAL_TIERS = 3,       /* larger shapes need a lower order of the central series */
    /* Its coefficients are stored by order k, then by the power j of h, at k * stride + j. */
    CENTRAL_STRIDE = CENTRAL_MAX_ORDER / 2 + 1,
    CENTRAL_SIZE = (CENTRAL_MAX_ORDER + 1) * CENTRAL_STRIDE,
    BATCH_SIZE = 128
};

/* Each tier of the central series takes the lowest even order that serves this smaller shape. */
static const double TIER_SHAPES[CENTRAL_TIERS] = {64, 256, 2048};

/* What a block's two inputs hold. */
typedef enum { INTEGER_COUNTS, REAL_COUNTS, SHAPES } InputKind;

/* Everything that depends on the probability and the prior alone. */
typedef struct {
    double prior_a, prior_b;
    double z;
    double tier_from[CENTRAL_TIERS]; /* the least smaller shape; rising */
    int tier_order[CENTRAL_TIERS];   /* even */
    double central[CENTRAL_SIZE];
    /* Other threads fill these while they are read. A missing entry is 0, and a missing row NaN. */
    double *volatile table;
    const double *volatile rows[2 * EDGE_COUNTS]; /* by few successes, then by few failures */
} Routes;

typedef struct {
    int count;
    uint16_t positions[BLOCK_SIZE + BLOCK_PADDING];
} Positions;

/* The elements that a block leaves to its caller. */
typedef struct {
    Positions not_in_table, without_row, unrouted;
    int64_t keys[BLOCK_SIZE + BLOCK_PADDING]; /* by position: the missing entry or row */
} Leftovers;

/* The arrays are contiguous, `count` is a multiple of WIDEST_VECTOR, and `out` overlaps neither. */
typedef void (*BlockFunction)(const Routes *routes, InputKind input, const void *first,
                              const void *second, int count, double *out, Leftovers *left);

/* Valid shapes, and probabilities p and q = 1 - p. A declined problem's quantile is NaN. */
typedef struct {
    int count;
    double a[BATCH_SIZE], b[BATCH_SIZE], p[BATCH_SIZE], q[BATCH_SIZE], quantile[BATCH_SIZE];
} Problems;

typedef struct {
    const char *name;
    BlockFunction evaluate;
    void (*solve)(Problems *problems);
} BlockPath;

extern const BlockPath confest_baseline_path;
/* The fastest path that this CPU runs. */
const BlockPath *confest_best_path(void);
