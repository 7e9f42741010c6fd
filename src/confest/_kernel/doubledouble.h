/* Numbers held as the unevaluated sum of two doubles; long double is no wider than double on
 * Windows and Apple silicon. Nothing here branches, so the SIMD code uses it too. */
#pragma once
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "inline.h"

typedef struct {
    double hi, lo;
} Wide;

INLINE uint64_t to_bits(double value) { uint64_t bits; memcpy(&bits, &value, 8); return bits; }
INLINE double from_bits(uint64_t bits) { double value; memcpy(&value, &bits, 8); return value; }

INLINE Wide pair(double hi, double lo) { Wide result = {hi, lo}; return result; }
INLINE Wide wide(double value) { return pair(value, 0); }
INLINE Wide negated(Wide a) { return pair(-a.hi, -a.lo); }

INLINE Wide normalised(double large, double small) {
    double total = large + small;
    return pair(total, small - (total - large));
}

INLINE Wide exact_sum(double a, double b) {
    double total = a + b, from_b = total - a;
    return pair(total, (a - (total - from_b)) + (b - from_b));
}

/* Masking cannot overflow, as Veltkamp's multiplication would. */
INLINE double leading_half(double value) { return from_bits(to_bits(value) >> 27 << 27); }

#if defined(CONFEST_AVX2) || defined(CONFEST_AVX512) || defined(__aarch64__) || \
    defined(_M_ARM64)
INLINE double fused(double a, double b, double c) { return fma(a, b, c); }
INLINE Wide exact_product(double a, double b) { return pair(a * b, fma(a, b, -(a * b))); }
#else
INLINE double fused(double a, double b, double c) { return a * b + c; }
INLINE Wide exact_product(double a, double b) {
    double a1 = leading_half(a), b1 = leading_half(b), a2 = a - a1, b2 = b - b1, product = a * b;
    return pair(product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2);
}
#endif

INLINE Wide wide_add(Wide a, Wide b) {
    Wide total = exact_sum(a.hi, b.hi);
    return normalised(total.hi, total.lo + (a.lo + b.lo));
}

INLINE Wide wide_subtract(Wide a, Wide b) { return wide_add(a, negated(b)); }

INLINE Wide wide_scale(Wide a, double factor) {
    Wide product = exact_product(a.hi, factor);
    return pair(product.hi, fused(a.lo, factor, product.lo));
}

INLINE Wide wide_multiply(Wide a, Wide b) {
    Wide product = exact_product(a.hi, b.hi);
    return pair(product.hi, fused(a.lo, b.hi, fused(a.hi, b.lo, product.lo)));
}

INLINE Wide wide_divide(Wide a, Wide b) {
    double quotient = a.hi / b.hi;
    Wide back = wide_scale(b, quotient);
    return pair(quotient, ((a.hi - back.hi) - back.lo + a.lo) / b.hi);
}

INLINE double polynomial(const double *falling, int terms, double x) {
    double value = falling[0];
    UNROLL for (int k = 1; k < terms; k++) value = fused(value, x, falling[k]);
    return value;
}
