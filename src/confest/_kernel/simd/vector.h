/* One vector of doubles, for each instruction set. `less` and `at_most` give a bit a lane, clear for
 * NaN. The `unless_` comparisons set every bit of a lane that fails, as NaN does.
 * `clear_bits(a, b)` is b without the bits of a. `multiply_halves` gives the 64-bit product of the
 * lanes' low 32 bits. */
#pragma once
#include <math.h>
#include <string.h>

#include "doubledouble.h"
#include "simd/block.h"

/* Adding this to a whole number below it leaves that number in the low bits. */
#define TWO_TO_52 4503599627370496.0

#if defined(CONFEST_AVX512)
#include "simd/vector_avx512.h"
#elif defined(CONFEST_AVX2)
#include "simd/vector_avx2.h"
#elif defined(CONFEST_X86_64)
#include "simd/vector_sse2.h"
#elif defined(__aarch64__) || defined(_M_ARM64)
#include "simd/vector_neon.h"
#else
#include "simd/vector_scalar.h"
#endif
