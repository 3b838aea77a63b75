// One core's compute kernel: inits, formats, the Dst handshake, and the order from unpack through math to pack.
#pragma once

#include "sim/check/fifo.hpp"
#include "sim/check/findings.hpp"
#include "sim/check/ordering.hpp"

namespace tilesim {

class ComputeRules {
 public:
  ComputeRules(const LaunchFacts& facts, Ordering& ordering, Findings& findings, MemoryId core);

  // For the compute traps.
  void called(Spot spot, const TrapCall& call);
  void returned(Spot spot, const TrapCall& call);
  void end_launch();

 private:
  // What the last init on a hart prepared.
  struct Setup {
    abi::ComputeOp op = abi::ComputeOp::None;
    std::uint32_t detail = 0;
    std::optional<Spot> spot;
  };
  struct Latch {
    DataFormat format = DataFormat::Invalid;
    Spot spot;
  };
  struct Commit {
    Spot spot;
    VectorClock clock;
    std::uint32_t unreduced = 0;  // a bit for each Dst tile that holds something else than a reduction
  };

  void init(Spot spot, abi::ComputeOp op, bool is_full, std::uint32_t detail);
  void full_init(Spot spot, bool is_startup);
  DataFormat format_of(std::uint32_t cb) const { return cb < formats_.size() ? formats_[cb] : DataFormat::Invalid; }
  void check_unpack(Spot spot, const TrapCall& call);
  void check_math(Spot spot, const TrapCall& call);
  void check_sfpu(Spot spot, const TrapCall& call);
  void check_pack(Spot spot, const TrapCall& call);
  void check_setup(Spot spot, const Setup& setup, bool fits);
  void check_format(Spot spot, const Latch& latch, std::uint32_t cb, const char* unit);
  void use_dst(Spot spot, std::uint32_t first, std::uint64_t count = 1);
  // `holder` is where Dst was taken, if it is held.
  void take_dst(Spot spot, std::optional<Spot>& holder, const char* missing);
  void require_dst(Spot spot, const std::optional<Spot>& holder, const char* missing);
  void report_missing_uninit(Spot spot, Spot init);

  const LaunchFacts& facts_;
  Ordering& ordering_;
  Findings& findings_;
  std::uint32_t dst_capacity_;
  std::array<DataFormat, abi::kCircularBuffers> formats_{};

  Setup unpack_, math_, pack_;
  std::optional<Spot> unpack_leftover_;  // a tilize or untilize init that the next init found still in force
  std::optional<Spot> pack_mask_;
  bool has_sfpu_init_ = false;
  Setup sfpu_constants_;
  std::array<Latch, 2> sources_;
  Latch packer_;
  bool math_has_worked_ = false;

  std::optional<Spot> acquired_, waited_;
  std::uint32_t unreduced_ = 0;
  Fifo<VectorClock> operands_;
  Fifo<Commit> commits_;
};

}  // namespace tilesim
