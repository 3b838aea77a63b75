// The affine maps of linalg's operands.
#pragma once

#include "sim/readers/mlir/ir.hpp"

namespace tilesim::mlir {

// A result of an indexing map that is the constant 0.
inline constexpr std::int64_t kNoLoop = -1;

// For each operand, the loop that each of its dimensions follows.
inline std::vector<Integers> loops_of_operands(const Attribute& indexing_maps) {
  std::vector<Integers> operands;
  for (const Attribute& map : indexing_maps.list()) {
    Integers& loops = operands.emplace_back();
    for (const Attribute& result : map.at("results").list()) {
      const std::string& kind = result.list().at(0).text();
      if (kind != "dimension" && (kind != "constant" || result.list().at(1).integer() != 0)) {
        throw not_modelled("indexing maps with arithmetic are not modelled; use a named op");
      }
      loops.push_back(kind == "dimension" ? result.list().at(1).integer() : kNoLoop);
    }
  }
  return operands;
}

}  // namespace tilesim::mlir
