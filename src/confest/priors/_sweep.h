/* One sweep of the prior model's fit. It weighs the rows, solves each chain of nested columns in
 * turn with the others held still, and takes a scoring step for every spread. */
#pragma once
#include "_nesting.h"
#include "_rows.h"

/* This prior on each standardised coefficient keeps collinear and separating covariates finite. */
#define COEFFICIENT_PRECISION (1.0 / 25)
/* Of the information, which must stay positive when groups explain nearly all. */
#define ROUNDING 1e-13
#define LEAST_SPREAD 1e-8
#define MOST_GROUP_SPREAD 1e2
#define MOST_ROW_SPREAD 1e4
#define LONGEST_STEP 1.5
enum { MOST_ROUNDS = 6, ROWS_WORTH_A_GROUP = 32 };

typedef struct {
    Size depth;
    Level *levels;        /* from the coarsest to the finest */
    const int32_t *codes; /* each row's finest group */
    double *covariance;   /* of the coefficients, if the other chains' effects were known */
} Chain;

typedef struct {
    Counts counts;
    Size rows, width, chain_count;
    const double *n, *x, *regressors;
    Chain *chains;
    double centre;                                 /* of the intercept's prior */
    double *coefficients, *log_spread, *curvature; /* the last two are the rows' */
    double *log_odds, *doubt, *scores, *weights;
    double *information;  /* of the coefficients, with their gradient as a last line */
    double *covariance;   /* of the coefficients, if the effects were known */
    double *step, *lines; /* room for the coefficients' step, and for a block of width + 1 lines */
} Model;

/* Scoring overshoots by far where a rate is many times its estimate. */
INLINE double limited(double step) { return clipped(step, -LONGEST_STEP, LONGEST_STEP); }

/* A scoring step, given twice the likelihood's slope and curvature. The penalty log(s / (1 + s²))
 * on the standard deviation s keeps it from 0 where the data shows no spread, and makes it 1 where
 * the data can show nothing. */
INLINE void step_spread(double *log_spread, double slope, double curvature, double most) {
    slope -= tanh(*log_spread / 2);
    double step = LONGEST_STEP * tanh(slope / (curvature + 1) / LONGEST_STEP);
    *log_spread = clipped(*log_spread + step, log(LEAST_SPREAD), log(most));
}

INLINE Level *finest_of(const Chain *chain) { return chain->levels + chain->depth - 1; }

/* With `counts` a constant in each copy, a loop has no branch and vectorises. */
#define FOR_COUNTS(model, ...)           \
    if ((model)->counts == TRIALS) {     \
        const Counts counts = TRIALS;    \
        __VA_ARGS__                      \
    } else {                             \
        const Counts counts = EXPOSURES; \
        __VA_ARGS__                      \
    }

/* Set the rows' log-odds, scores and weights, and add to the information's lower triangle. */
INLINE void weigh(Model *m, Size start, Size count) {
    const double *regressors = m->regressors + start, *n = m->n + start, *x = m->x + start;
    double spread = exp(*m->log_spread), *log_odds = m->log_odds + start;
    ALIGNED double scores[BLOCK], weights[BLOCK], weighted[BLOCK];
    combine(m->coefficients, m->width, regressors, m->rows, count, log_odds);
    EACH(c, m->chain_count) {
        const double *totals = finest_of(m->chains + c)->totals;
        const int32_t *codes = m->chains[c].codes + start;
        EACH(k, count) log_odds[k] += totals[codes[k]];
    }
    FOR_COUNTS(
        m, EACH(k, count) {
            Derivatives found = in_log_odds(counts, n[k], x[k], log_odds[k], spread);
            scores[k] = found.slope;
            weights[k] = found.curvature;
        })
    memcpy(m->scores + start, scores, count * sizeof(double));
    memcpy(m->weights + start, weights, count * sizeof(double));
    EACH(i, m->width) {
        const double *line = regressors + i * m->rows;
        EACH(k, count) weighted[k] = weights[k] * line[k];
        EACH(j, i + 1)
            m->information[i * m->width + j] += dot(weighted, regressors + j * m->rows, count);
        m->information[m->width * m->width + i] += dot(scores, line, count);
    }
}

/* Add the coefficients' prior to the rows' information, and invert it. */
INLINE void complete_information(Model *m) {
    Size width = m->width;
    double *information = m->information, *gradient = information + width * width;
    EACH(i, width) {
        EACH(j, i) information[j * width + i] = information[i * width + j];
        information[i * width + i] =
            (information[i * width + i] + COEFFICIENT_PRECISION) * (1 + ROUNDING);
        gradient[i] -= COEFFICIENT_PRECISION * (m->coefficients[i] - (i ? 0 : m->centre));
    }
    memcpy(m->covariance, information, width * width * sizeof(double));
    invert(m->covariance, width, COEFFICIENT_PRECISION);
}

INLINE void add_rows(Model *m, const Chain *chain, Size start, Size count) {
    const Level *finest = finest_of(chain);
    const double *weights = m->weights + start;
    EACH(i, m->width) {
        const double *line = m->regressors + i * m->rows + start;
        EACH(k, count) m->lines[i * BLOCK + k] = weights[k] * line[k];
    }
    memcpy(m->lines + m->width * BLOCK, m->scores + start, count * sizeof(double));
    add_to_groups(chain->codes + start, m->lines, m->width + 1, count, finest->sums,
                  finest->groups);
}

/* The coefficients' step and covariance, once a chain's effects have explained what they can. */
INLINE void solve_coefficients(Model *m, const Chain *chain) {
    Size width = m->width, square = width * width;
    double *left = chain->covariance; /* it has room for the gradient */
    memcpy(left, m->information, (square + width) * sizeof(double));
    EACH(d, chain->depth)
        EACH(i, square + width) left[i] -= chain->levels[d].explained[i];
    invert(left, width, COEFFICIENT_PRECISION);
    EACH(i, width) m->step[i] = dot(left + i * width, left + square, width);
}

/* Add `sign` times what a chain's effects take from the coefficients' gradient. */
INLINE void shift_gradient(Model *m, const Level *finest, double sign) {
    EACH(i, m->width)
        EACH_BLOCK(start, count, finest->groups)
            m->information[m->width * m->width + i] +=
                sign *
                dot(finest->sums + i * finest->groups + start, finest->totals + start, count);
}

INLINE void step_coefficients(Model *m) {
    Size width = m->width;
    EACH(i, width) m->coefficients[i] += m->step[i] = limited(m->step[i]);
    EACH(i, width)
        m->information[width * width + i] -= dot(m->information + i * width, m->step, width);
}

/* Update the coefficients, and a chain's spreads and effects. The finest level's `best` is left
 * holding the change in each path. */
INLINE void solve_chain(Model *m, const Chain *chain) {
    Level *levels = chain->levels, *finest = finest_of(chain);
    Size width = m->width, groups = finest->groups, depth = chain->depth;
    EACH(g, groups) finest->sums[width * groups + g] += finest->sums[g] * finest->totals[g];
    shift_gradient(m, finest, 1);

    /* One spread at a time: columns that explain the same thing would overshoot together.
     * Where groups are few, more rounds cost little and save passes over the rows. */
    Size rounds = 1 + m->rows / (ROWS_WORTH_A_GROUP * (groups + BLOCK));
    Size turns = depth * (rounds < MOST_ROUNDS ? rounds : MOST_ROUNDS), changed = depth - 1;
    EACH(turn, turns + 1) {
        for (Size d = changed; d >= 0; d--) pass_up(levels + d, width, d > 0, m->lines);
        solve_coefficients(m, chain);
        changed = depth - 1 - turn % depth;
        EACH(d, changed + 1) {
            int judged = d == changed && turn < turns;
            double slope =
                pass_down(levels + d, width, m->step, chain->covariance, judged, m->lines);
            if (judged)
                step_spread(levels[d].log_spread, slope, *levels[d].curvature, MOST_GROUP_SPREAD);
        }
    }

    EACH(d, depth) {
        Level *level = levels + d;
        EACH(g, level->groups) level->effects[g] += limited(level->best[g] - level->effects[g]);
        memcpy(level->best, level->totals, level->groups * sizeof(double));
        total_paths(level);
    }
    EACH(g, groups) finest->best[g] = finest->totals[g] - finest->best[g];
    shift_gradient(m, finest, -1);
    step_coefficients(m);
}

/* Bring the rows up to date with the coefficients' step, and with a chain's, if there is one. */
INLINE void move_rows(Model *m, const Chain *chain, Size start, Size count) {
    ALIGNED double change[BLOCK];
    combine(m->step, m->width, m->regressors + start, m->rows, count, change);
    if (chain) {
        const double *changes = finest_of(chain)->best;
        EACH(k, count) change[k] += changes[chain->codes[start + k]];
    }
    EACH(k, count) m->log_odds[start + k] += change[k];
    EACH(k, count) m->scores[start + k] -= m->weights[start + k] * change[k];
}

INLINE double without_row(double variance, double weight) {
    return variance / larger_of(ROUNDING, 1 - weight * variance);
}

/* The variance of the rows' log-odds, once so much weight is taken from each. */
INLINE void doubt_without(Model *m, Size start, Size count, const double *weights,
                          double *restrict doubt) {
    const double *regressors = m->regressors + start;
    double *restrict left = m->lines;
    ALIGNED double fixed[BLOCK], variance[BLOCK];
    quadratic(m->covariance, m->width, regressors, m->rows, count, fixed);
    EACH(k, count) doubt[k] = fixed[k] = without_row(fixed[k], weights[k]);
    EACH(c, m->chain_count) {
        const Level *finest = finest_of(m->chains + c);
        const int32_t *codes = m->chains[c].codes + start;
        EACH(i, m->width) {
            const double *absorbed = finest->paths + i * finest->groups,
                         *line = regressors + i * m->rows;
            EACH(k, count) left[i * BLOCK + k] = line[k] - absorbed[codes[k]];
        }
        quadratic(m->chains[c].covariance, m->width, left, BLOCK, count, variance);
        EACH(k, count) variance[k] += finest->variances[codes[k]];
        EACH(k, count) doubt[k] += larger_of(0, without_row(variance[k], weights[k]) - fixed[k]);
    }
}

/* Take each row's counts out of its log-odds, and judge the rows' spread by the rest. */
INLINE void leave_out(Model *m, Size start, Size count, Derivatives *total) {
    const double *n = m->n + start, *x = m->x + start;
    double spread = exp(*m->log_spread), *log_odds = m->log_odds + start, *doubt = m->doubt + start;
    ALIGNED double slopes[BLOCK], curvatures[BLOCK], ones[BLOCK];
    doubt_without(m, start, count, m->weights + start, doubt);
    EACH(k, count) log_odds[k] -= m->scores[start + k] * doubt[k];
    FOR_COUNTS(
        m, EACH(k, count) {
            Derivatives found = in_log_spread(counts, n[k], x[k], log_odds[k], doubt[k], spread);
            slopes[k] = found.slope;
            curvatures[k] = found.curvature;
            ones[k] = 1;
        })
    total->slope += 2 * dot(slopes, ones, count);
    total->curvature += dot(curvatures, ones, count);
}

INLINE void sweep(Model *m) {
    Size width = m->width;
    const Chain *solved = NULL;
    EACH(i, (width + 1) * width) m->information[i] = 0;
    EACH(c, m->chain_count)
        EACH(d, m->chains[c].depth) total_paths(m->chains[c].levels + d);
    /* One pass over the rows ends a chain's turn and starts the next one's. */
    EACH(c, m->chain_count ? m->chain_count : 1) {
        const Chain *chain = m->chain_count ? m->chains + c : NULL;
        if (chain)
            memset(finest_of(chain)->sums, 0,
                   (width + 1) * finest_of(chain)->groups * sizeof(double));
        EACH_BLOCK(start, count, m->rows) {
            if (solved) move_rows(m, solved, start, count);
            else weigh(m, start, count);
            if (chain) add_rows(m, chain, start, count);
        }
        if (!solved) complete_information(m);
        if (chain) solve_chain(m, solved = chain);
    }
    if (!solved) {
        EACH(i, width)
            m->step[i] = dot(m->covariance + i * width, m->information + width * width, width);
        step_coefficients(m);
    }
    Derivatives total = {0, 0};
    EACH_BLOCK(start, count, m->rows) {
        move_rows(m, solved, start, count);
        leave_out(m, start, count, &total);
    }
    *m->curvature = total.curvature;
    step_spread(m->log_spread, total.slope, total.curvature, MOST_ROW_SPREAD);
}

static void doubts_without(Model *m, const double *weights, double *doubt) {
    EACH_BLOCK(start, count, m->rows)
        doubt_without(m, start, count, weights + start, doubt + start);
}

static void baseline_sweep(Model *m) { sweep(m); }

/* A sweep for each of the kernel's SIMD paths, in their order. */
#if defined(__x86_64__) && defined(__GNUC__) && !defined(CONFEST_EMULATE_AVX512)
__attribute__((target("avx2"))) static void avx2_sweep(Model *m) { sweep(m); }
__attribute__((target("avx2,avx512f,avx512dq,avx512vl"))) static void avx512_sweep(Model *m) {
    sweep(m);
}
static void (*const SWEEPS[])(Model *) = {baseline_sweep, avx2_sweep, avx512_sweep};
#else
static void (*const SWEEPS[])(Model *) = {baseline_sweep, baseline_sweep, baseline_sweep};
#endif
