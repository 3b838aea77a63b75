#include "sim/program/host_tensor.hpp"

#include <array>

#include "models/interface/error.hpp"
#include "models/interface/simd.hpp"
#include "sim/program/block_float_codec.hpp"
#include "sim/program/deferred_tiles.hpp"
#include "sim/program/sparse_tensor.hpp"
#include "sim/program/value_codecs.hpp"

namespace tilesim {
namespace {

constexpr int kSide = abi::kTileSide;
constexpr int kFace = abi::kFaceSide;
constexpr std::int64_t kWindowValues = 8192;

using FloatCodec = IeeeCodec<float>;

template <class Codec>
auto* data_for(auto& values) {
  return std::get<std::vector<typename Codec::Host>>(values).data();
}

// The part of a window that lies in one tile.
struct TilePart {
  std::int64_t page;
  int first_row, rows, first_column, columns;
  std::int64_t offset;  // of its first value in the window
  std::int64_t stride;  // between the window's rows

  bool whole() const { return rows == kSide && columns == kSide; }
};

// The part of a window's row that lies in one row-major page.
struct RowPart {
  std::byte* page;
  std::int64_t first, count, offset;
  bool ends_page;  // only padding follows it
};

// Consecutive tiles lie in different banks, which defeats the host's own prefetching. GCC drops a call to
// a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_following(const DeviceTensor& tensor, const TilePart& part) {
  constexpr int kLine = 64;
  const std::int64_t page = part.page + 1;
  if (page >= tensor.layout.pages()) return;
  const std::byte* tile = tensor.page(page);
  const std::int64_t face_bytes = tensor.layout.page_bytes / 4;
  const int faces = part.rows > kFace ? 4 : 2, step = part.columns > kFace ? 1 : 2;
  const std::int64_t end = face_bytes * std::min(part.rows, kFace) / kFace;
  for (int face = 0; face < faces; face += step) {
    for (std::int64_t offset = 0; offset < end; offset += kLine) __builtin_prefetch(tile + face * face_bytes + offset);
  }
}

template <class Visitor>
void for_each_tile_part(const DeviceTensor& tensor, const Window& window, const Visitor& visit) {
  const PageLayout& layout = tensor.layout;
  const std::int64_t tiles_down = ceil_div(layout.matrix_rows, kSide);
  for (std::int64_t done = 0; done < window.rows;) {
    const std::int64_t matrix = (window.first_row + done) / layout.matrix_rows;
    const std::int64_t row = (window.first_row + done) % layout.matrix_rows;
    const int rows = std::min({kSide - row % kSide, layout.matrix_rows - row, window.rows - done});
    const std::int64_t first_page = (matrix * tiles_down + row / kSide) * layout.page_columns;
    for (std::int64_t across = 0; across < window.columns;) {
      const std::int64_t column = window.first_column + across;
      const int columns = std::min(kSide - column % kSide, window.columns - across);
      visit(TilePart{first_page + column / kSide, static_cast<int>(row % kSide), rows, static_cast<int>(column % kSide),
                     columns, done * window.columns + across, window.columns});
      across += columns;
    }
    done += rows;
  }
}

template <class Visitor>
void for_each_row_part(const DeviceTensor& tensor, const Window& window, const Visitor& visit) {
  const std::int64_t width = tensor.layout.page_width, columns = tensor.spec.columns();
  const bool flat = tensor.spec.page_size != 0;
  const std::int64_t pitch = flat ? columns : tensor.layout.page_columns * width;
  const std::int64_t total = tensor.spec.rows() * pitch;
  for (std::int64_t row = 0; row < window.rows; ++row) {
    const std::int64_t row_start = (window.first_row + row) * pitch;
    for (std::int64_t across = 0; across < window.columns;) {
      const std::int64_t at = row_start + window.first_column + across, first = at % width;
      const std::int64_t count = std::min(width - first, window.columns - across);
      const bool ends_page = first + count == width || at + count == (flat ? total : row_start + columns);
      visit(RowPart{tensor.page(at / width), first, count, row * window.columns + across, ends_page});
      across += count;
    }
  }
}

// Calls `move(index in the tile, index in the window)` for each value, in loops that vectorise.
template <class Move>
void for_each_value(const TilePart& part, const Move& move) {
  const int end = part.first_column + part.columns;
  for (int row = 0; row < part.rows; ++row) {
    const std::int64_t left = abi::tile_index(part.first_row + row, 0), right = left + abi::kFaceValues - kFace;
    const std::int64_t start = part.offset + row * part.stride - part.first_column;
    if (part.columns == kSide) {
      TILESIM_NO_OVERLAP
#pragma GCC unroll 1
      for (int i = 0; i < kFace; ++i) {
        move(left + i, start + i);
        move(right + kFace + i, start + kFace + i);
      }
    } else {
      for (int i = part.first_column; i < end; ++i) move((i < kFace ? left : right) + i, start + i);
    }
  }
}

template <class Codec>
TILESIM_SIMD void decode_values(const void* tile, const TilePart part, typename Codec::Host* values) {
  const auto* stored = static_cast<const typename Codec::Stored*>(tile);
  for_each_value(part, [=](std::int64_t inside, std::int64_t at) { values[at] = Codec::decode(stored[inside]); });
}

template <class Codec>
TILESIM_SIMD void encode_values(const typename Codec::Host* values, const TilePart part, Padding padding, void* tile) {
  auto* stored = static_cast<typename Codec::Stored*>(tile);
  if (!part.whole()) std::fill_n(stored, abi::kTileValues, padding == Padding::Poison ? Codec::kPoison : 0);
  for_each_value(part, [=](std::int64_t inside, std::int64_t at) { stored[inside] = Codec::encode(values[at]); });
}

// Block floats pass through a tile of f32.
void decode_tile(DType dtype, const std::byte* tile, const TilePart& part, HostValues& values) {
  if (!is_block_float(dtype)) {
    return with_codec(dtype, [&]<class Codec>(Codec) { decode_values<Codec>(tile, part, data_for<Codec>(values)); });
  }
  alignas(64) std::array<float, abi::kTileValues> wide;
  decode_block_float(dtype, tile, wide.data());
  decode_values<FloatCodec>(wide.data(), part, data_for<FloatCodec>(values));
}

void encode_tile(DType dtype, const HostValues& values, const TilePart& part, Padding padding, std::byte* tile) {
  if (!is_block_float(dtype)) {
    return with_codec(dtype,
                      [&]<class Codec>(Codec) { encode_values<Codec>(data_for<Codec>(values), part, padding, tile); });
  }
  alignas(64) std::array<float, abi::kTileValues> wide;
  encode_values<FloatCodec>(data_for<FloatCodec>(values), part, Padding::Zero, wide.data());
  encode_block_float(dtype, wide.data(), tile);
  if (padding == Padding::Poison && !part.whole()) poison_block_float(dtype, tile, part.rows, part.columns);
}

void read_tiles(const DeviceTensor& tensor, const Window& window, HostValues& values) {
  alignas(64) std::array<std::byte, abi::kTileValues * sizeof(double)> made;
  for_each_tile_part(tensor, window, [&](const TilePart& part) {
    const bool is_made = tensor.deferred && tensor.deferred->supply(tensor.layout, part.page, made.data());
    if (!is_made) prefetch_following(tensor, part);
    decode_tile(tensor.spec.dtype, is_made ? made.data() : tensor.page(part.page), part, values);
  });
}

template <class Codec>
void read_rows(const DeviceTensor& tensor, const Window& window, typename Codec::Host* values) {
  for_each_row_part(tensor, window, [&](const RowPart& part) {
    const auto* stored = reinterpret_cast<const typename Codec::Stored*>(part.page) + part.first;
    std::transform(stored, stored + part.count, values + part.offset, Codec::decode);
  });
}

template <class Codec>
void write_rows(const DeviceTensor& tensor, const Window& window, const typename Codec::Host* values, Padding padding) {
  using Stored = typename Codec::Stored;
  const Stored filler = padding == Padding::Poison ? Codec::kPoison : 0;
  for_each_row_part(tensor, window, [&](const RowPart& part) {
    auto* page = reinterpret_cast<Stored*>(part.page);
    Stored* end =
        std::transform(values + part.offset, values + part.offset + part.count, page + part.first, Codec::encode);
    if (part.ends_page) std::fill(end, reinterpret_cast<Stored*>(part.page + tensor.layout.page_stride), filler);
  });
}

Window all_of(const TensorSpec& spec) { return {0, spec.rows(), 0, spec.columns()}; }

}  // namespace

WindowGrid::WindowGrid(const TensorSpec& spec, std::int64_t elements, bool whole_rows)
    : rows_(spec.rows()), columns_(spec.columns()) {
  const bool stacked = spec.layout == Layout::Tile && spec.shape.size() > 2 && !spec.collapsed;
  const std::int64_t matrix_rows = stacked ? spec.shape[spec.shape.size() - 2] : rows_;
  const std::int64_t widest = round_up(ceil_div(elements, std::min<std::int64_t>(kSide, matrix_rows)), kSide);
  width_ = whole_rows ? columns_ : std::min(columns_, widest);
  const std::int64_t wanted = ceil_div(elements, width_);
  const bool whole_matrices = wanted >= matrix_rows;
  group_rows_ = whole_matrices ? rows_ : matrix_rows;
  height_ = whole_matrices ? wanted / matrix_rows * matrix_rows : round_up(wanted, kSide);
  down_ = rows_ / group_rows_ * ceil_div(group_rows_, height_);
  across_ = ceil_div(columns_, width_);
}

Window WindowGrid::operator[](std::int64_t index) const {
  const std::int64_t band = index / across_, bands = ceil_div(group_rows_, height_);
  const std::int64_t row = band % bands * height_, column = index % across_ * width_;
  return {band / bands * group_rows_ + row, std::min(height_, group_rows_ - row), column,
          std::min(width_, columns_ - column)};
}

Window window_of_tile(const DeviceTensor& tensor, std::int64_t page) {
  const PageLayout& layout = tensor.layout;
  const std::int64_t tiles_down = ceil_div(layout.matrix_rows, kSide), band = page / layout.page_columns;
  const std::int64_t row = band % tiles_down * kSide, column = page % layout.page_columns * kSide;
  return {band / tiles_down * layout.matrix_rows + row, std::min<std::int64_t>(kSide, layout.matrix_rows - row), column,
          std::min<std::int64_t>(kSide, tensor.spec.columns() - column)};
}

void make_tile(DType dtype, const Window& window, const HostValues& values, std::byte* tile) {
  const TilePart part{0, 0, static_cast<int>(window.rows), 0, static_cast<int>(window.columns), 0, window.columns};
  encode_tile(dtype, values, part, Padding::Poison, tile);
}

void store_deferred(const DeviceTensor& tensor) {
  if (tensor.deferred) tensor.deferred->store();
}

HostTensor read_tensor(const DeviceTensor& tensor) {
  HostTensor host{tensor.spec.shape, {}};
  read_window(tensor, all_of(tensor.spec), host.values);
  return host;
}

void read_window(const DeviceTensor& tensor, const Window& window, HostValues& values) {
  if (tensor.sparse) return read_window(tensor.sparse->entries, window, values);
  resize_values(values, tensor.spec.dtype, window.size());
  if (tensor.spec.layout == Layout::Tile) return read_tiles(tensor, window, values);
  store_deferred(tensor);
  with_codec(tensor.spec.dtype, [&]<class Codec>(Codec) { read_rows<Codec>(tensor, window, data_for<Codec>(values)); });
}

void write_tensor(const DeviceTensor& tensor, const HostValues& values, Padding padding) {
  if (size_of(values) != element_count(tensor.spec.shape)) {
    throw bad_input("tensor '{}' has shape {}, and {} values are given for it", tensor.name,
                    to_string(tensor.spec.shape), size_of(values));
  }
  check_values_fit(values, tensor.spec.dtype);
  write_window(tensor, all_of(tensor.spec), values, padding);
}

void write_window(const DeviceTensor& tensor, const Window& window, const HostValues& values, Padding padding) {
  HostValues scratch;
  const HostValues& held = as_kind_of(tensor.spec.dtype, values, scratch);
  store_deferred(tensor);
  if (tensor.spec.layout != Layout::Tile) {
    return with_codec(tensor.spec.dtype,
                      [&]<class Codec>(Codec) { write_rows<Codec>(tensor, window, data_for<Codec>(held), padding); });
  }
  for_each_tile_part(tensor, window, [&](const TilePart& part) {
    encode_tile(tensor.spec.dtype, held, part, padding, tensor.page(part.page));
  });
}

void fill_tensor(const DeviceTensor& tensor, Scalar value) {
  const WindowGrid windows(tensor.spec, kWindowValues);
  // No window is larger than the first.
  const HostValues given = std::visit([&](auto one) { return HostValues(std::vector(windows[0].size(), one)); }, value);
  check_values_fit(given, tensor.spec.dtype);
  HostValues scratch;
  const HostValues& values = as_kind_of(tensor.spec.dtype, given, scratch);
  for (std::int64_t i = 0; i < windows.size(); ++i) write_window(tensor, windows[i], values);
}

void poison_tensor(const DeviceTensor& tensor) {
  store_deferred(tensor);
  const DType dtype = tensor.spec.dtype;
  with_codec(dtype, [&]<class Codec>(Codec) {
    using Stored = typename Codec::Stored;
    for (std::int64_t page = 0; page < tensor.layout.pages(); ++page) {
      if (is_block_float(dtype)) {
        poison_block_float(dtype, tensor.page(page), 0, 0);
      } else {
        std::fill_n(reinterpret_cast<Stored*>(tensor.page(page)), tensor.layout.page_bytes / sizeof(Stored),
                    Codec::kPoison);
      }
    }
  });
}

}  // namespace tilesim
