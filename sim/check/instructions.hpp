// What the code around a load, a store or a NoC read says about it.
#pragma once

#include <map>
#include <tuple>

#include "sim/check/launch_facts.hpp"
#include "sim/check/spin_loops.hpp"

namespace tilesim {

class Instructions {
 public:
  struct Role {
    Polling polling{};
    // The first of its kind on its source line. It stands for them all, so that an unrolled loop's bytes join up.
    Spot leader;
  };

  explicit Instructions(const LaunchFacts& facts) : facts_(facts) {}

  Role role_of(Spot spot, bool is_store);

 private:
  using Image = const std::uint32_t*;

  Role work_out(Spot spot, bool is_store);

  const LaunchFacts& facts_;
  std::map<std::tuple<Image, std::uint32_t, std::uint32_t>, Role> roles_;  // by address and return address
  std::map<std::tuple<Image, bool, std::string, int, std::string>, Spot> leaders_;
};

}  // namespace tilesim
