/* Two lanes, on any 64-bit Arm. */
#pragma once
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
INLINE Vector multiply_halves(Vector a, Vector b) {
    return vreinterpretq_f64_u64(vmull_u32(vmovn_u64(BITS(a)), vmovn_u64(BITS(b))));
}
#define shift_left(v, by) vreinterpretq_f64_u64(vshlq_n_u64(BITS(v), by))
#define shift_right(v, by) vreinterpretq_f64_u64(vshrq_n_u64(BITS(v), by))
INLINE Vector add_bits(Vector a, Vector b) { return vreinterpretq_f64_u64(vaddq_u64(BITS(a), BITS(b))); }
INLINE Vector xor_bits(Vector a, Vector b) { return vreinterpretq_f64_u64(veorq_u64(BITS(a), BITS(b))); }
INLINE void load_pairs(const double *const *from, int at, Vector *first, Vector *second) {
    *first = vzip1q_f64(load(from[0] + at), load(from[1] + at));
    *second = vzip2q_f64(load(from[0] + at), load(from[1] + at));
}
#define gather(from, at) vcombine_f64(vld1_f64(from + (at)[0]), vld1_f64(from + (at)[1]))
