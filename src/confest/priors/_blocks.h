/* Linear algebra on a block of rows or groups. A matrix of them has one line for each regressor.
 * Nothing is fused or reordered, so equal rows get equal bits, on every instruction set. */
#pragma once
#include <stddef.h>

#include "simd/block_math.h"

enum { BLOCK = 256, PARTIAL_SUMS = 16 };
typedef ptrdiff_t Size;

/* Unrolled first, a short loop would not vectorise. */
#if defined(__GNUC__) && !defined(__clang__)
#define KEEP_LOOP _Pragma("GCC unroll 4")
#else
#define KEEP_LOOP
#endif

#define EACH(k, count) for (Size k = 0; k < (count); k++)
#define EACH_BLOCK(start, count, size) \
    for (Size start = 0, count;        \
         count = (size) - start < BLOCK ? (size) - start : BLOCK, count > 0; start += BLOCK)

INLINE double clipped(double value, double least, double most) {
    return value < least ? least : value > most ? most : value;
}

INLINE double dot(const double *a, const double *b, Size count) {
    double partial[PARTIAL_SUMS] = {0}, total = 0;
    Size done = 0;
    for (; done + PARTIAL_SUMS <= count;
         done += PARTIAL_SUMS, a += PARTIAL_SUMS, b += PARTIAL_SUMS) {
        KEEP_LOOP EACH(k, PARTIAL_SUMS) partial[k] += a[k] * b[k];
    }
    if (done)
        EACH(k, PARTIAL_SUMS) total += partial[k];
    EACH(k, count - done) total += a[k] * b[k];
    return total;
}

INLINE void combine(const double *factors, Size width, const double *lines, Size stride, Size count,
                    double *restrict out) {
    EACH(k, count) out[k] = 0;
    EACH(i, width)
        EACH(k, count) out[k] += factors[i] * lines[i * stride + k];
}

/* The quadratic form of a symmetric matrix. */
INLINE void quadratic(const double *matrix, Size width, const double *lines, Size stride,
                      Size count, double *restrict out) {
    ALIGNED double before[BLOCK];
    EACH(k, count) out[k] = 0;
    EACH(i, width) {
        const double *line = lines + i * stride, diagonal = matrix[i * width + i];
        combine(matrix + i * width, i, lines, stride, count, before);
        EACH(k, count) out[k] += line[k] * (diagonal * line[k] + 2 * before[k]);
    }
}

/* In place, for a symmetric matrix with no eigenvalue below `least`, but for rounding. */
INLINE void invert(double *matrix, Size width, double least) {
    EACH(i, width) {
        double *line = matrix + i * width, inverse = 1 / larger_of(least, line[i]);
        line[i] = 1;
        EACH(k, width) line[k] *= inverse;
        EACH(j, width) {
            if (j == i) continue;
            double *other = matrix + j * width, factor = other[i];
            other[i] = 0;
            EACH(k, width) other[k] -= factor * line[k];
        }
    }
    EACH(i, width)
        EACH(j, i) matrix[j * width + i] = matrix[i * width + j];
}
