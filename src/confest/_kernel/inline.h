/* Hints that the hot loops need from the compiler. */
#pragma once

/* A vector that straddles two cache lines costs two accesses. */
#define CACHE_LINE 64
#define ALIGNED _Alignas(CACHE_LINE)

#if defined(_MSC_VER) && !defined(__clang__)
#pragma fp_contract(off) /* fusing would break double-double arithmetic */
#define INLINE static __forceinline
#define UNROLL
#define PREFETCH(address) ((void)(address))
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")
#define PREFETCH(address) __builtin_prefetch(address, 0, 2) /* to L2: a block fills L1 */
#endif
