// Circular buffers: the order that they give, and the rules of their counts and windows.
#pragma once

#include <memory>

#include "sim/check/fifo.hpp"
#include "sim/check/findings.hpp"
#include "sim/check/ordering.hpp"

namespace tilesim {

class BufferRules {
 public:
  // What one end of a buffer has done. Counts are of pages, from the start of the launch.
  struct Side {
    struct Handover {
      std::int64_t total = 0;
      VectorClock clock;
      HartId hart = 0;
    };
    struct Use {
      Access last_pass, last_request;
    };
    std::int64_t passed = 0;     // pushed, or popped
    std::int64_t requested = 0;  // as far as any reserve, or wait, has reached
    std::int64_t assured = 0;    // the other side's total that those have shown
    Fifo<Handover> handovers;
    std::optional<Spot> latest;  // of any call
    std::uint32_t users = 0;     // a bit for each processor
    ByProcessor<Use> uses{};

    // The one that took its total to `total`, if that has come.
    const Handover* handover_reaching(std::int64_t total) const;
  };
  struct Buffer {
    CbLaunch cb;
    std::int64_t pages = 0;
    bool is_backed = false;  // by a tensor
    Side producer, consumer;
  };

  BufferRules(const LaunchFacts& facts, Ordering& ordering, Findings& findings);

  void begin_request(Spot spot, bool is_producer, std::uint32_t cb, std::uint32_t pages);
  void end_request(Spot spot, bool is_producer, std::uint32_t cb, std::uint32_t pages);
  // Before the pointer moves.
  void pass(Spot spot, const HartView& hart, bool is_producer, std::uint32_t cb, std::uint32_t pages);
  // The unpacker or packer touches bytes through the buffer, whose pointer stands at `pointer`.
  void check_window(Spot spot, const Buffer& buffer, std::uint64_t pointer, ByteRange range);
  void end_launch();

  // Null if the core lacks it.
  Buffer* find(MemoryId core, std::uint32_t cb) const {
    return cb < abi::kCircularBuffers ? buffers_[core * abi::kCircularBuffers + cb].get() : nullptr;
  }

 private:
  void check_straddle(Spot spot, const HartView& hart, bool is_producer, const Buffer& buffer, std::uint32_t pages);
  void check_count(Spot spot, bool is_producer, const Buffer& buffer, std::uint32_t pages);
  void note_wait(Spot spot, Buffer& buffer);
  // Notes the hart as a user of the side, and returns whether there are others.
  static bool joins_others(Spot spot, Side& side);
  void check_alone(Spot spot, std::uint32_t cb, const Side& side, Access Side::Use::* call);

  const LaunchFacts& facts_;
  Ordering& ordering_;
  Findings& findings_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
};

// Where a compute hart's own pointer into a buffer stands, in bytes.
inline std::uint64_t cb_pointer(const HartView& hart, std::uint32_t cb, bool is_producer) {
  const abi::CbInterface& own = hart.firmware().cbs[cb];
  return std::uint64_t{is_producer ? own.fifo_wr_ptr : own.fifo_rd_ptr} * abi::kL1Alignment;
}

}  // namespace tilesim
