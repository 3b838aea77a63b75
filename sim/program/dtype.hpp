// Element types: their names, sizes and hardware formats.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/abi/formats.h"

namespace tilesim {

using abi::DataFormat;
using abi::DType;

std::string_view name_of(DType dtype);
// Takes the spellings of ttnn, MLIR and NumPy in any case.
std::optional<DType> find_dtype(std::string_view name);
// The same, or an error that suggests a name.
DType parse_dtype(std::string_view name);

int value_bits(DType dtype);
int tile_bytes(DType dtype);
bool is_float(DType dtype);
bool is_block_float(DType dtype);
bool is_signed(DType dtype);

// The format in which a circular buffer carries the type with no change of bits. The hardware's own f16 and int8
// are not IEEE or two's complement, so f16, i16, i8 and bool travel as unsigned words, and 64-bit types as raw pages.
DataFormat carrier_format(DType dtype);

}  // namespace tilesim
