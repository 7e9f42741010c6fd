/* Posterior tails, a batch at a time; compiled once for each instruction set.
 *
 * A tail is exp(-deviance), times a modest factor, times a power series or over a continued
 * fraction. The deviance comes first, and often shows that the answer rounds to 0 or 1. Only the
 * gap, a y - b x, needs more than doubles. A gamma is a beta with a huge second shape. A row that
 * is invalid, extreme or slow is declined. No lane affects another. */
#pragma once
#include "simd/block.h"
#include "simd/block_math.h"
#include "simd/vector.h"
#include "steps.h"

#define TAIL_GAMMA_SHAPE 0x1p200
#define TAIL_LEAST_SHAPE 0x1p-30
#define TAIL_MOST_TOTAL 0x1p53
#define TAIL_LEAST_POINT 0x1p-60
/* A tail is below exp(-deviance), or that over the least point if the shapes were raised. */
#define DEVIANCE_FOR_ZERO 746
#define DEVIANCE_FOR_ONE 38
#define DEVIANCE_FOR_RAISING 50
/* The series serves where the geometric mean of its ratios is surely below this. */
#define SERIES_RATIO 0.35
#define SERIES_MEAN_INDEX 12.8 /* the geometric mean of 1 to SERIES_TERMS */
/* Subtraction from 1 leaves too few digits below this. */
#define LEAST_COMPLEMENT 0x1p-10

enum { SERIES_TERMS = 32, MOST_TAIL_TERMS = 400 };
enum { SETTLED = 0, BY_SERIES = 1, BY_FRACTION = 2 };

/* Lower tails of Beta(a, b) at x = 1 - y. The deviance is negated where the upper one is wanted. */
typedef struct {
    ALIGNED double a[TAIL_BATCH], b[TAIL_BATCH], x[TAIL_BATCH], y[TAIL_BATCH];
    double gap[TAIL_BATCH], deviance[TAIL_BATCH];
} Points;

INLINE double nan_unless(int holds) { return holds ? 0 : NAN; }

/* Stirling's formula is fitted from 1, so beside a smaller shape both are raised by 1. */
INLINE double raising(double a, double b) { return smaller_of(a, b) < 1 ? 1 : 0; }

/* The gap is NaN for a row that is declined. */
INLINE void place_tails(const TailRows *restrict rows, int count, const int gamma,
                        Points *restrict p) {
    for (int k = 0; k < count; k++) {
        double n = rows->n[k], x = rows->x[k], rate = rows->rate[k];
        double prior_a = rows->prior_a[k], prior_b = rows->prior_b[k];
        Wide a = exact_sum(x, prior_a);
        Wide total = gamma ? exact_sum(n, prior_b) : wide_add(exact_sum(prior_a, prior_b), wide(n));
        Wide expected = wide_scale(total, rate);
        double gap = (a.hi - expected.hi) + (a.lo - expected.lo);
        double b = gamma ? TAIL_GAMMA_SHAPE : (n - x) + prior_b;
        gap += nan_unless(x >= 0) + nan_unless(prior_a > 0);
        gap += nan_unless(smaller_of(a.hi, b) > TAIL_LEAST_SHAPE);
        if (gamma) {
            gap += nan_unless(n >= 0) + nan_unless(prior_b >= 0) + nan_unless((x > 0 ? n : 1) > 0);
            gap += nan_unless(larger_of(a.hi, expected.hi) < TAIL_MOST_TOTAL);
            gap += nan_unless(expected.hi > TAIL_LEAST_POINT);
        } else {
            gap += nan_unless(x <= n) + nan_unless(prior_b > 0) + nan_unless(total.hi < TAIL_MOST_TOTAL);
            gap += nan_unless(rate > TAIL_LEAST_POINT) + nan_unless(rate < 1);
        }
        p->a[k] = a.hi, p->b[k] = b, p->gap[k] = gap;
        p->x[k] = gamma ? expected.hi / TAIL_GAMMA_SHAPE : rate, p->y[k] = gamma ? 1 : 1 - rate;
    }
}

/* Adds one shape's part: shape (u - log(1 + u)) within a few ulp, where shape u is how far the
 * shape falls short of its share of a + b. Short loops overlap best. */
INLINE void add_deviances(Points *p, int count, const int of_a) {
    ALIGNED double shapes[TAIL_BATCH], v[TAIL_BATCH], s[TAIL_BATCH], rest[TAIL_BATCH];
    for (int k = 0; k < count; k++) {
        double raised = raising(p->a[k], p->b[k]), a = p->a[k] + raised, b = p->b[k] + raised;
        double gap = fused(raised, p->y[k] - p->x[k], p->gap[k]);
        double inverse = 1 / (shapes[k] = of_a ? a : b), u = (of_a ? -gap : gap) * inverse;
        v[k] = u, rest[k] = u > -0.5 ? 1 + u : (a + b) * (of_a ? p->x[k] : p->y[k]) * inverse;
    }
    for (int k = 0; k < count; k++) {
        double ratio = rest[k], inverse_power, exponent = nearest_exponent(ratio, &inverse_power);
        double mantissa = ratio * inverse_power, near = exponent == 0 ? v[k] : mantissa - 1;
        v[k] = near, s[k] = near / (2 + near);
        rest[k] = fused(-exponent, LN2_HI + LN2_LO, ratio - mantissa);
    }
    for (int k = 0; k < count; k++) {
        double square = s[k] * s[k], series = polynomial(ATANH_SERIES + 1, ATANH_TERMS - 1, square);
        double part = shapes[k] * fused(s[k], fused(-square, series, v[k]), rest[k]);
        p->deviance[k] = of_a ? part : p->deviance[k] + part;
    }
}

/* Positive where the series serves. The second limit keeps a small shape's complement large. */
INLINE double series_margin(double a, double b, double x) {
    double first = (a + b) * x, mean = fused(0.5 * (SERIES_TERMS - 1), x, first);
    return smaller_of(SERIES_RATIO * (a + SERIES_MEAN_INDEX) - mean, fused(4, a, 1) - first);
}

/* Mirrors each point whose upper tail is the one to sum, and answers the settled rows. */
static void route_tails(Points *restrict p, int count, int above, int64_t *restrict routes,
                        double *restrict tails) {
    const double wanted = above ? -1 : 1;
    for (int k = 0; k < count; k++) {
        double a = p->a[k], b = p->b[k], x = p->x[k], y = p->y[k], gap = p->gap[k];
        double raised = raising(a, b), deviance = fabs(p->deviance[k]);
        double below = series_margin(a, b, x), beyond = series_margin(b, a, y);
        double side = gap > raised * (x - y) ? 1 : -1;
        side = below > 0 ? 1 : side, side = beyond > 0 ? -1 : side;
        double limit = side == wanted ? DEVIANCE_FOR_ZERO : DEVIANCE_FOR_ONE;
        double route = larger_of(below, beyond) > 0 ? BY_SERIES : BY_FRACTION;
        route = (deviance < fused(raised, DEVIANCE_FOR_RAISING, limit)) & (gap == gap) ? route : SETTLED;
        routes[k] = (int64_t)(to_bits(route + INTEGER_SHIFT) & 3);
        double settled = side == wanted ? 0 : 1;
        tails[k] = gap == gap ? settled : NAN;
        p->a[k] = side > 0 ? a : b, p->b[k] = side > 0 ? b : a;
        p->x[k] = side > 0 ? x : y, p->y[k] = side > 0 ? y : x;
        p->gap[k] = side * gap, p->deviance[k] = side * wanted * deviance;
    }
}

/* Repeats the last entry of a list, so that loops over it take whole vectors. */
INLINE int pad_list(int *list, int count) {
    for (; count % LANES; count++) list[count] = list[count - 1];
    return count;
}

INLINE void copy_point(Points *to, int k, const Points *from, int at) {
    to->a[k] = from->a[at], to->b[k] = from->b[at], to->x[k] = from->x[at], to->y[k] = from->y[at];
    to->gap[k] = from->gap[at];
}

/* Both sums give I_x(a, b) over x^a y^b / B(a, b). This is DLMF 8.17.8, with one division. */
static void sum_power_series(const Points *restrict p, int count, double *restrict sums) {
    for (int k = 0; k < count; k++) {
        double a = p->a[k], x = p->x[k], first = (a + p->b[k]) * x, top = 1, bottom = 1;
        UNROLL for (int n = SERIES_TERMS - 1; n >= 0; n--) {
            bottom *= a + (n + 1);
            top = fused(fused(n, x, first), top, bottom);
        }
        sums[k] = top / (bottom * a);
    }
}

/* Rows leave after each round of terms, so that a slow one holds up no others. */
static void sum_fractions(const Points *restrict points, int count, double *restrict sums) {
    Points open;
    ALIGNED double sum[TAIL_BATCH], term[TAIL_BATCH], ratio[TAIL_BATCH], inverse[TAIL_BATCH];
    ALIGNED double found[TAIL_BATCH];
    int source[TAIL_BATCH], kept[TAIL_BATCH];
    for (int k = 0; k < count; k++) {
        copy_point(&open, k, points, k);
        source[k] = k, term[k] = ratio[k] = 0, inverse[k] = before_later_terms(open.a[k]).inverse;
        sum[k] = open.a[k] * inverse[k] * (open.gap[k] + 1);
    }
    for (int n = 1; count && n < MOST_TAIL_TERMS;) {
        for (int stop = n + 6 + n / 4; n < stop; n++)
            for (int k = 0; k < count; k++) {
                Steed last = {term[k], ratio[k], inverse[k]};
                Steed next = next_term(last, n, open.a[k], open.b[k], open.x[k], open.y[k], open.gap[k]);
                sum[k] += next.term;
                term[k] = next.term, ratio[k] = next.ratio, inverse[k] = next.inverse;
            }
        for (int k = 0; k < count; k++) {
            /* A shape below 1 may leave a small complement. */
            double tolerance = smaller_of(open.a[k], open.b[k]) < 1 ? 0x1p-53 : 0x1p-46;
            found[k] = 1 / sum[k] + nan_unless(fabs(term[k]) < tolerance * sum[k]);
        }
        int left = 0;
        for (int k = 0; k < count; k++)
            sums[source[k]] = found[k], kept[left] = k, left += found[k] != found[k];
        if (left == count) continue;
        for (int k = 0; k < left; k++) {
            int at = kept[k];
            copy_point(&open, k, &open, at);
            source[k] = source[at], sum[k] = sum[at];
            term[k] = term[at], ratio[k] = ratio[at], inverse[k] = inverse[at];
        }
        /* The last row fills its vector. */
        for (count = left; count % LANES; count++) {
            copy_point(&open, count, &open, left - 1);
            source[count] = source[left - 1], sum[count] = sum[left - 1];
            term[count] = term[left - 1], ratio[count] = ratio[left - 1];
            inverse[count] = inverse[left - 1];
        }
    }
}

/* Turns each sum into the tail that is wanted. */
static void scale_sums(const Points *restrict p, int count, double *restrict sums) {
    ALIGNED double inverses[3][TAIL_BATCH], half[TAIL_BATCH];
    for (int k = 0; k < count; k++) {
        double a = p->a[k], b = p->b[k], raised = raising(a, b), total = a + b;
        double inverse = 1 / (total + 2 * raised);
        double lowering = a * b / (total * (total + 1) * (p->x[k] * p->y[k]));
        inverses[0][k] = 1 / (a + raised), inverses[1][k] = 1 / (b + raised), inverses[2][k] = inverse;
        sums[k] *= sqrt((a + raised) * (b + raised) * inverse) * (raised > 0 ? lowering : 1);
    }
    for (int k = 0; k < count; k++) {
        double remainder = fitted_remainder(inverses[0][k]) + fitted_remainder(inverses[1][k]) -
                           fitted_remainder(inverses[2][k]);
        half[k] = -0.5 * (fabs(p->deviance[k]) + (remainder + (HALF_LOG_2PI_HI + HALF_LOG_2PI_LO)));
    }
    for (int k = 0; k < count; k++) {
        /* In two halves, so that only the last product can underflow. */
        Exponential e = exponential(wide(half[k]));
        double root = (1 + (e.rest.hi + e.rest.lo)) * (e.raised_power * 0x1p-100);
        double lower = smaller_of(1, root * sums[k] * root), upper = 1 - lower;
        upper = upper > LEAST_COMPLEMENT * fused(-0.5, p->deviance[k], 1) ? upper : NAN;
        sums[k] = to_bits(p->deviance[k]) >> 63 ? upper : lower;
    }
}

static void finish_route(const Points *all, int *list, int count, int route, double *tails) {
    Points points;
    ALIGNED double sums[TAIL_BATCH];
    count = pad_list(list, count);
    for (int k = 0; k < count; k++)
        copy_point(&points, k, all, list[k]), points.deviance[k] = all->deviance[list[k]];
    if (route == BY_SERIES) sum_power_series(&points, count, sums);
    else sum_fractions(&points, count, sums);
    scale_sums(&points, count, sums);
    for (int k = 0; k < count; k++) tails[list[k]] = sums[k];
}

static void evaluate_tails(TailRows *rows, int count, int above, int gamma) {
    Points points;
    ALIGNED int64_t routes[TAIL_BATCH];
    int series[TAIL_BATCH], fractions[TAIL_BATCH], in_series = 0, in_fractions = 0;
    /* Constant arguments give each family loops without branches. */
    if (gamma) place_tails(rows, count, 1, &points);
    else place_tails(rows, count, 0, &points);
    add_deviances(&points, count, 1);
    if (!gamma) add_deviances(&points, count, 0);
    route_tails(&points, count, above, routes, rows->tail);
    for (int k = 0; k < count; k++) {
        series[in_series] = fractions[in_fractions] = k;
        in_series += routes[k] == BY_SERIES, in_fractions += routes[k] == BY_FRACTION;
    }
    finish_route(&points, series, in_series, BY_SERIES, rows->tail);
    finish_route(&points, fractions, in_fractions, BY_FRACTION, rows->tail);
}
