#include "sim/check/compute_rules.hpp"

#include <algorithm>
#include <utility>

#include "kernels/abi/init_detail.h"
#include "sim/program/dtype.hpp"

namespace tilesim {
namespace {

using abi::ComputeOp;
using abi::SfpuRoutine;
using abi::Trap;

constexpr std::size_t kSrcA = 0, kSrcB = 1;

// These routines' inits load constants into registers that they all share.
bool has_constants(std::uint32_t routine) {
  using enum SfpuRoutine;
  return std::ranges::count(std::array{exp, reciprocal, sqrt, rsqrt, log, tanh, sigmoid, gelu},
                            static_cast<SfpuRoutine>(routine)) > 0;
}

bool needs_uninit(ComputeOp op) { return op == ComputeOp::Tilize || op == ComputeOp::Untilize; }

std::uint32_t tile_bits(std::uint32_t first, std::uint64_t count) {
  return first < 32 && count < 32 ? ((1U << count) - 1) << first : 0;
}

}  // namespace

ComputeRules::ComputeRules(const LaunchFacts& facts, Ordering& ordering, Findings& findings, MemoryId core)
    : facts_(facts), ordering_(ordering), findings_(findings) {
  const ComputeConfig& config = facts.kernel(hart_on(core, Processor::Math)).compute;
  dst_capacity_ = facts.chip.dst_capacity(config.fp32_dest_acc_en, config.dst_full_sync_en);
  formats_.fill(DataFormat::Invalid);
  for (const CbLaunch& cb : facts.core(core)->cbs) formats_[cb.index] = cb.format;
}

void ComputeRules::called(Spot spot, const TrapCall& call) {
  const auto& arguments = call.arguments;
  switch (call.trap) {
    case Trap::Init:
      return init(spot, static_cast<ComputeOp>(arguments[0]), arguments[1] != 0, arguments[2]);
    case Trap::UnpackFormat:
      sources_[arguments[0] != 0] = {format_of(arguments[1]), spot};
      return;
    case Trap::PackFormat:
      packer_ = {format_of(arguments[0]), spot};
      return;
    case Trap::PackReduceMask:
      pack_mask_ =
          static_cast<abi::ReduceDim>(arguments[0]) == abi::ReduceDim::None ? std::nullopt : std::optional(spot);
      return;
    case Trap::UnpackCopy:
    case Trap::UnpackTilize:
    case Trap::UnpackBinary:
    case Trap::UnpackMatmul:
    case Trap::UnpackReduce:
      return check_unpack(spot, call);
    case Trap::MathCopy:
    case Trap::MathBinary:
    case Trap::MathMatmul:
    case Trap::MathReduce:
      return check_math(spot, call);
    case Trap::Sfpu:
      return check_sfpu(spot, call);
    case Trap::Pack:
    case Trap::PackUntilize:
      return check_pack(spot, call);
    case Trap::DstAcquire:
      return take_dst(spot, acquired_, "tile_regs_commit");
    case Trap::DstCommit:
      return require_dst(spot, std::exchange(acquired_, std::nullopt), "tile_regs_acquire");
    case Trap::DstWait:
      return take_dst(spot, waited_, "tile_regs_release");
    case Trap::DstRelease:
      return require_dst(spot, std::exchange(waited_, std::nullopt), "tile_regs_wait");
    default:
      return;
  }
}

void ComputeRules::returned(Spot spot, const TrapCall& call) {
  if (call.trap >= Trap::UnpackCopy && call.trap <= Trap::UnpackReduce) {
    operands_.emplace_back() = ordering_.clock(spot.hart());
  } else if (call.trap >= Trap::MathCopy && call.trap <= Trap::MathReduce) {
    ordering_.acquire(spot.hart(), operands_.front());
    operands_.pop_front();
  } else if (call.trap == Trap::DstCommit) {
    Commit& commit = commits_.emplace_back();
    commit.spot = spot;
    commit.clock = ordering_.clock(spot.hart());
    commit.unreduced = std::exchange(unreduced_, 0);
  } else if (call.trap == Trap::DstWait) {
    ordering_.acquire(spot.hart(), commits_.front().clock);
  } else if (call.trap == Trap::DstRelease) {
    commits_.pop_front();
  }
}

void ComputeRules::init(Spot spot, ComputeOp op, bool is_full, std::uint32_t detail) {
  if (is_full) return full_init(spot, detail == abi::kStartupDetail);
  const Setup setup{op, detail, spot};
  switch (processor_of(spot.hart())) {
    case Processor::Unpack:
      if (op == ComputeOp::None || op == unpack_.op) {
        if (needs_uninit(unpack_.op) || op == ComputeOp::None) unpack_leftover_.reset();
      } else if (needs_uninit(unpack_.op)) {
        unpack_leftover_ = unpack_.spot;
      }
      // An uninit that comes after the next init leaves that in force.
      if (op != ComputeOp::None || needs_uninit(unpack_.op)) unpack_ = setup;
      return;
    case Processor::Math:
      has_sfpu_init_ |= op == ComputeOp::Sfpu;
      if (op != ComputeOp::Sfpu) math_ = setup;
      if (op == ComputeOp::Sfpu && has_constants(detail)) sfpu_constants_ = setup;
      return;
    default:
      pack_ = setup;
  }
}

void ComputeRules::full_init(Spot spot, bool is_startup) {
  const Processor processor = processor_of(spot.hart());
  if (processor == Processor::Pack) pack_ = {};
  if (processor == Processor::Unpack) {
    unpack_leftover_.reset();
    if (needs_uninit(unpack_.op)) unpack_ = {};
  }
  if (processor != Processor::Math || !math_has_worked_) return;
  findings_.report(is_startup ? Rule::StartupRepeated : Rule::FullInit, spot, [&] {
    return fmt::format("{} reprograms all three units after they have started work", facts_.name_of_spot(spot));
  });
}

void ComputeRules::check_unpack(Spot spot, const TrapCall& call) {
  const auto& arguments = call.arguments;
  if (unpack_leftover_) report_missing_uninit(spot, *std::exchange(unpack_leftover_, std::nullopt));
  const ComputeOp op = unpack_.op;
  if (call.trap == Trap::UnpackCopy) {
    const bool transposes = arguments[2] & abi::kCopyTransposed;
    check_setup(spot, unpack_,
                transposes ? op == ComputeOp::Transpose : op == ComputeOp::Copy || op == ComputeOp::Untilize);
    return check_format(spot, sources_[arguments[2] & abi::kCopyThroughSrcB ? kSrcB : kSrcA], arguments[0], "unpacker");
  }
  if (call.trap == Trap::UnpackTilize) {
    check_setup(spot, unpack_, op == ComputeOp::Tilize);
    return check_format(spot, sources_[kSrcA], arguments[0], "unpacker");
  }
  const bool is_matmul = call.trap == Trap::UnpackMatmul;
  check_setup(spot, unpack_,
              op == (is_matmul                         ? ComputeOp::Matmul
                     : call.trap == Trap::UnpackBinary ? ComputeOp::Binary
                                                       : ComputeOp::Reduce));
  check_format(spot, sources_[kSrcA], arguments[is_matmul ? 2 : 0], "unpacker's SrcA");
  check_format(spot, sources_[kSrcB], arguments[is_matmul ? 0 : 2], "unpacker's SrcB");
}

void ComputeRules::check_math(Spot spot, const TrapCall& call) {
  const std::uint32_t dst = call.arguments[0], first = call.arguments[1], second = call.arguments[2];
  Setup needed{ComputeOp::Matmul};
  if (call.trap == Trap::MathCopy) {
    needed = {ComputeOp::Copy, copy_detail(static_cast<abi::Broadcast>(first))};
  } else if (call.trap == Trap::MathBinary) {
    needed = {ComputeOp::Binary, binary_detail(static_cast<abi::BinaryOp>(first), static_cast<abi::Broadcast>(second))};
  } else if (call.trap == Trap::MathReduce) {
    needed = {ComputeOp::Reduce, reduce_detail(static_cast<abi::ReduceOp>(first), static_cast<abi::ReduceDim>(second))};
  }
  check_setup(spot, math_, math_.op == needed.op && math_.detail == needed.detail);
  const std::uint64_t tiles = call.trap == Trap::MathMatmul ? std::uint64_t{first} * second : 1;
  require_dst(spot, acquired_, "tile_regs_acquire");
  use_dst(spot, dst, tiles);
  unreduced_ = call.trap == Trap::MathReduce ? unreduced_ & ~tile_bits(dst, 1) : unreduced_ | tile_bits(dst, tiles);
  math_has_worked_ = true;
}

void ComputeRules::check_sfpu(Spot spot, const TrapCall& call) {
  const std::uint32_t routine = call.arguments[0] & 0xff;
  if (routine >= static_cast<std::uint32_t>(SfpuRoutine::Count)) return;
  if (has_constants(routine)) {
    check_setup(spot, sfpu_constants_, sfpu_constants_.spot && sfpu_constants_.detail == routine);
  } else {
    check_setup(spot, {}, has_sfpu_init_);
  }
  require_dst(spot, acquired_, "tile_regs_acquire");
  use_dst(spot, call.arguments[1]);
  for (std::uint32_t i = 0; i < abi::sfpu_operands(static_cast<SfpuRoutine>(routine)); ++i) {
    if (call.arguments[2 + i] != abi::kSfpuScalar) use_dst(spot, call.arguments[2 + i]);
  }
  math_has_worked_ = true;
}

void ComputeRules::check_pack(Spot spot, const TrapCall& call) {
  const std::uint32_t dst = call.arguments[0];
  require_dst(spot, waited_, "tile_regs_wait");
  use_dst(spot, dst);
  check_format(spot, packer_, call.arguments[1], "packer");
  if (call.trap == Trap::PackUntilize) {
    check_setup(spot, pack_, pack_.op == ComputeOp::Untilize);
  } else if (pack_.op == ComputeOp::Untilize) {
    report_missing_uninit(spot, *pack_.spot);
  }
  if (pack_mask_ && !commits_.empty() && commits_.front().unreduced & tile_bits(dst, 1))
    report_missing_uninit(spot, *pack_mask_);
}

void ComputeRules::check_setup(Spot spot, const Setup& setup, bool fits) {
  if (fits) return;
  findings_.report(Rule::MissingInit, spot, [&] {
    return fmt::format(
        "{} runs {}", facts_.name_of_spot(spot),
        setup.spot ? "with the settings of " + facts_.name_of_spot(*setup.spot) : "before any init for it");
  });
}

void ComputeRules::report_missing_uninit(Spot spot, Spot init) {
  findings_.report(Rule::MissingUninit, spot,
                   [&] {
                     return fmt::format("{} runs while {} is still in force", facts_.name_of_spot(spot),
                                        facts_.name_of_spot(init));
                   },
                   {init});
}

void ComputeRules::check_format(Spot spot, const Latch& latch, std::uint32_t index, const char* unit) {
  const DataFormat format = format_of(index);
  if (format == latch.format || format == DataFormat::Invalid || latch.format == DataFormat::Invalid) return;
  findings_.report(Rule::WrongFormat, spot,
                   [&] {
                     return fmt::format("{} uses CB {}, which holds {}, but {} set the {} to {}",
                                        facts_.name_of_spot(spot), index, name_of(format),
                                        facts_.name_of_spot(latch.spot), unit, name_of(latch.format));
                   },
                   {latch.spot});
}

void ComputeRules::use_dst(Spot spot, std::uint32_t first, std::uint64_t count) {
  if (first + count <= dst_capacity_) return;
  findings_.report(Rule::DstIndex, spot, [&] {
    return fmt::format("{} uses Dst tile {}, but this kernel has tiles 0 to {}", facts_.name_of_spot(spot),
                       first + count - 1, dst_capacity_ - 1);
  });
}

void ComputeRules::take_dst(Spot spot, std::optional<Spot>& holder, const char* missing) {
  if (holder) {
    findings_.report(Rule::DstHandshake, spot, [&] {
      return fmt::format("{} takes Dst again, with no {} since {}", facts_.name_of_spot(spot), missing,
                         facts_.name_of_spot(*holder));
    });
  }
  holder = spot;
}

void ComputeRules::require_dst(Spot spot, const std::optional<Spot>& holder, const char* missing) {
  if (holder) return;
  findings_.report(Rule::DstHandshake, spot,
                   [&] { return fmt::format("{} comes with no {} before it", facts_.name_of_spot(spot), missing); });
}

// The next kernel's first init would wait for ever for Dst to be free.
void ComputeRules::end_launch() {
  const auto report = [&](Spot spot, const char* missing) {
    findings_.report(Rule::DstHandshake, spot, [&] {
      return fmt::format("the kernel ends with no {} after {}", missing, facts_.name_of_spot(spot));
    });
  };
  if (acquired_) report(*acquired_, "tile_regs_commit");
  if (!commits_.empty()) report(waited_.value_or(commits_.front().spot), "tile_regs_release");
}

}  // namespace tilesim
