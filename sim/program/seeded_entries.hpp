// Generated sparse data.
#pragma once

#include <optional>
#include <string>

#include "sim/program/seeded_data.hpp"
#include "sim/program/sparse_entries.hpp"

namespace tilesim {

// Non-zeros that suit the spec's encoding, if it has one, in the shape that is stored. `density` is the share of the
// elements that are filled; where the last levels are dense, they fill whole blocks.
SparseEntries generate_entries(const std::string& name, const TensorSpec& spec, std::optional<double> density,
                               const DataProfile& profile, std::uint64_t seed);

}  // namespace tilesim
