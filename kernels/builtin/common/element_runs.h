// Copies runs of elements within L1, between rows that are row-major or lie across the faces of tiles.
#pragma once

#include <stdint.h>

#include "kernels/abi/formats.h"

namespace tilesim::builtin {

inline constexpr uint32_t kFace = abi::kFaceSide;
inline constexpr uint32_t kSide = abi::kTileSide;

constexpr uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }
constexpr uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

// Elements that a tiled row skips from the end of a left face to the right one, and from there to the next tile.
inline constexpr uint32_t kSkipToRightFace = abi::kFaceValues - kFace;
inline constexpr uint32_t kSkipToNextTile = 3 * abi::kFaceValues - kFace;

// Walks along a row, a face at a time. Column 0 is at `row`.
template <class T, bool kTiled>
struct RowCursor {
  T* at;
  uint32_t skip;

  RowCursor(uint32_t row, uint32_t column)
      : at(reinterpret_cast<T*>(row) + column), skip(column & kFace ? kSkipToNextTile : kSkipToRightFace) {
    if constexpr (kTiled) at += column / kSide * (abi::kTileValues - kSide) + (column & kFace) * (kFace - 1);
  }
  // For when `at` has reached the end of a face.
  void cross_face() {
    if constexpr (kTiled) {
      at += skip;
      skip ^= kSkipToRightFace ^ kSkipToNextTile;
    }
  }
};

// All loads come before the stores, so that their latencies overlap.
template <int kCount, int kStep, class T>
[[gnu::always_inline]] inline void copy_exactly(T* to, const T* from) {
  T values[kCount];
#pragma GCC unroll 8
  for (int i = 0; i < kCount; ++i) values[i] = from[i * kStep];
#pragma GCC unroll 8
  for (int i = 0; i < kCount; ++i) to[i] = values[i];
}

// Up to 16 elements, as a sum of powers of two.
template <int kStep, int kPart = 8, class T>
[[gnu::always_inline]] inline void copy_some(T* to, const T* from, uint32_t count) {
  if (kPart == 8 && count == kFace) {
    copy_exactly<8, kStep>(to, from);
    return copy_exactly<8, kStep>(to + 8, from + 8 * kStep);
  }
  if (count & kPart) {
    copy_exactly<kPart, kStep>(to, from);
    to += kPart;
    from += kPart * kStep;
  }
  if constexpr (kPart > 1) copy_some<kStep, kPart / 2>(to, from, count);
}

template <class T>
[[gnu::always_inline]] inline void copy_face_row(T* to, const T* from) {
  constexpr int kWords = kFace * sizeof(T) / 4, kBatch = smaller(kWords, 8);
#pragma GCC unroll 4
  for (int first = 0; first < kWords; first += kBatch) {
    uint32_t words[kBatch];
#pragma GCC unroll 8
    for (int i = 0; i < kBatch; ++i) words[i] = reinterpret_cast<const uint32_t*>(from)[first + i];
#pragma GCC unroll 8
    for (int i = 0; i < kBatch; ++i) reinterpret_cast<uint32_t*>(to)[first + i] = words[i];
  }
}

struct Run {
  uint32_t to_row, from_row;
  uint16_t to_column, from_column;
  uint16_t count;
  int16_t step;  // between the source's columns
};

template <class T, bool kToTiles, bool kFromTiles>
[[gnu::always_inline]] inline void copy_forward(const Run& run) {
  RowCursor<T, kToTiles> to(run.to_row, run.to_column);
  RowCursor<T, kFromTiles> from(run.from_row, run.from_column);
  uint32_t count = run.count;
  if ((run.to_column | run.from_column) % kFace == 0) {
    for (; count >= kFace; count -= kFace) {
      copy_face_row(to.at, from.at);
      to.at += kFace;
      from.at += kFace;
      to.cross_face();
      from.cross_face();
    }
    return copy_some<1>(to.at, from.at, count);
  }
  uint32_t to_left = kFace - run.to_column % kFace, from_left = kFace - run.from_column % kFace;
  while (count > 0) {
    const uint32_t piece = smaller(count, smaller(to_left, from_left));
    copy_some<1>(to.at, from.at, piece);
    count -= piece;
    to.at += piece;
    from.at += piece;
    if ((to_left -= piece) == 0) {
      to.cross_face();
      to_left = kFace;
    }
    if ((from_left -= piece) == 0) {
      from.cross_face();
      from_left = kFace;
    }
  }
}

template <class T, bool kToTiles>
[[gnu::noinline]] void fill_run(uint32_t row, uint32_t column, uint32_t count, T value) {
  RowCursor<T, kToTiles> to(row, column);
  for (uint32_t room = kFace - column % kFace; count > 0; room = kFace) {
    const uint32_t piece = smaller(count, room);
    count -= piece;
    if (sizeof(T) < 4 && piece == kFace) {
      const uint32_t word = value * (UINT32_MAX / static_cast<T>(-1));
#pragma GCC unroll 8
      for (uint32_t i = 0; i < kFace * sizeof(T) / 4; ++i) reinterpret_cast<uint32_t*>(to.at)[i] = word;
    } else {
      copy_some<0>(to.at, &value, piece);
    }
    to.at += piece;
    to.cross_face();
  }
}

template <class T, bool kToTiles, bool kFromTiles>
[[gnu::noinline]] void copy_strided(const Run& run) {
  const int32_t step = run.step;
  const uint32_t stride = step < 0 ? -step : step;
  RowCursor<T, kToTiles> to(run.to_row, run.to_column);
  uint32_t column = run.from_column, to_left = kFace - run.to_column % kFace;
  for (uint32_t count = run.count; count > 0;) {
    const T* from = RowCursor<T, kFromTiles>(run.from_row, column).at;
    const uint32_t beyond = step < 0 ? column % kFace : kFace - 1 - column % kFace;
    const uint32_t piece = smaller(smaller(count, to_left), (stride == 1 ? beyond : beyond / stride) + 1);
    if (step == -1) {
      copy_some<-1>(to.at, from, piece);
    } else if (step == 2) {
      copy_some<2>(to.at, from, piece);
    } else {
      for (uint32_t i = 0; i < piece; ++i) to.at[i] = from[static_cast<int32_t>(i) * step];
    }
    count -= piece;
    column += piece * step;
    to.at += piece;
    if ((to_left -= piece) == 0) {
      to.cross_face();
      to_left = kFace;
    }
  }
}

template <class T, bool kToTiles, bool kFromTiles>
void copy_runs(const Run* run, const Run* end) {
  for (; run != end; ++run) {
    if (run->step == 1) {
      copy_forward<T, kToTiles, kFromTiles>(*run);
    } else if (run->step == 0) {
      const T value = *RowCursor<T, kFromTiles>(run->from_row, run->from_column).at;
      fill_run<T, kToTiles>(run->to_row, run->to_column, run->count, value);
    } else {
      copy_strided<T, kToTiles, kFromTiles>(*run);
    }
  }
}

// Calls `visit` with a zero of the unsigned type of that size.
template <class Visitor>
auto with_element_type(uint32_t bytes, const Visitor& visit) {
  if (bytes == 2) return visit(uint16_t{});
  if (bytes == 4) return visit(uint32_t{});
  return bytes == 1 ? visit(uint8_t{}) : visit(uint64_t{});
}

using CopyRuns = void (*)(const Run*, const Run*);

inline CopyRuns choose_copy(uint32_t value_bytes, bool to_tiles, bool from_tiles) {
  return with_element_type(value_bytes, [&]<class T>(T) -> CopyRuns {
    if (to_tiles) return from_tiles ? copy_runs<T, true, true> : copy_runs<T, true, false>;
    return from_tiles ? copy_runs<T, false, true> : copy_runs<T, false, false>;
  });
}

}  // namespace tilesim::builtin
