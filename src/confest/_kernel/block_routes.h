/* The block code, compiled once for each instruction set.
 *
 * A first pass sorts the positions of a block into a list for each route; then each list is
 * evaluated in whole vectors. No lane affects another, and an element's route and series order
 * depend on that element alone, so its bits do too. */
#include "simd.h"

enum {
    ALL_LANES = (1 << LANES) - 1,
    CHAINS = 4, /* vectors evaluated side by side, to hide the latency of a multiply-add */
    GROUP = CHAINS * LANES,
    PADDED = BLOCK_SIZE + BLOCK_PADDING
};

typedef struct {
    double successes[PADDED], failures[PADDED];
    Positions table, short_series, long_series, rest;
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

INLINE void sort_by_route(const Routes *routes, const BlockInput input, const double *first,
                          const double *second, int count, Sorted *sorted, int64_t *keys) {
    const Vector prior_a = broadcast(routes->prior_a), prior_b = broadcast(routes->prior_b);
    const Vector short_from = broadcast(routes->short_from);
    const Vector central_from = broadcast(routes->central_from);
    uint16_t *table = sorted->table.positions, *rest = sorted->rest.positions;
    uint16_t *short_series = sorted->short_series.positions;
    uint16_t *long_series = sorted->long_series.positions;
    uint64_t start = 0;
    for (int k = 0; k < count; k += LANES, start += LANES * IN_EACH_QUARTER) {
        Vector one, two;
        int live = ALL_LANES;
        if (k + LANES <= count) {
            one = load(first + k), two = load(second + k);
        } else {
            double last[2][LANES] = {{0}};
            memcpy(last[0], first + k, (size_t)(count - k) * sizeof(double));
            memcpy(last[1], second + k, (size_t)(count - k) * sizeof(double));
            one = load(last[0]), two = load(last[1]);
            live = (1 << (count - k)) - 1;
        }
        if (input == INTEGER_COUNTS) one = from_integers(one), two = from_integers(two);
        Vector successes = input == SHAPES ? one : two;
        Vector failures = input == SHAPES ? two : subtract(one, two);
        store(sorted->successes + k, successes);
        store(sorted->failures + k, failures);
        store_integers(keys + k, multiply_add(successes, broadcast(TABLE_SIDE), failures));

        int routable = live & is_routable(successes, failures);
        int in_table = routable & less(maximum(successes, failures), broadcast(TABLE_SIDE));
        if (input != INTEGER_COUNTS) in_table &= is_whole(successes) & is_whole(failures);
        Vector smaller = minimum(add(successes, prior_a), add(failures, prior_b));
        int central = routable & ~in_table & at_most(central_from, smaller);
        int is_short = at_most(short_from, smaller);
        table = append_lanes(table, in_table, start);
        short_series = append_lanes(short_series, central & is_short, start);
        long_series = append_lanes(long_series, central & ~is_short, start);
        rest = append_lanes(rest, live ^ in_table ^ central, start);
    }
    sorted->table.count = (int)(table - sorted->table.positions);
    sorted->short_series.count = (int)(short_series - sorted->short_series.positions);
    sorted->long_series.count = (int)(long_series - sorted->long_series.positions);
    sorted->rest.count = (int)(rest - sorted->rest.positions);
}

static void look_up(const Routes *routes, const Positions *list, double *out, Leftovers *left) {
    const volatile double *table = routes->table;
    for (int k = 0, count = list->count; k < count; k++) {
        int position = list->positions[k];
        double value = table[left->keys[position]];
        out[position] = value;
        if (!(value > 0)) append(&left->not_in_table, position);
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

INLINE void find_central_variables(const Routes *routes, const Sorted *sorted, const uint16_t *at,
                                   CentralVariables *v) {
    for (int c = 0; c < CHAINS; c++, at += LANES) {
        Vector a = add(gather(sorted->successes, at), broadcast(routes->prior_a));
        Vector b = add(gather(sorted->failures, at), broadcast(routes->prior_b));
        Vector total = add(a, b);
        Vector w = square_root(divide(multiply(a, b), total));
        Vector inverse = divide(broadcast(1), multiply(total, w));
        v->a[c] = a, v->total[c] = total, v->w[c] = w;
        v->e[c] = multiply(subtract(b, a), inverse);
        v->h[c] = multiply(w, inverse);
    }
}

static void central_series(const Routes *routes, int order, const Sorted *sorted, Positions *list,
                           double *out) {
    if (!list->count) return;
    pad(list);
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
        for (int j = order / 2; j >= 0; j--) {
            const double *column = routes->central + j;
            for (int c = 0; c < CHAINS; c++) in_e[c] = broadcast(column[order * CENTRAL_STRIDE]);
            for (int i = order - 1; i >= 2 * j; i--) {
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
        sort_by_route(routes, INTEGER_COUNTS, first, second, count, &sorted, left->keys);
    else if (input == REAL_COUNTS)
        sort_by_route(routes, REAL_COUNTS, first, second, count, &sorted, left->keys);
    else
        sort_by_route(routes, SHAPES, first, second, count, &sorted, left->keys);
    look_up(routes, &sorted.table, out, left);
    central_series(routes, routes->short_order, &sorted, &sorted.short_series, out);
    central_series(routes, routes->central_order, &sorted, &sorted.long_series, out);
    edge_series(routes, &sorted, &sorted.rest, out, left);
}
