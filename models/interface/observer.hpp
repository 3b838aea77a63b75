// The events of a running chip. They come in causal order, not in order of time: a core's harts run ahead of the
// others until they need something from outside. A launch that nobody observes pays nothing for them.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/interface/outcome.hpp"

namespace tilesim {

// One hart, as it is at an event.
struct HartView {
  Site site;
  Cycle time = 0;  // from the start of the launch
  std::span<const std::uint32_t> registers;
  std::span<const std::byte> local_ram;  // from abi::kLocalBase, so it starts with the abi::Firmware block
  std::span<const std::byte> l1;

  const abi::Firmware& firmware() const { return *reinterpret_cast<const abi::Firmware*>(local_ram.data()); }
};

struct TrapCall {
  abi::Trap trap{};
  std::array<std::uint32_t, 8> arguments{};
  std::uint32_t result = 0;  // once it has returned
};

enum class Accessor : std::uint8_t { Hart, Unpacker, Packer };

// `rows` runs of `bytes`, `row_bytes` apart.
struct L1Access {
  Accessor by{};
  bool is_write = false;
  std::uint32_t address = 0;
  std::uint32_t bytes = 0;
  std::uint32_t rows = 1;
  std::uint32_t row_bytes = 0;
};

enum class TransferKind : std::uint8_t { Read, Write, Multicast, WriteWord, Increment };

// One packet of a NoC call.
struct TransferInfo {
  std::uint64_t id = 0;  // unique in the launch
  TransferKind kind{};
  std::uint32_t flags = 0;  // abi's NocFlags
  std::uint32_t local_address = 0;
  std::uint32_t remote_address = 0;
  std::uint32_t bytes = 0;
  Coord remote;      // router; a multicast's start corner
  Coord remote_end;  // a multicast's end corner

  int noc() const { return static_cast<int>(flags & abi::kNoc1); }
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Cores that no observer watches run at full speed. An observer also hears of those that only others watch.
  virtual bool watches(Coord /*core*/) const { return true; }
  // Where a starting hart is to add up the cycles of each instruction, waits included: a place for each word of its
  // code, and one more.
  virtual Cycle* profile_for(const Site& /*site*/) { return nullptr; }

  virtual void hart_started(const HartView& /*hart*/) {}
  // Once before a trap does anything, and once when it has done all, however long it waited between.
  virtual void trap_called(const HartView& /*hart*/, const TrapCall& /*call*/) {}
  virtual void trap_returned(const HartView& /*hart*/, const TrapCall& /*call*/) {}
  virtual void l1_accessed(const HartView& /*hart*/, const L1Access& /*access*/) {}
  virtual void hart_ended(const HartView& /*hart*/) {}

  virtual void transfer_issued(const HartView& /*hart*/, const TransferInfo& /*transfer*/) {}
  // It has read or written the memory at `router`: once for each receiver of a multicast.
  virtual void transfer_landed(const TransferInfo& /*transfer*/, Coord /*router*/, Cycle /*time*/) {}

  virtual void stalled(const Site& /*site*/, Stall /*cause*/, Cycle /*from*/, Cycle /*to*/) {}
  virtual void unit_worked(const Site& /*site*/, Unit /*unit*/, Cycle /*from*/, Cycle /*to*/) {}
};

// Passes each event to several observers.
class Observers {
 public:
  void add(Observer& observer) { all_.push_back(&observer); }
  explicit operator bool() const { return !all_.empty(); }

  bool watch(Coord core) const {
    for (const Observer* observer : all_) {
      if (observer->watches(core)) return true;
    }
    return false;
  }
  Cycle* profile_for(const Site& site) const {
    for (Observer* observer : all_) {
      if (Cycle* profile = observer->profile_for(site)) return profile;
    }
    return nullptr;
  }

  template <class... Parameters, class... Arguments>
  void tell(void (Observer::*event)(Parameters...), const Arguments&... arguments) const {
    for (Observer* observer : all_) (observer->*event)(arguments...);
  }

 private:
  std::vector<Observer*> all_;
};

}  // namespace tilesim
