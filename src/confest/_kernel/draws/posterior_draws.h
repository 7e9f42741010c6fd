/* A draw from each row's beta or gamma posterior, compiled once for each instruction set.
 *
 * A beta is G(a) / (G(a) + G(b)). For a shape below 1, G(a) is G(a + 1) U^(1/a). That power may be
 * far below the least double, so it stays a logarithm until the last step. */
#pragma once
#include "draws/draws.h"
#include "draws/gamma_draws.h"

enum { FIRST_GAMMA, SECOND_GAMMA, FIRST_POWER, SECOND_POWER }; /* the streams of random bits */

typedef struct {
    Generator generator;
    int count, padded;
    ALIGNED uint64_t positions[DRAW_ROOM];
    /* The posterior's parameters, which are 1 where `blank` is NaN. Elsewhere that is 0. */
    ALIGNED double a[DRAW_ROOM], b[DRAW_ROOM], blank[DRAW_ROOM];
} DrawRows;

/* Doubles for a block, in place if possible. A single value is in `copy` already. */
INLINE const double *draw_inputs(const DrawColumn *column, ptrdiff_t start, int count, double *copy) {
    if (column->is_single) return copy;
    const uint64_t *words = (const uint64_t *)column->data + start;
    if (!column->is_integer)
        return count == DRAW_BLOCK ? (const double *)words : memcpy(copy, words, count * sizeof *words);
    uint64_t all = 0;
    for (int i = 0; i < count; i++) {
        all |= words[i];
        copy[i] = from_bits(words[i] | to_bits(TWO_TO_52)) - TWO_TO_52;
    }
    /* Converting would round 2^53 + 1 into the range of counts. */
    for (int i = 0; all >> 52 && i < count; i++) {
        int64_t whole = (int64_t)words[i];
        copy[i] = whole == (INT64_C(1) << 53) + 1 ? 0x1p53 + 2 : (double)whole;
    }
    return copy;
}

/* Sets the parameters, and says whether a shape may be below 1. */
INLINE int read_posteriors(const double *const *inputs, int is_gamma, DrawRows *rows, int *blanks) {
    Vector zero = broadcast(0), one = broadcast(1), least = one, any = zero;
    Vector tiniest = broadcast_bits(1), largest = broadcast(DBL_MAX), most = broadcast(0x1p53);
    const double *ns = inputs[0], *xs = inputs[1], *as = inputs[2], *bs = inputs[3];
    for (int i = 0, padded = rows->padded; i < padded; i += LANES) {
        Vector n = load(ns + i), x = load(xs + i), prior_a = load(as + i), prior_b = load(bs + i);
        Vector a = add(x, prior_a), b = add(is_gamma ? n : subtract(n, x), prior_b);
        /* `minimum` and `maximum` may drop a NaN, but a or b then shows it. */
        Vector bad = or_bits(unless_at_most(a, largest), unless_at_most(b, largest));
        if (is_gamma) {
            bad = or_bits(bad, unless_at_most(zero, minimum(minimum(n, x), prior_b)));
            bad = or_bits(bad, unless_at_most(tiniest, minimum(prior_a, b)));
            bad = or_bits(bad, unless_at_most(x, if_less(zero, n, most, zero)));
        } else {
            bad = or_bits(bad, unless_at_most(zero, minimum(x, subtract(n, x))));
            bad = or_bits(bad, unless_at_most(tiniest, minimum(prior_a, prior_b)));
            bad = or_bits(bad, unless_at_most(n, most));
        }
        store(rows->a + i, a), store(rows->b + i, b), store(rows->blank + i, bad);
        Vector shape = is_gamma ? a : minimum(a, b);
        least = if_less(shape, least, shape, least); /* which passes over a NaN */
        any = or_bits(any, bad);
    }
    *blanks = at_most(any, zero) != ALL_LANES;
    for (int i = 0; *blanks && i < rows->padded; i++)
        if (rows->blank[i] != 0) rows->a[i] = rows->b[i] = 1;
    return less(least, one);
}

INLINE void draw_raised_gammas(const DrawRows *rows, const double *shapes, int has_small,
                               uint32_t stream, double *gammas) {
    ALIGNED double raised[DRAW_ROOM];
    for (int i = 0; has_small && i < rows->padded; i++) raised[i] = shapes[i] + (shapes[i] < 1 ? 1 : 0);
    draw_gammas(&rows->generator, rows->positions, has_small ? raised : shapes, rows->count, stream, gammas);
}

/* -log U where the shape is below 1, else 0. */
static void draw_falls(const DrawRows *rows, const double *shapes, uint32_t stream, double *falls) {
    draw_exponentials(&rows->generator, rows->positions, rows->count, stream, falls);
    for (int i = 0; i < rows->count; i++) falls[i] = shapes[i] < 1 ? falls[i] : 0;
}

static void draw_rates(const DrawRows *rows, int has_small, double *restrict out) {
    ALIGNED double gammas[DRAW_ROOM], falls[DRAW_ROOM];
    int count = rows->count;
    draw_raised_gammas(rows, rows->a, has_small, FIRST_GAMMA, gammas);
    if (!has_small) {
        for (int i = 0; i < count; i++) out[i] = gammas[i] / rows->b[i];
        return;
    }
    draw_falls(rows, rows->a, FIRST_POWER, falls);
    for (int i = 0; i < count; i++) {
        /* In two halves, since a tiny exposure may bring the power back into range. */
        double half = exp_of_negative(-0.5 * falls[i] / rows->a[i]);
        out[i] = gammas[i] * half / rows->b[i] * half;
    }
}

/* first / (first + second). Rounding the sum would skip doubles near 1, and it may overflow. */
INLINE double share_of(double first, double second) {
    double lesser = smaller_of(first, second), greater = larger_of(first, second);
    double scale = greater > 1 ? 0.5 : 1, share = lesser * scale / (lesser * scale + greater * scale);
    return first < second ? share : 1 - share;
}

static void draw_shares(const DrawRows *rows, int has_small, double *restrict out) {
    ALIGNED double first[DRAW_ROOM], second[DRAW_ROOM], falls_a[DRAW_ROOM], falls_b[DRAW_ROOM];
    int count = rows->count;
    draw_raised_gammas(rows, rows->a, has_small, FIRST_GAMMA, first);
    draw_raised_gammas(rows, rows->b, has_small, SECOND_GAMMA, second);
    if (has_small) {
        draw_falls(rows, rows->a, FIRST_POWER, falls_a);
        draw_falls(rows, rows->b, SECOND_POWER, falls_b);
    }
    for (int i = 0; has_small && i < count; i++) {
        /* Either logarithm of a power may overflow, so their difference is scaled first. */
        double a = rows->a[i], b = rows->b[i], least = smaller_of(a, b), ratio = least / larger_of(a, b);
        double lead = (falls_b[i] * (a < b ? ratio : 1) - falls_a[i] * (a < b ? 1 : ratio)) / least;
        double power = exp_of_negative(-fabs(lead));
        first[i] *= lead < 0 ? power : 1;
        second[i] *= lead < 0 ? 1 : power;
    }
    for (int i = 0; i < count; i++) out[i] = share_of(first[i], second[i]);
}

/* A row that is missing or invalid, or has no posterior, gets NaN. Says whether any does. */
static int draw_range(const Draws *draws, ptrdiff_t start, ptrdiff_t stop) {
    ALIGNED double copies[4][DRAW_BLOCK];
    DrawRows rows;
    int any_blank = 0;
    spread_key(draws->key, &rows.generator);
    for (int k = 0; k < 4; k++) {
        DrawColumn first = {draws->columns[k].data, draws->columns[k].is_integer, 0};
        double value = draw_inputs(&first, 0, 1, copies[k])[0];
        for (int i = 1; i < DRAW_BLOCK; i++) copies[k][i] = value;
    }
    for (; start < stop; start += DRAW_BLOCK) {
        int count = rows.count = stop - start < DRAW_BLOCK ? (int)(stop - start) : DRAW_BLOCK, blanks;
        rows.padded = (count + 2 * LANES - 1) & -(2 * LANES);
        uint64_t position = draws->first_position + start;
        for (int i = 0; i < DRAW_BLOCK; i++) rows.positions[i] = position + i;
        if (draws->positions) memcpy(rows.positions, draws->positions + start, count * sizeof position);
        const double *inputs[4];
        for (int k = 0; k < 4; k++) inputs[k] = draw_inputs(draws->columns + k, start, count, copies[k]);
        double *out = draws->out + start;
        ptrdiff_t next = start + 2 * DRAW_BLOCK <= stop ? start + DRAW_BLOCK : start;
        rows.generator.ahead[2] = (const char *)(draws->out + next);
        for (int k = 0; k < 2; k++) {
            const DrawColumn *column = draws->columns + k;
            const double *data = column->is_single ? draws->out : column->data;
            rows.generator.ahead[k] = (const char *)(data + next);
        }
        if (draws->is_gamma) draw_rates(&rows, read_posteriors(inputs, 1, &rows, &blanks), out);
        else draw_shares(&rows, read_posteriors(inputs, 0, &rows, &blanks), out);
        for (int i = 0; blanks && i < count; i++)
            if (rows.blank[i] != 0) out[i] = NAN, any_blank = 1;
    }
    return any_blank;
}
