#include "sim/reference/reference.hpp"

#include <memory>

namespace tilesim {

Reference whole_reference(const TensorSpec& output, HostValues values, const Tolerance& tolerance,
                          std::vector<float> slack) {
  const auto all_values = std::make_shared<const HostValues>(std::move(values));
  const auto all_slack = std::make_shared<const HostValues>(std::move(slack));
  const auto compute = [=](const Window& window, Expected& expected) {
    Operand(output, *all_values).read(window, expected.values);
    if (size_of(*all_slack) > 0) Operand(output, *all_slack).read(window, expected.slack);
  };
  return {compute, tolerance};
}

}  // namespace tilesim
