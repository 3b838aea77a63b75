// Every element-wise op: what it takes, and the vector unit's routines for it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/abi/traps.h"
#include "sim/ops/vector_steps.hpp"
#include "sim/program/seeded_data.hpp"

namespace tilesim {

struct ElementwiseOp {
  enum class Form {
    Cast,
    Arithmetic,  // `routine` on floats, or else `on_integers`
    Bitwise,     // integers only
    Compare,     // with a second input, the scalar, or else zero
    Logical,     // `routine` on the inputs' truth
    Where,
    Clamp,
  };
  struct Key {
    std::string name;
    float fallback;
  };
  // Steps on Dst tiles 0 and 1, which hold the type that the arithmetic is done in. `input` is the first input's dtype.
  using IntegerSteps = SfpuSteps (*)(DType work, DType input);

  std::string name;
  Form form = Form::Arithmetic;
  std::size_t operands = 1;  // the second of two may be the scalar
  SfpuRoutine routine{};
  IntegerSteps on_integers = nullptr;  // left out, integers are cast to f32
  std::vector<Key> keys;               // the routine's parameters; one with no name is a constant
  abi::SfpuCompare test{};
  std::optional<abi::BinaryOp> on_matrix_unit;
  bool wraps = false;             // the result's low bits are the same whether the operands count as signed or not
  std::vector<DataProfile> data;  // for each float input; the last goes for the rest
};

const std::vector<ElementwiseOp>& elementwise_ops();

}  // namespace tilesim
