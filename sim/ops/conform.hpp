// Lets an op take and give tensors in any layout and memory, by converting through to_layout where they differ.
#pragma once

#include <functional>

#include "sim/ops/lowering.hpp"

namespace tilesim {

// The tensor itself if it is tiled, in whatever memory, or else a tiled temporary in DRAM. A tensor whose `collapsed`
// padding differs from the hardware's is converted too, unless that is allowed.
const DeviceTensor& as_tiles(Lowering& lowering, const DeviceTensor& tensor, bool allow_collapsed = false);

// The tensor's elements, in their order, under `spec`: any layout, memory, or shape of as many elements; another
// dtype goes through typecast. Nothing is launched if its pages are already those.
const DeviceTensor& as_spec(Lowering& lowering, const DeviceTensor& tensor, const TensorSpec& spec);

using Producer = std::function<void(const DeviceTensor& out)>;

// Has `produce` write the op's output itself if that is tiled, or else a tiled temporary that is converted afterwards.
void produce_tiles(Lowering& lowering, const Producer& produce, bool allow_collapsed = false);

// The same for a tensor of `spec`, which may differ from the output's as it may for as_spec().
void produce_as(Lowering& lowering, const TensorSpec& spec, const Producer& produce);

}  // namespace tilesim
