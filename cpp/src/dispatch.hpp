#pragma once

#include <cstdlib>  // defines __GLIBC__

// Builds a function twice and lets the loader pick by CPU. AVX2 without FMA rounds exactly as
// the baseline does. Arm needs no choice: NEON is always there.
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__) && \
    !defined(FPCORE_NO_DISPATCH)
#define FPCORE_VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define FPCORE_VECTORISED
#endif
