/* A call for draws from the posteriors, one a row. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const void *data; /* contiguous doubles, or int64 */
    int is_integer, is_single;
} DrawColumn;

typedef struct {
    DrawColumn columns[4]; /* the two counts, then the prior */
    int is_gamma;
    uint64_t key, first_position;
    const uint64_t *positions; /* NULL if they are consecutive */
    double *out;
} Draws;
