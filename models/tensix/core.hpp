// One Tensix core: five harts around an L1, with circular buffers, NoC ports and the compute units.
#pragma once

#include <array>
#include <map>

#include "models/interface/sparse_memory.hpp"
#include "models/tensix/circular_buffer.hpp"
#include "models/tensix/compute_units.hpp"
#include "models/tensix/core_hart.hpp"
#include "models/tensix/noc_port.hpp"

namespace tilesim {

using DecodedImages = std::map<std::shared_ptr<const HartImage>, std::vector<Instruction>>;

class Core : public NocNode {
 public:
  Core(LaunchState& launch, Coord logical);

  // Readies a core that takes no part in the launch, or with load() one that does.
  void reset();
  void load(const Launch& launch, const CoreLaunch& own, const DecodedImages& decoded, Cycle go);
  CoreUsage usage() const;
  void list_waiters(std::vector<Waiter>& waiters) const;

  Coord logical() const { return logical_; }
  CoreHart& hart(Processor processor) { return harts_[static_cast<std::size_t>(processor)]; }
  NocPort& port(const CoreHart& hart, std::uint32_t flags) {
    return ports_[2 * static_cast<std::size_t>(hart.processor) + (flags & abi::kNoc1)];
  }

  // Lets waiting harts, a bit for each, look again. From outside the core, run() must follow.
  void wake(std::uint32_t harts) { ready_ |= harts; }
  void wake_if(Processor processor, Stall cause) {
    const CoreHart& other = hart(processor);
    if (other.state == CoreHart::State::Waiting && other.wait.cause == cause) wake(other.bit());
  }
  void run();
  void resume(CoreHart& hart);

  // Harts that poll, or wait for a semaphore, are told of every change.
  void watch(const CoreHart& hart) { watchers_ |= hart.bit(); }
  void note_change() {
    ++changes_;
    if (watchers_ != 0) wake_watchers();
  }
  std::uint64_t changes() const { return changes_; }
  std::uint32_t word_at(std::uint32_t address) const;

  Supply time_read(std::uint32_t address, std::uint32_t bytes, Cycle request) override;
  Intake time_write(std::uint32_t address, std::uint32_t bytes, Cycle head, Cycle tail) override;
  void settle(std::uint32_t address, std::uint32_t bytes) final { compute.datapath.finish(&memory[address], bytes); }
  void settle() { compute.datapath.finish(); }
  void changed() final;

 private:
  void wake_watchers();
  void record_fault(const CoreHart& hart, const char* rule, const Error& error);
  std::uint32_t place_arguments(const std::vector<std::uint32_t>& words, std::uint32_t& cursor);
  Waiter describe_wait(const CoreHart& hart) const;

  LaunchState& launch_;
  std::uint32_t ready_ = 0;
  std::uint32_t watchers_ = 0;
  std::uint64_t changes_ = 0;
  bool running_ = false;
  Coord logical_;
  SparseMemory l1_;
  std::array<CoreHart, abi::kProcessors> harts_;
  std::array<NocPort, 4> ports_;

 public:
  ComputeUnits compute;
  std::array<CircularBuffer, abi::kCircularBuffers> buffers;
};

}  // namespace tilesim
