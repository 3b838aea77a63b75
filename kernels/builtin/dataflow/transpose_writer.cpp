// Writes transposed tiles in order. It transposes those of 64-bit values itself.
#include "api/dataflow/dataflow_api.h"
#include "args/transpose.h"
#include "common/any_tensor.h"
#include "common/argument_structs.h"

using namespace tilesim::args;
using tilesim::abi::kFaceSide;
using tilesim::abi::kFaceValues;

namespace {

void transpose_wide_tile(const uint64_t* from, uint64_t* to) {
  for (uint32_t face = 0; face < 4; ++face) {
    const uint64_t* mirrored = from + (face / 2 + face % 2 * 2) * kFaceValues;
    for (uint32_t row = 0; row < kFaceSide; ++row, to += kFaceSide) {
#pragma GCC unroll 16
      for (uint32_t column = 0; column < kFaceSide; ++column) to[column] = mirrored[column * kFaceSide + row];
    }
  }
}

}  // namespace

void kernel_main() {
  const auto [down, across, most, on_writer] = common_arguments<TransposeArgs>();
  const AnyTensor output(get_common_arg_addr(sizeof(TransposeArgs) / 4));
  const uint32_t buffer = on_writer ? kTransposeInput : kTransposeOutput;
  uint32_t page = get_arg_val<uint32_t>(0);
  for (uint32_t left = get_arg_val<uint32_t>(1); left > 0;) {
    const uint32_t batch = left < most ? left : most;
    cb_wait_front(buffer, batch);
    for (uint32_t offset = 0; offset < batch * output.page_bytes(); offset += output.page_bytes()) {
      const uint32_t tile = get_read_ptr(kTransposeOutput) + offset;
      if (on_writer) {
        transpose_wide_tile(reinterpret_cast<const uint64_t*>(get_read_ptr(buffer) + offset),
                            reinterpret_cast<uint64_t*>(tile));
      }
      output.write_page(page++, tile);
    }
    noc_async_writes_flushed();
    cb_pop_front(buffer, batch);
    left -= batch;
  }
  noc_async_write_barrier();
}
