/* The routes that need no iteration, compiled once for each instruction set.
 *
 * A first pass reads the table, and sorts the other positions of a block into a list for each
 * series; then each list is evaluated in whole vectors. No lane affects another, and an element's
 * route and series order depend on that element alone, so its bits do too. */
#include "simd.h"

enum {
    ALL_LANES = (1 << LANES) - 1,
    CHAINS = 4, /* vectors evaluated side by side, to hide the latency of a multiply-add */
    GROUP = CHAINS * LANES,
    PADDED = BLOCK_SIZE + BLOCK_PADDING
};

typedef struct {
    double successes[PADDED], failures[PADDED];
    Positions tiers[CENTRAL_TIERS], rest;
} Sorted;

/* The lanes set in a mask, packed to the front as 16-bit numbers, and how many they are. */
static const uint16_t LANES_SET[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
};
static const uint8_t LANE_COUNT[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
#define IN_EACH_QUARTER UINT64_C(0x0001000100010001)

INLINE uint16_t *append_lanes(uint16_t *end, int mask, uint64_t start_in_each_quarter) {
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
    uint16_t last = list->positions[list->count - 1];
    for (int k = 0; k < GROUP; k++) list->positions[list->count + k] = last;
}

INLINE int is_whole(Vector v) {
    return equal(subtract(add(v, broadcast(TWO_TO_52)), broadcast(TWO_TO_52)), v);
}

INLINE void store_integers(int64_t *to, Vector whole) {
    store((double *)to, xor_bits(add(whole, broadcast(TWO_TO_52)), broadcast(TWO_TO_52)));
}

/* Exact in [0, 2^52). Any other integer gives NaN or a number outside that range. */
INLINE Vector from_integers(Vector bits) {
    return subtract(add_bits(bits, broadcast(TWO_TO_52)), broadcast(TWO_TO_52));
}

INLINE int is_routable(Vector successes, Vector failures) {
    /* The sum is NaN if either is. */
    return at_most(broadcast(0), minimum(successes, failures)) &
           less(add(successes, failures), broadcast(TWO_TO_52));
}

/* Lanes outside the table read some entry too, which is overwritten later. */
INLINE Vector look_up(const double *table, Vector key, int64_t *keys) {
    uint16_t entries[LANES];
    store_integers(keys, key);
    for (int lane = 0; lane < LANES; lane++) entries[lane] = (uint16_t)keys[lane];
    return gather(table, entries);
}

INLINE void sort_by_route(const Routes *routes, const BlockInput input, const double *first,
                          const double *second, int count, Sorted *sorted, double *out,
                          Leftovers *left) {
    const Vector prior_a = broadcast(routes->prior_a), prior_b = broadcast(routes->prior_b);
    const Vector side = broadcast(TABLE_SIDE), zero = broadcast(0);
    const double *table = routes->table;
    uint16_t *rest = sorted->rest.positions, *tiers[CENTRAL_TIERS];
    for (int t = 0; t < CENTRAL_TIERS; t++) tiers[t] = sorted->tiers[t].positions;
    for (int k = 0; k < count; k += LANES) {
        const uint64_t start = (uint64_t)k * IN_EACH_QUARTER;
        Vector one = load(first + k), two = load(second + k);
        if (input == INTEGER_COUNTS) one = from_integers(one), two = from_integers(two);
        Vector successes = input == SHAPES ? one : two;
        Vector failures = input == SHAPES ? two : subtract(one, two);
        Vector larger = maximum(successes, failures);
        Vector key = if_less(larger, side, multiply_add(successes, side, failures), zero);
        Vector found = look_up(table, key, left->keys + k);
        store(out + k, found);

        int routable = is_routable(successes, failures), in_table = routable & less(larger, side);
        if (input != INTEGER_COUNTS) in_table &= is_whole(successes) & is_whole(failures);
        int missing = in_table & ~less(zero, found);
        if (missing) {
            append_lanes(left->not_in_table.positions + left->not_in_table.count, missing, start);
            left->not_in_table.count += LANE_COUNT[missing];
        }
        if (in_table == ALL_LANES) continue;

        store(sorted->successes + k, successes);
        store(sorted->failures + k, failures);
        Vector smaller = minimum(add(successes, prior_a), add(failures, prior_b));
        int series = routable ^ in_table, taken = 0;
        UNROLL for (int t = CENTRAL_TIERS - 1; t >= 0; t--) {
            int reached = series & at_most(broadcast(routes->tier_from[t]), smaller);
            tiers[t] = append_lanes(tiers[t], reached ^ taken, start);
            taken = reached;
        }
        rest = append_lanes(rest, ALL_LANES ^ in_table ^ taken, start);
    }
    for (int t = 0; t < CENTRAL_TIERS; t++)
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

static void edge_series(const Routes *routes, const Sorted *sorted, Positions *list, double *out,
                        Leftovers *left) {
    if (!list->count) return;
    pad(list);
    for (int k = 0; k < list->count; k += LANES) {
        const uint16_t *at = list->positions + k;
        Vector successes = gather(sorted->successes, at), failures = gather(sorted->failures, at);
        Vector a = add(successes, broadcast(routes->prior_a));
        Vector b = add(failures, broadcast(routes->prior_b));
        Vector few = if_less(a, b, successes, failures), large = maximum(a, b);
        int usable = is_routable(successes, failures) & is_whole(few) &
                     less(few, broadcast(EDGE_COUNTS)) & at_most(broadcast(EDGE_LEAST_LARGE), large);
        int64_t keys[LANES];
        const double *rows[LANES];
        store_integers(keys, if_less(a, b, few, add(few, broadcast(EDGE_COUNTS))));
        for (int lane = 0; lane < LANES; lane++)
            rows[lane] = routes->rows[keys[lane] & (2 * EDGE_COUNTS - 1)];

        Vector n = multiply_add(subtract(minimum(a, b), broadcast(1)), broadcast(0.5), large);
        Vector v = divide(broadcast(1), n), v2 = multiply(v, v), sum = broadcast(0), low, high;
        for (int term = EDGE_ROW_SIZE - 2; term > 0; term -= 2) {
            load_pairs(rows, term, &low, &high);
            sum = multiply_add(sum, v2, multiply_add(high, v, low));
        }
        load_pairs(rows, 0, &high, &low);
        Vector tail = divide(add(high, multiply_add(sum, v, low)), n);
        scatter(out, at, if_less(a, b, tail, subtract(broadcast(1), tail)));

        int done = usable & equal(tail, tail);
        if (done == ALL_LANES) continue;
        for (int lane = 0; lane < LANES && k + lane < list->count; lane++) {
            if (done >> lane & 1) continue;
            left->keys[at[lane]] = keys[lane];
            append(usable >> lane & 1 ? &left->without_row : &left->unrouted, at[lane]);
        }
    }
}

static void evaluate_block(const Routes *routes, BlockInput input, const void *first,
                           const void *second, int count, double *out, Leftovers *left) {
    Sorted sorted;
    left->not_in_table.count = left->without_row.count = left->unrouted.count = 0;
    /* A constant argument gives each kind of input a loop without branches. */
    if (input == INTEGER_COUNTS)
        sort_by_route(routes, INTEGER_COUNTS, first, second, count, &sorted, out, left);
    else if (input == REAL_COUNTS)
        sort_by_route(routes, REAL_COUNTS, first, second, count, &sorted, out, left);
    else
        sort_by_route(routes, SHAPES, first, second, count, &sorted, out, left);
    for (int tier = 0; tier < CENTRAL_TIERS; tier++) central_tier(routes, tier, &sorted, out);
    edge_series(routes, &sorted, &sorted.rest, out, left);
}
