/* The exact weighted least squares of one chain of nested columns.
 *
 * A chain is a tree: every group lies inside one group of the column before. One pass up and one
 * pass down solve for all of its effects and the coefficients together, and give their variances.
 * Updating a column at a time would crawl, since a parent and its children can explain the same
 * rows. A group's path is its effect plus its ancestors'. */
#pragma once
#include "_blocks.h"

/* One column of a chain. The level before the coarsest is a root of one group, where all is 0. */
typedef struct {
    Size groups;
    const int32_t *parents;
    double *log_spread, *effects, *curvature; /* the fit's own */
    /* A line of Σ weight * regressor for each coefficient, and one of Σ weight * response. */
    double *sums;
    double *explained; /* of the information, with the gradient as a last line */
    /* A line for how far a path falls as each coefficient rises, and one for where it starts. */
    double *paths;
    double *variances; /* of each path, if the coefficients were known */
    double *best;      /* the effects that solve the least squares */
    double *totals;    /* each path, under the fit's effects */
} Level;

INLINE void add_to_groups(const int32_t *codes, const double *lines, Size width, Size count,
                          double *restrict sums, Size groups) {
    Size i = 0;
    /* Four at a time: neighbours often share a group, and then each sum waits for the last. */
    for (; i + 4 <= width; i += 4)
        EACH(k, count) {
            double *sum = sums + i * groups + codes[k];
            EACH(j, 4) sum[j * groups] += lines[(i + j) * BLOCK + k];
        }
    for (; i < width; i++)
        EACH(k, count) sums[i * groups + codes[k]] += lines[i * BLOCK + k];
}

/* Find what a level's effects explain, and pass the rest of its sums to its parents. */
INLINE void pass_up(Level *level, Size width, int has_parents, double *restrict passed) {
    Level *parent = level - 1;
    Size groups = level->groups;
    double spread = exp(*level->log_spread);
    ALIGNED double shrinkage[BLOCK];
    EACH(i, (width + 1) * width) level->explained[i] = 0;
    if (has_parents)
        EACH(i, (width + 1) * parent->groups) parent->sums[i] = 0;
    EACH_BLOCK(start, count, groups) {
        const double *sums = level->sums + start;
        EACH(k, count) shrinkage[k] = 1 / (1 + spread * sums[k]);
        EACH(i, width + 1) {
            EACH(k, count) passed[i * BLOCK + k] = sums[i * groups + k] * shrinkage[k];
            EACH(j, i < width ? i + 1 : width)
                level->explained[i * width + j] +=
                    spread * dot(passed + i * BLOCK, sums + j * groups, count);
        }
        if (has_parents)
            add_to_groups(level->parents + start, passed, width + 1, count, parent->sums,
                          parent->groups);
    }
    EACH(i, width)
        EACH(j, i) level->explained[j * width + i] = level->explained[i * width + j];
}

/* Solve a level, given its parents and the coefficients' step and covariance. If `judged`, give
 * twice the likelihood's slope in the log spread, and set twice its curvature. */
INLINE double pass_down(Level *level, Size width, const double *step, const double *covariance,
                        int judged, double *restrict pulls) {
    const Level *parent = level - 1;
    Size groups = level->groups;
    double spread = exp(*level->log_spread), slope = 0, curvature = 0;
    ALIGNED double shrinkage[BLOCK], weight[BLOCK], above[BLOCK], freedom[BLOCK], ones[BLOCK];
    EACH_BLOCK(start, count, groups) {
        const int32_t *parents = level->parents + start;
        const double *sums = level->sums + start;
        double *best = level->best + start;
        EACH(k, count) {
            shrinkage[k] = 1 / (1 + spread * sums[k]);
            weight[k] = sums[k] * shrinkage[k];
            ones[k] = 1;
        }
        EACH(i, width + 1) {
            double *restrict path = level->paths + i * groups + start, *pull = pulls + i * BLOCK;
            EACH(k, count) above[k] = parent->paths[i * parent->groups + parents[k]];
            EACH(k, count) pull[k] = sums[i * groups + k] * shrinkage[k] - weight[k] * above[k];
            if (!judged)
                EACH(k, count) path[k] = above[k] + spread * pull[k];
        }
        combine(step, width, pulls, BLOCK, count, best);
        EACH(k, count) best[k] = spread * (pulls[width * BLOCK + k] - best[k]);
        EACH(k, count) above[k] = parent->variances[parents[k]];
        if (!judged) {
            EACH(k, count)
                level->variances[start + k] = shrinkage[k] * (spread + shrinkage[k] * above[k]);
            continue;
        }
        /* From 0 to 1: how much of each effect the data decides. */
        quadratic(covariance, width, pulls, BLOCK, count, freedom);
        EACH(k, count)
            freedom[k] = spread * (weight[k] - weight[k] * weight[k] * above[k] - freedom[k]);
        slope += dot(best, best, count) / spread - dot(freedom, ones, count);
        curvature += dot(freedom, freedom, count);
    }
    if (judged) *level->curvature = curvature;
    return slope;
}

INLINE void total_paths(Level *level) {
    EACH(g, level->groups)
        level->totals[g] = level[-1].totals[level->parents[g]] + level->effects[g];
}
