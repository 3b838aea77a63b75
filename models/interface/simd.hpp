// Run-time dispatch for plain loops that the compiler vectorises (at -O3).
#pragma once

// Compiles a function, with all that it calls inlined, for AVX-512, AVX2 and the baseline, and picks one at start-up.
// Such a function must not throw. Clang cannot do this for templates.
#if defined(__x86_64__) && !defined(__clang__)
#define TILESIM_SIMD __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
// Before a loop: what it writes does not overlap what it reads.
#define TILESIM_NO_OVERLAP _Pragma("GCC ivdep")
#else
#define TILESIM_SIMD
#define TILESIM_NO_OVERLAP
#endif
