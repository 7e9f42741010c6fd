/* exp and log without tables or branches, so that loops over them vectorise. */
#pragma once
#include "coefficients.h"
#include "doubledouble.h"

/* A small whole number added to this lands in the low bits of the sum. */
#define INTEGER_SHIFT 0x1.8p52

INLINE double smaller_of(double a, double b) { return a < b ? a : b; }
INLINE double larger_of(double a, double b) { return a > b ? a : b; }

/* 2^k (1 + rest), with |rest| < 0.42. The power comes 2^100 times too large, so that it is normal. */
typedef struct {
    double raised_power;
    Wide rest;
} Exponential;

/* exp t, for -770 < t.hi < 600. `t.lo` may be as large as a few ulp. */
INLINE Exponential exponential(Wide t) {
    double shifted = fused(t.hi, 1 / LN2_HI, INTEGER_SHIFT), minus_k = INTEGER_SHIFT - shifted;
    double r = fused(minus_k, LN2_HI, t.hi), r_lo = fused(minus_k, LN2_LO, t.lo);
    double higher = r * r * polynomial(EXP_FIT, EXP_TERMS, r);
    Exponential result;
    result.raised_power = from_bits(to_bits(0x1p100) + (to_bits(shifted) << 52));
    result.rest = pair(r, fused(r_lo, 1 + (r + higher), higher));
    return result;
}

/* The high part is within 0.7 ulp. */
INLINE Wide wide_value_of(Exponential e) {
    Wide sum = normalised(1, e.rest.hi);
    sum = normalised(sum.hi, sum.lo + e.rest.lo);
    return pair(sum.hi * e.raised_power * 0x1p-100, sum.lo * e.raised_power * 0x1p-100);
}

INLINE double value_of(Exponential e) { return wide_value_of(e).hi; }

/* 1 - exp t, for -700 < t <= 0, within 0.9 ulp. */
INLINE double complement_of(Exponential e) {
    double power = e.raised_power * 0x1p-100;
    Wide head = normalised(1, -power), sum = exact_sum(head.hi, -power * e.rest.hi);
    return sum.hi + fused(-power, e.rest.lo, sum.lo + head.lo);
}

/* A quotient with one division. Its low part may be as large as two ulp. */
INLINE Wide quotient(Wide top, double bottom) {
    double inverse = 1 / bottom, hi = top.hi * inverse;
    Wide back = exact_product(hi, bottom);
    return pair(hi, ((top.hi - back.hi) - back.lo + top.lo) * inverse);
}

/* A probability beside its complement. Only the smaller of the two doubles is exact. */
INLINE Wide exact_tail(double tail, double other) {
    Wide rest = normalised(1, -other);
    return pair(tail <= other ? tail : rest.hi, tail <= other ? 0 : rest.lo);
}

/* Within 2e-7, for |t| < 700. */
INLINE double rough_exp(double t) {
    static const double series[] = {1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1, 1};
    double shifted = fused(t, 1 / LN2_HI, INTEGER_SHIFT);
    double rest = fused(INTEGER_SHIFT - shifted, LN2_HI, t);
    return from_bits(to_bits(polynomial(series, 7, rest)) + (to_bits(shifted) << 52));
}

/* The power of 2 nearest to a normal v > 0: its exponent, and its inverse. */
INLINE double nearest_exponent(double v, double *inverse_power) {
    uint64_t biased = to_bits(v * SQRT2_HI) >> 52;
    *inverse_power = from_bits((2 * 1023 - biased) << 52);
    return from_bits(to_bits(INTEGER_SHIFT) + biased) - (INTEGER_SHIFT + 1023);
}

/* Both logarithms sum log m = 2 atanh s, for s = (m - 1) / (m + 1). This one is within 1e-9. */
INLINE double rough_log(double v) {
    double inverse_power, exponent = nearest_exponent(v, &inverse_power), m = v * inverse_power;
    double s = (m - 1) / (m + 1);
    double rest = s * s * polynomial(ATANH_SERIES + ATANH_TERMS - 4, 4, s * s);
    return fused(exponent, LN2_HI, s * (2 + rest));
}

/* Within 2^-58, and within 2^-56 of itself near v = 1. */
INLINE Wide precise_log(Wide v) {
    double inverse_power, exponent = nearest_exponent(v.hi, &inverse_power);
    Wide above_one = normalised(v.hi * inverse_power - 1, v.lo * inverse_power);
    Wide sum = normalised(2, above_one.hi);
    Wide s = wide_divide(above_one, pair(sum.hi, sum.lo + above_one.lo));
    double square = s.hi * s.hi;
    double rest = square * fused(s.hi, polynomial(ATANH_SERIES, ATANH_TERMS, square), 2 * s.lo);
    Wide total = normalised(exponent * LN2_HI, 2 * s.hi);
    return pair(total.hi, total.lo + (fused(exponent, LN2_LO, 2 * s.lo) + rest));
}

/* log(a / b) for normal doubles whose ratio is one too, with a single division. Subtracting the
 * bits gives an e with a / (b 2^e) within 2^0.59 of 1. Then |s| < 0.201, and the terms left out are
 * below 1e-17. Nothing is fused, so every instruction set gives the same bits. */
INLINE double log_of_ratio(double a, double b) {
    uint64_t biased = (to_bits(a) - to_bits(b) + to_bits(1.5)) >> 52;
    double scaled = from_bits(to_bits(b) + (biased << 52) - to_bits(1));
    double exponent = from_bits(to_bits(INTEGER_SHIFT) + biased) - (INTEGER_SHIFT + 1023);
    double s = (a - scaled) / (a + scaled), y = s * s, yy = y * y;
    /* c[-k] multiplies y^k. Two chains halve the wait. */
    const double *c = ATANH_SERIES + ATANH_TERMS;
    double even = c[-4] + yy * (c[-6] + yy * (c[-8] + yy * c[-10]));
    double odd = c[-1] + yy * (c[-3] + yy * (c[-5] + yy * (c[-7] + yy * c[-9])));
    return exponent * (LN2_HI + LN2_LO) + s * (2 + yy * (c[-2] + yy * even) + y * odd);
}
