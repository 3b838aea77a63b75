// The vector unit's routines that treat each word alone, on runs of words.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/abi/sfpu.h"

namespace tilesim::numerics {

// Runs are 64-byte aligned and a multiple of 16 words long. The result may be one of the operands.
struct WordRun {
  abi::SfpuRoutine routine{};
  std::array<const std::uint32_t*, 3> operands{};  // none is null, even where the routine ignores it
  std::uint32_t* result = nullptr;
  std::size_t count = 0;
  std::array<std::uint32_t, 3> parameters{};
  bool round_to_bf16 = false;  // float results only
};

// The same bits on every host: no fused multiply-add, no call to an inexact library function, and one NaN.
void map_words(const WordRun& run);

}  // namespace tilesim::numerics
