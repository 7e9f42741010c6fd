/* The routes that need no iteration, compiled once for each instruction set.
 *
 * Short loops overlap best, so a block goes through several: classify each element, read the table,
 * sort the other positions into a list for each series, and evaluate each list in whole vectors.
 * No lane affects another, and an element's route and series order depend on that element alone,
 * so its bits do too. */
#pragma once
#include <float.h>

#include "simd/vector.h"

enum {
    ALL_LANES = (1 << LANES) - 1,
    CHAINS = 4, /* vectors evaluated side by side, to hide the latency of a multiply-add */
    GROUP = CHAINS * LANES,
    DENSE_ORDER = 8, /* the last tier's order at the usual confidence levels */
    PADDED = BLOCK_SIZE + BLOCK_PADDING
};

typedef struct {
    /* The smaller shape; 0 in the table; NaN if no route may take it. */
    ALIGNED double reach[BLOCK_SIZE];
    Positions dense; /* vectors that are all in the last tier, and need no sorting */
    Positions open;  /* the other vectors that the table does not finish */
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
#ifdef pack_positions
    pack_positions(end, mask, (uint16_t)start_in_each_quarter);
    return end + LANE_COUNT[mask & 15] + LANE_COUNT[mask >> 4];
#else
    UNROLL for (int lane = 0; lane < LANES; lane += 4) {
        size_t four = LANES > 4 ? mask >> lane & 15 : mask;
        uint64_t positions;
        memcpy(&positions, LANES_SET[four], sizeof positions);
        positions += start_in_each_quarter + lane * IN_EACH_QUARTER;
        memcpy(end, &positions, sizeof positions);
        end += LANE_COUNT[four];
    }
    return end;
#endif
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

/* The nearest whole number, for 0 <= v <= 2^52. */
INLINE Vector rounded(Vector v) {
    return subtract(add(v, broadcast(TWO_TO_52)), broadcast(TWO_TO_52));
}

INLINE Vector unless_both_whole(Vector a, Vector b) {
    return or_bits(unless_equal(rounded(a), a), unless_equal(rounded(b), b));
}

INLINE Vector to_integers(Vector whole) {
    return xor_bits(add(whole, broadcast(TWO_TO_52)), broadcast(TWO_TO_52));
}

/* Exact in [0, 2^52). Any other integer gives NaN or a number outside that range. */
INLINE Vector from_integers(Vector bits) {
    return subtract(add_bits(bits, broadcast(TWO_TO_52)), broadcast(TWO_TO_52));
}

/* NaN passes, since no route takes it anyway. */
static int counts_are_whole(const Block *block) {
    const double *trials = block->first, *successes = block->second;
    for (int k = 0; k < block->count; k += LANES) {
        Vector n = load(trials + k), x = load(successes + k);
        Vector n_off = subtract(n, rounded(n)), x_off = subtract(x, rounded(x));
        if (less(broadcast(0), clear_bits(broadcast(-0.0), n_off)) |
            less(broadcast(0), clear_bits(broadcast(-0.0), x_off)))
            return 0;
    }
    return 1;
}

typedef struct {
    int uses_table, has_fractions;
} Findings;

/* Finds the shapes and the table's keys. These come from whole counts, or from whole shapes. */
INLINE Findings classify(Block *block, const InputKind input, const int by_counts, Sorted *sorted) {
    const double *first = block->first, *second = block->second;
    const double *priors_a = block->prior_a, *priors_b = block->prior_b;
    const int count = block->count, prior_mask = block->prior_varies ? -1 : 0;
    const Vector side = broadcast(TABLE_SIDE), zero = broadcast(0), one = broadcast(1);
    const Vector tiny = broadcast(DBL_MIN), only_a = load(priors_a), only_b = load(priors_b);
    const int fetches = !is_mostly_fractional(block); /* as the last block was */
    Vector all_outside = side, any_fraction = zero;
    for (int k = 0; k < count; k += LANES) {
        Vector a = load(first + k), b = load(second + k), successes = a, failures = b;
        /* Every bit is set, which is a NaN, where the input is missing, invalid or huge. */
        Vector barred;
        if (input == SHAPES) {
            barred = unless_at_most(tiny, minimum(a, b));
        } else {
            successes = input == INTEGER_COUNTS ? from_integers(b) : b;
            failures = subtract(input == INTEGER_COUNTS ? from_integers(a) : a, successes);
            Vector prior_a = by_counts ? only_a : load(priors_a + (k & prior_mask));
            Vector prior_b = by_counts ? only_b : load(priors_b + (k & prior_mask));
            barred = unless_at_most(zero, minimum(successes, failures));
            if (!by_counts) barred = or_bits(barred, unless_at_most(tiny, minimum(prior_a, prior_b)));
            a = add(successes, prior_a), b = add(failures, prior_b);
        }
        barred = or_bits(barred, unless_at_most(add(a, b), broadcast(TWO_TO_52)));
        Vector unlisted = barred;
        if (!by_counts) {
            Vector fraction = unless_both_whole(a, b);
            any_fraction = or_bits(any_fraction, fraction), unlisted = or_bits(barred, fraction);
            successes = subtract(a, one), failures = subtract(b, one);
        }
        Vector larger = maximum(successes, failures);
        Vector outside = or_bits(unless_at_most(larger, broadcast(TABLE_SIDE - 1)), unlisted);
        Vector key = to_integers(multiply_add(successes, side, failures));
        store(block->a + k, a);
        store(block->b + k, b);
        store(sorted->reach + k, and_bits(outside, or_bits(minimum(a, b), barred)));
        store((double *)block->keys + k, clear_bits(outside, key));
        all_outside = and_bits(all_outside, outside);
        if (!fetches) continue;
        prefetch_next_block(first + k), prefetch_next_block(second + k);
        if (!by_counts && input != SHAPES)
            prefetch_next_block(priors_a + (k & prior_mask)),
                prefetch_next_block(priors_b + (k & prior_mask));
    }
    if (by_counts) any_fraction = unless_both_whole(only_a, only_b);
    Findings found = {at_most(all_outside, zero), at_most(any_fraction, zero) != ALL_LANES};
    return found;
}

/* Elements outside the table read its first entry, which is overwritten later. The table only
 * remembers what the other routes give, so an element whose entry is missing goes on to them. */
static void look_up(Block *block, Sorted *sorted, double *out) {
    const double *table = block->keyed_by_counts ? block->count_table : block->shape_table;
    const int64_t *keys = block->keys;
    const int count = block->count;
    uint16_t *open = sorted->open.positions, *absent = block->not_in_table.positions;
    for (int k = 0; k < count; k += LANES) {
        Vector found = gather(table, keys + k);
        store(out + k, found);
        prefetch_next_block(out + k);
        int in_table = at_most(load(sorted->reach + k), broadcast(0));
        int missing = in_table & at_most(found, broadcast(0));
        *open = (uint16_t)k, open += (in_table ^ missing) != ALL_LANES;
        if (!missing) continue;
        Vector reach = load(sorted->reach + k), smaller = minimum(load(block->a + k), load(block->b + k));
        Vector if_tabled = clear_bits(unless_equal(found, broadcast(0)), smaller);
        store(sorted->reach + k, or_bits(reach, clear_bits(unless_equal(reach, broadcast(0)), if_tabled)));
        absent = append_lanes(absent, (size_t)missing, k * IN_EACH_QUARTER);
    }
    sorted->open.count = (int)(open - sorted->open.positions);
    block->not_in_table.count = (int)(absent - block->not_in_table.positions);
}

static void skip_table(const Routes *routes, Sorted *sorted, int count, const double *out) {
    const int serves = routes->tier_order[CENTRAL_TIERS - 1] == DENSE_ORDER;
    const Vector least = broadcast(serves ? routes->tier_from[CENTRAL_TIERS - 1] : INFINITY);
    uint16_t *dense = sorted->dense.positions, *open = sorted->open.positions;
    for (int k = 0; k < count; k += LANES) {
        int is_dense = at_most(least, load(sorted->reach + k)) == ALL_LANES;
        *dense = *open = (uint16_t)k, dense += is_dense, open += !is_dense;
        prefetch_next_block(out + k);
    }
    sorted->dense.count = (int)(dense - sorted->dense.positions);
    sorted->open.count = (int)(open - sorted->open.positions);
}

INLINE void sort_by_series(const Routes *routes, const int has_fractions, Block *block,
                           Sorted *sorted) {
    Vector tier_from[CENTRAL_TIERS];
    const int expects_fractions = has_fractions && is_mostly_fractional(block);
    uint16_t *fractional = block->fractional.positions;
    uint16_t *rest = sorted->rest.positions, *tiers[CENTRAL_TIERS];
    UNROLL for (int t = 0; t < CENTRAL_TIERS; t++)
        tiers[t] = sorted->tiers[t].positions, tier_from[t] = broadcast(routes->tier_from[t]);
    const Vector least = tier_from[0];
    for (int k = 0, count = sorted->open.count; k < count; k++) {
        const size_t at = sorted->open.positions[k];
        const uint64_t start = at * IN_EACH_QUARTER;
        Vector reach = load(sorted->reach + at);
        size_t fractions = 0;
        if (has_fractions) {
            Vector fraction = unless_both_whole(load(block->a + at), load(block->b + at));
            fractions = (unsigned)less(broadcast(0), and_bits(fraction, reach));
        }
        if (expects_fractions && (fractions & less(reach, least)) == ALL_LANES) {
            fractional = append_lanes(fractional, ALL_LANES, start);
            continue;
        }
        size_t outside_table = ALL_LANES ^ (unsigned)at_most(reach, broadcast(0)), taken = 0;
        UNROLL for (int t = CENTRAL_TIERS - 1; t >= 0; t--) {
            size_t reached = (unsigned)at_most(tier_from[t], reach);
            tiers[t] = append_lanes(tiers[t], reached ^ taken, start);
            taken = reached;
        }
        if (has_fractions) fractional = append_lanes(fractional, fractions & ~taken, start);
        taken |= fractions;
        rest = append_lanes(rest, outside_table ^ taken, start);
    }
    UNROLL for (int t = 0; t < CENTRAL_TIERS; t++)
        sorted->tiers[t].count = (int)(tiers[t] - sorted->tiers[t].positions);
    sorted->rest.count = (int)(rest - sorted->rest.positions);
    block->fractional.count = (int)(fractional - block->fractional.positions);
}

INLINE int32_t octave_of(double shape) {
    int32_t octave = (int32_t)(to_bits(shape) >> 52) - (1023 + FIRST_OCTAVE);
    return octave < 0 ? 0 : octave < OCTAVES ? octave : OCTAVES - 1;
}

static void find_octaves(Block *block) {
    for (int k = 0, count = block->count; k < count; k++) {
        double a = block->a[k], b = block->b[k];
        int32_t octaves = octave_of(a) * OCTAVES + octave_of(b);
        block->octaves[k] = (a == 1) | (b == 1) ? OCTAVES * OCTAVES : octaves;
    }
}

INLINE void scatter(double *to, const uint16_t *at, Vector values) {
    double lanes[LANES];
    store(lanes, values);
    for (int lane = 0; lane < LANES; lane++) to[at[lane]] = lanes[lane];
}

typedef struct {
    Vector a[CHAINS], total[CHAINS], w[CHAINS], e[CHAINS], h[CHAINS];
} CentralVariables;

/* A dense list has a position for each vector, and any other has one for each lane. */
INLINE void find_central_variables(const Block *block, const int dense, const uint16_t *at,
                                   CentralVariables *v) {
    for (int c = 0; c < CHAINS; c++, at += dense ? 1 : LANES) {
        Vector a = dense ? load(block->a + *at) : gather(block->a, at);
        Vector b = dense ? load(block->b + *at) : gather(block->b, at);
        Vector total = add(a, b), product = multiply(a, b);
        Vector inverse = divide(broadcast(1), square_root(multiply(product, total)));
        Vector w = multiply(product, inverse);
        v->a[c] = a, v->total[c] = total, v->w[c] = w;
        v->e[c] = multiply(subtract(b, a), inverse);
        v->h[c] = multiply(w, inverse);
    }
}

INLINE void central_series(const Routes *routes, const int order, const int dense,
                           const Block *block, const Positions *list, double *out) {
    const int group = dense ? CHAINS : GROUP;
    /* The next group's divisions run while this group's polynomial does. */
    CentralVariables variables[2];
    find_central_variables(block, dense, list->positions, &variables[0]);
    for (int k = 0, turn = 0; k < list->count; k += group, turn ^= 1) {
        const uint16_t *at = list->positions + k;
        const CentralVariables *v = &variables[turn];
        if (k + group < list->count)
            find_central_variables(block, dense, at + group, &variables[turn ^ 1]);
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
            if (dense) store(out + at[c], divide(top, v->total[c]));
            else scatter(out, at + c * LANES, divide(top, v->total[c]));
        }
    }
}

/* A constant order unrolls into straight-line code. */
static void central_tier(const Routes *routes, int tier, const Block *block, Positions *list,
                         double *out) {
    if (!list->count) return;
    pad(list);
    switch (routes->tier_order[tier]) {
    case 8: central_series(routes, 8, 0, block, list, out); break;
    case 10: central_series(routes, 10, 0, block, list, out); break;
    case 12: central_series(routes, 12, 0, block, list, out); break;
    case 14: central_series(routes, 14, 0, block, list, out); break;
    case 16: central_series(routes, 16, 0, block, list, out); break;
    case 18: central_series(routes, 18, 0, block, list, out); break;
    case 20: central_series(routes, 20, 0, block, list, out); break;
    default: central_series(routes, routes->tier_order[tier], 0, block, list, out);
    }
}

typedef struct {
    /* n is NaN where the series does not apply, and the side is negative for few successes. */
    ALIGNED double n[PADDED], v[PADDED], side[PADDED];
    int64_t rows[PADDED];
} EdgeVariables;

static void find_edge_variables(const Routes *routes, const Block *block, const Sorted *sorted,
                                EdgeVariables *e) {
    const Vector zero = broadcast(0), one = broadcast(1), counts = broadcast(EDGE_COUNTS);
    const Vector margin = broadcast(routes->edge_margin + EDGE_RATIO);
    for (int k = 0; k < sorted->rest.count; k += LANES) {
        const uint16_t *at = sorted->rest.positions + k;
        Vector a = gather(block->a, at), b = gather(block->b, at);
        Vector few = subtract(gather(sorted->reach, at), one), large = maximum(a, b);
        Vector n = multiply_add(few, broadcast(0.5), large);
        n = if_at_most(few, broadcast(EDGE_COUNTS - 1), n);
        Vector least = multiply_add(few, broadcast(EDGE_RATIO), margin);
        n = if_at_most(minimum(least, broadcast(EDGE_LEAST_LARGE)), large, n);
        store(e->n + k, n);
        store(e->v + k, divide(one, n));
        store(e->side + k, subtract(a, b));
        store((double *)e->rows + k, to_integers(add(few, if_less(a, b, zero, counts))));
    }
}

static void edge_series(const Routes *routes, Block *block, Sorted *sorted, double *out) {
    const Positions *list = &sorted->rest;
    if (!list->count) return;
    EdgeVariables e;
    pad(&sorted->rest);
    find_edge_variables(routes, block, sorted, &e);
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
            append(isnan(e.n[k + lane]) ? &block->unrouted : &block->without_row, at[lane]);
        }
    }
}

static void evaluate_block(const Routes *routes, Block *block, double *out) {
    Sorted sorted;
    Findings found;
    const InputKind input = block->input;
    block->not_in_table.count = block->without_row.count = block->unrouted.count = 0;
    block->keyed_by_counts =
        block->count_table && (input == INTEGER_COUNTS || counts_are_whole(block));
    /* Constant arguments give each kind of input a loop without branches. */
    if (input == SHAPES)
        found = classify(block, SHAPES, 0, &sorted);
    else if (block->keyed_by_counts)
        found = input == INTEGER_COUNTS ? classify(block, INTEGER_COUNTS, 1, &sorted)
                                        : classify(block, REAL_COUNTS, 1, &sorted);
    else
        found = input == INTEGER_COUNTS ? classify(block, INTEGER_COUNTS, 0, &sorted)
                                        : classify(block, REAL_COUNTS, 0, &sorted);
    sorted.dense.count = 0;
    if (found.uses_table) look_up(block, &sorted, out);
    else skip_table(routes, &sorted, block->count, out);
    if (sorted.dense.count) {
        pad(&sorted.dense);
        central_series(routes, DENSE_ORDER, 1, block, &sorted.dense, out);
    }
    if (found.has_fractions) sort_by_series(routes, 1, block, &sorted);
    else sort_by_series(routes, 0, block, &sorted);
    if (block->fractional.count) find_octaves(block);
    for (int tier = 0; tier < CENTRAL_TIERS; tier++)
        central_tier(routes, tier, block, &sorted.tiers[tier], out);
    edge_series(routes, block, &sorted, out);
}
