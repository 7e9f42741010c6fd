/* The SIMD block code's interface. It evaluates the routes that need no iteration. */
#pragma once
#include <stdint.h>

#include "coefficients.h"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define CONFEST_X86_64 1
#endif

enum {
    BLOCK_SIZE = 512,
    BLOCK_PADDING = 32,      /* lists are read and written whole vectors at a time */
    TABLE_SIDE = 256,        /* whole successes and failures below this are looked up */
    EDGE_COUNTS = 128,       /* the edge series has a row for each whole count below this */
    EDGE_LEAST_LARGE = 256,  /* and needs the other shape to be at least this */
    EDGE_ROW_SIZE = EDGE_TERMS + 1,
    CENTRAL_STRIDE = CENTRAL_MAX_ORDER / 2 + 1
};

/* What a block's two inputs hold. */
typedef enum { INTEGER_COUNTS, REAL_COUNTS, SHAPES } BlockInput;

/* Everything that depends on the probability and the prior alone. */
typedef struct {
    double prior_a, prior_b;
    double z;
    double central_from, short_from; /* the least smaller shape for each order of the series */
    int central_order, short_order;
    double central[(CENTRAL_MAX_ORDER + 1) * CENTRAL_STRIDE];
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

/* The arrays are contiguous, and `out` overlaps neither input. */
typedef void (*BlockFunction)(const Routes *routes, BlockInput input, const void *first,
                              const void *second, int count, double *out, Leftovers *left);

typedef struct {
    const char *name;
    BlockFunction evaluate;
} BlockPath;

extern const BlockPath confest_baseline_path;
/* The fastest path that this CPU runs. */
const BlockPath *confest_best_path(void);
