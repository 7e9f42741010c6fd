/* Philox4x32-7 (Salmon and others, 2011): 128 random bits as a function of a key and a counter.
 *
 * The counter is a row's position, a stream and an attempt. Each 32-bit word is the low half of a
 * lane, whose high half is ignored. */
#pragma once
#include "simd/vector.h"

enum { PHILOX_ROUNDS = 7 };

typedef struct {
    Vector first[PHILOX_ROUNDS], second[PHILOX_ROUNDS];
    /* The next block's two counts and results. Fetching them here hides the wait for memory. */
    const char *ahead[3];
} Generator;

INLINE Vector broadcast_bits(uint64_t bits) { return broadcast(from_bits(bits)); }

INLINE void spread_key(uint64_t key, Generator *generator) {
    for (uint32_t k = 0; k < PHILOX_ROUNDS; k++) {
        generator->first[k] = broadcast_bits((uint32_t)(key + k * 0x9E3779B9u));
        generator->second[k] = broadcast_bits((uint32_t)((key >> 32) + k * 0xBB67AE85u));
    }
}

/* Two words for each of `count` positions, and for those that fill the last vector. */
static void random_words(const Generator *generator, const uint64_t *positions, int count,
                         uint32_t stream, uint32_t attempt, uint64_t *first, uint64_t *second) {
    Vector m0 = broadcast_bits(0xD2511F53u), m1 = broadcast_bits(0xCD9E8D57u);
    for (int i = 0; i < count; i += 2 * LANES) {
        UNROLL for (int k = 0; k < 3; k++) UNROLL for (int at = 0; at < 2 * LANES; at += 8)
            PREFETCH(generator->ahead[k] + (i + at) * sizeof(double));
        Vector c0[2], c1[2], c2[2], c3[2]; /* two chains hide the latency of a product */
        UNROLL for (int j = 0; j < 2; j++) {
            c0[j] = load((const double *)positions + i + j * LANES);
            c1[j] = shift_right(c0[j], 32);
            c2[j] = broadcast_bits(stream), c3[j] = broadcast_bits(attempt);
        }
        UNROLL for (int k = 0; k < PHILOX_ROUNDS; k++) UNROLL for (int j = 0; j < 2; j++) {
            Vector p0 = multiply_halves(c0[j], m0), p1 = multiply_halves(c2[j], m1);
            Vector mask1 = xor_bits(c1[j], generator->first[k]);
            Vector mask0 = xor_bits(c3[j], generator->second[k]);
            if (k == PHILOX_ROUNDS - 1) { /* each product is already a pair of words */
                store((double *)first + i + j * LANES, xor_bits(p1, shift_left(mask1, 32)));
                store((double *)second + i + j * LANES, xor_bits(p0, shift_left(mask0, 32)));
            }
            c0[j] = xor_bits(shift_right(p1, 32), mask1), c1[j] = p1;
            c2[j] = xor_bits(shift_right(p0, 32), mask0), c3[j] = p0;
        }
    }
}

#define FRACTION_BITS ((UINT64_C(1) << 52) - 1)

/* Uniform on [1, 2), from the low 52 bits of a word. */
INLINE double one_to_two(uint64_t word) { return from_bits((word & FRACTION_BITS) | to_bits(1)); }

INLINE Vector ones_to_twos(const uint64_t *words) {
    return or_bits(and_bits(load((const double *)words), broadcast_bits(FRACTION_BITS)), broadcast(1));
}
