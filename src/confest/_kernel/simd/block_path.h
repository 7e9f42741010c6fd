/* All of the code that is compiled once for each instruction set. */
#pragma once
#include "draws/posterior_draws.h"
#include "simd/block_pieces.h"
#include "simd/block_routes.h"
#include "simd/block_solver.h"
#include "simd/block_tails.h"
#include "simd/block_tiles.h"
#include "simd/block_units.h"

#define BLOCK_PATH(name) \
    {name, LANES, draw_range, evaluate_tails, \
     evaluate_block, evaluate_tile, evaluate_units, solve_units, solve_batch, evaluate_pieces}
