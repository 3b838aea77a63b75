#include "sim/runtime/accessor_args.hpp"

#include "kernels/abi/accessor.h"

namespace tilesim {

std::vector<std::uint32_t> accessor_args(const DeviceTensor& tensor, const ChipConfig& chip) {
  const PageLayout& layout = tensor.layout;
  const auto stride = static_cast<std::uint32_t>(layout.page_stride);
  if (!tensor.spec.is_sharded()) return {tensor.spec.memory == Memory::Dram ? abi::kAccessorInDram : 0, stride};

  constexpr std::uint32_t kRank = 2;
  std::vector<std::uint32_t> words{abi::kAccessorSharded, stride, kRank};
  for (const std::int64_t word :
       {std::ssize(layout.cores), layout.page_rows, layout.page_columns, layout.shard_rows, layout.shard_columns}) {
    words.push_back(static_cast<std::uint32_t>(word));
  }
  for (std::size_t i = 0; i < layout.cores.size(); ++i) {
    const Coord router = chip.floorplan.router_of(layout.cores[i]);
    if (i % 2 == 0) words.push_back(0);
    words.back() |= static_cast<std::uint32_t>(router.x << 8 | router.y) << (i % 2 * 16);
  }
  return words;
}

}  // namespace tilesim
