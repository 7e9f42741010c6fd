/* Two lanes, on any x86-64. */
#pragma once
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
INLINE Vector multiply_halves(Vector a, Vector b) {
    return _mm_castsi128_pd(_mm_mul_epu32(_mm_castpd_si128(a), _mm_castpd_si128(b)));
}
#define shift_left(v, by) _mm_castsi128_pd(_mm_slli_epi64(_mm_castpd_si128(v), by))
#define shift_right(v, by) _mm_castsi128_pd(_mm_srli_epi64(_mm_castpd_si128(v), by))
INLINE Vector add_bits(Vector a, Vector b) {
    return _mm_castsi128_pd(_mm_add_epi64(_mm_castpd_si128(a), _mm_castpd_si128(b)));
}
INLINE void load_pairs(const double *const *from, int at, Vector *first, Vector *second) {
    *first = _mm_unpacklo_pd(load(from[0] + at), load(from[1] + at));
    *second = _mm_unpackhi_pd(load(from[0] + at), load(from[1] + at));
}
#define gather(from, at) _mm_set_pd(from[(at)[1]], from[(at)[0]])
