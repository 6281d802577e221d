#pragma once

#include <cstdlib>  // defines __GLIBC__

// Builds a function three times and lets the loader pick by CPU. With no fused multiply-add, all
// round alike. Arm needs no choice: NEON is always there.
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__) && \
    !defined(FPCORE_NO_DISPATCH)
#if __GNUC__ >= 12  // only this name brings AVX-512 for bytes
#define FPCORE_WIDEST "arch=x86-64-v4"
#else
#define FPCORE_WIDEST "avx512f"
#endif
#define FPCORE_VECTORISED __attribute__((target_clones(FPCORE_WIDEST, "avx2", "default"), flatten))
#else
#define FPCORE_VECTORISED
#endif
