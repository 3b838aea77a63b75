// Puts a sparse tensor's level arrays on the chip, and writes them out again.
#pragma once

#include <string>

#include "sim/runtime/launcher.hpp"
#include "sim/runtime/plan.hpp"

namespace tilesim {

// The non-zeros of a tensor with an encoding, or with a density: from its file, its constant or the seed.
SparseEntries first_entries(const PlannedTensor& tensor, std::uint64_t seed);

// Its size depends on its data, so it gets both its place and its contents at once.
TensorHandle store_sparse(const PlannedTensor& tensor, std::uint64_t seed, const Launcher& launcher);

// Each array as the chip holds it, as FOLDER/pos1.npy and so on.
void write_level_arrays(const std::string& folder, const SparseTensor& tensor);

}  // namespace tilesim
