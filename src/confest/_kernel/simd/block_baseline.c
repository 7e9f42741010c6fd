/* The block code for the instructions that every CPU of the target has, and the list of paths. */
#include "simd/block_path.h"

static const BlockPath baseline_path = BLOCK_PATH("baseline (" SIMD_NAME ")");

#ifdef CONFEST_X86_64
extern const BlockPath confest_avx2_path, confest_avx512_path;

/* MSVC has no __builtin_cpu_supports, and under Zig's runtime it finds no feature. */
#ifdef _WIN32
#include <intrin.h>

#if defined(__GNUC__) || defined(__clang__)
__attribute__((target("xsave")))
#endif
static int has(unsigned features_of_leaf_7, unsigned saved_registers) {
    enum { FMA = 1 << 12, OSXSAVE = 1 << 27 };
    int basic[4], extended[4];
    __cpuid(basic, 1);
    if (!(basic[2] & FMA) || !(basic[2] & OSXSAVE)) return 0;
    __cpuidex(extended, 7, 0);
    return ((unsigned)extended[1] & features_of_leaf_7) == features_of_leaf_7 &&
           (_xgetbv(0) & saved_registers) == saved_registers;
}
static int has_avx2(void) { return has(1u << 5, 0x06); }
/* F, DQ, CD, BW and VL, all of which /arch:AVX512 may use. */
static int has_avx512(void) { return has(3u << 16 | 1u << 28 | 3u << 30, 0xe6); }
#else
static int has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
static int has_avx512(void) {
#ifdef CONFEST_EMULATE_AVX512
    return 1;
#else
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
#endif
}
#endif
#endif

const BlockPath *confest_path(int number) {
#ifdef CONFEST_X86_64
    if (number == 1 && has_avx2()) return &confest_avx2_path;
    if (number == 2 && has_avx2() && has_avx512()) return &confest_avx512_path;
#endif
    return number == 0 ? &baseline_path : NULL;
}
