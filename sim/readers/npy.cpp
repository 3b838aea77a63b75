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

// Walks the elements of a Fortran-order array in row-major order.
template <class T>
std::vector<T> in_row_major_order(const std::vector<T>& values, const Shape& shape) {
  Shape strides(shape.size(), 1), position(shape.size(), 0);
  for (std::size_t i = 1; i < shape.size(); ++i) strides[i] = strides[i - 1] * shape[i - 1];
  std::vector<T> ordered(values.size());
  std::int64_t source = 0;
  for (T& value : ordered) {
    value = values[source];
    for (std::size_t i = shape.size(); i-- > 0;) {
      source += strides[i];
      if (++position[i] < shape[i]) break;
      source -= strides[i] * std::exchange(position[i], 0);
    }
  }
  return ordered;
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
    const std::int64_t needed = element_count(header_.shape) * value_bytes();
    if (file_bytes - header_.data_offset < needed) {
      throw bad_input("the file is truncated: shape {} needs {} bytes of values, and it has {}",
                      to_string(header_.shape), needed, file_bytes - header_.data_offset);
    }
  }

  const NpyHeader& header() const { return header_; }

  // A window of the values as they lie in the file, taken as rows of `pitch`.
  void read(const Window& window, std::int64_t pitch, HostValues& values) {
    const bool one_run = window.columns == pitch;
    const std::int64_t run_bytes = (one_run ? window.size() : window.columns) * value_bytes();
    bytes_.resize(window.size() * value_bytes());
    for (std::int64_t row = 0; row < (one_run ? 1 : window.rows); ++row) {
      file_.seekg(header_.data_offset + ((window.first_row + row) * pitch + window.first_column) * value_bytes());
      if (!file_.read(bytes_.data() + row * run_bytes, run_bytes)) throw bad_input("cannot read the array's values");
    }
    decode(values);
  }

  HostValues read_all() {
    HostValues values;
    const std::int64_t count = element_count(header_.shape);
    read({0, 1, 0, count}, count, values);
    if (header_.fortran_order) std::visit([&](auto& held) { held = in_row_major_order(held, header_.shape); }, values);
    return values;
  }

 private:
  int value_bytes() const { return value_bits(header_.dtype) / 8; }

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
  std::vector<char> bytes_;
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
    if (file.header().fortran_order) return write_tensor(tensor, file.read_all(), padding);
    const WindowGrid windows(tensor.spec, kWindowValues);
    HostValues values;
    for (std::int64_t i = 0; i < windows.size(); ++i) {
      file.read(windows[i], tensor.spec.columns(), values);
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
