#include "sim/check/noc_rules.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {
namespace {

using abi::Trap;

constexpr std::uint32_t kChannelBits = 7U << abi::kNocChannelShift;

Coord router_in(std::uint32_t node) { return {static_cast<int>(node & 0xff), static_cast<int>(node >> 8 & 0xff)}; }

const char* barrier_for(const Access& transfer) {
  if (transfer.is_noc_read()) return "noc_async_read_barrier";
  if (transfer.act == Act::Increment) return "noc_async_atomic_barrier";
  return transfer.is_posted() ? "noc_async_posted_writes_flushed" : "noc_async_write_barrier";
}

}  // namespace

NocRequest::NocRequest(const TrapCall& call)
    : trap(call.trap),
      node(call.arguments[0]),
      remote(router_in(trap == Trap::NocMulticast ? node >> 16 : node)),
      remote_end(router_in(node)),
      flags(call.arguments[4]),
      acknowledgements(call.arguments[5]) {
  const bool carries_word = trap == Trap::NocWriteWord || trap == Trap::NocIncrement;
  remote_range = ByteRange::of(call.arguments[1], carries_word ? sizeof(std::uint32_t) : call.arguments[3]);
  if (!carries_word) local_range = ByteRange::of(call.arguments[2], call.arguments[3]);
}

void NocRules::check(Spot spot, const NocRequest& request, std::span<const MemoryId> targets) {
  check_alignment(spot, request, !targets.empty() && facts_.is_dram(targets[0]));
  check_sharing(spot, request.flags & abi::kNoc1);
  check_link(spot, request);
  if (request.trap == Trap::NocMulticast) check_multicast(spot, request, targets);
}

void NocRules::check_alignment(Spot spot, const NocRequest& request, bool in_dram) {
  const std::uint64_t local = request.local_range.begin, remote = request.remote_range.begin;
  if (request.local_range.size() == 0) {
    if (remote % sizeof(std::uint32_t) == 0 || request.remote_range.size() == 0) return;
    return findings_.report(Rule::Misaligned, spot,
                            [&] { return fmt::format("sends a word to {:#x}, which is not a multiple of 4", remote); });
  }
  const std::uint64_t modulus =
      in_dram && request.trap == Trap::NocRead ? facts_.chip.dram.read_alignment : abi::kL1Alignment;
  // Private RAM is out of the NoC's reach, which is the better explanation.
  if ((local - remote) % modulus == 0 || local >= abi::kLocalBase) return;
  findings_.report(Rule::Misaligned, spot, [&] {
    return fmt::format(
        "{} moves bytes between L1 address {:#x} and {} address {:#x}, which are {} and {} modulo {}; silicon would "
        "deliver other bytes",
        facts_.name_of_spot(spot), local, in_dram ? "DRAM" : "remote L1", remote, local % modulus, remote % modulus,
        modulus);
  });
}

void NocRules::check_sharing(Spot spot, std::uint32_t noc) {
  if (harts_[spot.hart()].first_use[noc]) return;
  harts_[spot.hart()].first_use[noc] = spot;
  const HartId twin = hart_on(core_of(spot.hart()),
                              processor_of(spot.hart()) == Processor::Riscv0 ? Processor::Riscv1 : Processor::Riscv0);
  const std::optional<Spot>& other = harts_[twin].first_use[noc];
  if (!other || (facts_.kernel(spot.hart()).dynamic_noc && facts_.kernel(twin).dynamic_noc)) return;
  // The one that has left its own NoC is at fault.
  const bool is_own = std::cmp_equal(noc, facts_.kernel(spot.hart()).noc);
  const Spot &intruder = is_own ? *other : spot, &owner = is_own ? spot : *other;
  findings_.report(
      Rule::NocShared, intruder,
      [&] {
        return fmt::format(
            "{} uses NoC {}, as does {} on {}; on silicon each one's barriers would count the other's traffic and hang",
            facts_.name_of_spot(intruder), noc, facts_.name_of_spot(owner), name_of(processor_of(owner.hart())));
      },
      {owner});
}

void NocRules::check_link(Spot spot, const NocRequest& request) {
  std::optional<Link>& link = harts_[spot.hart()].open_link[request.flags & abi::kNoc1];
  if (link && (request.node != link->node || (request.flags ^ link->flags) & kChannelBits)) {
    findings_.report(Rule::LinkedOpen, link->spot,
                     [&] {
                       return fmt::format(
                           "{} is linked, but the next request, {}, goes elsewhere; on silicon the NoC would hang",
                           facts_.name_of_spot(link->spot), facts_.name_of_spot(spot));
                     },
                     {spot});
  }
  link.reset();
  if (request.flags & abi::kNocLinked) link = {spot, request.node, request.flags};
}

void NocRules::check_multicast(Spot spot, const NocRequest& request, std::span<const MemoryId> receivers) {
  const Coord start = request.remote, end = request.remote_end;
  const std::uint32_t noc = request.flags & abi::kNoc1;
  const auto rectangle = [&] {
    return fmt::format("multicasts from ({}, {}) to ({}, {}) on NoC {}", start.x, start.y, end.x, end.y, noc);
  };
  const auto is_worker = [&](Coord router) {
    return !facts_.is_dram(facts_.memory_at(router).value_or(facts_.cores()));
  };
  const char* fault = nullptr;
  if (!is_worker(start) || !is_worker(end)) {
    fault = "a corner is not a worker core";
  } else if (noc == 0 ? start.x > end.x || start.y > end.y : start.x < end.x || start.y < end.y) {
    fault = "the corners are the wrong way round for that NoC";
  } else if (std::ranges::count(receivers, core_of(spot.hart())) == std::ssize(receivers)) {
    fault = "the rectangle holds only the sender, which can hang silicon";
  }
  if (fault)
    return findings_.report(Rule::MulticastRectangle, spot,
                            [&] { return fmt::format("{}, but {}", rectangle(), fault); });
  if (request.acknowledgements == receivers.size()) return;
  findings_.report(Rule::MulticastCount, spot, [&] {
    return fmt::format("{} with num_dests {}, but reaches {}", rectangle(), request.acknowledgements,
                       counted(std::ssize(receivers), "core"));
  });
}

void NocRules::check_write_then_atomic(const Access& increment, MemoryId memory) {
  for (const Pending& pending : harts_[increment.spot.hart()].latest) {
    Access write = pending.transfer;
    if (write.act != Act::WriteSource || write.lane() != increment.lane() || pending.memory != memory) continue;
    write.act = Act::WriteTarget;
    if (ordering_.is_over(write, memory, ordering_.clock(increment.spot.hart()))) continue;
    findings_.report(Rule::WriteThenAtomic, increment.spot,
                     [&] {
                       return fmt::format("{} follows {} to {} with no barrier", facts_.name_of_spot(increment.spot),
                                          facts_.name_of_spot(write.spot), facts_.name_of_memory(memory));
                     },
                     {write.spot});
  }
}

void NocRules::note_transfer(const Access& transfer, MemoryId memory) {
  constexpr std::uint32_t kKindBits = ~(abi::kNocLinked | abi::kNocLoopback | abi::kNocWithState | abi::kNocSemaphore);
  if (transfer.act == Act::Increment) check_write_then_atomic(transfer, memory);
  if (transfer.act == Act::Increment && transfer.is_posted()) return;
  std::vector<Pending>& latest = harts_[transfer.spot.hart()].latest;
  const auto like = std::ranges::find_if(latest, [&](const Pending& other) {
    return other.transfer.act == transfer.act && ((other.transfer.flags ^ transfer.flags) & kKindBits) == 0;
  });
  (like == latest.end() ? latest.emplace_back() : *like) = {transfer, memory};
}

void NocRules::end_hart(HartId hart) {
  for (const std::optional<Link>& link : harts_[hart].open_link) {
    if (!link) continue;
    findings_.report(Rule::LinkedOpen, link->spot, [&] {
      return fmt::format("{} is linked, and the kernel ends without closing the link", facts_.name_of_spot(link->spot));
    });
  }
  for (const Pending& pending : harts_[hart].latest) {
    if (!ordering_.is_over(pending.transfer, pending.memory, ordering_.clock(hart)))
      abandoned_.push_back(pending.transfer);
  }
}

// A transfer that some kernel waits for has at least landed when the launch ends.
void NocRules::end_launch() {
  for (const Access& transfer : abandoned_) {
    findings_.report(ordering_.was_awaited(transfer) ? Rule::LateAcknowledgement : Rule::ExitInFlight, transfer.spot,
                     [&] {
                       return fmt::format("the kernel returns with no {} after {} on NoC {}", barrier_for(transfer),
                                          facts_.name_of_spot(transfer.spot), transfer.noc());
                     });
  }
}

}  // namespace tilesim
