// Writes the program of compute/line_passes.cpp: what happens to each tile on each trip along a line.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ops/tile_job.hpp"
#include "sim/ops/vector_steps.hpp"

namespace tilesim {

// A circular buffer: an input's number, args::kOutputCb, or what scratch() gave.
using Cb = std::uint32_t;
// args::kAlways, or the conditions under which an action is taken.
using When = std::uint32_t;

class PassList {
 public:
  explicit PassList(const TileJob& job) : job_(job) {}

  Cb scratch(DType dtype, std::int64_t tiles = 1);

  // Each begins a pass. A map has a fresh Dst for each tile, a fold keeps it along the line, and a set-up runs once.
  void map() { begin(job_.space.line_tiles(), false); }
  void fold() { begin(job_.space.line_tiles(), true); }
  void set_up() { begin(1, false); }

  // Loads the buffer's next tile and pops it.
  void take(Cb cb, std::uint32_t dst, When when = args::kAlways);
  // Takes an input's next tile, broadcast to the job's shape and converted to `dtype`.
  void take_as(DType dtype, Cb input, std::uint32_t dst);
  // Loads the buffer's first tile, or its tile at this place in the line, and leaves it there.
  void peek(Cb cb, std::uint32_t dst, When when = args::kAlways);
  void peek_along(Cb cb, std::uint32_t dst);
  // Pops a tile that has served a whole line.
  void drop(Cb cb);

  void apply(const SfpuStep& step, When when = args::kAlways);
  void apply(const SfpuSteps& steps, When when = args::kAlways);
  // Replaces the padding that lies along the line.
  void mask_line_padding(std::uint32_t dst, SfpuParameter value);
  // Combines the values that lie along the line within one tile, and repeats the result in their places.
  void fold_tile(SfpuRoutine combine, std::uint32_t dst);

  // Stores end a pass.
  void store(std::uint32_t dst, Cb cb, When when = args::kAlways);
  // Converts from `dtype` and stores into the job's output. Only further stores may follow.
  void store_output(DType dtype, std::uint32_t dst);

  TileCompute compile(ComputeConfig config) const;

 private:
  void begin(std::int64_t tiles, bool keeps_dst);
  When in_last_tile(std::size_t dim) const;
  void add(const args::Action& action);

  const TileJob& job_;
  std::vector<args::Pass> passes_;
  std::vector<args::ReadPass> reads_;
  std::vector<args::Action> actions_;
  std::vector<ScratchBuffer> scratch_;
};

// With a 32-bit Dst, tiles go straight there: the Src registers would narrow f32 and turn NaN into infinity.
ComputeConfig vector_config(const ComputeOptions& options, bool dst_32bit = true);

// The step with the config's math_approx_mode.
SfpuStep configured(SfpuStep step, const ComputeConfig& config);

}  // namespace tilesim
