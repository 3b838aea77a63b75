// The header of a .npy file.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>

#include "sim/program/tensor_spec.hpp"

namespace tilesim {

struct NpyHeader {
  Shape shape;
  DType dtype = DType::F32;
  bool is_u64 = false;  // read as i64, where the values allow
  bool big_endian = false;
  bool fortran_order = false;
  std::int64_t data_offset = 0;
};

// Throws bad_input.
NpyHeader parse_npy_header(std::istream& file);
// For little-endian values in row-major order, of a dtype that NumPy has.
std::string format_npy_header(const Shape& shape, DType dtype);

}  // namespace tilesim
