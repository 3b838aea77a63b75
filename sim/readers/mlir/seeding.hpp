// Seeded data for a network's inputs. One op can pick its own; through many, values must keep their scale.
#pragma once

#include <map>

#include "sim/program/seeded_data.hpp"
#include "sim/readers/mlir/graph.hpp"

namespace tilesim::mlir {

// A profile for the arguments and elided constants among `nodes` that need one, by what each is used for.
std::map<Value, DataProfile> choose_profiles(const Values& nodes);

}  // namespace tilesim::mlir
