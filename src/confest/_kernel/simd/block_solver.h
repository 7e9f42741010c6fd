/* The solver for moderate shapes, a batch at a time; compiled once for each instruction set.
 *
 * One solve is a long chain of dependent operations. Here each stage is a short loop over the
 * batch, with no branch, which the compiler vectorises. There is no bracket: a problem that does not
 * converge in a few steps is declined, and goes to the general solver. No lane affects another.
 *
 * With A = a + 1, B = b + 1, r = a + b and R = r + 2, Stirling's formula for B(A, B) gives
 *     log(I_x / p) = a log(x R / A) + b log(y R / B) - log(K F^2) / 2 - remainder,
 * where F is the continued fraction and K = (p r (r + 1) / (a b R))^2 A B / R. */
#pragma once
#include "simd/block.h"
#include "simd/block_math.h"
#include "simd/block_small.h"
#include "steps.h"

/* From here on the central series is cheaper. */
#define BATCH_SMALL_BELOW 2048
/* These keep the logarithms exact, and K and x far from underflow. */
#define BATCH_LARGE_BITS 40
#define BATCH_LEAST_SHAPE 0.1
#define BATCH_LEAST_FAR_SHAPE 1e-9
#define BATCH_LEAST_TAIL 1e-20

enum { MOST_ROUNDS = 6, MOST_TERMS = 160, FRACTION_LANES = 16 };

typedef struct {
    double hi[BATCH_SIZE], lo[BATCH_SIZE];
} Wides;

INLINE Wide get(const Wides *from, int k) { return pair(from->hi[k], from->lo[k]); }
INLINE void put(Wides *to, int k, Wide value) { to->hi[k] = value.hi, to->lo[k] = value.lo; }

/* The problems still open, mirrored so that p <= 1/2. */
typedef struct {
    int count;
    int source[BATCH_SIZE];
    ALIGNED double a[BATCH_SIZE], b[BATCH_SIZE], p[BATCH_SIZE], odds[BATCH_SIZE], remainder[BATCH_SIZE];
    Wides x_scale, y_scale, constant; /* R / A, R / B and K */
    /* Found afresh in each round. */
    Wides x, y, fraction, log_x, log_y, log_rest;
    double gap[BATCH_SIZE], later_terms[BATCH_SIZE], step[BATCH_SIZE], size[BATCH_SIZE];
} Batch;

#define EACH(batch) for (int k = 0, count = (batch)->count; k < count; k++)

static void admit(Problems *problems, Batch *s) {
    int open = 0;
    EACH(problems) {
        double shapes[] = {problems->a[k], problems->b[k]}, p = problems->p[k], q = problems->q[k];
        double smaller = smaller_of(shapes[0], shapes[1]), larger = larger_of(shapes[0], shapes[1]);
        s->source[open] = k;
        s->a[open] = shapes[p > q], s->b[open] = shapes[p <= q], s->p[open] = smaller_of(p, q);
        int is_exactly_half = (p == q) & (smaller == larger);
        int is_unsolved = problems->quantile[k] != problems->quantile[k];
        open += (s->a[open] > BATCH_LEAST_SHAPE) & (s->b[open] > BATCH_LEAST_FAR_SHAPE) &
                (smaller < BATCH_SMALL_BELOW) & is_unsolved & !is_exactly_half &
                (larger < (double)(INT64_C(1) << BATCH_LARGE_BITS)) & (s->p[open] > BATCH_LEAST_TAIL);
    }
    s->count = open;
}

static void find_constants(Batch *s) {
    EACH(s) {
        Wide r = exact_sum(s->a[k], s->b[k]), big_r = wide_add(r, wide(2));
        put(&s->x_scale, k, wide_divide(big_r, exact_sum(s->a[k], 1)));
        put(&s->y_scale, k, wide_divide(big_r, exact_sum(s->b[k], 1)));
        Wide top = wide_scale(wide_multiply(r, wide_add(r, wide(1))), s->p[k]);
        put(&s->constant, k, wide_divide(top, exact_product(s->a[k], s->b[k])));
    }
    EACH(s) {
        Wide big_r = wide_add(exact_sum(s->a[k], s->b[k]), wide(2)), root = get(&s->constant, k);
        Wide scales = wide_multiply(get(&s->x_scale, k), get(&s->y_scale, k));
        put(&s->constant, k, wide_divide(wide_multiply(root, root), wide_multiply(scales, big_r)));
    }
    EACH(s) {
        double inverse = 1 / (s->a[k] + s->b[k] + 2);
        s->remainder[k] = fitted_remainder(inverse * s->x_scale.hi[k]) +
                          fitted_remainder(inverse * s->y_scale.hi[k]) - fitted_remainder(inverse);
    }
}

static void guess_odds(Batch *s) {
    double z[BATCH_SIZE], power_x[BATCH_SIZE];
    EACH(s) z[k] = rough_log(s->p[k]);
    EACH(s) z[k] = rough_deviate(smaller_of(z[k], -LN2_HI));
    EACH(s) {
        double a = s->a[k];
        double rest = 0.5 * rough_log(s->constant.hi[k] * a * a) + HALF_LOG_2PI_HI + s->remainder[k];
        double log_y_scale = rough_log(s->y_scale.hi[k]) + s->y_scale.lo[k] / s->y_scale.hi[k];
        power_x[k] = (rest - s->b[k] * log_y_scale) / a;
    }
    EACH(s) power_x[k] = rough_exp(power_x[k]) / s->x_scale.hi[k];
    /* Abramowitz and Stegun 26.5.22, for shapes raised to where it holds. */
    EACH(s) {
        double u = 1 / (2 * larger_of(s->a[k], 0.9) - 1), v = 1 / (2 * larger_of(s->b[k], 0.9) - 1);
        double mean = 0.5 * (u + v), lambda = (z[k] * z[k] - 3) * (1.0 / 6);
        double spread = z[k] * sqrt(mean + lambda * mean * mean);
        s->odds[k] = -2 * (spread - (v - u) * (lambda + 5.0 / 6 - mean * (2.0 / 3)));
    }
    EACH(s) s->odds[k] = rough_exp(s->odds[k]) * s->a[k] / s->b[k];
    EACH(s) {
        double x = corrected_power_law(s->a[k], s->b[k], power_x[k]), odds = x / (1 - x);
        int near = is_near_power_law(s->a[k], s->b[k], z[k], power_x[k]) & (odds > 0);
        s->odds[k] = near ? odds : s->odds[k];
    }
}

static void place_points(Batch *s) {
    EACH(s) {
        /* The continued fraction is slow or wrong further right. */
        double a = s->a[k], b = s->b[k], margin = b < 1 ? -1 : 0.4;
        double odds = s->odds[k] = smaller_of(s->odds[k], (a + fabs(margin)) / (b - margin));
        double near = smaller_of(odds, 1) / (1 + odds);
        Wide far = normalised(1, -near);
        Wide x = pair(odds < 1 ? near : far.hi, odds < 1 ? 0 : far.lo);
        Wide y = pair(odds < 1 ? far.hi : near, odds < 1 ? far.lo : 0);
        Wide gap = wide_subtract(wide_scale(y, a), wide_scale(x, b));
        put(&s->x, k, x), put(&s->y, k, y), put(&s->fraction, k, first_term(a, gap));
        s->gap[k] = gap.hi;
    }
}

/* A lane's term is 0 once it has converged, so running on for its neighbours changes nothing. */
INLINE void sum_later_terms(Batch *s, int start, int lanes) {
    double term[FRACTION_LANES], ratio[FRACTION_LANES], inverse[FRACTION_LANES];
    double *sum = s->later_terms + start;
    for (int j = 0; j < lanes; j++)
        sum[j] = term[j] = ratio[j] = 0, inverse[j] = before_later_terms(s->a[start + j]).inverse;
    for (int n = 1; n <= MOST_TERMS; n++) {
        uint64_t running = 0;
        for (int j = 0; j < lanes; j++) {
            int k = start + j;
            Steed last = {term[j], ratio[j], inverse[j]};
            Steed next = next_term(last, n, s->a[k], s->b[k], s->x.hi[k], s->y.hi[k], s->gap[k]);
            sum[j] += next.term;
            term[j] = fabs(next.term) > NEGLIGIBLE * s->fraction.hi[k] ? next.term : 0;
            ratio[j] = next.ratio, inverse[j] = next.inverse;
            running |= to_bits(term[j]);
        }
        if (!running) return;
    }
    for (int j = 0; j < lanes; j++) sum[j] = term[j] == 0 ? sum[j] : NAN;
}

static void find_steps(Batch *s) {
    int start = 0;
    for (; start + FRACTION_LANES <= s->count; start += FRACTION_LANES)
        sum_later_terms(s, start, FRACTION_LANES);
    sum_later_terms(s, start, s->count - start);
    EACH(s) {
        Wide fraction = wide_add(get(&s->fraction, k), wide(s->later_terms[k]));
        put(&s->fraction, k, fraction);
        put(&s->log_x, k, wide_multiply(get(&s->x, k), get(&s->x_scale, k)));
        put(&s->log_y, k, wide_multiply(get(&s->y, k), get(&s->y_scale, k)));
        put(&s->log_rest, k, wide_multiply(wide_multiply(fraction, fraction), get(&s->constant, k)));
    }
    EACH(s) put(&s->log_x, k, precise_log(get(&s->log_x, k)));
    EACH(s) put(&s->log_y, k, precise_log(get(&s->log_y, k)));
    EACH(s) put(&s->log_rest, k, precise_log(get(&s->log_rest, k)));
    EACH(s) {
        Wide powers = wide_add(wide_scale(get(&s->log_x, k), s->a[k]),
                               wide_scale(get(&s->log_y, k), s->b[k]));
        Wide rest = wide_add(pair(0.5 * s->log_rest.hi[k], 0.5 * s->log_rest.lo[k]),
                             pair(HALF_LOG_2PI_HI, HALF_LOG_2PI_LO));
        s->step[k] = ((rest.hi - powers.hi) + s->remainder[k] + (rest.lo - powers.lo)) /
                     s->fraction.hi[k];
    }
    EACH(s) {
        double x = s->x.hi[k], y = s->y.hi[k], slope = s->fraction.hi[k], newton = s->step[k];
        double spread = (s->a[k] + s->b[k]) * x * y;
        double refined = refined_step(newton, slope, s->gap[k], spread, y - x);
        s->size[k] = step_size(newton, slope, s->gap[k], spread);
        s->step[k] = s->size[k] < REFINABLE_STEP ? refined : newton;
    }
}

/* Every problem gets a result, which is NaN unless this step was its last. */
static void take_steps(Batch *s, Problems *problems) {
    static const double expm1_series[] = {1. / 120, 1. / 24, 1. / 6, 1. / 2, 1};
    Wides ends[2];
    EACH(s) {
        double step = s->step[k], growth = step * polynomial(expm1_series, 5, step);
        double change = change_in_x(s->x.hi[k], s->y.hi[k], s->size[k] < LAST_STEP ? growth : NAN);
        put(&ends[0], k, normalised(s->x.hi[k], s->x.lo[k] + change));
        put(&ends[1], k, normalised(s->y.hi[k], s->y.lo[k] - change));
        s->odds[k] *= rough_exp(step);
    }
    int open = 0, kept[BATCH_SIZE];
    EACH(s) {
        int source = s->source[k];
        Wide end = get(&ends[problems->p[source] > problems->q[source]], k);
        problems->quantile[source] = end.hi, problems->quantile_lo[source] = end.lo;
        kept[open] = k;
        open += (s->size[k] >= LAST_STEP) & (fabs(s->step[k]) < 20);
    }
    s->count = open;
    EACH(s) {
        int from = kept[k];
        s->source[k] = s->source[from], s->a[k] = s->a[from], s->b[k] = s->b[from];
        s->odds[k] = s->odds[from], s->remainder[k] = s->remainder[from];
        put(&s->x_scale, k, get(&s->x_scale, from));
        put(&s->y_scale, k, get(&s->y_scale, from));
        put(&s->constant, k, get(&s->constant, from));
    }
}

static void solve_batch(Problems *problems) {
    Batch batch;
    solve_small(problems);
    admit(problems, &batch);
    find_constants(&batch);
    guess_odds(&batch);
    for (int round = 0; round < MOST_ROUNDS && batch.count; round++) {
        place_points(&batch);
        find_steps(&batch);
        take_steps(&batch, problems);
    }
}
