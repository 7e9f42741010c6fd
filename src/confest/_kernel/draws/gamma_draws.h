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

/* Proposes a draw for each row, and lists those that the quick test can't accept:
 * z is under the layer above, and R <= 1 / (4 min(1, 1 + t)). */
static void propose_gammas(Tries *tries, const double *shapes, int count, double *gammas) {
    uint16_t *end = tries->doubtful.positions;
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
        int sure = less(multiply(zt, zt), multiply(room, minimum(root, one))) &
                   less(clear_bits(broadcast(-0.0), z), inner);
        end = append_lanes(end, sure ^ ALL_LANES, i * IN_EACH_QUARTER);
    }
    while (end > tries->doubtful.positions && end[-1] >= count) end--;
    tries->doubtful.count = (int)(end - tries->doubtful.positions);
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

/* The inputs are readable, and valid, up to a multiple of two vectors. */
static void draw_gammas(const RoundKeys *keys, const uint64_t *positions, const double *shapes,
                        int count, uint32_t stream, double *gammas) {
    ALIGNED uint64_t left_positions[DRAW_ROOM];
    ALIGNED double left_shapes[DRAW_ROOM], again[DRAW_ROOM];
    uint16_t rows[DRAW_ROOM];
    Tries tries;
    for (uint32_t attempt = 0; count; attempt++) {
        double *drawn = attempt ? again : gammas;
        random_words(keys, positions, count, stream, attempt, tries.normal_bits, tries.uniform_bits);
        propose_gammas(&tries, shapes, count, drawn);
        if (tries.doubtful.count) judge_gammas(&tries, shapes, drawn);
        for (int k = 0; attempt && k < count; k++) gammas[rows[k]] = again[k];
        count = tries.doubtful.count;
        for (int k = 0; k < count; k++) {
            uint16_t i = tries.doubtful.positions[k];
            rows[k] = attempt ? rows[i] : i;
            left_positions[k] = positions[i], left_shapes[k] = shapes[i];
        }
        for (int k = 0; k < 2 * LANES; k++) left_positions[count + k] = 0, left_shapes[count + k] = 1;
        positions = left_positions, shapes = left_shapes;
    }
}
