#include "sim/program/dtype.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "models/interface/error.hpp"
#include "models/interface/spelling.hpp"

namespace tilesim {
namespace {

struct Traits {
  int bits;
  bool is_float;
  bool is_signed;
  DataFormat carrier;
  std::array<std::string_view, 5> names;  // ours first
};

// In the order of DType.
constexpr std::array<Traits, 14> kTraits{{
    {16, true, true, DataFormat::Float16_b, {"bf16", "bfloat16", "float16_b"}},
    {16, true, true, DataFormat::UInt16, {"f16", "float16", "fp16", "half"}},
    {32, true, true, DataFormat::Float32, {"f32", "float32", "fp32", "float"}},
    {64, true, true, DataFormat::RawUInt32, {"f64", "float64", "fp64", "double"}},
    {8, true, true, DataFormat::Bfp8_b, {"bfp8", "bfloat8_b", "bfp8_b", "bfp_bf8", "bf8_b"}},
    {4, true, true, DataFormat::Bfp4_b, {"bfp4", "bfloat4_b", "bfp4_b", "bfp_bf4", "bf4_b"}},
    {8, false, true, DataFormat::UInt8, {"i8", "int8", "si8"}},
    {16, false, true, DataFormat::UInt16, {"i16", "int16", "si16"}},
    {32, false, true, DataFormat::Int32, {"i32", "int32", "si32"}},
    {64, false, true, DataFormat::RawUInt32, {"i64", "int64", "si64", "index"}},
    {8, false, false, DataFormat::UInt8, {"u8", "uint8", "ui8"}},
    {16, false, false, DataFormat::UInt16, {"u16", "uint16", "ui16"}},
    {32, false, false, DataFormat::UInt32, {"u32", "uint32", "ui32"}},
    {8, false, false, DataFormat::UInt8, {"bool", "i1", "bool_", "boolean"}},
}};

const Traits& traits(DType dtype) { return kTraits.at(static_cast<std::size_t>(dtype)); }

}  // namespace

std::string_view name_of(DType dtype) { return traits(dtype).names[0]; }

std::optional<DType> find_dtype(std::string_view name) {
  // Drops a qualifier such as "ttnn.", "np." or "DataType::".
  const std::string bare = lower_case(std::string(name.substr(name.find_last_of(".:") + 1)));
  for (std::size_t i = 0; i < kTraits.size() && !bare.empty(); ++i) {
    if (std::ranges::find(kTraits[i].names, bare) != kTraits[i].names.end()) return static_cast<DType>(i);
  }
  return std::nullopt;
}

DType parse_dtype(std::string_view name) {
  if (const auto dtype = find_dtype(name)) return *dtype;
  std::vector<std::string> known;
  known.reserve(kTraits.size());
  for (const Traits& each : kTraits) known.emplace_back(each.names[0]);
  throw bad_input("unknown dtype '{}'; {}", name, suggest(name, known));
}

int value_bits(DType dtype) { return traits(dtype).bits; }
int tile_bytes(DType dtype) {
  return abi::kTileValues * value_bits(dtype) / 8 + (is_block_float(dtype) ? abi::kBlockExponentBytes : 0);
}
bool is_float(DType dtype) { return traits(dtype).is_float; }
bool is_block_float(DType dtype) { return dtype == DType::Bfp8 || dtype == DType::Bfp4; }
bool is_signed(DType dtype) { return traits(dtype).is_signed; }
DataFormat carrier_format(DType dtype) { return traits(dtype).carrier; }

}  // namespace tilesim
