// Whether accesses stay within what the launch has allocated.
#pragma once

#include "sim/check/findings.hpp"

namespace tilesim {

class Bounds {
 public:
  // How one instruction has moved through the allocation that it last touched.
  struct Walk {
    ByteRange within;
    std::uint32_t address = 0, stride = 0;
    Cycle time = 0;
    std::uint64_t pauses = 0;  // a bit for each number of cycles between two steps, modulo 64
  };

  Bounds(const LaunchFacts& facts, Findings& findings)
      : facts_(facts), findings_(findings), stray_pages_(facts.harts()) {}

  // `origin` is an address in the allocation that the access is meant for.
  void check(Spot spot, MemoryId memory, ByteRange range, bool is_write, std::uint64_t origin);
  void check(Spot spot, MemoryId memory, ByteRange range, bool is_write) {
    check(spot, memory, range, is_write, range.begin);
  }
  // One load or store.
  void check_step(Spot spot, Walk& walk, const L1Access& access, Cycle time) {
    const std::uint64_t pause = std::uint64_t{1} << (time - walk.time) % 64;
    walk.within.covers(extent_of(access)) ? void(walk.pauses |= pause) : check_departure(spot, walk, access, pause);
    walk.stride = access.address - walk.address;
    walk.address = access.address;
    walk.time = time;
  }
  // The far end of a transfer, which may have been aimed at a page that its tensor lacks.
  void check_remote(Spot spot, MemoryId memory, ByteRange range, bool is_write);
  void check_argument(Spot spot, const HartView& hart, std::uint32_t address);
  void check_semaphore(Spot spot, MemoryId core, std::uint32_t address);

  void note_page_address(HartId hart, const TrapCall& call);

 private:
  struct StrayPage {
    std::uint64_t address = 0;
    std::uint32_t page = 0;
    const DeviceTensor* tensor = nullptr;
  };

  void check_departure(Spot spot, Walk& walk, const L1Access& access, std::uint64_t pause);
  void check_dram(Spot spot, MemoryId bank, ByteRange range, bool is_write);
  void report_l1(Spot spot, MemoryId core, ByteRange range, bool is_write, const Allocation* meant);
  std::string describe(Spot spot, MemoryId memory, ByteRange range, bool is_write) const;

  const LaunchFacts& facts_;
  Findings& findings_;
  std::vector<StrayPage> stray_pages_;  // each hart's latest page address, if it is one
};

}  // namespace tilesim
