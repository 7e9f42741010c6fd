/* The solver for a shape below 1, where the quantile is near that shape's end of the range;
 * compiled once for each instruction set. No lane affects another.
 *
 * With s the small shape, o the other, u the distance from that end and T the probability within
 * it, DLMF 8.17.7 gives
 *     log u + log(1 + s S) / s = log(T s B(s, o)) / s,    S = sum (1 - o)_n u^n / (n! (s + n)).
 * Halley's method solves this for log u, so it does not matter if u underflows. Each term is kept
 * accurate in proportion to s. */
#pragma once
#include "simd/block.h"
#include "simd/block_math.h"
#include "steps.h"

/* These keep every ratio of the shapes a normal number. */
#define SMALL_LEAST 1e-150
#define SMALL_MOST_OTHER 1e100
/* Beyond these the series is slow, or cancels. */
#define SMALL_MOST_DISTANCE 0.75
#define SMALL_MOST_PRODUCT 1.55
/* Halley's step cubes the error. */
#define SMALL_LAST_STEP 1e-6

enum { SMALL_LANES = 32, SMALL_ROUNDS = 6, SMALL_TERMS = 160, SMALL_WIDE_TERMS = 3 };

typedef struct {
    ALIGNED double hi[SMALL_LANES], lo[SMALL_LANES];
} Lanes;

typedef struct {
    int count, source[SMALL_LANES], mirrored[SMALL_LANES];
    double s[SMALL_LANES], o[SMALL_LANES];
    double open[SMALL_LANES]; /* 1 while iterating, 0 when solved, NaN when declined */
    double slope[SMALL_LANES];
    Lanes target, log_u, u, series;
} SmallGroup;

#define LANE(lanes) pair((lanes).hi[k], (lanes).lo[k])
#define EACH_LANE(group) for (int k = 0, count = (group)->count; k < count; k++)

INLINE void set_lane(Lanes *to, int k, Wide value) { to->hi[k] = value.hi, to->lo[k] = value.lo; }

INLINE Wide log_above_one(Wide excess) {
    Wide sum = exact_sum(1, excess.hi), log = precise_log(sum);
    return normalised(log.hi, log.lo + excess.lo / sum.hi);
}

/* Stirling's remainder at z less that at z + s, over s, by a divided difference. */
INLINE double remainder_slope(double z, double s) {
    double here = 1 / z, there = 1 / (z + s), value = STIRLING_FIT[0], difference = 0;
    UNROLL for (int k = 1; k < STIRLING_TERMS; k++) {
        difference = fused(difference, there - 0.5, value);
        value = fused(value, here - 0.5, STIRLING_FIT[k]);
    }
    return here * there * fused(there, difference, value);
}

/* From T to log(T s B(s, o)) / s, by Stirling's formula at z = o + 1. */
static void find_targets(SmallGroup *g) {
    /* Short loops overlap best. */
    Lanes sum, growth, rest;
    EACH_LANE(g) set_lane(&sum, k, precise_log(LANE(g->target)));
    EACH_LANE(g) set_lane(&sum, k, wide_add(LANE(sum), log_gamma_above_one(g->s[k])));
    EACH_LANE(g) set_lane(&rest, k, log_above_one(quotient(wide(g->s[k]), g->o[k])));
    EACH_LANE(g) set_lane(&sum, k, wide_add(LANE(sum), LANE(rest)));
    EACH_LANE(g) set_lane(&growth, k, wide_divide(wide(g->s[k]), exact_sum(g->o[k], 1)));
    EACH_LANE(g) set_lane(&growth, k, log_above_one(LANE(growth)));
    EACH_LANE(g) set_lane(&rest, k, precise_log(exact_sum(g->o[k], 1)));
    EACH_LANE(g) g->slope[k] = remainder_slope(g->o[k] + 1, g->s[k]);
    EACH_LANE(g) {
        double s = g->s[k];
        Wide rise = wide_multiply(LANE(growth), wide_add(exact_sum(g->o[k], 1), exact_sum(s, -0.5)));
        Wide over_s = quotient(wide_subtract(LANE(sum), rise), s);
        Wide target = wide_add(over_s, wide_subtract(normalised(1, g->slope[k]), LANE(rest)));
        /* Below this, u is 0 all the same. */
        target = pair(larger_of(target.hi, -760), target.hi > -760 ? target.lo : 0);
        set_lane(&g->target, k, target), set_lane(&g->log_u, k, target);
        g->open[k] = 1;
    }
}

/* Returns whether any lane is still open. */
static int place_distances(SmallGroup *g) {
    uint64_t running = 0;
    EACH_LANE(g) {
        Wide u = wide_value_of(exponential(pair(smaller_of(g->log_u.hi[k], 1), g->log_u.lo[k])));
        int serves = (u.hi < SMALL_MOST_DISTANCE) & (u.hi * g->o[k] < SMALL_MOST_PRODUCT);
        double open = u.hi * (g->o[k] + 1) < POWER_LAW_LIMIT ? 0 : g->open[k];
        g->open[k] = serves ? open : NAN;
        running |= to_bits(g->open[k] == 1 ? 1 : 0);
        set_lane(&g->u, k, u);
    }
    return running != 0;
}

/* S, and in `slope` the sum of its numerators, which is (1 - u)^(o - 1). */
static void sum_series(SmallGroup *g) {
    double power[SMALL_LANES], rest[SMALL_LANES];
    EACH_LANE(g) {
        Wide term = wide(1), sum = wide(0);
        double slope = 1;
        UNROLL for (int n = 1; n <= SMALL_WIDE_TERMS; n++) {
            Wide factor = wide_multiply(exact_sum(n, -g->o[k]), LANE(g->u));
            term = quotient(wide_multiply(term, factor), n);
            sum = wide_add(sum, wide_divide(term, exact_sum(g->s[k], n))), slope += term.hi;
        }
        set_lane(&g->series, k, sum);
        g->slope[k] = slope, rest[k] = 0, power[k] = g->open[k] == 1 ? term.hi + term.lo : 0;
    }
    /* A lane's power is 0 once it has converged, so running on for its neighbours changes nothing. */
    for (int n = SMALL_WIDE_TERMS + 1; n < SMALL_TERMS; n++) {
        const double inverse = 1.0 / n;
        uint64_t running = 0;
        EACH_LANE(g) {
            double next = power[k] * ((n - g->o[k]) * inverse * g->u.hi[k]);
            rest[k] += next / (g->s[k] + n), g->slope[k] += next;
            power[k] = fabs(next) > 0x1p-56 ? next : 0;
            running |= to_bits(power[k]);
        }
        if (!running) break;
    }
    EACH_LANE(g) set_lane(&g->series, k, wide_add(LANE(g->series), wide(rest[k])));
}

static void take_halley_steps(SmallGroup *g) {
    Lanes log;
    EACH_LANE(g) set_lane(&log, k, log_above_one(wide_scale(LANE(g->series), g->s[k])));
    EACH_LANE(g) {
        double s = g->s[k], u = g->u.hi[k];
        Wide log_u = LANE(g->log_u);
        Wide wanted = wide_subtract(LANE(g->target), log_u);
        Wide shortfall = wide_subtract(wanted, quotient(LANE(log), s));
        double slope = g->slope[k] / (1 + s * g->series.hi[k]), newton = shortfall.hi / slope;
        double bend = (1 - g->o[k]) * u / (1 - u) + s * (1 - slope);
        double step = newton / larger_of(1 + 0.5 * newton * bend, 0.5);
        int is_open = g->open[k] == 1;
        Wide moved = wide_add(log_u, wide(step));
        set_lane(&g->log_u, k, pair(is_open ? moved.hi : log_u.hi, is_open ? moved.lo : log_u.lo));
        g->open[k] = (is_open & (fabs(step) < SMALL_LAST_STEP)) ? 0 : g->open[k];
    }
}

static void solve_small_group(SmallGroup *g, Problems *problems) {
    find_targets(g);
    for (int round = 0; place_distances(g) && round < SMALL_ROUNDS; round++) {
        sum_series(g);
        take_halley_steps(g);
    }
    EACH_LANE(g) {
        if (g->open[k] != 0) continue;
        Wide x = g->mirrored[k] ? wide_subtract(wide(1), LANE(g->u)) : LANE(g->u);
        problems->quantile[g->source[k]] = x.hi, problems->quantile_lo[g->source[k]] = x.lo;
    }
    g->count = 0;
}

/* Every problem gets a result, which is NaN if it is left to the other solvers. */
static void solve_small(Problems *problems) {
    SmallGroup g;
    g.count = 0;
    for (int k = 0; k < problems->count; k++) {
        double a = problems->a[k], b = problems->b[k], p = problems->p[k], q = problems->q[k];
        problems->quantile[k] = NAN;
        if (smaller_of(a, b) >= 1) continue;
        if (smaller_of(a, b) < SMALL_LEAST || larger_of(a, b) > SMALL_MOST_OTHER) continue;
        if (smaller_of(p, q) < LEAST_BATCHED_TAIL || (p == q && a == b)) continue;
        /* If both shapes are small, about b / (a + b) of the probability is in the lower half. */
        int mirrored = b < 1 && (a >= 1 || p * a > q * b);
        double tail = mirrored ? q : p, other = mirrored ? p : q;
        g.source[g.count] = k, g.mirrored[g.count] = mirrored;
        g.s[g.count] = mirrored ? b : a, g.o[g.count] = mirrored ? a : b;
        set_lane(&g.target, g.count, exact_tail(tail, other));
        if (++g.count == SMALL_LANES) solve_small_group(&g, problems);
    }
    if (g.count) solve_small_group(&g, problems);
}
