#include "sim/ops/activation.hpp"

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "models/interface/error.hpp"

namespace tilesim {

abi::SfpuRoutine activation_routine(const std::string& name) {
  using enum abi::SfpuRoutine;
  static constexpr std::array<std::pair<std::string_view, abi::SfpuRoutine>, 10> kActivations{
      {{"relu", relu},
       {"relu6", relu6},
       {"gelu", gelu},
       {"gelu_tanh", gelu_tanh},
       {"silu", silu},
       {"sigmoid", sigmoid},
       {"tanh", tanh},
       {"hardsigmoid", hardsigmoid},
       {"hardswish", hardswish},
       {"mish", mish}}};
  std::vector<std::string> known;
  for (const auto& [each, routine] : kActivations) {
    if (each == name) return routine;
    known.emplace_back(each);
  }
  throw bad_input("unknown activation '{}'; {}", name, suggest(name, known));
}

}  // namespace tilesim
