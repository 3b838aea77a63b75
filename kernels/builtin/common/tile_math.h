// What the compute kernels of args/tile_math.h share.
#pragma once

#include "args/tile_math.h"
#include "common/argument_structs.h"
#include "tilesim/extensions.h"

TILESIM_API void sfpu_step(const tilesim::args::SfpuStep& step) {
  sfpu_op(step.call, step.dst, step.operands[0], step.operands[1], step.operands[2], step.parameters[0],
          step.parameters[1], step.parameters[2]);
}

// Hands Dst's first tile from math to the packer, and from there to the output buffer.
TILESIM_API void pack_result() {
  using tilesim::args::kOutputCb;
  tile_regs_commit();
  cb_reserve_back(kOutputCb, 1);
  tile_regs_wait();
  pack_tile(0, kOutputCb);
  tile_regs_release();
  cb_push_back(kOutputCb, 1);
}
