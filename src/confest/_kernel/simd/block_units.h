/* The closed forms for a shape of 1; compiled once for each instruction set.
 *
 * The quantile is p^(1/a) where b = 1, and 1 - q^(1/b) where a = 1. Both p and q must be at least
 * LEAST_BATCHED_TAIL. */
#pragma once
#include "simd/block_math.h"
#include "simd/block_tiles.h"

/* The logarithm of p where b = 1, and of q elsewhere, over the shape that is not 1. */
INLINE Wide unit_exponent(Wide log_tail, double a, double b) {
    /* Past these limits the result is 0 or 1, and the arithmetic would overflow or underflow. */
    Wide t = quotient(log_tail, larger_of(a * b, 1e-305 - 1e-300 * log_tail.hi));
    double least = b == 1 ? -760 : -50;
    return pair(larger_of(t.hi, least), t.hi > least ? t.lo : 0);
}

INLINE double unit_quantile(Wide exponent, double b) {
    Exponential e = exponential(exponent);
    return b == 1 ? value_of(e) : complement_of(e);
}

static void evaluate_units(const double *logs, Bucket *bucket, int count) {
    const int padded = padded_count(bucket, count);
    const Wide log_p = pair(logs[0], logs[1]), log_q = pair(logs[2], logs[3]);
    ALIGNED double values[BUCKET_SIZE], lows[BUCKET_SIZE];
    for (int k = 0; k < padded; k++) {
        double b = bucket->b[k];
        Wide log_tail = pair(b == 1 ? log_p.hi : log_q.hi, b == 1 ? log_p.lo : log_q.lo);
        Wide exponent = unit_exponent(log_tail, bucket->a[k], b);
        values[k] = exponent.hi, lows[k] = exponent.lo;
    }
    for (int k = 0; k < padded; k++) values[k] = unit_quantile(pair(values[k], lows[k]), bucket->b[k]);
    for (int k = 0; k < count; k++) *bucket->destinations[k] = values[k];
}

/* With a probability for each element. */
static void solve_units(Problems *s) {
    double *values = s->quantile, *lows = s->quantile_lo;
    const int count = s->count;
    for (int k = 0; k < count; k++) {
        double tail = s->b[k] == 1 ? s->p[k] : s->q[k], other = s->b[k] == 1 ? s->q[k] : s->p[k];
        Wide log_tail = precise_log(exact_tail(tail, other));
        values[k] = log_tail.hi, lows[k] = log_tail.lo;
    }
    for (int k = 0; k < count; k++) {
        Wide exponent = unit_exponent(normalised(values[k], lows[k]), s->a[k], s->b[k]);
        values[k] = exponent.hi, lows[k] = exponent.lo;
    }
    for (int k = 0; k < count; k++) {
        double quantile = unit_quantile(pair(values[k], lows[k]), s->b[k]);
        values[k] = s->a[k] == s->b[k] ? s->p[k] : quantile;
    }
}
