// What the cells of an op-trace table say. They come in lower case, with Markdown's escapes and <br>s taken out.
#pragma once

#include <string_view>
#include <vector>

#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

std::string_view trimmed(std::string_view text);

// The tensors of a cell of shapes, placed as the cell of layouts states. Devices are left out.
std::vector<TensorSpec> parse_tensor_cells(std::string_view shapes, std::string_view layouts);

Attributes parse_attribute_cell(std::string_view cell);

}  // namespace tilesim
