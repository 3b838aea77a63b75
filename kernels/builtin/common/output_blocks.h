// A mover's share of the output, which it builds in L1 a block at a time and writes out as pages.
//
// Both movers of a core run the same kernel, each with its own buffer, reading on NoC 0 and writing on NoC 1.
#pragma once

#include "api/dataflow/dataflow_api.h"
#include "args/gather.h"
#include "common/any_tensor.h"
#include "common/l1_block.h"

namespace tilesim::builtin {

inline constexpr uint8_t kReadNoc = 0;
inline constexpr uint8_t kWriteNoc = 1;

template <class Struct>
const Struct& common_struct(uint32_t first_word) {
  return *reinterpret_cast<const Struct*>(get_common_arg_addr(first_word));
}

// The struct that follows GatherArgs.
template <class Struct>
const Struct& further_arguments() {
  return common_struct<Struct>(sizeof(args::GatherArgs) / 4);
}

inline AnyTensor pages_at(uint32_t first_word) { return AnyTensor(get_common_arg_addr(first_word)); }

constexpr uint32_t aligned_up(uint32_t bytes) { return (bytes + args::kGatherAlignment - 1) & -args::kGatherAlignment; }

// A block float, which has no bytes of its own, goes whole.
inline uint32_t used_tile_bytes(const args::GatherArgs& gather, uint32_t rows, uint32_t columns) {
  return gather.value_bytes == 0 ? gather.tile_bytes : used_tile_bytes(gather.value_bytes, rows, columns);
}

// The block at hand.
class OutputBlocks : public L1Block {
 public:
  explicit OutputBlocks(const args::GatherArgs& given = common_struct<args::GatherArgs>(0))
      : L1Block(given.output.tiled, given.value_bytes, aligned_up(given.output.block_width * given.value_bytes)),
        gather(given) {
    place_at(aligned_up(get_write_ptr(0) + get_arg_val<uint32_t>(2) * gather.buffer_bytes));
  }

  const args::GatherArgs gather;
  uint32_t first_row = 0, first_column = 0;

  uint32_t scratch() const { return buffer + gather.output_bytes + gather.slots * gather.slot_bytes; }

  // Calls `build` for each block of this mover's share.
  template <class Build>
  void for_each(const Build& build) {
    const args::BlockOrder& order = gather.order;
    const uint32_t strides = order.strides(), phases = order.phases(), first = get_arg_val<uint32_t>(0);
    uint32_t stride = first % strides, phase = first / strides % phases, other = first / strides / phases;
    for (uint32_t left = get_arg_val<uint32_t>(1); left > 0; --left) {
      const uint32_t index = (stride * order.distance + 31) / 32 + phase;
      if (index < smaller(order.extent(), ((stride + 1) * order.distance + 31) / 32)) {
        select(order.along_chunks ? other : index, order.along_chunks ? index : other);
        noc_async_writes_flushed(kWriteNoc);
        build();
        tiled ? write_tiles() : write_rows();
      }
      if (++stride < strides) continue;
      stride = 0;
      if (++phase < phases) continue;
      phase = 0;
      ++other;
    }
    noc_async_write_barrier(kWriteNoc);
  }

 private:
  void select(uint32_t band, uint32_t chunk) {
    const args::Table& output = gather.output;
    const uint32_t matrix = bands_in_matrix_ == gather.order.bands ? 0 : band / bands_in_matrix_;
    const uint32_t row = (band - matrix * bands_in_matrix_) * kSide;
    band_ = band;
    first_row = matrix * output.matrix_rows + row;
    rows = smaller(kSide, output.matrix_rows - row);
    first_column = chunk * output.block_width;
    columns = smaller(output.block_width, output.columns - first_column);
  }

  void write_tiles() const {
    uint32_t page = band_ * gather.output.page_columns + first_column / kSide;
    for (uint32_t done = 0, from = buffer; done < columns; done += kSide, from += gather.tile_bytes) {
      noc_async_write(from, pages_.get_noc_addr(page++), used_tile_bytes(gather, rows, columns - done), kWriteNoc);
    }
  }

  void write_rows() const {
    const args::Table& output = gather.output;
    const uint32_t offset = first_column % output.page_width * gather.value_bytes;
    uint32_t page = first_row * output.page_columns + first_column / output.page_width;
    for (uint32_t row = 0; row < rows; ++row, page += output.page_columns) {
      noc_async_write(row_addresses[row], pages_.get_noc_addr(page, offset), columns * gather.value_bytes, kWriteNoc);
    }
  }

  const AnyTensor pages_ = pages_at(gather.output.pages_at);
  const uint32_t bands_in_matrix_ = (gather.output.matrix_rows + kSide - 1) / kSide;
  uint32_t band_ = 0;
};

}  // namespace tilesim::builtin
