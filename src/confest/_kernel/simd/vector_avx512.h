/* Eight lanes, with AVX-512 F and DQ. Each lane does what an AVX2 lane does, so the bits agree. */
#pragma once

#define SIMD_NAME "avx512"
enum { LANES = 8 };
typedef __m512d Vector;
#define broadcast _mm512_set1_pd
#define load _mm512_loadu_pd
#define store _mm512_storeu_pd
#define add _mm512_add_pd
#define subtract _mm512_sub_pd
#define multiply _mm512_mul_pd
#define divide _mm512_div_pd
#define square_root _mm512_sqrt_pd
#define minimum _mm512_min_pd
#define maximum _mm512_max_pd
#define multiply_add _mm512_fmadd_pd
#define and_bits _mm512_and_pd
#define clear_bits _mm512_andnot_pd
#define or_bits _mm512_or_pd
#define xor_bits _mm512_xor_pd
INLINE int less(Vector a, Vector b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
INLINE int at_most(Vector a, Vector b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
INLINE Vector unless_at_most(Vector a, Vector b) {
    return _mm512_castsi512_pd(_mm512_movm_epi64(_mm512_cmp_pd_mask(a, b, _CMP_NLE_UQ)));
}
INLINE Vector unless_equal(Vector a, Vector b) {
    return _mm512_castsi512_pd(_mm512_movm_epi64(_mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ)));
}
INLINE Vector if_less(Vector a, Vector b, Vector yes, Vector no) {
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), no, yes);
}
INLINE Vector multiply_halves(Vector a, Vector b) {
    return _mm512_castsi512_pd(_mm512_mul_epu32(_mm512_castpd_si512(a), _mm512_castpd_si512(b)));
}
#define shift_left(v, by) _mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(v), by))
#define shift_right(v, by) _mm512_castsi512_pd(_mm512_srli_epi64(_mm512_castpd_si512(v), by))
INLINE Vector add_bits(Vector a, Vector b) {
    return _mm512_castsi512_pd(_mm512_add_epi64(_mm512_castpd_si512(a), _mm512_castpd_si512(b)));
}
INLINE __m256d load_two_pairs(const double *low, const double *high) {
    return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(low)), _mm_loadu_pd(high), 1);
}
INLINE Vector load_every_other_pair(const double *const *from, int at) {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(load_two_pairs(from[0] + at, from[2] + at)),
                              load_two_pairs(from[4] + at, from[6] + at), 1);
}
INLINE void load_pairs(const double *const *from, int at, Vector *first, Vector *second) {
    Vector even = load_every_other_pair(from, at), odd = load_every_other_pair(from + 1, at);
    *first = _mm512_unpacklo_pd(even, odd);
    *second = _mm512_unpackhi_pd(even, odd);
}
/* Not the gather instruction: microcode updates have made it slow on many of these CPUs. */
#define gather(from, at)                                                        \
    _mm512_set_pd(from[(at)[7]], from[(at)[6]], from[(at)[5]], from[(at)[4]], \
                  from[(at)[3]], from[(at)[2]], from[(at)[1]], from[(at)[0]])
#ifndef CONFEST_EMULATE_AVX512
/* Writes start + lane for each lane in the mask, as 16-bit numbers, and then filler up to eight. */
#define pack_positions(to, mask, start)                                                    \
    _mm_storeu_si128((__m128i *)(to),                                                      \
                     _mm_add_epi16(_mm256_cvtepi32_epi16(_mm256_maskz_compress_epi32(      \
                                       (__mmask8)(mask), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))), \
                                   _mm_set1_epi16((short)(start))))
#endif
