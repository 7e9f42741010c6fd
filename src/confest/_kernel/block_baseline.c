/* The block code for the instructions that every CPU of the target has, and the choice of path. */
#include "block_routes.h"
#include "block_solver.h"

const BlockPath confest_baseline_path = {"baseline (" SIMD_NAME ")", evaluate_block, solve_batch};

#ifdef CONFEST_X86_64
extern const BlockPath confest_avx2_path;

#ifdef _MSC_VER
#include <intrin.h>

static int has_avx2_and_fma(void) {
    enum { FMA = 1 << 12, OSXSAVE = 1 << 27, AVX2 = 1 << 5, SAVES_XMM_AND_YMM = 6 };
    int basic[4], extended[4];
    __cpuid(basic, 1);
    if (!(basic[2] & FMA) || !(basic[2] & OSXSAVE)) return 0;
    __cpuidex(extended, 7, 0);
    return (extended[1] & AVX2) && (_xgetbv(0) & SAVES_XMM_AND_YMM) == SAVES_XMM_AND_YMM;
}
#else
static int has_avx2_and_fma(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#endif
#endif

const BlockPath *confest_best_path(void) {
#ifdef CONFEST_X86_64
    if (has_avx2_and_fma()) return &confest_avx2_path;
#endif
    return &confest_baseline_path;
}
