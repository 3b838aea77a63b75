#include "sim/check/checker.hpp"

#include <algorithm>
#include <deque>

#include "sim/check/buffer_rules.hpp"
#include "sim/check/compute_rules.hpp"
#include "sim/check/hangs.hpp"
#include "sim/check/memory_checker.hpp"
#include "sim/check/noc_rules.hpp"
#include "sim/check/undefined_tiles.hpp"

namespace tilesim {
namespace {

using abi::Trap;

// Hands each event to the rules that it concerns.
class RuleChecker final : public Checker {
 public:
  RuleChecker(const LaunchFacts& facts, const Rules& rules)
      : facts_(facts),
        findings_(facts, rules),
        ordering_(facts),
        memory_(facts, ordering_, findings_),
        buffers_(facts, ordering_, findings_),
        noc_(facts, ordering_, findings_),
        harts_(facts.harts()),
        computes_(facts.cores()) {}

  void hart_started(const HartView& hart) override {
    memory_.start(hart);
    harts_[facts_.hart_of(hart.site)].registers = hart.registers;
    if (hart.site.processor != Processor::Math) return;
    const MemoryId core = facts_.core_at(hart.site.core);
    computes_[core] = std::make_unique<Compute>(
        Compute{{facts_, ordering_, findings_, core}, {facts_, memory_.undefined, findings_}});
  }

  void trap_called(const HartView& hart, const TrapCall& call) override {
    const Spot spot = facts_.spot_of(hart);
    const auto& arguments = call.arguments;
    memory_.settle(spot.hart());
    if (call.trap >= Trap::Init) return compute_called(spot, call);
    switch (call.trap) {
      case Trap::CbReserve:
      case Trap::CbWait:
        return buffers_.begin_request(spot, call.trap == Trap::CbReserve, arguments[0], arguments[1]);
      case Trap::CbPush:
      case Trap::CbPop:
        return buffers_.pass(spot, hart, call.trap == Trap::CbPush, arguments[0], arguments[1]);
      case Trap::NocRead:
      case Trap::NocWrite:
      case Trap::NocMulticast:
      case Trap::NocWriteWord:
      case Trap::NocIncrement:
        return noc_called(spot, NocRequest(call));
      case Trap::SemaphoreWait:
        memory_.bounds.check_semaphore(spot, core_of(spot.hart()), arguments[0]);
        [[fallthrough]];
      case Trap::SemaphoreSet:
        memory_.word(core_of(spot.hart()), arguments[0]);
        return;
      default:
        return;
    }
  }

  void trap_returned(const HartView& hart, const TrapCall& call) override {
    const Spot spot = facts_.spot_of(hart);
    const auto& arguments = call.arguments;
    if (call.trap >= Trap::Init) {
      Compute& compute = *computes_[core_of(spot.hart())];
      compute.rules.returned(spot, call);
      return compute.tiles.returned(spot, call);
    }
    const bool is_poll = call.trap == Trap::CbHasRoom || call.trap == Trap::CbHasPages || call.trap == Trap::NocDone;
    if (is_poll && call.result == 0) return;
    switch (call.trap) {
      case Trap::CbReserve:
      case Trap::CbHasRoom:
        return buffers_.end_request(spot, true, arguments[0], arguments[1]);
      case Trap::CbWait:
      case Trap::CbHasPages:
        return buffers_.end_request(spot, false, arguments[0], arguments[1]);
      case Trap::NocWait:
      case Trap::NocDone:
        return ordering_.pass_barrier(spot, static_cast<abi::NocCounter>(arguments[0]), arguments[1]);
      case Trap::PageAddress:
        return memory_.bounds.note_page_address(spot.hart(), call);
      case Trap::SemaphoreWait:
        return memory_.word(core_of(spot.hart()), arguments[0]).end_wait(spot, arguments[1], arguments[2] != 0);
      case Trap::SemaphoreSet:
        return memory_.set_word(spot, ByteRange::of(arguments[0], sizeof(std::uint32_t)));
      case Trap::MailboxSend:
        return mail_[{spot.hart(), static_cast<Processor>(arguments[0])}].push_back(ordering_.hand_over(spot));
      case Trap::MailboxRead:
        return read_mail(spot.hart(), static_cast<Processor>(arguments[0]));
      default:
        return;
    }
  }

  void l1_accessed(const HartView& hart, const L1Access& access) override {
    const Spot spot = facts_.spot_of(hart);
    if (access.by == Accessor::Hart) return memory_.scalar_access(spot, hart, access);
    Hart& own = harts_[spot.hart()];
    const MemoryId core = core_of(spot.hart());
    const std::uint32_t cb = buffer_of_access(own.call, own.tiles_touched++);
    const ByteRange range = extent_of(access);
    const BufferRules::Buffer& buffer = *buffers_.find(core, cb);
    const std::uint64_t pointer = cb_pointer(hart, cb, access.is_write);
    buffers_.check_window(spot, buffer, pointer, range);
    if (!ByteRange::of(buffer.cb.address, buffer.cb.bytes).covers(range))
      memory_.bounds.check(spot, core, range, access.is_write, pointer);
    memory_.unit_access(spot, access);
    // After a missing reconfiguration the unit covers other bytes than a tile of this format, but that is an error
    // anyway.
    const DataFormat format = buffer.cb.format;
    UndefinedTiles& tiles = computes_[core]->tiles;
    access.is_write ? tiles.pack(spot, own.call, access, format) : tiles.unpack(spot, own.call, access, format);
  }

  void transfer_issued(const HartView& hart, const TransferInfo& transfer) override {
    const Spot spot = facts_.spot_of(hart);
    const std::vector<MemoryId>& targets = harts_[spot.hart()].targets;
    noc_.note_transfer(memory_.issue(spot, transfer, targets), targets.empty() ? core_of(spot.hart()) : targets[0]);
  }

  void transfer_landed(const TransferInfo& transfer, Coord router, Cycle /*time*/) override {
    if (const std::optional<MemoryId> memory = facts_.memory_at(router)) memory_.land(transfer, *memory);
  }

  void hart_ended(const HartView& hart) override {
    memory_.settle(facts_.hart_of(hart.site));
    noc_.end_hart(facts_.hart_of(hart.site));
  }

  std::vector<Finding> conclude(const LaunchOutcome& outcome) override {
    for (HartId hart = 0; hart < harts_.size(); ++hart) memory_.settle(hart);
    if (outcome.ending == Ending::Finished) end_launch();
    std::vector<Finding> found = findings_.take();
    if (outcome.ending == Ending::Finished) return found;
    const Finding ending = explain_ending(
        facts_, outcome, [this](const Waiter& waiter) { return clue_for(waiter); }, return_address_at_fault(outcome));
    const auto says_the_same = [&](const Finding& other) {
      return other.rule == ending.rule && other.severity == Severity::Error;
    };
    if (std::ranges::none_of(found, says_the_same)) found.push_back(ending);
    return found;
  }

 private:
  struct Hart {
    std::span<const std::uint32_t> registers;  // the chip keeps them until its next launch
    TrapCall call;                             // a compute hart's latest
    std::uint32_t tiles_touched = 0;
    std::vector<MemoryId> targets;  // of a mover's latest request
  };
  struct Compute {
    ComputeRules rules;
    UndefinedTiles tiles;
  };

  // Which buffer the call's `index`th tile is in.
  static std::uint32_t buffer_of_access(const TrapCall& call, std::uint32_t index) {
    const auto& arguments = call.arguments;
    if (call.trap >= Trap::Pack) return arguments[1];
    if (call.trap == Trap::UnpackMatmul) return arguments[index < arguments[5] ? 0 : 2];
    return arguments[index == 0 && arguments[0] != abi::kFromDst ? 0 : 2];
  }

  void compute_called(Spot spot, const TrapCall& call) {
    if (processor_of(spot.hart()) <= Processor::Riscv1) return;  // the model refuses it
    harts_[spot.hart()].call = call;
    harts_[spot.hart()].tiles_touched = 0;
    computes_[core_of(spot.hart())]->rules.called(spot, call);
  }

  void noc_called(Spot spot, const NocRequest& request) {
    const MemoryId core = core_of(spot.hart());
    std::vector<MemoryId>& targets = harts_[spot.hart()].targets;
    targets.clear();
    if (request.trap == Trap::NocMulticast) {
      facts_.add_receivers(core, request.remote, request.remote_end, request.flags, targets);
    } else if (const std::optional<MemoryId> target = facts_.memory_at(request.remote)) {
      targets.push_back(*target);
    }
    noc_.check(spot, request, targets);
    const bool is_read = request.trap == Trap::NocRead;
    memory_.bounds.check(spot, core, request.local_range, is_read);
    for (const MemoryId target : targets) {
      if (request.trap == Trap::NocIncrement && !facts_.is_dram(target)) {
        memory_.bounds.check_semaphore(spot, target, request.remote_range.begin);
      } else {
        memory_.bounds.check_remote(spot, target, request.remote_range, !is_read);
      }
    }
  }

  void read_mail(HartId hart, Processor sender) {
    std::deque<VectorClock>& letters = mail_[{hart_on(core_of(hart), sender), processor_of(hart)}];
    ordering_.acquire(hart, letters.front());
    letters.pop_front();
  }

  std::uint32_t return_address_at_fault(const LaunchOutcome& outcome) const {
    if (outcome.ending != Ending::Faulted) return 0;
    const Site& site = outcome.fault.site;
    const std::span registers = harts_[facts_.hart_of(site)].registers;
    return registers.empty() ? 0 : facts_.spot_of({.site = site, .registers = registers}).return_address();
  }

  void end_launch() {
    noc_.end_launch();
    buffers_.end_launch();
    for (const std::unique_ptr<Compute>& compute : computes_) {
      if (compute) compute->rules.end_launch();
    }
    // Most other faults also move undefined bytes, and are the better explanation.
    if (!findings_.has_errors()) memory_.undefined.end_launch();
  }

  Clue clue_for(const Waiter& waiter) const {
    const MemoryId core = facts_.core_at(waiter.site.core);
    Clue clue;
    if (waiter.stall == Stall::CbPages || waiter.stall == Stall::CbRoom) {
      const BufferRules::Buffer& buffer = *buffers_.find(core, waiter.object);
      if (const auto& peer = (waiter.stall == Stall::CbPages ? buffer.producer : buffer.consumer).latest)
        clue.peers = {*peer};
      clue.counts = fmt::format("{} pushed and {} popped so far", buffer.producer.passed, buffer.consumer.passed);
    } else if (waiter.stall == Stall::Semaphore || waiter.stall == Stall::Poll) {
      const SignalWord* word = memory_.find_word(core, waiter.object);
      if (!word) return clue;
      for (const Access& sender : word->senders()) {
        if (sender.spot.hart() != facts_.hart_of(waiter.site)) clue.peers.push_back(sender.spot);
      }
      clue.counts = clue.peers.empty() ? "no other processor has written it"
                                       : fmt::format("{} so far", counted(word->signals(), "write"));
    }
    return clue;
  }

  const LaunchFacts& facts_;
  Findings findings_;
  Ordering ordering_;
  MemoryChecker memory_;
  BufferRules buffers_;
  NocRules noc_;
  std::vector<Hart> harts_;
  std::vector<std::unique_ptr<Compute>> computes_;                        // by core
  std::map<std::pair<HartId, Processor>, std::deque<VectorClock>> mail_;  // by sender and receiver
};

}  // namespace

std::unique_ptr<Checker> Checker::make(const LaunchFacts& facts, const Rules& rules) {
  return std::make_unique<RuleChecker>(facts, rules);
}

}  // namespace tilesim
