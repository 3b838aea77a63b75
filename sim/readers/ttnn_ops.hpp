// TTNN and TTIR ops in the simulator's own vocabulary, for op-trace tables and MLIR files alike.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/program/op.hpp"
#include "sim/program/tensor_spec.hpp"

namespace tilesim {

struct TtnnCall {
  std::string name;       // with its dialect: "ttnn.add", "ttir.conv2d"
  Attributes attributes;  // under the dialect's own keys; a `#ttnn...<>` attribute is its text
  std::vector<TensorSpec> inputs;
  TensorSpec output;
};

// The numbers of "#ttnn.shape<1x2x3>", or of any other text.
Attributes::Integers numbers_in(std::string_view text);

// Whether the last of the inputs is really the destination, as older files list it.
bool lists_destination(const TtnnCall& call);

// The op, without its tensors' names, for a call whose destination has been taken off. An op with no rule of its
// own keeps its name and keys, so that the registry of ops decides whether it is modelled.
Op translate_ttnn_call(const TtnnCall& call);

}  // namespace tilesim
