/* Gamma quantiles from their pieces' polynomials; compiled once for each instruction set. */
#pragma once
#include "simd/block_math.h"
#include "simd/block_routes.h"

/* NaN marks a row that is missing, invalid or without data. */
static void find_gamma_shapes(GammaBlock *block) {
    const double *exposures = block->exposures, *events = block->events;
    const double *shapes = block->prior_shapes, *rates = block->prior_rates;
    const int count = block->count, prior_mask = block->prior_varies ? -1 : 0;
    const int integer_exposures = block->integer_exposures, integer_events = block->integer_events;
    const Vector most_events = broadcast(integer_events ? TWO_TO_52 - 1 : 2 * TWO_TO_52);
    const Vector most_total = broadcast(integer_exposures ? TWO_TO_52 - 1 : DBL_MAX);
    const Vector zero = broadcast(0), nan = broadcast(NAN);
    for (int k = 0; k < count; k += LANES) {
        Vector exposure = load(exposures + k), seen = load(events + k);
        if (integer_exposures) exposure = from_integers(exposure);
        if (integer_events) seen = from_integers(seen);
        Vector shape = load(shapes + (k & prior_mask)), rate = load(rates + (k & prior_mask));
        Vector total = add(exposure, rate);
        Vector barred = or_bits(unless_at_most(zero, minimum(seen, rate)),
                                unless_at_most(seen, most_events));
        barred = or_bits(barred, unless_at_most(total, most_total));
        barred = or_bits(barred, unless_at_most(zero, exposure));
        barred = or_bits(barred, if_less(zero, shape, zero, nan));
        barred = or_bits(barred, if_less(zero, if_less(zero, seen, exposure, total), zero, nan));
        store(block->shapes + k, or_bits(add(seen, shape), barred));
        store(block->totals + k, total);
    }
}

/* The factor times p^(1/a). */
INLINE double steep_quantile(Wide factor, double shape, Wide log_p) {
    Wide t = quotient(log_p, shape);
    Exponential e = exponential(pair(larger_of(t.hi, -760), t.hi > -760 ? t.lo : 0));
    Wide power = normalised(1, e.rest.hi);
    double rest = fused(factor.hi, power.lo + e.rest.lo, factor.lo * (power.hi + e.rest.lo));
    return fused(factor.hi, power.hi, rest) * e.raised_power * 0x1p-100;
}

static int evaluate_pieces(const Pieces *pieces, GammaBlock *block, double *out) {
    const int count = block->count;
    ALIGNED int64_t numbers[BLOCK_SIZE];
    ALIGNED double places[BLOCK_SIZE], highs[BLOCK_SIZE], lows[BLOCK_SIZE];
    const double *exposures = block->exposures, *events = block->events;
    const double steep_below = pieces->steep_below;
    int has_steep = 0, finished = ALL_LANES;
    find_gamma_shapes(block);
    for (int k = 0; k < count; k++) {
        int64_t number = piece_of(block->shapes[k]);
        numbers[k] = (number >= 0) & (number < PIECES) ? number : PIECES;
        places[k] = place_in_piece(block->shapes[k]);
    }
    for (int k = 0; k < count; k += LANES) {
        const double *rows[LANES];
        for (int lane = 0; lane < LANES; lane++)
            rows[lane] = (const double *)pieces->filled[numbers[k + lane]];
        Vector u = load(places + k), u2 = multiply(u, u), sum = broadcast(0), low, high, slope, centre;
        UNROLL for (int term = PIECE_TERMS - 2; term > 0; term -= 2) {
            load_pairs(rows, 2 + term, &low, &high);
            sum = multiply_add(sum, u2, multiply_add(high, u, low));
        }
        load_pairs(rows, 2, &centre, &slope);
        load_pairs(rows, 0, &low, &high);
        low = multiply_add(slope, u, multiply_add(sum, u2, low));
        store(highs + k, centre), store(lows + k, low);
        Vector quantile = add(centre, low);
        store(out + k, divide(quantile, load(block->totals + k)));
        finished &= at_most(broadcast(0), quantile);
        has_steep |= less(load(block->shapes + k), broadcast(steep_below));
        prefetch_next_block(out + k);
        prefetch_next_block(exposures + k), prefetch_next_block(events + k);
    }
    if (has_steep) {
        const Wide log_p = pair(pieces->log_p_hi, pieces->log_p_lo);
        for (int k = 0; k < count; k++) {
            double steep = steep_quantile(normalised(highs[k], lows[k]), block->shapes[k], log_p);
            highs[k] = block->shapes[k] < steep_below ? steep : highs[k] + lows[k];
        }
        for (int k = 0; k < count; k++) out[k] = highs[k] / block->totals[k];
    }
    return finished == ALL_LANES;
}
