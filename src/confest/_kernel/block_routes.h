/* The routes that need no iteration, compiled once for each instruction set.
 *
 * Short loops overlap best, so a block goes through several: classify each element, read the table,
 * sort the other positions into a list for each series, and evaluate each list in whole vectors.
 * No lane affects another, and an element's route and series order depend on that element alone,
 * so its bits do too. */
#include <float.h>

#include "simd.h"

enum {
    ALL_LANES = (1 << LANES) - 1,
    CHAINS = 4, /* vectors evaluated side by side, to hide the latency of a multiply-add */
    GROUP = CHAINS * LANES,
    PADDED = BLOCK_SIZE + BLOCK_PADDING
};

typedef struct {
    double successes[BLOCK_SIZE], failures[BLOCK_SIZE];
    double reach[BLOCK_SIZE]; /* the smaller shape; 0 in the table; NaN if no route may take it */
    Positions open;           /* the vectors that the table does not finish */
    Positions tiers[CENTRAL_TIERS], rest;
} Sorted;

/* The lanes set in a mask, packed to the front as 16-bit numbers, and how many they are. */
static const uint16_t LANES_SET[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
};
static const uint8_t LANE_COUNT[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
#define IN_EACH_QUARTER UINT64_C(0x0001000100010001)

INLINE uint16_t *append_lanes(uint16_t *end, size_t mask, uint64_t start_in_each_quarter) {
    uint64_t positions;
    memcpy(&positions, LANES_SET[mask], sizeof positions);
    positions += start_in_each_quarter;
    memcpy(end, &positions, sizeof positions);
    return end + LANE_COUNT[mask];
}

INLINE void append(Positions *list, int position) {
    list->positions[list->count++] = (uint16_t)position;
}

/* Repeating the last position fills the last vectors with work that is harmless. */
INLINE void pad(Positions *list) {
    uint16_t *end = list->positions + list->count, last = end[-1];
    for (int k = 0; k < GROUP; k++) end[k] = last;
}

/* These return `value`, or NaN where the test fails. */
INLINE Vector if_at_most(Vector a, Vector b, Vector value) {
    return or_bits(value, unless_at_most(a, b));
}

INLINE Vector if_whole(Vector v, Vector value) {
    Vector rounded = subtract(add(v, broadcast(TWO_TO_52)), broadcast(TWO_TO_52));
    return or_bits(value, unless_equal(rounded, v));
}

INLINE Vector to_integers(Vector whole) {
    return xor_bits(add(whole, broadcast(TWO_TO_52)), broadcast(TWO_TO_52));
}

/* Exact in [0, 2^52). Any other integer gives NaN or a number outside that range. */
INLINE Vector from_integers(Vector bits) {
    return subtract(add_bits(bits, broadcast(TWO_TO_52)), broadcast(TWO_TO_52));
}

INLINE void prefetch_next_block(const double *at) {
    PREFETCH((const void *)((uintptr_t)at + BLOCK_SIZE * sizeof(double)));
}

/* Returns whether any element is in the table. */
INLINE int classify(const Routes *routes, const InputKind input, const double *first,
                    const double *second, int count, Sorted *sorted, int64_t *keys) {
    const Vector prior_a = broadcast(routes->prior_a), prior_b = broadcast(routes->prior_b);
    const Vector side = broadcast(TABLE_SIDE), zero = broadcast(0);
    const Vector least = broadcast(input == SHAPES ? DBL_MIN : 0);
    Vector all_outside = side;
    for (int k = 0; k < count; k += LANES) {
        Vector one = load(first + k), two = load(second + k);
        if (input == INTEGER_COUNTS) one = from_integers(one), two = from_integers(two);
        Vector successes = input == SHAPES ? one : two;
        Vector failures = input == SHAPES ? two : subtract(one, two);
        Vector total = input == SHAPES ? add(one, two) : one;
        /* Every bit is set, which is a NaN, where the counts are missing, invalid or huge. */
        Vector barred = or_bits(unless_at_most(least, minimum(successes, failures)),
                                unless_at_most(total, broadcast(TWO_TO_52 - 1)));
        Vector larger = or_bits(maximum(successes, failures), barred);
        if (input != INTEGER_COUNTS) larger = if_whole(successes, if_whole(failures, larger));
        Vector smaller = or_bits(minimum(add(successes, prior_a), add(failures, prior_b)), barred);
        store(sorted->successes + k, successes);
        store(sorted->failures + k, failures);
        Vector outside = unless_at_most(larger, broadcast(TABLE_SIDE - 1));
        Vector key = to_integers(multiply_add(successes, side, failures));
        store(sorted->reach + k, and_bits(outside, smaller));
        store((double *)keys + k, clear_bits(outside, key));
        all_outside = and_bits(all_outside, outside);
        prefetch_next_block(first + k), prefetch_next_block(second + k);
    }
    return at_most(all_outside, zero);
}

/* Elements outside the table read its first entry, which is overwritten later. */
static void look_up(const Routes *routes, Sorted *sorted, int count, double *out, Leftovers *left) {
    const double *table = routes->table;
    const int64_t *keys = left->keys;
    uint16_t *open = sorted->open.positions;
    for (int k = 0; k < count; k += LANES) {
        Vector found = gather(table, keys + k);
        store(out + k, found);
        prefetch_next_block(out + k);
        int in_table = at_most(load(sorted->reach + k), broadcast(0));
        *open = (uint16_t)k, open += in_table != ALL_LANES;
        int missing = in_table & at_most(found, broadcast(0));
        for (int lane = 0; missing; lane++, missing >>= 1)
            if (missing & 1) append(&left->not_in_table, k + lane);
    }
    sorted->open.count = (int)(open - sorted->open.positions);
}

static void skip_table(Sorted *sorted, int count, const double *out) {
    sorted->open.count = count / LANES;
    for (int k = 0; k < count / LANES; k++) {
        sorted->open.positions[k] = (uint16_t)(k * LANES);
        prefetch_next_block(out + k * LANES);
    }
}

static void sort_by_series(const Routes *routes, Sorted *sorted) {
    Vector tier_from[CENTRAL_TIERS];
    uint16_t *rest = sorted->rest.positions, *tiers[CENTRAL_TIERS];
    UNROLL for (int t = 0; t < CENTRAL_TIERS; t++)
        tiers[t] = sorted->tiers[t].positions, tier_from[t] = broadcast(routes->tier_from[t]);
    for (int k = 0, count = sorted->open.count; k < count; k++) {
        const uint64_t start = sorted->open.positions[k] * IN_EACH_QUARTER;
        Vector reach = load(sorted->reach + sorted->open.positions[k]);
        int outside_table = ALL_LANES ^ at_most(reach, broadcast(0)), taken = 0;
        UNROLL for (int t = CENTRAL_TIERS - 1; t >= 0; t--) {
            int reached = at_most(tier_from[t], reach);
            tiers[t] = append_lanes(tiers[t], reached ^ taken, start);
            taken = reached;
        }
        rest = append_lanes(rest, outside_table ^ taken, start);
    }
    UNROLL for (int t = 0; t < CENTRAL_TIERS; t++)
        sorted->tiers[t].count = (int)(tiers[t] - sorted->tiers[t].positions);
    sorted->rest.count = (int)(rest - sorted->rest.positions);
}

INLINE void scatter(double *to, const uint16_t *at, Vector values) {
    double lanes[LANES];
    store(lanes, values);
    for (int lane = 0; lane < LANES; lane++) to[at[lane]] = lanes[lane];
}

typedef struct {
    Vector a[CHAINS], total[CHAINS], w[CHAINS], e[CHAINS], h[CHAINS];
} CentralVariables;

INLINE void find_central_variables(const Routes *routes, const Sorted *sorted, const uint16_t *at,
                                   CentralVariables *v) {
    for (int c = 0; c < CHAINS; c++, at += LANES) {
        Vector a = add(gather(sorted->successes, at), broadcast(routes->prior_a));
        Vector b = add(gather(sorted->failures, at), broadcast(routes->prior_b));
        Vector total = add(a, b), product = multiply(a, b);
        Vector inverse = divide(broadcast(1), square_root(multiply(product, total)));
        Vector w = multiply(product, inverse);
        v->a[c] = a, v->total[c] = total, v->w[c] = w;
        v->e[c] = multiply(subtract(b, a), inverse);
        v->h[c] = multiply(w, inverse);
    }
}

INLINE void central_series(const Routes *routes, const int order, const Sorted *sorted,
                           const Positions *list, double *out) {
    /* The next group's divisions run while this group's polynomial does. */
    CentralVariables variables[2];
    find_central_variables(routes, sorted, list->positions, &variables[0]);
    for (int k = 0, turn = 0; k < list->count; k += GROUP, turn ^= 1) {
        const uint16_t *at = list->positions + k;
        const CentralVariables *v = &variables[turn];
        if (k + GROUP < list->count)
            find_central_variables(routes, sorted, at + GROUP, &variables[turn ^ 1]);
        Vector u[CHAINS], in_e[CHAINS];
        for (int c = 0; c < CHAINS; c++) u[c] = broadcast(0);
        UNROLL for (int j = order / 2; j >= 0; j--) {
            const double *column = routes->central + j;
            for (int c = 0; c < CHAINS; c++) in_e[c] = broadcast(column[order * CENTRAL_STRIDE]);
            UNROLL for (int i = order - 1; i >= 2 * j; i--) {
                Vector coefficient = broadcast(column[i * CENTRAL_STRIDE]);
                for (int c = 0; c < CHAINS; c++) in_e[c] = multiply_add(in_e[c], v->e[c], coefficient);
            }
            for (int c = 0; c < CHAINS; c++) u[c] = multiply_add(u[c], v->h[c], in_e[c]);
        }
        for (int c = 0; c < CHAINS; c++) {
            Vector top = multiply_add(v->w[c], add(u[c], broadcast(routes->z)), v->a[c]);
            scatter(out, at + c * LANES, divide(top, v->total[c]));
        }
    }
}

/* A constant order unrolls into straight-line code. */
static void central_tier(const Routes *routes, int tier, Sorted *sorted, double *out) {
    Positions *list = &sorted->tiers[tier];
    if (!list->count) return;
    pad(list);
    switch (routes->tier_order[tier]) {
    case 8: central_series(routes, 8, sorted, list, out); break;
    case 10: central_series(routes, 10, sorted, list, out); break;
    case 12: central_series(routes, 12, sorted, list, out); break;
    case 14: central_series(routes, 14, sorted, list, out); break;
    case 16: central_series(routes, 16, sorted, list, out); break;
    case 18: central_series(routes, 18, sorted, list, out); break;
    case 20: central_series(routes, 20, sorted, list, out); break;
    default: central_series(routes, routes->tier_order[tier], sorted, list, out);
    }
}

typedef struct {
    /* n is NaN where the series does not apply, and the side is negative for few successes. */
    double n[PADDED], v[PADDED], side[PADDED];
    int64_t rows[PADDED];
} EdgeVariables;

static void find_edge_variables(const Routes *routes, const Sorted *sorted, EdgeVariables *e) {
    const Vector zero = broadcast(0), one = broadcast(1), counts = broadcast(EDGE_COUNTS);
    for (int k = 0; k < sorted->rest.count; k += LANES) {
        const uint16_t *at = sorted->rest.positions + k;
        Vector successes = gather(sorted->successes, at), failures = gather(sorted->failures, at);
        Vector a = add(successes, broadcast(routes->prior_a));
        Vector b = add(failures, broadcast(routes->prior_b));
        Vector few = if_less(a, b, successes, failures), large = maximum(a, b);
        Vector n = multiply_add(subtract(gather(sorted->reach, at), one), broadcast(0.5), large);
        n = if_whole(few, if_at_most(few, broadcast(EDGE_COUNTS - 1), n));
        n = if_at_most(broadcast(EDGE_LEAST_LARGE), large, n);
        store(e->n + k, n);
        store(e->v + k, divide(one, n));
        store(e->side + k, subtract(a, b));
        store((double *)e->rows + k, to_integers(add(few, if_less(a, b, zero, counts))));
    }
}

static void edge_series(const Routes *routes, Sorted *sorted, double *out, Leftovers *left) {
    const Positions *list = &sorted->rest;
    if (!list->count) return;
    EdgeVariables e;
    pad(&sorted->rest);
    find_edge_variables(routes, sorted, &e);
    for (int k = 0; k < list->count; k += LANES) {
        const double *rows[LANES];
        for (int lane = 0; lane < LANES; lane++)
            rows[lane] = routes->rows[e.rows[k + lane] & (2 * EDGE_COUNTS - 1)];
        Vector v = load(e.v + k), v2 = multiply(v, v), sum = broadcast(0), low, high;
        UNROLL for (int term = EDGE_ROW_SIZE - 2; term > 0; term -= 2) {
            load_pairs(rows, term, &low, &high);
            sum = multiply_add(sum, v2, multiply_add(high, v, low));
        }
        load_pairs(rows, 0, &high, &low);
        store(e.v + k, add(high, multiply_add(sum, v, low)));
    }
    for (int k = 0; k < list->count; k += LANES) {
        const uint16_t *at = list->positions + k;
        Vector tail = divide(load(e.v + k), load(e.n + k));
        scatter(out, at, if_less(load(e.side + k), broadcast(0), tail, subtract(broadcast(1), tail)));
        int failed = ALL_LANES ^ at_most(broadcast(0), tail);
        for (int lane = 0; failed && k + lane < list->count; lane++, failed >>= 1) {
            if (!(failed & 1)) continue;
            left->keys[at[lane]] = e.rows[k + lane];
            append(isnan(e.n[k + lane]) ? &left->unrouted : &left->without_row, at[lane]);
        }
    }
}

static void evaluate_block(const Routes *routes, InputKind input, const void *first,
                           const void *second, int count, double *out, Leftovers *left) {
    Sorted sorted;
    int uses_table;
    left->not_in_table.count = left->without_row.count = left->unrouted.count = 0;
    /* A constant argument gives each kind of input a loop without branches. */
    if (input == INTEGER_COUNTS)
        uses_table = classify(routes, INTEGER_COUNTS, first, second, count, &sorted, left->keys);
    else if (input == REAL_COUNTS)
        uses_table = classify(routes, REAL_COUNTS, first, second, count, &sorted, left->keys);
    else
        uses_table = classify(routes, SHAPES, first, second, count, &sorted, left->keys);
    if (uses_table) look_up(routes, &sorted, count, out, left);
    else skip_table(&sorted, count, out);
    sort_by_series(routes, &sorted);
    for (int tier = 0; tier < CENTRAL_TIERS; tier++) central_tier(routes, tier, &sorted, out);
    edge_series(routes, &sorted, out, left);
}
