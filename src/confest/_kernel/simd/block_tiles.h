/* A tile's polynomial, for a bucket of elements; compiled once for each instruction set. */
#pragma once
#include "simd/block_math.h"
#include "simd/vector.h"

enum { TILE_CHAINS = 2, TILE_GROUP = TILE_CHAINS * LANES, USUAL_DEGREE = 15 };

/* Repeating the first element fills the last vectors with work that is harmless. */
INLINE int padded_count(Bucket *bucket, int count) {
    for (; count % TILE_GROUP; count++)
        bucket->a[count] = bucket->a[0], bucket->b[count] = bucket->b[0];
    return count;
}

/* (s - c) / (s + c), where c is the geometric centre of the shape's octave. */
INLINE Vector octave_variable(Vector shape) {
    Vector mantissa = or_bits(clear_bits(broadcast(-INFINITY), shape), broadcast(1));
    return divide(subtract(mantissa, broadcast(SQRT2_HI)), add(mantissa, broadcast(SQRT2_HI)));
}

INLINE Vector open_variable(Vector shape, double start) {
    return subtract(divide(broadcast(2 * TILE_RADIUS * start), shape), broadcast(TILE_RADIUS));
}

/* Horner's rule in both variables. The rows are independent, which hides their latency. */
INLINE void tile_polynomial(const Tile *tile, const int degree, const double *near,
                            const double *far, int count, double *sums) {
    const int rows = tile->rows;
    for (int k = 0; k < count; k += TILE_GROUP) {
        Vector s[TILE_CHAINS], t[TILE_CHAINS], sum[TILE_CHAINS], in_s[TILE_CHAINS];
        for (int c = 0; c < TILE_CHAINS; c++) {
            s[c] = load(near + k + c * LANES), t[c] = load(far + k + c * LANES);
            sum[c] = broadcast(0);
        }
        UNROLL for (int j = degree; j >= 0; j--) {
            if (j >= rows) continue;
            const double *row = tile->coefficients + j * (2 * TILE_DEGREE + 3 - j) / 2;
            for (int c = 0; c < TILE_CHAINS; c++) in_s[c] = broadcast(row[degree - j]);
            UNROLL for (int i = degree - j - 1; i >= 0; i--) {
                Vector coefficient = broadcast(row[i]);
                for (int c = 0; c < TILE_CHAINS; c++) in_s[c] = multiply_add(in_s[c], s[c], coefficient);
            }
            for (int c = 0; c < TILE_CHAINS; c++) sum[c] = multiply_add(sum[c], t[c], in_s[c]);
        }
        for (int c = 0; c < TILE_CHAINS; c++) store(sums + k + c * LANES, sum[c]);
    }
}

static void evaluate_tile(const Tile *tile, Bucket *bucket, int count) {
    const int padded = padded_count(bucket, count);
    const double *near = tile->mirrored ? bucket->b : bucket->a;
    const double *far = tile->mirrored ? bucket->a : bucket->b;
    const Wide log_tail = pair(tile->log_tail_hi, tile->log_tail_lo);
    const double level = tile->level, open_from = tile->open_from;
    ALIGNED double s[BUCKET_SIZE], t[BUCKET_SIZE], values[BUCKET_SIZE];
    for (int k = 0; k < padded; k += LANES) {
        store(s + k, octave_variable(load(near + k)));
        Vector shape = load(far + k);
        store(t + k, open_from ? open_variable(shape, open_from) : octave_variable(shape));
    }
    /* A constant degree unrolls into straight-line code. Coefficients past the tile's own are 0. */
    if (tile->degree <= USUAL_DEGREE) tile_polynomial(tile, USUAL_DEGREE, s, t, padded, values);
    else tile_polynomial(tile, TILE_DEGREE, s, t, padded, values);
    for (int k = 0; k < padded; k++) {
        Wide power_law = quotient(log_tail, near[k]), known = exact_sum(power_law.hi, level);
        Wide sum = exact_sum(known.hi, values[k]);
        s[k] = sum.hi, t[k] = sum.lo + (known.lo + power_law.lo);
    }
    for (int k = 0; k < padded; k++) values[k] = value_of(exponential(pair(s[k], t[k])));
    if (open_from)
        for (int k = 0; k < padded; k++) values[k] /= far[k];
    for (int k = 0; k < padded; k++) values[k] = smaller_of(values[k], 1);
    if (tile->mirrored)
        for (int k = 0; k < padded; k++) values[k] = 1 - values[k];
    UNROLL for (int k = 0; k < count; k++) *bucket->destinations[k] = values[k];
}
