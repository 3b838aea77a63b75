#include "sim/readers/npy.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "models/interface/error.hpp"
#include "models/interface/files.hpp"
#include "sim/program/value_codecs.hpp"
#include "sim/readers/npy_header.hpp"

namespace tilesim {
namespace {

constexpr std::int64_t kWindowValues = 1 << 17;

// Where a row, counted in row-major order, starts in a Fortran-order array.
std::int64_t fortran_start(const Shape& shape, std::int64_t row) {
  std::int64_t start = 0;
  for (std::size_t dim = shape.size() - 1; dim-- > 0; row /= shape[dim]) start = start * shape[dim] + row % shape[dim];
  return start;
}

class NpyFile {
 public:
  explicit NpyFile(const std::string& path) {
    std::error_code error;
    const auto file_bytes = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
    if (error) throw bad_input("cannot read the file: {}", error.message());
    file_.open(path, std::ios::binary);
    if (!file_) throw bad_input("cannot read the file: {}", std::strerror(errno));
    header_ = parse_npy_header(file_);
    spec_.shape = header_.shape;
    const std::int64_t needed = element_count(header_.shape) * value_bytes();
    if (file_bytes - header_.data_offset < needed) {
      throw bad_input("the file is truncated: shape {} needs {} bytes of values, and it has {}",
                      to_string(header_.shape), needed, file_bytes - header_.data_offset);
    }
  }

  const NpyHeader& header() const { return header_; }

  void read(const Window& window, HostValues& values) {
    bytes_.resize(window.size() * value_bytes());
    header_.fortran_order&& header_.shape.size() > 1 ? gather_columns(window) : read_rows(window);
    decode(values);
  }

  HostValues read_all() {
    HostValues values;
    read({0, spec_.rows(), 0, spec_.columns()}, values);
    return values;
  }

 private:
  int value_bytes() const { return value_bits(header_.dtype) / 8; }

  void read_run(std::int64_t first, std::int64_t count, char* to) {
    file_.seekg(header_.data_offset + first * value_bytes());
    if (!file_.read(to, count * value_bytes())) throw bad_input("cannot read the array's values");
  }

  void read_rows(const Window& window) {
    const std::int64_t pitch = spec_.columns(), first = window.first_row * pitch + window.first_column;
    if (window.columns == pitch) return read_run(first, window.size(), bytes_.data());
    for (std::int64_t row = 0; row < window.rows; ++row) {
      read_run(first + row * pitch, window.columns, &bytes_[row * window.columns * value_bytes()]);
    }
  }

  // In Fortran order every window has values all over the file, so that is kept in memory.
  void gather_columns(const Window& window) {
    if (window.size() == 0) return;
    const std::int64_t rows = spec_.rows();
    if (whole_.empty()) {
      whole_.resize(rows * spec_.columns() * value_bytes());
      read_run(0, rows * spec_.columns(), whole_.data());
    }
    std::vector<std::int64_t> starts(window.rows);
    for (std::int64_t row = 0; row < window.rows; ++row)
      starts[row] = fortran_start(spec_.shape, window.first_row + row);
    with_codec(header_.dtype, [&]<class Codec>(Codec) {
      const auto* from = reinterpret_cast<const typename Codec::Stored*>(whole_.data()) + window.first_column * rows;
      auto* to = reinterpret_cast<typename Codec::Stored*>(bytes_.data());
      // A few columns at a time, so that both sides stay in the cache.
      constexpr std::int64_t kStrip = 16;
      for (std::int64_t first = 0; first < window.columns; first += kStrip) {
        const std::int64_t end = std::min(first + kStrip, window.columns);
        for (std::int64_t row = 0; row < window.rows; ++row) {
          for (std::int64_t column = first; column < end; ++column)
            to[row * window.columns + column] = from[column * rows + starts[row]];
        }
      }
    });
  }

  void decode(HostValues& values) {
    const int size = value_bytes();
    for (auto value = bytes_.begin(); header_.big_endian && value != bytes_.end(); value += size) {
      std::reverse(value, value + size);
    }
    with_codec(header_.dtype, [&]<class Codec>(Codec) {
      auto& held = hold<typename Codec::Host>(values);
      held.resize(bytes_.size() / size);
      const auto* stored = reinterpret_cast<const typename Codec::Stored*>(bytes_.data());
      std::transform(stored, stored + held.size(), held.begin(), Codec::decode);
    });
    if (!header_.is_u64) return;
    for (const std::int64_t value : hold<std::int64_t>(values)) {
      if (value < 0) throw bad_input("the value {} is too large for any dtype", static_cast<std::uint64_t>(value));
    }
  }

  std::ifstream file_;
  NpyHeader header_;
  TensorSpec spec_;
  std::vector<char> bytes_;  // of a window
  std::vector<char> whole_;  // of a file in Fortran order
};

// Opens the file for `use`, and names it in any error.
template <class Use>
auto with_file(const std::string& path, const Use& use) {
  try {
    NpyFile file(path);
    return use(file);
  } catch (const Error& error) {
    throw error.at({path});
  }
}

template <class Codec>
void write_values(std::ostream& out, const DeviceTensor& tensor) {
  const std::int64_t rows = tensor.spec.rows(), columns = tensor.spec.columns();
  // Whole rows, or pieces of a very long one, follow each other in the file.
  const std::int64_t width = std::min(columns, kWindowValues);
  const std::int64_t height = width < columns ? 1 : round_up(kWindowValues / width, abi::kTileSide);
  HostValues values;
  std::vector<typename Codec::Stored> stored;
  for (std::int64_t row = 0; row < rows && out; row += height) {
    for (std::int64_t column = 0; column < columns; column += width) {
      read_window(tensor, {row, std::min(height, rows - row), column, std::min(width, columns - column)}, values);
      stored.resize(size_of(values));
      std::ranges::transform(hold<typename Codec::Host>(values), stored.begin(), Codec::encode);
      out.write(reinterpret_cast<const char*>(stored.data()), std::ssize(stored) * sizeof(stored[0]));
    }
  }
}

}  // namespace

Shape read_npy_shape(const std::string& path) {
  return with_file(path, [](const NpyFile& file) { return file.header().shape; });
}

DType read_npy_dtype(const std::string& path) {
  return with_file(path, [](const NpyFile& file) { return file.header().dtype; });
}

HostTensor read_npy(const std::string& path) {
  return with_file(path, [](NpyFile& file) { return HostTensor{file.header().shape, file.read_all()}; });
}

void load_npy(const std::string& path, const DeviceTensor& tensor, Padding padding) {
  with_file(path, [&](NpyFile& file) {
    if (file.header().shape != tensor.spec.shape) {
      throw bad_input("the array has shape {}, and tensor '{}' has {}; reshape one of them",
                      to_string(file.header().shape), tensor.name, to_string(tensor.spec.shape));
    }
    const WindowGrid windows(tensor.spec, kWindowValues);
    HostValues values;
    for (std::int64_t i = 0; i < windows.size(); ++i) {
      file.read(windows[i], values);
      check_values_fit(values, tensor.spec.dtype);
      write_window(tensor, windows[i], values, padding);
    }
  });
}

DType npy_dtype_of(DType dtype) { return dtype == DType::Bf16 || is_block_float(dtype) ? DType::F32 : dtype; }

void write_npy(const std::string& path, const DeviceTensor& tensor) {
  const DType dtype = npy_dtype_of(tensor.spec.dtype);
  write_file(path, [&](std::ostream& out) {
    out << format_npy_header(tensor.spec.shape, dtype);
    with_codec(dtype, [&]<class Codec>(Codec) { write_values<Codec>(out, tensor); });
  });
}

}  // namespace tilesim
