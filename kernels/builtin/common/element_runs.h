// Copies elements within L1, between rows that are row-major or lie across the faces of tiles.
//
// The columns are cut into pieces once, and each piece is then copied for many rows by a loop without decisions.
#pragma once

#include <stdint.h>

#include "kernels/abi/formats.h"

namespace tilesim::builtin {

inline constexpr uint32_t kFace = abi::kFaceSide;
inline constexpr uint32_t kSide = abi::kTileSide;

constexpr uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }
constexpr uint32_t larger(uint32_t a, uint32_t b) { return a > b ? a : b; }

// In a row of tiles, an element lies at the sum of these two, in elements.
constexpr uint32_t tiled_row_offset(uint32_t row) { return (row % kSide + (row & kFace)) * kFace; }
constexpr uint32_t tiled_column_offset(uint32_t column) {
  return column / kSide * abi::kTileValues + (column & kFace) * kFace + column % kFace;
}

// What follows a tile's last real value need not travel.
constexpr uint32_t used_tile_bytes(uint32_t value_bytes, uint32_t rows, uint32_t columns) {
  if (rows >= kSide && columns >= kSide) return abi::kTileValues * value_bytes;
  return (abi::tile_index(smaller(rows, kSide) - 1, (columns > kFace ? kSide : kFace) - 1) + 1) * value_bytes;
}

// How many columns from `column` on, in steps of `step`, lie in its group of `width`.
constexpr uint32_t left_in_group(uint32_t column, int32_t step, uint32_t width) {
  if (step == 0) return UINT32_MAX;
  const uint32_t beyond = step < 0 ? column : width - 1 - column, stride = step < 0 ? -step : step;
  return (stride == 1 ? beyond : beyond / stride) + 1;
}

// The addresses of column 0 in two rows.
struct RowPair {
  uint32_t to, from;
};

// The same columns of several row pairs.
struct Run {
  uint32_t to_column = 0, from_column = 0, count = 0;
  int32_t step = 1;          // between the source's columns
  bool from_faces = false;   // otherwise the source's elements lie evenly spaced
  uint8_t misalignment = 0;  // the low two bits of any of the addresses
  uint16_t to_pitch = 0;     // not zero: the elements go this many bytes apart, down a column
  const RowPair* end = nullptr;
};

// One piece of a run: `to` and `from` are its byte offsets in each row.
struct Pass {
  const RowPair *first, *end;
  uint32_t to, from;

  template <class T, class Copy>
  [[gnu::always_inline]] void each_row(const Copy& copy) const {
    const RowPair* pair = first;
    do {
      copy(reinterpret_cast<T*>(pair->to + to), reinterpret_cast<const T*>(pair->from + from));
    } while (++pair != end);
  }
};

// Loads come before stores, eight at a time, so that their latencies overlap.
template <class T, int kCount, int kStep>
[[gnu::always_inline]] inline void copy_exactly(T* to, const T* from) {
  constexpr int kBatch = kCount < 8 ? kCount : 8;
  T values[kBatch];
#pragma GCC unroll 8
  for (int i = 0; i < kBatch; ++i) values[i] = from[i * kStep];
#pragma GCC unroll 8
  for (int i = 0; i < kBatch; ++i) to[i] = values[i];
  if constexpr (kCount > kBatch) copy_exactly<T, kCount - kBatch, kStep>(to + kBatch, from + kBatch * kStep);
}

// Up to 31 elements, as a sum of powers of two.
template <class T, int kStep, int kPart = 16>
[[gnu::always_inline]] inline void copy_parts(Pass pass, uint32_t count) {
  if (count & kPart) {
    pass.each_row<T>([](T* to, const T* from) { copy_exactly<T, kPart, kStep>(to, from); });
    if ((count -= kPart) == 0) return;
    pass.to += kPart * sizeof(T);
    pass.from += kPart * kStep * sizeof(T);
  }
  if constexpr (kPart > 1) copy_parts<T, kStep, kPart / 2>(pass, count);
}

template <class T, int kStep>
[[gnu::noinline]] void copy_piece(const RowPair* first, const RowPair* end, uint32_t to, uint32_t from,
                                  uint32_t count) {
  copy_parts<T, kStep>({first, end, to, from}, count);
}

// A store takes five cycles whatever its width, so whole face rows of narrow types are built as words.
template <class T>
void spread_over_face(const Pass& pass) {
  pass.each_row<T>([](T* to, const T* from) {
    const uint32_t word = *from * (UINT32_MAX / static_cast<T>(-1));
    copy_exactly<uint32_t, kFace * sizeof(T) / 4, 0>(reinterpret_cast<uint32_t*>(to), &word);
  });
}

inline void mirror_halfword_face(Pass pass) {
  pass.from -= (kFace - 1) * 2;
  pass.each_row<uint32_t>([](uint32_t* to, const uint32_t* from) {
    uint32_t words[kFace / 2];
    copy_exactly<uint32_t, kFace / 2, -1>(words, from + kFace / 2 - 1);
#pragma GCC unroll 8
    for (uint32_t i = 0; i < kFace / 2; ++i) to[i] = words[i] << 16 | words[i] >> 16;
  });
}

template <class T>
[[gnu::always_inline]] inline void copy_spaced(const Pass& pass, uint32_t count, uint32_t to_step, int32_t from_step) {
  pass.each_row<T>([&](T* to, const T* from) {
    for (const T* end = to + count * to_step; to != end; to += to_step, from += from_step) *to = *from;
  });
}

// Up to 16 elements, which lie in one face on both sides.
template <class T>
void copy_within_faces(Pass pass, uint32_t count, int32_t step, uint32_t misalignment) {
  constexpr uint32_t kSize = sizeof(T);
  if constexpr (kSize < 4) {
    if (step == 1 && count * kSize >= 4 && (pass.to | pass.from | misalignment) % 4 == 0) {
      const uint32_t bytes = count * kSize & ~3U;
      copy_piece<uint32_t, 1>(pass.first, pass.end, pass.to, pass.from, bytes / 4);
      if ((count -= bytes / kSize) == 0) return;
      pass.to += bytes;
      pass.from += bytes;
    }
    if (count == kFace && step == 0) return spread_over_face<T>(pass);
    if (kSize == 2 && count == kFace && step == -1 && (pass.from % 4 == 2 && misalignment == 0)) {
      return mirror_halfword_face(pass);
    }
  }
  const auto [first, end, to, from] = pass;
  if (step == 1) return copy_piece<T, 1>(first, end, to, from, count);
  if (step == 0) return copy_piece<T, 0>(first, end, to, from, count);
  if (step == -1) return copy_piece<T, -1>(first, end, to, from, count);
  if (step == 2) return copy_piece<T, 2>(first, end, to, from, count);
  copy_spaced<T>(pass, count, 1, step);
}

template <class T>
void copy_run(const RowPair* first, const Run& given, bool to_faces) {
  if (given.to_pitch != 0) return copy_spaced<T>({first, given.end, 0, 0}, given.count, given.to_pitch / sizeof(T), 1);
  for (Run run = given; run.count > 0;) {
    uint32_t count = smaller(run.count, kFace - run.to_column % kFace);
    if (run.from_faces) count = smaller(count, left_in_group(run.from_column % kFace, run.step, kFace));
    const uint32_t to = to_faces ? tiled_column_offset(run.to_column) : run.to_column;
    const uint32_t from = run.from_faces ? tiled_column_offset(run.from_column) : run.from_column;
    copy_within_faces<T>({first, run.end, to * sizeof(T), from * sizeof(T)}, count, run.step, run.misalignment);
    run.to_column += count;
    run.from_column += count * run.step;
    run.count -= count;
  }
}

// Calls `visit` with a zero of the unsigned type of that size.
template <class Visitor>
auto with_element_type(uint32_t bytes, const Visitor& visit) {
  if (bytes == 2) return visit(uint16_t{});
  if (bytes == 4) return visit(uint32_t{});
  return bytes == 1 ? visit(uint8_t{}) : visit(uint64_t{});
}

using CopyRun = void (*)(const RowPair* first, const Run& run, bool to_faces);

inline CopyRun copier_for(uint32_t value_bytes) {
  return with_element_type(value_bytes, []<class T>(T) -> CopyRun { return copy_run<T>; });
}

}  // namespace tilesim::builtin
