// The way of host values into and out of a tensor's pages.
#pragma once

#include <cstdint>

#include "sim/program/device_tensor.hpp"
#include "sim/program/host_values.hpp"

namespace tilesim {

struct HostTensor {
  Shape shape;
  HostValues values;
};

// A rectangle of a tensor's table of rows (TensorSpec::rows() by columns()).
struct Window {
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
  std::int64_t first_column = 0;
  std::int64_t columns = 0;

  std::int64_t size() const { return rows * columns; }
};

// Windows of about `elements` each that cover a tensor in row-major order of windows and split no tile.
// With `whole_rows`, each spans the tensor's width.
class WindowGrid {
 public:
  WindowGrid(const TensorSpec& spec, std::int64_t elements, bool whole_rows = false);

  std::int64_t size() const { return down_ * across_; }
  Window operator[](std::int64_t index) const;

 private:
  std::int64_t rows_, columns_;
  std::int64_t group_rows_;  // a window stays within one such group of rows
  std::int64_t height_, width_, down_, across_;
};

HostTensor read_tensor(const DeviceTensor& tensor);
void read_window(const DeviceTensor& tensor, const Window& window, HostValues& values);

// Poison shows a leak of padding into a result; operands that an op lays out beforehand are padded with zeros.
enum class Padding { Poison, Zero };

// Converts to the tensor's dtype, and refuses a value that an integer dtype cannot hold.
void write_tensor(const DeviceTensor& tensor, const HostValues& values, Padding padding = Padding::Poison);
// The same for one window of a WindowGrid and the padding beside it, except that integers wrap.
void write_window(const DeviceTensor& tensor, const Window& window, const HostValues& values,
                  Padding padding = Padding::Poison);

// A tile apart from its tensor: the window that it holds, and its bytes from that window's values, padded with poison.
// The values are of the kind that holds the dtype.
Window window_of_tile(const DeviceTensor& tensor, std::int64_t page);
void make_tile(DType dtype, const Window& window, const HostValues& values, std::byte* tile);
// Before the tensor's pages are touched by any other means than these.
void store_deferred(const DeviceTensor& tensor);

void fill_tensor(const DeviceTensor& tensor, Scalar value);
void poison_tensor(const DeviceTensor& tensor);

}  // namespace tilesim
