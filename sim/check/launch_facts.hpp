// What is known of a launch before it runs, and how its processors and memories are numbered and named.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/interface/observer.hpp"
#include "sim/program/device_tensor.hpp"

namespace tilesim {

using HartId = std::uint32_t;
// The cores' L1s row by row, then the DRAM banks.
using MemoryId = std::uint32_t;

constexpr MemoryId core_of(HartId hart) { return hart / abi::kProcessors; }
constexpr Processor processor_of(HartId hart) { return static_cast<Processor>(hart % abi::kProcessors); }
constexpr HartId hart_on(MemoryId core, Processor processor) {
  return core * abi::kProcessors + static_cast<HartId>(processor);
}

struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  static ByteRange of(std::uint64_t address, std::uint64_t bytes) { return {address, address + bytes}; }
  std::uint64_t size() const { return end - begin; }
  bool contains(std::uint64_t address) const { return begin <= address && address < end; }
  bool covers(ByteRange other) const { return begin <= other.begin && other.end <= end; }
  bool overlaps(ByteRange other) const { return begin < other.end && other.begin < end; }
  bool operator==(const ByteRange&) const = default;
};

// From the first byte to the last, with the gaps between rows.
inline ByteRange extent_of(const L1Access& access) {
  return ByteRange::of(access.address, std::uint64_t{access.rows - 1} * access.row_bytes + access.bytes);
}

inline constexpr ByteRange kSemaphoreArea{abi::kSemaphoreBase,
                                          abi::kSemaphoreBase + abi::kSemaphores * abi::kL1Alignment};

// An instruction of a running kernel, in one word, since every event makes and copies several.
class Spot {
 public:
  Spot() = default;
  // An address that is not one of code stands for none.
  explicit Spot(HartId hart, std::uint32_t pc = 0, std::uint32_t return_address = 0)
      : bits_((packed(return_address) << kCodeBits | packed(pc)) << kHartBits | hart) {}

  HartId hart() const { return bits_ % (1 << kHartBits); }
  std::uint32_t pc() const { return unpacked(bits_ >> kHartBits); }
  // Leads out of memcpy and its kin, which have no lines.
  std::uint32_t return_address() const { return unpacked(bits_ >> (kHartBits + kCodeBits)); }

  auto operator<=>(const Spot&) const = default;

 private:
  static constexpr int kHartBits = 18, kCodeBits = 23;
  static constexpr std::uint32_t kBelowCode = abi::kCodeBase - sizeof(std::uint32_t);

  static std::uint64_t packed(std::uint32_t address) {
    const std::uint32_t word = (address - kBelowCode) / sizeof(std::uint32_t);
    return word >> kCodeBits == 0 ? word : 0;
  }
  static std::uint32_t unpacked(std::uint64_t bits) {
    const std::uint32_t word = bits % (1 << kCodeBits);
    return word == 0 ? 0 : kBelowCode + word * sizeof(std::uint32_t);
  }

  std::uint64_t bits_ = 0;
};

struct CallSite {
  SourceLine where;
  std::string call;  // of the API, if the instruction is part of one
};

// A circular buffer or a tensor, on one core or bank.
struct Allocation {
  ByteRange range;
  const DeviceTensor* tensor = nullptr;
  std::uint32_t cb = 0;
  std::uint64_t filled_end = 0;  // of a tensor in DRAM: every bank has pages up to here

  std::string name() const;
};

class LaunchFacts {
 public:
  using Locator = std::function<CallSite(const Site&)>;

  LaunchFacts(const Launch& launch, const ChipConfig& chip, const std::vector<const DeviceTensor*>& tensors,
              Locator locator);

  const Launch& launch;
  const ChipConfig& chip;

  std::uint32_t cores() const { return core_count_; }
  std::uint32_t harts() const { return cores() * abi::kProcessors; }
  std::uint32_t memories() const { return cores() + chip.dram.banks; }
  bool is_dram(MemoryId memory) const { return memory >= cores(); }

  MemoryId core_at(Coord core) const { return core.y * columns_ + core.x; }
  Coord coord_of(MemoryId core) const { return {static_cast<int>(core % columns_), static_cast<int>(core / columns_)}; }
  HartId hart_of(const Site& site) const { return hart_on(core_at(site.core), site.processor); }
  Spot spot_of(const HartView& hart) const { return Spot(hart_of(hart.site), hart.site.pc, hart.registers[1]); }
  std::optional<MemoryId> memory_at(Coord router) const {
    const Coord size = chip.floorplan.routers;
    return router.x < size.x && router.y < size.y ? memories_by_router_[router.y * size.x + router.x] : std::nullopt;
  }
  // The cores between two corners, in either order; the sender is one of them only with abi::kNocLoopback.
  void add_receivers(MemoryId sender, Coord corner, Coord other_corner, std::uint32_t flags,
                     std::vector<MemoryId>& receivers) const;

  // These three are null where there is none.
  const CoreLaunch* core(MemoryId core) const { return cores_[core].launch; }
  const CoreLaunch::Kernel* placement(HartId hart) const { return placements_[hart]; }
  const CbLaunch* cb(MemoryId core, std::uint32_t index) const {
    return index < abi::kCircularBuffers ? cores_[core].cbs[index] : nullptr;
  }
  bool has_semaphore(MemoryId core, std::uint32_t id) const { return cores_[core].semaphores >> id & 1; }
  const KernelLaunch& kernel(HartId hart) const { return launch.kernels[placement(hart)->index]; }
  std::span<const std::uint32_t> code(HartId hart) const {
    return kernel(hart).images[static_cast<std::size_t>(processor_of(hart))]->code;
  }

  // In order of address. An L1 tensor owns its addresses on every core.
  const std::vector<Allocation>& allocations(MemoryId memory) const {
    return is_dram(memory) ? dram_tensors_ : cores_[memory].allocations;
  }
  const Allocation* allocation_at(MemoryId memory, std::uint64_t address) const {
    const std::vector<Allocation>& all = allocations(memory);
    const auto after =
        std::ranges::upper_bound(all, address, {}, [](const Allocation& one) { return one.range.begin; });
    return after != all.begin() && after[-1].range.contains(address) ? &after[-1] : nullptr;
  }
  // The tensor's page that holds the address, if that is not padding between or after its pages.
  std::optional<std::int64_t> page_at(const DeviceTensor& tensor, MemoryId memory, std::uint64_t address) const;

  CallSite locate(Spot spot) const;
  // "core (0, 1) riscv1"
  std::string name_of_hart(HartId hart) const;
  // "noc_async_read at reader.cpp:12"
  std::string name_of_spot(Spot spot) const;
  // "core (0, 1)" or "DRAM bank 3"
  std::string name_of_memory(MemoryId memory) const;
  // "2048 bytes at 0x1a000 (CB 0, page 1) of core (0, 1)"
  std::string name_of_bytes(MemoryId memory, ByteRange range) const;

 private:
  struct Core {
    std::vector<Allocation> allocations;
    std::uint32_t semaphores = 0;  // a bit for each
    const CoreLaunch* launch = nullptr;
    std::array<const CbLaunch*, abi::kCircularBuffers> cbs{};
  };

  void add_core(const CoreLaunch& core);

  std::uint32_t columns_, core_count_;
  std::vector<Core> cores_;
  std::vector<const CoreLaunch::Kernel*> placements_;
  std::vector<Allocation> dram_tensors_;
  std::vector<std::optional<MemoryId>> memories_by_router_;
  Locator locator_;
};

// "1 page", "2 pages"
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace tilesim
