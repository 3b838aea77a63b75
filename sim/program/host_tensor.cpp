#include "sim/program/host_tensor.hpp"

#include <array>

#include "models/interface/error.hpp"
#include "models/interface/simd.hpp"
#include "sim/program/block_float_codec.hpp"
#include "sim/program/sparse_tensor.hpp"
#include "sim/program/value_codecs.hpp"

namespace tilesim {
namespace {

constexpr int kSide = abi::kTileSide;
constexpr int kFace = abi::kFaceSide;
constexpr std::int64_t kWindowValues = 8192;

using FloatCodec = IeeeCodec<float>;

// The part of a window that lies in one tile.
struct TilePart {
  std::byte* tile;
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
[[gnu::always_inline]] inline void prefetch_rows(const DeviceTensor& tensor, std::int64_t page, int rows, int columns) {
  constexpr int kLine = 64;
  if (page >= tensor.layout.pages()) return;
  const std::byte* tile = tensor.page(page);
  const std::int64_t face_bytes = tensor.layout.page_bytes / 4;
  for (int face = 0; face<(rows > kFace ? 4 : 2); face += columns> kFace ? 1 : 2) {
    const std::int64_t end = face_bytes * std::min(rows, kFace) / kFace;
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
      prefetch_rows(tensor, first_page + column / kSide + 1, rows, columns);
      visit(TilePart{tensor.page(first_page + column / kSide), static_cast<int>(row % kSide), rows,
                     static_cast<int>(column % kSide), columns, done * window.columns + across, window.columns});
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
TILESIM_SIMD void decode_tile(const TilePart part, typename Codec::Host* values) {
  const auto* stored = reinterpret_cast<const typename Codec::Stored*>(part.tile);
  for_each_value(part, [=](std::int64_t inside, std::int64_t at) { values[at] = Codec::decode(stored[inside]); });
}

template <class Codec>
TILESIM_SIMD void encode_tile(const TilePart part, const typename Codec::Host* values, typename Codec::Stored padding) {
  auto* stored = reinterpret_cast<typename Codec::Stored*>(part.tile);
  if (!part.whole()) std::fill_n(stored, abi::kTileValues, padding);
  for_each_value(part, [=](std::int64_t inside, std::int64_t at) { stored[inside] = Codec::encode(values[at]); });
}

template <class Codec>
void read_pages(const DeviceTensor& tensor, const Window& window, typename Codec::Host* values) {
  if (tensor.spec.layout == Layout::Tile) {
    return for_each_tile_part(tensor, window, [&](const TilePart& part) { decode_tile<Codec>(part, values); });
  }
  for_each_row_part(tensor, window, [&](const RowPart& part) {
    const auto* stored = reinterpret_cast<const typename Codec::Stored*>(part.page) + part.first;
    std::transform(stored, stored + part.count, values + part.offset, Codec::decode);
  });
}

template <class Codec>
void write_pages(const DeviceTensor& tensor, const Window& window, const typename Codec::Host* values,
                 Padding padding) {
  using Stored = typename Codec::Stored;
  const Stored filler = padding == Padding::Poison ? Codec::kPoison : 0;
  if (tensor.spec.layout == Layout::Tile) {
    return for_each_tile_part(tensor, window, [&](const TilePart& part) { encode_tile<Codec>(part, values, filler); });
  }
  for_each_row_part(tensor, window, [&](const RowPart& part) {
    auto* page = reinterpret_cast<Stored*>(part.page);
    Stored* end =
        std::transform(values + part.offset, values + part.offset + part.count, page + part.first, Codec::encode);
    if (part.ends_page) std::fill(end, reinterpret_cast<Stored*>(part.page + tensor.layout.page_stride), filler);
  });
}

// Block floats pass through a tile of f32.
void read_block_floats(const DeviceTensor& tensor, const Window& window, float* values) {
  alignas(64) std::array<float, abi::kTileValues> wide;
  for_each_tile_part(tensor, window, [&](TilePart part) {
    decode_block_float(tensor.spec.dtype, part.tile, wide.data());
    part.tile = reinterpret_cast<std::byte*>(wide.data());
    decode_tile<FloatCodec>(part, values);
  });
}

void write_block_floats(const DeviceTensor& tensor, const Window& window, const float* values, Padding padding) {
  alignas(64) std::array<float, abi::kTileValues> wide;
  for_each_tile_part(tensor, window, [&](TilePart part) {
    std::byte* tile = std::exchange(part.tile, reinterpret_cast<std::byte*>(wide.data()));
    encode_tile<FloatCodec>(part, values, 0);
    encode_block_float(tensor.spec.dtype, wide.data(), tile);
    if (padding == Padding::Poison && !part.whole()) {
      poison_block_float(tensor.spec.dtype, tile, part.rows, part.columns);
    }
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

HostTensor read_tensor(const DeviceTensor& tensor) {
  HostTensor host{tensor.spec.shape, {}};
  read_window(tensor, all_of(tensor.spec), host.values);
  return host;
}

void read_window(const DeviceTensor& tensor, const Window& window, HostValues& values) {
  if (tensor.sparse) return read_window(tensor.sparse->entries, window, values);
  resize_values(values, tensor.spec.dtype, window.size());
  if (is_block_float(tensor.spec.dtype)) return read_block_floats(tensor, window, hold<float>(values).data());
  with_codec(tensor.spec.dtype,
             [&]<class Codec>(Codec) { read_pages<Codec>(tensor, window, hold<typename Codec::Host>(values).data()); });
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
  if (is_block_float(tensor.spec.dtype)) {
    return write_block_floats(tensor, window, std::get<std::vector<float>>(held).data(), padding);
  }
  with_codec(tensor.spec.dtype, [&]<class Codec>(Codec) {
    write_pages<Codec>(tensor, window, std::get<std::vector<typename Codec::Host>>(held).data(), padding);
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
