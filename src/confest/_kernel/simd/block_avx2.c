/* The block code for AVX2 with FMA. Pragmas choose the target, not compiler flags, so that one
 * command line also serves a macOS build for two architectures. MSVC needs neither. */
#include "simd/block.h"

#ifdef CONFEST_X86_64
#include <immintrin.h>
#include <math.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx2,fma")
#endif

#define CONFEST_AVX2
#include "simd/block_path.h"

#if defined(__clang__)
#pragma clang attribute pop
#endif

const BlockPath confest_avx2_path = BLOCK_PATH(SIMD_NAME);
#endif
