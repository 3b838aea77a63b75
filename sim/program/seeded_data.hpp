// Generated input data.
#pragma once

#include <cstdint>

#include "sim/program/device_tensor.hpp"

namespace tilesim {

struct DataProfile {
  enum class Kind {
    Uniform,  // over [low, high]; whole numbers for an integer type, which spans a small range unless told otherwise
    Wide,     // negatives, fractions, ties, large integers and the ends of the type's range: for casts
    Close,    // often equal to zero, or to the same element of another Close tensor: for compares and masks
  };
  Kind kind = Kind::Uniform;
  double low = -1;
  double high = 1;
  bool operator==(const DataProfile&) const = default;
};

// Writes straight into the pages, with poison in the padding. The values depend on the seed, the tensor's name,
// shape and dtype and the profile, and not on its layout or memory or on the host.
void generate_tensor(const DeviceTensor& tensor, const DataProfile& profile, std::uint64_t seed);
// The same bytes, made only as they are read. Null unless the tensor is tiled and in DRAM.
std::shared_ptr<DeferredTiles> deferred_tiles(const DeviceTensor& tensor, const DataProfile& profile,
                                              std::uint64_t seed);

}  // namespace tilesim
