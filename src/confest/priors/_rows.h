/* What a row's counts say about its log-odds or log rate, and about the spread between rows. */
#pragma once
#include "_blocks.h"

typedef enum { TRIALS, EXPOSURES } Counts;

#define MOST_LOG_ODDS 50.0
#define MOST_LOG_RATE 500.0 /* exposures come in any unit */
#define MOST_EVENTS 1e30

/* Two numbers that a likelihood gives. */
typedef struct {
    double slope, curvature;
} Derivatives;

INLINE double log_above_one(double t) {
    double sum = 1 + t;
    return log_of_ratio(sum, 1) + (t < 1 ? t - (sum - 1) : 0);
}

/* start (ψ(start + step) - ψ(start)), within 1e-4, and with no cancellation.
 * Three steps of ψ's recurrence lead to ψ(z + 1/2) ≈ log(z + 1 / (24 z)). */
INLINE double rise(double start, double step) {
    double end = start + step, low = start + 2.5, high = end + 2.5;
    double first = start * end, second = (start + 1) * (end + 1), third = (start + 2) * (end + 2);
    double steps = (first * second + (first + second) * third) / (first * second * third);
    double rest = (24 * low * high - 1) / (high * (24 * low * low + 1));
    return start * (step * steps + log_above_one(step * rest));
}

INLINE double odds_of(double log_odds) {
    return rough_exp(clipped(log_odds, -MOST_LOG_ODDS, MOST_LOG_ODDS));
}

INLINE double expected_events(double exposure, double log_rate) {
    double rate = rough_exp(clipped(log_rate, -MOST_LOG_RATE, MOST_LOG_RATE));
    return smaller_of(MOST_EVENTS, exposure * rate);
}

/* The quasi-likelihood's, in the log-odds: the row's score and weight. */
INLINE Derivatives in_log_odds(Counts counts, double n, double x, double log_odds, double spread) {
    if (counts == TRIALS) {
        double odds = odds_of(log_odds), failure = 1 / (1 + odds), success = odds * failure;
        double variance = success * failure, excess = spread * variance;
        double discount = (1 + excess) / (1 + n * excess);
        return (Derivatives){(x * failure - (n - x) * success) * discount, n * variance * discount};
    }
    double mean = expected_events(n, log_odds), discount = 1 / (1 + spread * mean);
    return (Derivatives){(x - mean) * discount, mean * discount};
}

/* The beta-binomial or negative binomial likelihood's slope in log `spread`, and about twice its
 * curvature. `doubt` is the variance of `log_odds`, which adds to the spread. */
INLINE Derivatives in_log_spread(Counts counts, double n, double x, double log_odds, double doubt,
                                 double spread) {
    double precision = 1 / (spread + doubt), share = spread * precision;
    if (counts == TRIALS) {
        double odds = odds_of(log_odds), a = precision * (1 + odds), b = a / odds;
        share = n == 1 ? 0 : share; /* one trial shows no spread */
        double slope = rise(a + b, n) - rise(a, x) - rise(b, n - x), seen = share / (n + a + b + 1);
        return (Derivatives){share * slope, seen * seen * n * fabs(n - 1)};
    }
    double ratio = expected_events(n, log_odds) * (spread + doubt), prior = 1 / (1 + ratio);
    double own = ratio * prior;
    double slope = precision * (log_above_one(ratio) - own) + x * prior - rise(precision, x);
    return (Derivatives){share * slope, share * own * share * own};
}
