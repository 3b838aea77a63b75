// From Dst to a circular buffer.
#pragma once

#include "tilesim/compute/setup.h"

namespace ckernel {

// The same numbers as abi::ReluMode.
enum ReluType { NO_RELU, ZERO_RELU, MIN_THRESHOLD_RELU, MAX_THRESHOLD_RELU };

// Returns the packer to whole tiles; it leaves the format alone.
TILESIM_API void pack_init(uint32_t /*cb*/) { tilesim::init_pack(tilesim::ComputeOp::None); }

// Unless it is out of order, the index is ignored: tiles follow each other from the write pointer on.
template <bool kOutOfOrder = false, auto... kOptions>
TILESIM_API void pack_tile(uint32_t dst, uint32_t cb, uint32_t index = 0) {
  tilesim::on_pack<tilesim::Trap::Pack>(dst, cb, kOutOfOrder ? index : tilesim::abi::kNextPage);
}

TILESIM_API void pack_tile_block(uint32_t first_dst, uint32_t cb, uint32_t tiles) {
  for (uint32_t i = 0; i < tiles; ++i) pack_tile(first_dst + i, cb);
}
template <auto... kOptions>
TILESIM_API void pack_block(uint32_t first_dst, uint32_t cb, uint32_t tiles) {
  pack_tile_block(first_dst, cb, tiles);
}
template <auto... kOptions>
TILESIM_API void pack_block_mop(uint32_t first_dst, uint32_t cb, uint32_t tiles) {
  pack_tile_block(first_dst, cb, tiles);
}
TILESIM_API void matmul_pack_tile(uint32_t first_dst, uint32_t cb, uint32_t tiles) {
  pack_tile_block(first_dst, cb, tiles);
}

template <auto... kOptions>
TILESIM_API void pack_reconfig_data_format(uint32_t cb) {
  tilesim::on_pack<tilesim::Trap::PackFormat>(cb);
}
template <auto... kOptions>
TILESIM_API void pack_reconfig_data_format(uint32_t old_cb, uint32_t cb) {
  if (get_dataformat(old_cb) != get_dataformat(cb)) pack_reconfig_data_format(cb);
}

TILESIM_API void pack_reconfig_l1_acc(uint32_t accumulate) {
  tilesim::on_pack<tilesim::Trap::PackAccumulate>(accumulate != 0);
}
TILESIM_API void llk_pack_reconfig_l1_acc(uint32_t accumulate) { pack_reconfig_l1_acc(accumulate); }

// Does nothing on these chips, in the vendor's code too.
TILESIM_API void dummy_pack(uint32_t /*cb*/) {}

// A ReluType, with a 16-bit threshold in the upper half of the word. 0.59 passes the bare word.
class ReluConfig {
 public:
  static constexpr ReluConfig none() { return ReluConfig(NO_RELU); }
  static constexpr ReluConfig zero() { return ReluConfig(ZERO_RELU); }
  static constexpr ReluConfig min_threshold(uint32_t bits) { return ReluConfig(MIN_THRESHOLD_RELU | bits << 16); }
  static constexpr ReluConfig max_threshold(uint32_t bits) { return ReluConfig(MAX_THRESHOLD_RELU | bits << 16); }
  static constexpr ReluConfig from_packed(uint32_t word) { return ReluConfig(word); }
  constexpr operator uint32_t() const { return word_; }

 private:
  constexpr explicit ReluConfig(uint32_t word) : word_(word) {}
  uint32_t word_;
};

TILESIM_API void pack_relu_config(uint32_t config) {
  tilesim::set_pack_relu(static_cast<tilesim::abi::ReluMode>(config & 3), config >> 16);
}
TILESIM_API void llk_pack_relu_config(uint32_t config) { pack_relu_config(config); }

}  // namespace ckernel
