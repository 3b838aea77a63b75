// A whole chip: cores, two NoCs and DRAM banks, built from a config. It runs one launch after another.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "models/config/chip_config.hpp"
#include "models/interface/observer.hpp"

namespace tilesim {

class DeferredDram;
class DramModel;

// Makes bank number `bank` as a SystemC module called `name`.
using DramFactory = std::function<std::unique_ptr<DramModel>(const char* name, const ChipConfig& config, int bank)>;

class Chip {
 public:
  // Each chip has a SystemC context of its own, so a process may have one after another, but only one at a time.
  explicit Chip(const ChipConfig& config, const DramFactory& make_bank = {});
  ~Chip();

  const ChipConfig& config() const;
  // The host's way into the memories, between launches.
  std::span<std::byte> l1(Coord core) const;
  std::span<std::byte> dram(int bank) const;
  // Until forget(), the range supplies its own bytes. A user's DRAM model may look at them, so it gets them at once.
  void defer(DeferredDram& range);
  void forget(const DeferredDram& range);

  // Host threads, beside the caller's, for the compute units' arithmetic. They change no bit and no cycle.
  void set_worker_threads(int threads);

  LaunchOutcome run(const Launch& launch, const Observers& observers = {});

 private:
  class Top;
  struct Context;
  std::unique_ptr<Context> context_;
  std::unique_ptr<Top> top_;
};

}  // namespace tilesim
