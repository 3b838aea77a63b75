#include "sim/runtime/device_memory.hpp"

#include <algorithm>

#include "models/interface/sparse_memory.hpp"
#include "sim/program/deferred_tiles.hpp"

namespace tilesim {
namespace {

// Address 0 stays free, so that an argument that was never set points at no tensor.
constexpr std::int64_t kDramReserved = 4096;
// Host pages up to this many bytes are kept for the next program, since touching fresh ones is slow.
constexpr std::int64_t kKeptHostBytes = std::int64_t{96} << 20;

}  // namespace

struct DeviceMemory::Block {
  Block(Chip& chip, Allocator& allocator, std::int64_t address, std::int64_t bytes)
      : chip(chip), allocator(allocator), address(address), bytes(bytes) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() {
    if (deferred) chip.forget(*deferred);
    allocator.free(address, bytes);
  }

  Chip& chip;
  Allocator& allocator;
  std::int64_t address;
  std::int64_t bytes;
  std::shared_ptr<DeferredTiles> deferred;
};

struct DeviceMemory::Entry : DeviceTensor {
  std::shared_ptr<Block> block;
};

DeviceMemory::DeviceMemory(Chip& chip)
    : chip_(chip),
      dram_(kDramReserved, chip.config().dram.bank_bytes, kBufferAlignment, Allocator::From::Bottom),
      l1_(buffers_begin(), chip.config().l1.bytes, kBufferAlignment, Allocator::From::Top) {}

DeviceMemory::~DeviceMemory() {
  const std::int64_t banks = chip_.config().dram.banks;
  if (dram_high_water_ * banks <= kKeptHostBytes) return;
  for (int bank = 0; bank < banks; ++bank) release_pages(chip_.dram(bank).first(dram_high_water_));
}

TensorHandle DeviceMemory::allocate(const std::string& name, const TensorSpec& spec, std::optional<std::int64_t> at) {
  DeviceTensor tensor{name, spec, lay_out(spec, chip_.config())};
  const bool in_dram = spec.memory == Memory::Dram;
  Allocator& allocator = in_dram ? dram_ : l1_;
  const std::int64_t bytes = tensor.layout.bank_bytes();
  if (at && !allocator.allocate_at(*at, bytes)) {
    throw workload_fault(
        "tensor '{}' needs {} free bytes at its address {:#x}, a multiple of {}, and they are not; remove "
        "'address' to have it placed",
        name, bytes, *at, kBufferAlignment);
  }
  const auto address = at ? at : allocator.allocate(bytes);
  if (!address) {
    const auto size = [](std::int64_t count) {
      return fmt::format("{} bytes ({})", count, human_bytes(static_cast<double>(count)));
    };
    throw workload_fault(
        "tensor '{}' ({} {}) does not fit {}: it needs {} in each of {} {}, which have {} free of {}; {}", name,
        to_string(spec.shape), name_of(spec.dtype), in_dram ? "DRAM" : "L1", size(bytes), tensor.layout.banks,
        in_dram ? "banks" : "cores", size(allocator.largest_free()), size(allocator.capacity()),
        in_dram ? "use a smaller tensor, or raise dram.bank_bytes" : "put it in DRAM, or spread it over more cores");
  }
  if (in_dram) dram_high_water_ = std::max(dram_high_water_, *address + bytes);
  return place(std::move(tensor), std::make_shared<Block>(chip_, allocator, *address, bytes));
}

TensorHandle DeviceMemory::view(const DeviceTensor& tensor, const std::string& name, const TensorSpec& spec) {
  DeviceTensor view{name, spec, lay_out(spec, chip_.config())};
  const std::shared_ptr<Block>& block = static_cast<const Entry&>(find(tensor.name)).block;
  if ((spec.memory == Memory::Dram) != (tensor.spec.memory == Memory::Dram) ||
      view.layout.bank_bytes() > block->bytes) {
    throw bad_input("the view '{}' reaches outside tensor '{}'; give it the same memory, and no more bytes", name,
                    tensor.name);
  }
  return place(std::move(view), block, &find(tensor.name));
}

TensorHandle DeviceMemory::place(DeviceTensor tensor, std::shared_ptr<Block> block, const DeviceTensor* base) {
  tensor.address = static_cast<std::uint32_t>(block->address);
  tensor.deferred = block->deferred;
  for (int bank = 0; bank < tensor.layout.banks; ++bank) {
    const auto memory = tensor.spec.memory == Memory::Dram ? chip_.dram(bank) : chip_.l1(tensor.layout.cores[bank]);
    tensor.host.push_back(memory.data() + block->address);
  }
  std::shared_ptr<Entry> entry(new Entry{std::move(tensor), std::move(block)}, [this](Entry* dead) {
    std::erase(live_, dead);
    delete dead;
  });
  live_.push_back(entry.get());
  if (on_placed) on_placed(*entry, base);
  return entry;
}

void DeviceMemory::defer(const DeviceTensor& tensor, const std::shared_ptr<DeferredTiles>& tiles) {
  const std::shared_ptr<Block>& block = static_cast<const Entry&>(tensor).block;
  block->deferred = tiles;
  for (Entry* entry : live_) {
    if (entry->block == block) entry->deferred = tiles;
  }
  chip_.defer(*tiles);
}

const DeviceTensor& DeviceMemory::find(const std::string& name) const {
  const auto found =
      std::find_if(live_.rbegin(), live_.rend(), [&](const Entry* entry) { return entry->name == name; });
  if (found == live_.rend()) throw std::logic_error(fmt::format("tensor '{}' is not on the chip", name));
  return **found;
}

std::vector<const DeviceTensor*> DeviceMemory::live_tensors() const { return {live_.begin(), live_.end()}; }

}  // namespace tilesim
