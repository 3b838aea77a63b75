// The time side of a core's unpacker, matrix unit, vector unit and packer, and what passes between them.
//
//   unpack hart -> unpacker -> two Src banks -> matrix and vector units <- math hart
//                                               two halves of Dst -> packer <- pack hart
#pragma once

#include <algorithm>
#include <array>

#include "models/numerics/datapath.hpp"
#include "models/tensix/core_hart.hpp"

namespace tilesim {

// A unit works through its calls in order, and its hart may be one call ahead of it.
class Timeline {
 public:
  Cycle idle_time() const { return idle_; }
  // What is queued after this starts no earlier than `time`.
  void hold_until(Cycle time) { idle_ = std::max(idle_, time); }
  // Returns when the work starts.
  Cycle queue(CoreHart& hart, Cycle cycles) {
    hart.wait_until(started_, Stall::Unit);
    started_ = std::max(hart.time, idle_);
    idle_ = started_ + cycles;
    return started_;
  }

 private:
  Cycle started_ = 0;
  Cycle idle_ = 0;
};

// Two slots that a producer fills and a consumer frees, in order, each at a known time.
template <class Contents>
class DoubleBuffer {
 public:
  // With one slot, the producer waits for the consumer after every fill.
  explicit DoubleBuffer(std::int64_t slots = 2) : slots_(slots) {}

  Cycle time_of_room() const { return filled_ - freed_ < slots_ ? freed_at_[index(filled_)] : kNever; }
  const Contents* front() const { return filled_ > freed_ ? &contents_[index(freed_)] : nullptr; }
  std::int64_t filling_slot() const { return index(filled_); }
  std::int64_t front_slot() const { return index(freed_); }

  void fill(const Contents& contents) { contents_[index(filled_++)] = contents; }
  void free(Cycle time) { freed_at_[index(freed_++)] = time; }

 private:
  std::int64_t index(std::int64_t count) const { return count & (slots_ - 1); }

  std::int64_t slots_;
  std::int64_t filled_ = 0;
  std::int64_t freed_ = 0;
  std::array<Cycle, 2> freed_at_{};
  std::array<Contents, 2> contents_{};
};

// What one unpack call hands to math.
struct Operands {
  abi::ComputeOp op{};
  numerics::DstReuse reuse{};
  bool straight_to_dst = false;
  std::uint16_t columns = 1;
  std::uint16_t rows = 1;
  float work_share = 1;  // N/M of a product with a structured tile
  Cycle cycles = 0;      // of unpacking
  Cycle first_ready = 0;
  Cycle last_ready = 0;
};

// A format that a unit has latched, and the cycles that a tile of it takes there.
struct Latched {
  DataFormat format = DataFormat::Invalid;
  std::uint32_t bytes = 0;
  Cycle cycles = 0;
  std::uint8_t row_values = 0;  // of an N:M tile
};

struct ComputeUnits {
  void reset() {
    unpacker = math = packer = {};
    busy = {};
  }
  void configure(const ComputeConfig& own, const std::vector<CbLaunch>& cbs, const LaunchState& launch);

  // When all that the processor has asked of its unit is done.
  Cycle idle_time(Processor processor) const {
    if (processor < Processor::Unpack) return 0;
    return processor == Processor::Unpack ? unpacker.idle_time()
           : processor == Processor::Math ? math.idle_time()
                                          : packed;
  }
  // Queues work, and returns when it starts.
  Cycle work(CoreHart& hart, Timeline& timeline, Unit unit, Cycle cycles) {
    const Cycle start = timeline.queue(hart, cycles);
    busy[unit] += cycles;
    if (hart.observed) report_work(hart, unit, start, cycles);
    return start;
  }
  // An index past the half that a kernel holds lands in the other half, as on silicon.
  std::uint16_t dst_tile(std::int64_t half, std::uint32_t index) const {
    const std::uint64_t tile = half * dst_capacity + index;
    return static_cast<std::uint16_t>(tile < dst_tiles ? tile : tile % dst_tiles);
  }
  // The buffer's format, or a fault if the unpacker and packer of the model lack it.
  static DataFormat format_of(const CoreHart& hart, std::uint32_t cb);
  static void report_work(const CoreHart& hart, Unit unit, Cycle start, Cycle cycles);

  ComputeConfig config;
  bool moves_data = false;
  std::uint32_t dst_capacity = 0;
  std::uint32_t dst_tiles = 0;

  Timeline unpacker;
  std::array<Latched, 2> unpack_formats;  // SrcA, SrcB
  std::uint32_t structured_cb = 0;
  std::uint8_t structured_row_values = 0;  // zero while no buffer holds N:M tiles
  DoubleBuffer<Operands> src;
  Timeline math;
  DoubleBuffer<Cycle> dst;  // holds the time of the commit
  Timeline packer;
  Cycle packed = 0;  // when the last packed value is in L1
  Latched pack_format;
  numerics::Pack pack_mode;

  ByEnum<Unit, Cycle> busy{};
  numerics::Datapath datapath;
};

}  // namespace tilesim
