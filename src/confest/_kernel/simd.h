/* One vector of doubles, for each instruction set. `less` and `at_most` give a bit a lane, clear for
 * NaN. The `unless_` comparisons set every bit of a lane that fails, as NaN does.
 * `clear_bits(a, b)` is b without the bits of a. */
#pragma once
#include <math.h>
#include <string.h>

#include "block.h"
#include "doubledouble.h"

/* Adding this to a whole number below it leaves that number in the low bits. */
#define TWO_TO_52 4503599627370496.0

#if defined(CONFEST_AVX2)
#include <immintrin.h>
#define SIMD_NAME "avx2"
enum { LANES = 4 };
typedef __m256d Vector;
#define broadcast _mm256_set1_pd
#define load _mm256_loadu_pd
#define store _mm256_storeu_pd
#define add _mm256_add_pd
#define subtract _mm256_sub_pd
#define multiply _mm256_mul_pd
#define divide _mm256_div_pd
#define square_root _mm256_sqrt_pd
#define minimum _mm256_min_pd
#define maximum _mm256_max_pd
#define multiply_add _mm256_fmadd_pd
#define and_bits _mm256_and_pd
#define clear_bits _mm256_andnot_pd
#define or_bits _mm256_or_pd
#define xor_bits _mm256_xor_pd
INLINE int less(Vector a, Vector b) { return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ)); }
INLINE int at_most(Vector a, Vector b) { return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ)); }
INLINE Vector unless_at_most(Vector a, Vector b) { return _mm256_cmp_pd(a, b, _CMP_NLE_UQ); }
INLINE Vector unless_equal(Vector a, Vector b) { return _mm256_cmp_pd(a, b, _CMP_NEQ_UQ); }
INLINE Vector if_less(Vector a, Vector b, Vector yes, Vector no) {
    return _mm256_blendv_pd(no, yes, _mm256_cmp_pd(a, b, _CMP_LT_OQ));
}
INLINE Vector add_bits(Vector a, Vector b) {
    return _mm256_castsi256_pd(_mm256_add_epi64(_mm256_castpd_si256(a), _mm256_castpd_si256(b)));
}
INLINE void load_pairs(const double *const *from, int at, Vector *first, Vector *second) {
    Vector even = _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(from[0] + at)),
                                       _mm_loadu_pd(from[2] + at), 1);
    Vector odd = _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(from[1] + at)),
                                      _mm_loadu_pd(from[3] + at), 1);
    *first = _mm256_unpacklo_pd(even, odd);
    *second = _mm256_unpackhi_pd(even, odd);
}
/* Not the gather instruction: it is slower than four loads on many CPUs. */
#define gather(from, at) _mm256_set_pd(from[(at)[3]], from[(at)[2]], from[(at)[1]], from[(at)[0]])

#elif defined(CONFEST_X86_64)
#include <emmintrin.h>
#define SIMD_NAME "sse2"
enum { LANES = 2 };
typedef __m128d Vector;
#define broadcast _mm_set1_pd
#define load _mm_loadu_pd
#define store _mm_storeu_pd
#define add _mm_add_pd
#define subtract _mm_sub_pd
#define multiply _mm_mul_pd
#define divide _mm_div_pd
#define square_root _mm_sqrt_pd
#define minimum _mm_min_pd
#define maximum _mm_max_pd
#define and_bits _mm_and_pd
#define clear_bits _mm_andnot_pd
#define or_bits _mm_or_pd
#define xor_bits _mm_xor_pd
#define unless_at_most _mm_cmpnle_pd
#define unless_equal _mm_cmpneq_pd
INLINE Vector multiply_add(Vector a, Vector b, Vector c) { return add(multiply(a, b), c); }
INLINE int less(Vector a, Vector b) { return _mm_movemask_pd(_mm_cmplt_pd(a, b)); }
INLINE int at_most(Vector a, Vector b) { return _mm_movemask_pd(_mm_cmple_pd(a, b)); }
INLINE Vector if_less(Vector a, Vector b, Vector yes, Vector no) {
    Vector mask = _mm_cmplt_pd(a, b);
    return _mm_or_pd(_mm_and_pd(mask, yes), _mm_andnot_pd(mask, no));
}
INLINE Vector add_bits(Vector a, Vector b) {
    return _mm_castsi128_pd(_mm_add_epi64(_mm_castpd_si128(a), _mm_castpd_si128(b)));
}
INLINE void load_pairs(const double *const *from, int at, Vector *first, Vector *second) {
    *first = _mm_unpacklo_pd(load(from[0] + at), load(from[1] + at));
    *second = _mm_unpackhi_pd(load(from[0] + at), load(from[1] + at));
}
#define gather(from, at) _mm_set_pd(from[(at)[1]], from[(at)[0]])

#elif defined(__aarch64__) || defined(_M_ARM64)
#include <arm_neon.h>
#define SIMD_NAME "neon"
enum { LANES = 2 };
typedef float64x2_t Vector;
#define broadcast vdupq_n_f64
#define add vaddq_f64
#define subtract vsubq_f64
#define multiply vmulq_f64
#define divide vdivq_f64
#define square_root vsqrtq_f64
#define minimum vminq_f64
#define maximum vmaxq_f64
#define BITS vreinterpretq_u64_f64
INLINE Vector load(const double *from) { Vector v; memcpy(&v, from, sizeof v); return v; }
INLINE void store(double *to, Vector v) { memcpy(to, &v, sizeof v); }
INLINE Vector multiply_add(Vector a, Vector b, Vector c) { return vfmaq_f64(c, a, b); }
INLINE int lanes_of(uint64x2_t mask) {
    return (int)((vgetq_lane_u64(mask, 0) & 1) | (vgetq_lane_u64(mask, 1) & 2));
}
INLINE int less(Vector a, Vector b) { return lanes_of(vcltq_f64(a, b)); }
INLINE int at_most(Vector a, Vector b) { return lanes_of(vcleq_f64(a, b)); }
INLINE Vector failing(uint64x2_t mask) {
    return vreinterpretq_f64_u32(vmvnq_u32(vreinterpretq_u32_u64(mask)));
}
INLINE Vector unless_at_most(Vector a, Vector b) { return failing(vcleq_f64(a, b)); }
INLINE Vector unless_equal(Vector a, Vector b) { return failing(vceqq_f64(a, b)); }
INLINE Vector and_bits(Vector a, Vector b) { return vreinterpretq_f64_u64(vandq_u64(BITS(a), BITS(b))); }
INLINE Vector clear_bits(Vector a, Vector b) { return vreinterpretq_f64_u64(vbicq_u64(BITS(b), BITS(a))); }
INLINE Vector or_bits(Vector a, Vector b) { return vreinterpretq_f64_u64(vorrq_u64(BITS(a), BITS(b))); }
INLINE Vector if_less(Vector a, Vector b, Vector yes, Vector no) {
    return vbslq_f64(vcltq_f64(a, b), yes, no);
}
INLINE Vector add_bits(Vector a, Vector b) { return vreinterpretq_f64_u64(vaddq_u64(BITS(a), BITS(b))); }
INLINE Vector xor_bits(Vector a, Vector b) { return vreinterpretq_f64_u64(veorq_u64(BITS(a), BITS(b))); }
INLINE void load_pairs(const double *const *from, int at, Vector *first, Vector *second) {
    *first = vzip1q_f64(load(from[0] + at), load(from[1] + at));
    *second = vzip2q_f64(load(from[0] + at), load(from[1] + at));
}
#define gather(from, at) vcombine_f64(vld1_f64(from + (at)[0]), vld1_f64(from + (at)[1]))

#else
#define SIMD_NAME "scalar"
enum { LANES = 1 };
typedef double Vector;
#define square_root sqrt
INLINE Vector load(const void *from) { Vector v; memcpy(&v, from, sizeof v); return v; }
INLINE void store(void *to, Vector v) { memcpy(to, &v, sizeof v); }
INLINE Vector broadcast(double value) { return value; }
INLINE Vector add(Vector a, Vector b) { return a + b; }
INLINE Vector subtract(Vector a, Vector b) { return a - b; }
INLINE Vector multiply(Vector a, Vector b) { return a * b; }
INLINE Vector divide(Vector a, Vector b) { return a / b; }
INLINE Vector minimum(Vector a, Vector b) { return a < b ? a : b; }
INLINE Vector maximum(Vector a, Vector b) { return a > b ? a : b; }
INLINE Vector multiply_add(Vector a, Vector b, Vector c) { return a * b + c; }
INLINE int less(Vector a, Vector b) { return a < b; }
INLINE int at_most(Vector a, Vector b) { return a <= b; }
INLINE Vector unless_at_most(Vector a, Vector b) { return from_bits(a <= b ? 0 : UINT64_MAX); }
INLINE Vector unless_equal(Vector a, Vector b) { return from_bits(a == b ? 0 : UINT64_MAX); }
INLINE Vector if_less(Vector a, Vector b, Vector yes, Vector no) { return a < b ? yes : no; }
INLINE Vector add_bits(Vector a, Vector b) { return from_bits(to_bits(a) + to_bits(b)); }
INLINE Vector and_bits(Vector a, Vector b) { return from_bits(to_bits(a) & to_bits(b)); }
INLINE Vector clear_bits(Vector a, Vector b) { return from_bits(~to_bits(a) & to_bits(b)); }
INLINE Vector or_bits(Vector a, Vector b) { return from_bits(to_bits(a) | to_bits(b)); }
INLINE Vector xor_bits(Vector a, Vector b) { return from_bits(to_bits(a) ^ to_bits(b)); }
INLINE void load_pairs(const double *const *from, int at, Vector *first, Vector *second) {
    *first = from[0][at];
    *second = from[0][at + 1];
}
#define gather(from, at) (from[(at)[0]])
#endif
