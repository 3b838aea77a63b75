// One row of evenly spaced integers, which wrap at the width of the output's.
#include "common/output_blocks.h"

using namespace tilesim::builtin;

void kernel_main() {
  const auto iota = further_arguments<tilesim::args::IotaArgs>();
  const uint64_t start = uint64_t{iota.start_high} << 32 | iota.start_low;
  const uint64_t step = uint64_t{iota.step_high} << 32 | iota.step_low;
  OutputBlocks block;
  with_element_type(block.gather.value_bytes, [&]<class T>(T) {
    block.for_each([&] {
      auto value = static_cast<T>(start + step * block.first_column);
      for (uint32_t column = 0; column < block.columns; ++column, value += step) {
        reinterpret_cast<T*>(block.buffer)[block.tiled ? tiled_column_offset(column) : column] = value;
      }
    });
  });
}
