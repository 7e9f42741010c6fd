/* Gamma draws for shapes of 1 or more, by the method of Marsaglia and Tsang (2000).
 *
 * With d = shape - 1/3, a normal z and t = z / sqrt(9 d), the draw is d (1 + t)^3, kept with
 * probability exp(-z^2 t^2 R / 3), where R is the integral of s^3 / (1 + t s) over [0, 1].
 * z comes from a ziggurat, and one uniform number decides both rejections. */
#pragma once
#include "draws/philox.h"
#include "draws/ziggurat.h"
#include "simd/block_math.h"
#include "simd/block_routes.h"

enum { DRAW_BLOCK = 256, DRAW_ROOM = DRAW_BLOCK + BLOCK_PADDING };

/* One try for each of several rows. */
typedef struct {
    ALIGNED uint64_t normal_bits[DRAW_ROOM], uniform_bits[DRAW_ROOM];
    Positions doubtful;
} Tries;

/* Subtracted from a number in [1, 2), this leaves one that is symmetric about 0, when doubled. */
#define MIDDLE_OF_FRACTIONS (3 - 0x1p-52)

INLINE size_t layer_of(uint64_t bits) { return bits >> (64 - LAYER_BITS); }

/* Lists the rows below `count` whose bit is set, in a mask for each vector, once it is flipped. */
INLINE void list_lanes(const uint8_t *masks, int flip, int count, Positions *list) {
    uint16_t *end = list->positions;
    for (int i = 0; i < count; i += LANES) end = append_lanes(end, *masks++ ^ flip, i * IN_EACH_QUARTER);
    while (end > list->positions && end[-1] >= count) end--;
    list->count = (int)(end - list->positions);
}

/* Proposes a draw for each row, and lists those that the quick test can't accept:
 * z is under the layer above, and R <= 1 / (4 min(1, 1 + t)). */
static void propose_gammas(Tries *tries, const double *shapes, int count, double *gammas) {
    uint8_t sure[DRAW_BLOCK], *next = sure;
    Vector one = broadcast(1);
    for (int i = 0; i < count; i += LANES) {
        const double *layers[LANES];
        UNROLL for (int k = 0; k < LANES; k++)
            layers[k] = LAYER_WIDTHS + layer_of(tries->normal_bits[i + k]);
        Vector width, inner;
        load_pairs(layers, 0, &width, &inner);
        Vector across = multiply_add(ones_to_twos(tries->normal_bits + i), broadcast(2),
                                     broadcast(-MIDDLE_OF_FRACTIONS));
        Vector z = multiply(across, width), d = subtract(load(shapes + i), broadcast(1. / 3));
        Vector t = divide(z, multiply(square_root(d), broadcast(3))), root = add(one, t);
        store(gammas + i, multiply(multiply(d, root), multiply(root, root)));
        Vector zt = multiply(z, t);
        Vector room = multiply_add(ones_to_twos(tries->uniform_bits + i), broadcast(12), broadcast(-12));
        *next++ = (uint8_t)(less(multiply(zt, zt), multiply(room, minimum(root, one))) &
                            less(clear_bits(broadcast(-0.0), z), inner));
    }
    list_lanes(sure, ALL_LANES, count, &tries->doubtful);
}

INLINE double exp_of_negative(double v) { return value_of(exponential(wide(larger_of(v, -760)))); }

/* The logarithm of the probability of keeping t > -1. The closed form cancels for a small t. */
INLINE double log_acceptance(double z, double t, double d) {
    static const double series[] = {1. / 12, -1. / 11, 1. / 10, -1. / 9, 1. / 8,
                                    -1. / 7, 1. / 6,   -1. / 5, 1. / 4};
    double root = 1 + t, s = root - 1;
    double far = 3 * d * (log_of_ratio(root, 1) - s * (1 - s * (0.5 - s * (1. / 3))));
    double near = z * z * t * t * polynomial(series, 9, t) * (-1. / 3);
    return fabs(t) < 1. / 32 ? near : far;
}

/* The full test of the doubtful rows. Those that it rejects stay on the list. */
static void judge_gammas(Tries *tries, const double *shapes, double *gammas) {
    ALIGNED double z[DRAW_ROOM], d[DRAW_ROOM], width[DRAW_ROOM], uniform[DRAW_ROOM];
    ALIGNED double excess[DRAW_ROOM], drawn[DRAW_ROOM];
    Positions *list = &tries->doubtful;
    int count = list->count, padded = (count + LANES - 1) & -LANES;
    pad(list);
    for (int k = 0; k < padded; k++) {
        int i = list->positions[k];
        size_t layer = layer_of(tries->normal_bits[i]);
        double across = 2 * one_to_two(tries->normal_bits[i]) - MIDDLE_OF_FRACTIONS;
        width[k] = LAYER_WIDTHS[layer], z[k] = across * width[k], d[k] = shapes[i] - 1. / 3;
        uniform[k] = 2 - one_to_two(tries->uniform_bits[i]);
        if (layer) continue;
        /* The base has no wedge. Past its edge, it stands for an exponential tail. */
        double edge = LAYER_WIDTHS[1], outside = (1 - fabs(across)) * width[k] * edge;
        if (outside < 1) {
            double beyond = log_of_ratio(1, outside) / edge;
            z[k] = copysign(edge + beyond, across);
            uniform[k] /= exp_of_negative(-0.5 * beyond * beyond);
        }
        width[k] = 0;
    }
    for (int i = 0; i < padded; i += LANES) for (int k = i; k < i + LANES; k++) {
        double t = z[k] / (sqrt(d[k]) * 3), root = 1 + t, w = width[k];
        /* The share of the layer's height that is under the density at z. */
        double under = (exp_of_negative(-0.5 * z[k] * z[k]) - exp_of_negative(-0.5 * w * w)) *
                       (w * (1 / LAYER_AREA));
        double kept = exp_of_negative(log_acceptance(z[k], t, d[k]));
        kept *= w > 0 ? smaller_of(under, 1) : 1;
        excess[k] = root > 0 ? uniform[k] - kept : 1;
        drawn[k] = d[k] * root * (root * root);
    }
    int rejected = 0;
    for (int k = 0; k < count; k++) {
        uint16_t i = list->positions[k];
        gammas[i] = drawn[k];
        list->positions[rejected] = i;
        rejected += excess[k] > 0;
    }
    list->count = rejected;
}

/* Packs the listed rows, which may be in place, and fills the last vectors. */
INLINE void pack_rows(const Positions *list, const uint64_t *positions, const double *shapes,
                      uint64_t *packed_positions, double *packed_shapes) {
    int count = list->count;
    for (int k = 0; k < count; k++) {
        packed_positions[k] = positions[list->positions[k]];
        packed_shapes[k] = shapes[list->positions[k]];
    }
    for (int k = 0; k < 2 * LANES; k++) packed_positions[count + k] = 0, packed_shapes[count + k] = 1;
}

static void draw_by_rejection(const Generator *generator, const uint64_t *positions, const double *shapes,
                              int count, uint32_t stream, double *gammas) {
    ALIGNED uint64_t left_positions[DRAW_ROOM];
    ALIGNED double left_shapes[DRAW_ROOM], again[DRAW_ROOM];
    uint16_t rows[DRAW_ROOM];
    Tries tries;
    for (uint32_t attempt = 0; count; attempt++) {
        double *drawn = attempt ? again : gammas;
        random_words(generator, positions, count, stream, attempt, tries.normal_bits, tries.uniform_bits);
        propose_gammas(&tries, shapes, count, drawn);
        if (tries.doubtful.count) judge_gammas(&tries, shapes, drawn);
        for (int k = 0; attempt && k < count; k++) gammas[rows[k]] = again[k];
        count = tries.doubtful.count;
        const uint16_t *rejected = tries.doubtful.positions;
        for (int k = 0; k < count; k++) rows[k] = attempt ? rows[rejected[k]] : rejected[k];
        pack_rows(&tries.doubtful, positions, shapes, left_positions, left_shapes);
        positions = left_positions, shapes = left_shapes;
    }
}

/* -log U for U in (0, 1), as 2 atanh s less a multiple of log 2. Two short loops overlap best. */
static void to_exponentials(const uint64_t *words, int count, double *restrict out) {
    ALIGNED double s[DRAW_ROOM];
    for (int i = 0; i < count; i++) {
        double u = one_to_two(words[i]) - (1 - 0x1p-53), inverse_power;
        out[i] = nearest_exponent(u, &inverse_power);
        s[i] = fused(-u, inverse_power, 1) / fused(u, inverse_power, 1);
    }
    const double *c = ATANH_SERIES + ATANH_TERMS; /* c[-k] multiplies s^(2 k + 1) */
    for (int i = 0; i < count; i++) {
        double y = s[i] * s[i], yy = y * y;
        double even = fused(fused(fused(fused(c[-8], yy, c[-6]), yy, c[-4]), yy, c[-2]), yy, 2);
        double odd = fused(fused(fused(fused(c[-9], yy, c[-7]), yy, c[-5]), yy, c[-3]), yy, c[-1]);
        out[i] = fused(s[i], fused(odd, y, even), out[i] * -(LN2_HI + LN2_LO));
    }
}

static void draw_exponentials(const Generator *generator, const uint64_t *positions, int count,
                              uint32_t stream, double *restrict gammas) {
    ALIGNED uint64_t words[DRAW_ROOM], unused[DRAW_ROOM];
    random_words(generator, positions, count, stream, 0, words, unused);
    to_exponentials(words, count, gammas);
}

/* A shape of 1 needs no rejection. The commoner kind of row is drawn in place, and the other is
 * packed, which changes no bits. The inputs are valid up to a multiple of two vectors. */
static void draw_gammas(const Generator *generator, const uint64_t *positions, const double *shapes,
                        int count, uint32_t stream, double *gammas) {
    ALIGNED uint64_t rare_positions[DRAW_ROOM];
    ALIGNED double rare_shapes[DRAW_ROOM], drawn[DRAW_ROOM];
    uint8_t units[DRAW_BLOCK];
    Positions rare;
    int64_t found = 0;
    for (int i = 0; i < count; i++) found += to_bits(shapes[i]) == to_bits(1);
    int mostly_units = 2 * found > count;
    if (mostly_units) draw_exponentials(generator, positions, count, stream, gammas);
    else draw_by_rejection(generator, positions, shapes, count, stream, gammas);
    if (found == 0 || found == count) return;
    for (int k = 0; k * LANES < count; k++)
        units[k] = (uint8_t)at_most(load(shapes + k * LANES), broadcast(1));
    list_lanes(units, mostly_units ? ALL_LANES : 0, count, &rare);
    pack_rows(&rare, positions, shapes, rare_positions, rare_shapes);
    if (mostly_units) draw_by_rejection(generator, rare_positions, rare_shapes, rare.count, stream, drawn);
    else draw_exponentials(generator, rare_positions, rare.count, stream, drawn);
    for (int k = 0; k < rare.count; k++) gammas[rare.positions[k]] = drawn[k];
}
