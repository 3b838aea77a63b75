// The C library's functions, declared so that loops over them call the SIMD versions in glibc's libmvec.
#pragma once

#include <cmath>

#if defined(__x86_64__) && !defined(__clang__)
#define TILESIM_IN_LANES __attribute__((simd("notinbranch"), const)) double
extern "C" {
TILESIM_IN_LANES exp(double) noexcept;
TILESIM_IN_LANES expm1(double) noexcept;
TILESIM_IN_LANES log(double) noexcept;
TILESIM_IN_LANES log1p(double) noexcept;
TILESIM_IN_LANES pow(double, double) noexcept;
TILESIM_IN_LANES sin(double) noexcept;
TILESIM_IN_LANES cos(double) noexcept;
TILESIM_IN_LANES tanh(double) noexcept;
TILESIM_IN_LANES erf(double) noexcept;
TILESIM_IN_LANES erfc(double) noexcept;
}
#undef TILESIM_IN_LANES
#endif
