// Copying to memory that will not be read again soon.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tilesim {

// Whole cache lines go past the host's caches, where they would push out what is in use.
inline void stream_copy(std::span<const std::byte> source, std::byte* target) {
#ifdef __SSE2__
  constexpr std::size_t kLine = 64;
  if ((source.size() | reinterpret_cast<std::uintptr_t>(target)) % kLine == 0) {
    for (std::size_t i = 0; i < source.size(); i += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(target + i),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(&source[i])));
    }
    return;
  }
#endif
  std::ranges::copy(source, target);
}

}  // namespace tilesim
