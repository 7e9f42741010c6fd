/* The steps that the general solver and the batched one share. None of them branches.
 *
 * Both solve log I_x(a, b) = log p for t = logit x. With y = 1 - x, gap = a y - b x. */
#pragma once
#include "coefficients.h"
#include "doubledouble.h"

/* A step below this many local length scales leaves an error under 2^-56. */
#define LAST_STEP 1.5e-3
/* Below this many, the series of `refined_step` improves on Newton's step. */
#define REFINABLE_STEP 0.7
/* Where (a + b + 1) x is below this, I_x is x^a / (a B) to every digit. */
#define POWER_LAW_LIMIT 0x1p-60
/* A term that is this small a part of its sum ends it. */
#define NEGLIGIBLE 0x1p-56

/* The size of the normal quantile of a tail in (0, 1/2], within 2e-6. */
INLINE double rough_deviate(double log_tail) {
    double t = sqrt(-2 * log_tail);
    return t - polynomial(NORMAL_FIT, NORMAL_TERMS, 1 / sqrt(t) - NORMAL_MIDDLE);
}

/* log Gamma(z) - (z - 1/2) log z + z - log(2 pi) / 2, given 1 / z <= 1. */
INLINE double fitted_remainder(double inverse) {
    return inverse * polynomial(STIRLING_FIT, STIRLING_TERMS, inverse - 0.5);
}

/* log Gamma(1 + c) for c in [0, 1], with the last steps of Horner's rule in double-double. */
INLINE Wide log_gamma_above_one(double c) {
    enum { FIRST = LOG_GAMMA_TERMS - LOG_GAMMA_WIDE_TERMS };
    Wide offset = exact_sum(c, -0.5), value = wide(polynomial(LOG_GAMMA_FIT, FIRST, offset.hi));
    UNROLL for (int k = 0; k < LOG_GAMMA_WIDE_TERMS; k++)
        value = wide_add(wide_multiply(value, offset), pair(LOG_GAMMA_FIT[FIRST + k], LOG_GAMMA_LOWS[k]));
    return wide_scale(value, c);
}

/* Whether the root is near power_x, that of the power law x^a / (a B) = p, and a guess if so. */
INLINE int is_near_power_law(double a, double b, double z, double power_x) {
    return (power_x * (a + b) < 0.25 * (a + 1)) & (a < 4 * z * z + 3);
}

INLINE double corrected_power_law(double a, double b, double power_x) {
    double first = power_x * (b - 1) / (a + 1);
    double second = (a * a + 3 * a * b - a + 5 * b - 4) / ((a + 1) * (a + 2));
    return power_x * (1 + first + 0.5 * power_x * first * second);
}

/* x^a y^b / (B(a, b) I_x(a, b)) is a continued fraction for gap > -1: the even part of
 * DLMF 8.17.22. Written in the gap, it has no cancellation near x = 1. Steed's method turns it into
 * a sum of shrinking terms, so only the first needs extra precision. */
INLINE Wide first_term(double a, Wide gap) {
    return wide_divide(wide_scale(wide_add(gap, wide(1)), a), exact_sum(a, 1));
}

typedef struct {
    double term, ratio, inverse; /* inverse is 1 / (a + 2 n + 1) */
} Steed;

INLINE Steed before_later_terms(double a) { Steed state = {0, 0, 1 / (a + 1)}; return state; }

INLINE Steed next_term(Steed last, double n, double a, double b, double x, double y, double gap) {
    double spread = n * ((b - n) * x) * last.inverse;
    double numerator = (a + (n - 1)) * last.inverse * ((a + b + (n - 1)) * x) * spread;
    Steed next;
    next.inverse = 1 / (a + (2 * n + 1));
    double denominator = fused((a + n) * next.inverse, fused(n, 1 + y, gap + 1), n + spread);
    next.ratio = 1 / fused(numerator, last.ratio, denominator);
    next.term = numerator * next.ratio * ((n == 1) - last.ratio * last.term);
    return next;
}

/* A step in local length scales. `spread` is (a + b) x y. */
INLINE double step_size(double step, double slope, double gap, double spread) {
    double curvature = 2 * slope * slope;
    return fabs(step) * (1 + fabs(gap - slope) + sqrt(spread < curvature ? spread : curvature));
}

/* Halley's correction to Newton's step, and the three terms after it.
 *
 * The slope s obeys s' = s (gap - s), with gap' = -spread and spread' = spread skew, which gives
 * its Taylor series; this is the reversion of its integral. */
INLINE double refined_step(double newton, double slope, double gap, double spread, double skew) {
    double d0 = gap - slope;
    double d1 = -spread - slope * d0;
    double s2 = (d0 * d0 + d1) * 0.5;
    double d2 = -0.5 * spread * skew - slope * s2;
    double s3 = (s2 * d0 + d0 * d1 + d2) * (1.0 / 3);
    double d3 = spread * (1 - 3 * skew * skew) * (1.0 / 12) - slope * s3;
    double s4 = (s3 * d0 + s2 * d1 + d0 * d2 + d3) * 0.25;
    double c2 = d0 * 0.5, c3 = s2 * (1.0 / 3), c4 = s3 * 0.25, c5 = s4 * 0.2, square = c2 * c2;
    double fifth = 14 * square * square - 21 * square * c3 + 6 * c2 * c4 + 3 * c3 * c3 - c5;
    double fourth = 5 * c2 * (c3 - square) - c4;
    double series[] = {fifth, fourth, 2 * square - c3, -c2, 1};
    return newton * polynomial(series, 5, newton);
}

/* What x gains when its odds are multiplied by 1 + growth. */
INLINE double change_in_x(double x, double y, double growth) {
    return x * y * growth / (1 + x * growth);
}
