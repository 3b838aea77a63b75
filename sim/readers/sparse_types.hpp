// Turns a #sparse_tensor.encoding, which MLIR parses wherever it is written, into the spec of a tensor.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/program/tensor_spec.hpp"

namespace tilesim {

namespace mlir {
struct Attribute;
}

using Bindings = std::map<std::string, std::int64_t>;

// MLIR calls an encoding's symbols s0, s1, ... whatever `source` calls them; this gives --bind's names the same form.
// Throws for a name that is neither a symbol nor a slice's offsetN, sizeN or strideN.
Bindings canonical_bindings(const Bindings& given, std::string_view source);

// Gives the spec an encoding. If that has slices, the spec's shape may be the slice's or that of the tensor it is cut
// from, and it becomes the slice's.
void apply_encoding(const mlir::Attribute& encoding, const Bindings& bindings, TensorSpec& spec);
// The same from the text of one, or from the name of a usual one.
void apply_encoding(const std::string& text, const Bindings& bindings, TensorSpec& spec);

struct NamedEncoding {
  std::string name;
  std::string levels;  // of a matrix (i, j)
  int coordinate_width = 32;
};
const std::vector<NamedEncoding>& usual_encodings();

}  // namespace tilesim
