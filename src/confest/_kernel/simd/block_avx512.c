/* The block code for AVX-512. With CONFEST_EMULATE_AVX512, SIMDe's headers turn its instructions
 * into AVX2, so that a machine without them can test it. */
#include "simd/block.h"

#ifdef CONFEST_X86_64
#include <math.h>
#include <string.h>

#ifdef CONFEST_EMULATE_AVX512
#pragma GCC target("avx2,fma")
#define SIMDE_X86_AVX2_NATIVE
#define SIMDE_X86_FMA_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#include <immintrin.h>
#if defined(__clang__)
/* clang 14 takes one attribute a push. */
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq,avx512vl"))), \
                             apply_to = function)
#pragma clang attribute push(__attribute__((min_vector_width(512))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx2,fma,avx512f,avx512dq,avx512vl,prefer-vector-width=512")
#endif
#endif

#define CONFEST_AVX512
#include "simd/block_path.h"

#if defined(__clang__) && !defined(CONFEST_EMULATE_AVX512)
#pragma clang attribute pop
#pragma clang attribute pop
#endif

const BlockPath confest_avx512_path = BLOCK_PATH(SIMD_NAME);
#endif
