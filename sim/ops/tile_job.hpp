// Puts a reader, a writer and their buffers around a compute kernel that works on lines of tiles.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/ops/lowering.hpp"
#include "sim/ops/program_parts.hpp"
#include "sim/ops/tile_space.hpp"

namespace tilesim {

struct ScratchBuffer {
  DType dtype;
  std::int64_t tiles;
};

struct TileCompute {
  std::string source;  // under kernels/builtin
  Arguments arguments;
  ComputeConfig config;
  std::vector<args::ReadPass> reads;
  std::vector<ScratchBuffer> scratch;  // from args::kFirstScratchCb on
};

// All tensors are tiled. Inputs broadcast to the space's shape.
struct TileJob {
  TileSpace space;
  TensorRefs inputs;
  const DeviceTensor* output = nullptr;
  bool one_output_per_line = false;
  CoreOrder order = CoreOrder::DownColumns;
  // Set by follow_shards(); otherwise the lines are split evenly.
  const PageLayout* shards = nullptr;
  std::string name;  // of the launch, unless it does the op's main work
};

// For an element-wise job: has each core work on its own shard of the output, or else of an input, if there is one.
void follow_shards(TileJob& job);

// L1 that is left for scratch buffers once each tensor has its two pages.
std::int64_t spare_l1_bytes(const Lowering& lowering, const TileJob& job);

void launch_job(Lowering& lowering, const TileJob& job, const TileCompute& compute);

}  // namespace tilesim
