// Values on the host, and their way into and out of a tensor's pages.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "sim/program/device_tensor.hpp"

namespace tilesim {

// Row-major and unpadded. Floats of up to 32 bits are held as float, which keeps every bit pattern of theirs,
// f64 as double, and integers and bool as int64.
using HostValues = std::variant<std::vector<float>, std::vector<double>, std::vector<std::int64_t>>;

struct HostTensor {
  Shape shape;
  HostValues values;
};

HostTensor read_tensor(const DeviceTensor& tensor);
// Some of TensorSpec::rows(), into a buffer that is reused. Whole bands of 32 rows are fastest.
void read_rows(const DeviceTensor& tensor, std::int64_t first_row, std::int64_t rows, HostValues& values);

// Poison shows a leak of padding into a result; operands that an op lays out beforehand are padded with zeros.
enum class Padding { Poison, Zero };

// Converts to the tensor's dtype, and refuses a value that an integer dtype cannot hold.
void write_tensor(const DeviceTensor& tensor, const HostValues& values, Padding padding = Padding::Poison);

// One value; integers keep all 64 bits.
using Scalar = std::variant<std::int64_t, double>;
void fill_tensor(const DeviceTensor& tensor, Scalar value);
void poison_tensor(const DeviceTensor& tensor);

}  // namespace tilesim
