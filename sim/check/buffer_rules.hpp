// Circular buffers: the order that they give, and the rules of their counts and windows.
#pragma once

#include <deque>
#include <memory>

#include "sim/check/findings.hpp"
#include "sim/check/ordering.hpp"

namespace tilesim {

class BufferRules {
 public:
  // What one end of a buffer has done. Counts are of pages, from the start of the launch.
  struct Side {
    struct Handover {
      std::int64_t total;
      VectorClock clock;
      HartId hart;
    };
    std::int64_t passed = 0;     // pushed, or popped
    std::int64_t requested = 0;  // as far as any reserve, or wait, has reached
    std::int64_t assured = 0;    // the other side's total that those have shown
    std::deque<Handover> handovers;
    ByProcessor<Access> last_pass{}, last_request{};
    std::optional<Spot> latest;  // of any call
  };
  struct Buffer {
    Side producer, consumer;
  };

  BufferRules(const LaunchFacts& facts, Ordering& ordering, Findings& findings)
      : facts_(facts), ordering_(ordering), findings_(findings), buffers_(facts.cores() * abi::kCircularBuffers) {}

  void begin_request(const Spot& spot, bool is_producer, std::uint32_t cb, std::uint32_t pages);
  void end_request(const Spot& spot, bool is_producer, std::uint32_t cb, std::uint32_t pages);
  // Before the pointer moves.
  void pass(const Spot& spot, const HartView& hart, bool is_producer, std::uint32_t cb, std::uint32_t pages);
  // The unpacker or packer touches bytes through the buffer.
  void check_window(const Spot& spot, const HartView& hart, std::uint32_t cb, ByteRange range);
  void end_launch();

  // Null if no kernel has used it.
  const Buffer* find(MemoryId core, std::uint32_t cb) const {
    return buffers_[core * abi::kCircularBuffers + cb].get();
  }

 private:
  Buffer& buffer(MemoryId core, std::uint32_t cb);
  bool is_backed(MemoryId core, const CbLaunch& cb) const { return facts_.allocation_at(core, cb.address)->tensor; }
  void check_straddle(const Spot& spot, const HartView& hart, bool is_producer, const CbLaunch& cb,
                      std::uint32_t pages);
  void check_count(const Spot& spot, bool is_producer, const CbLaunch& cb, std::uint32_t pages);
  void note_wait(const Spot& spot, std::uint32_t cb, Side& consumer);
  void check_alone(const Spot& spot, std::uint32_t cb, const ByProcessor<Access>& others);

  const LaunchFacts& facts_;
  Ordering& ordering_;
  Findings& findings_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
};

// Where a hart's own pointer into a buffer stands, in bytes.
std::uint64_t cb_pointer(const HartView& hart, std::uint32_t cb, bool is_producer);

}  // namespace tilesim
