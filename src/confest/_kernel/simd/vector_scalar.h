/* One lane, for any other CPU. */
#pragma once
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
INLINE Vector multiply_halves(Vector a, Vector b) {
    return from_bits((to_bits(a) & UINT32_MAX) * (to_bits(b) & UINT32_MAX));
}
#define shift_left(v, by) from_bits(to_bits(v) << (by))
#define shift_right(v, by) from_bits(to_bits(v) >> (by))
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
