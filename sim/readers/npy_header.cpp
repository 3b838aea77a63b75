#include "sim/readers/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <istream>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 1 << 20;
constexpr std::int64_t kHeaderAlignment = 64;

struct TypeCode {
  std::string_view code;
  DType dtype;
};

// ml_dtypes saves bfloat16 as two opaque bytes.
constexpr std::array<TypeCode, 13> kTypeCodes{{{"f2", DType::F16},
                                               {"f4", DType::F32},
                                               {"f8", DType::F64},
                                               {"i1", DType::I8},
                                               {"i2", DType::I16},
                                               {"i4", DType::I32},
                                               {"i8", DType::I64},
                                               {"u1", DType::U8},
                                               {"u2", DType::U16},
                                               {"u4", DType::U32},
                                               {"u8", DType::I64},
                                               {"b1", DType::Bool},
                                               {"V2", DType::Bf16}}};

std::string read_bytes(std::istream& file, std::size_t count) {
  std::string bytes(count, '\0');
  if (!file.read(bytes.data(), std::ssize(bytes))) throw bad_input("the file ends inside its .npy header");
  return bytes;
}

std::string_view skip(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.size(), text.find_first_not_of(letters)));
}

// The text from a key's value on, in the header's Python dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t at = dictionary.find(key);
  if (at == std::string_view::npos) throw bad_input("the .npy header lacks '{}'; save the file with numpy.save", key);
  return skip(skip(dictionary.substr(at + key.size()), "'\" \t"), ": \t");
}

void parse_type(std::string_view text, NpyHeader& header) {
  if (text.starts_with('[')) throw bad_input("the array has named fields; save a plain array of numbers");
  text = skip(text, "'\"");
  const std::string_view descr = text.substr(0, std::min<std::size_t>(text.find_first_of("'\""), 32));
  const std::string_view code = skip(descr, "<>|=");
  const auto* known = std::ranges::find(kTypeCodes, code == "bfloat16" ? "V2" : code, &TypeCode::code);
  if (known == kTypeCodes.end()) {
    throw bad_input("the array's type '{}' is not a float, an integer or bool; convert it with astype", descr);
  }
  header.dtype = known->dtype;
  header.is_u64 = code == "u8";
  header.big_endian = descr.starts_with('>');
}

Shape parse_shape(std::string_view text) {
  const std::size_t end = text.find(')');
  const auto broken = [shown = text.substr(0, std::min<std::size_t>(end, 79) + 1)] {
    return bad_input("the .npy header's 'shape' must be a tuple of sizes, not '{}'", shown);
  };
  if (!text.starts_with('(') || end == std::string_view::npos) throw broken();
  Shape shape;
  // Python 2 wrote long integers with an L.
  for (text = skip(text.substr(1, end - 1), " "); !text.empty(); text = skip(text, "L, \t\n")) {
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) throw broken();
    text.remove_prefix(rest - text.data());
  }
  element_count(shape);
  return shape;
}

}  // namespace

NpyHeader parse_npy_header(std::istream& file) {
  std::string start(kMagic.size() + 2, '\0');
  file.read(start.data(), std::ssize(start));
  if (start.starts_with("PK")) throw bad_input("this is a zip or .npz archive; save one array with numpy.save");
  if (!file || !start.starts_with(kMagic)) throw bad_input("this is not a .npy file; save it with numpy.save");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3) throw bad_input(".npy version {} is unknown; versions 1 to 3 are read", version);

  const std::string length_bytes = read_bytes(file, version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (int shift = 0; const unsigned char byte : length_bytes) length |= std::size_t{byte} << 8 * shift++;
  if (length > kMaxHeaderBytes) {
    throw bad_input("the .npy header claims {} bytes; the limit is {}", length, human_bytes(kMaxHeaderBytes));
  }
  const std::string dictionary = read_bytes(file, length);

  NpyHeader header;
  parse_type(value_of(dictionary, "descr"), header);
  header.shape = parse_shape(value_of(dictionary, "shape"));
  const std::string_view order = value_of(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) {
    throw bad_input("the .npy header's 'fortran_order' must be True or False");
  }
  header.data_offset = std::ssize(start) + std::ssize(length_bytes) + std::ssize(dictionary);
  return header;
}

std::string format_npy_header(const Shape& shape, DType dtype) {
  std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", value_bits(dtype) == 8 ? '|' : '<',
                  std::ranges::find(kTypeCodes, dtype, &TypeCode::dtype)->code, fmt::join(shape, ", "),
                  shape.size() == 1 ? "," : "");
  const std::int64_t prefix = std::ssize(kMagic) + 4;
  const std::int64_t length = round_up(prefix + std::ssize(dictionary) + 1, kHeaderAlignment) - prefix;
  dictionary.resize(length - 1, ' ');
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(length) + static_cast<char>(length >> 8) + dictionary +
         '\n';
}

}  // namespace tilesim
