/* Four lanes, with FMA. */
#pragma once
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
INLINE Vector multiply_halves(Vector a, Vector b) {
    return _mm256_castsi256_pd(_mm256_mul_epu32(_mm256_castpd_si256(a), _mm256_castpd_si256(b)));
}
#define shift_left(v, by) _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(v), by))
#define shift_right(v, by) _mm256_castsi256_pd(_mm256_srli_epi64(_mm256_castpd_si256(v), by))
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
