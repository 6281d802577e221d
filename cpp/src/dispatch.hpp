#pragma once

#include <cstdlib>  // defines __GLIBC__

// Builds a function three times and lets the loader pick by CPU. With no fused multiply-add, all
// round alike. Arm needs no choice: NEON is always there.
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__) && \
    !defined(FPCORE_NO_DISPATCH)
#define FPCORE_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default"), flatten))
#else
#define FPCORE_VECTORISED
#endif
