#include "sim/program/deferred_tiles.hpp"

#include <utility>

namespace tilesim {
namespace {

// Once for the chip and once for the reference. A tensor that is read more often is cheaper to store.
constexpr std::int64_t kMostPasses = 2;

}  // namespace

DeferredTiles::DeferredTiles(DeviceTensor tensor, MakeTile make_tile)
    : tensor_(std::move(tensor)),
      end_(tensor_.address + tensor_.layout.bank_bytes()),
      make_tile_(std::move(make_tile)) {}

bool DeferredTiles::lacks(std::uint32_t address, std::size_t bytes) const {
  return !is_stored_ && address + bytes > tensor_.address && address < end_;
}

bool DeferredTiles::supply(int bank, std::uint32_t address, std::span<std::byte> target) {
  const auto stride = static_cast<std::uint32_t>(tensor_.layout.page_stride);
  const std::uint32_t offset = address - tensor_.address;
  if (offset % stride != 0) return store(), false;
  return make(offset / stride * tensor_.layout.banks + bank, target.size(), target.data());
}

bool DeferredTiles::supply(const PageLayout& layout, std::int64_t page, std::byte* target) {
  return !is_stored_ && make(page, layout.page_bytes, target);
}

bool DeferredTiles::make(std::int64_t page, std::size_t bytes, std::byte* target) {
  const PageLayout& layout = tensor_.layout;
  const bool is_a_tile = page < layout.pages() && std::cmp_equal(bytes, layout.page_bytes);
  if (!is_a_tile || ++tiles_made_ > kMostPasses * layout.pages()) return store(), false;
  make_tile_(page, target);
  return true;
}

void DeferredTiles::store() {
  if (is_stored_) return;
  std::call_once(storing_, [this] {
    for (std::int64_t page = 0; page < tensor_.layout.pages(); ++page) make_tile_(page, tensor_.page(page));
    is_stored_ = true;
  });
}

}  // namespace tilesim
