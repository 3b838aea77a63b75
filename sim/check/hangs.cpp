#include "sim/check/hangs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "sim/check/findings.hpp"

namespace tilesim {
namespace {

struct Wait {
  const Waiter* waiter;
  Spot spot;
  Clue clue;
  const Wait* next = nullptr;  // a peer that is stuck as well

  bool is_between_units() const { return waiter->stall == Stall::Dst || waiter->stall == Stall::Src; }
  bool is_on_buffer() const { return waiter->stall == Stall::CbPages || waiter->stall == Stall::CbRoom; }
  // The same on every core that runs the same code.
  std::tuple<std::size_t, Processor, std::uint32_t> kind() const {
    return {waiter->site.kernel, waiter->site.processor, spot.pc()};
  }
};

// The peer that the hardware fixes.
std::optional<Processor> fixed_peer(const Waiter& waiter) {
  const bool is_math = waiter.site.processor == Processor::Math;
  if (waiter.stall == Stall::Dst) return is_math ? Processor::Pack : Processor::Math;
  if (waiter.stall == Stall::Src) return is_math ? Processor::Unpack : Processor::Math;
  if (waiter.stall == Stall::Mailbox) return static_cast<Processor>(waiter.object);
  return std::nullopt;
}

const char* likely_fix(const Wait& wait) {
  const Waiter& waiter = *wait.waiter;
  if (wait.is_on_buffer()) {
    return wait.next
               ? "these wait for each other; make a buffer larger, or push and pop in the same order on both sides"
               : "producer and consumer must move the same number of pages through the same buffer";
  }
  if (wait.is_between_units())
    return "every path needs tile_regs_acquire, commit, wait and release, and the same calls on all three processors";
  if (waiter.stall == Stall::Semaphore) {
    return waiter.present > waiter.wanted
               ? "the semaphore has run past the value; use noc_semaphore_wait_min, or reset it"
               : "check the number of signals, the core and semaphore that they go to, and when it is reset";
  }
  if (waiter.stall == Stall::Poll) return "check what should end the loop";
  return waiter.stall == Stall::Mailbox ? "each mailbox read needs a write"
                                        : "a multicast's num_dests must be the number of its receivers";
}

class Hang {
 public:
  Hang(const LaunchFacts& facts, const LaunchOutcome& outcome, const ClueFinder& clues) : facts_(facts) {
    for (const Waiter& waiter : outcome.waiters) {
      const Spot spot{facts.hart_of(waiter.site), waiter.site.pc};
      Wait& wait = waits_[spot.hart()] = {&waiter, spot, clues ? clues(waiter) : Clue{}};
      if (const std::optional<Processor> peer = fixed_peer(waiter))
        wait.clue.peers = {Spot(hart_on(core_of(spot.hart()), *peer))};
      ++alike_[wait.kind()];
    }
    for (auto& [hart, wait] : waits_) {
      for (Spot peer : wait.clue.peers) {
        if (const auto stuck = waits_.find(peer.hart()); stuck != waits_.end() && !wait.next)
          wait.next = &stuck->second;
      }
    }
  }

  // The wait that is most likely at fault, rather than held up by another.
  const Wait& culprit() const {
    return std::ranges::min_element(waits_, {}, [&](const auto& entry) { return innocence(entry.second); })->second;
  }
  int alike(const Wait& wait) const { return alike_.at(wait.kind()); }

  // A line for each kind of wait, chain by chain, the longest through the culprit first.
  std::string describe(std::vector<Finding::Place>& places) const {
    constexpr std::size_t kMostLines = 24;
    std::vector<std::vector<const Wait*>> chains;
    chains.reserve(waits_.size());
    for (const auto& [hart, wait] : waits_) chains.push_back(chain_from(wait));
    const Wait* first = &culprit();
    std::ranges::stable_sort(chains, std::greater{}, [&](const auto& chain) {
      return std::pair(std::ranges::count(chain, first), chain.size());
    });
    std::string text;
    std::set<decltype(first->kind())> listed;
    for (const std::vector<const Wait*>& chain : chains) {
      for (const Wait* wait : chain) {
        if (listed.size() == kMostLines || !listed.insert(wait->kind()).second) continue;
        text += fmt::format("\n{}{}", wait == chain.front() ? "" : "-> ", describe(*wait));
        places.push_back(place_of(facts_, wait->spot));
      }
    }
    return text;
  }

 private:
  static std::vector<const Wait*> chain_from(const Wait& start) {
    std::vector<const Wait*> chain;
    for (const Wait* wait = &start; wait && std::ranges::count(chain, wait) == 0; wait = wait->next)
      chain.push_back(wait);
    return chain;
  }

  static std::tuple<int, bool, bool> innocence(const Wait& wait) {
    const bool is_in_cycle = chain_from(wait).back()->next == &wait;
    const bool is_unserved_buffer = wait.is_on_buffer() && wait.clue.peers.empty();
    const bool has_overshot = wait.waiter->stall == Stall::Semaphore && wait.waiter->present > wait.waiter->wanted;
    const int rank = has_overshot ? 0 : !wait.next ? (is_unserved_buffer ? 3 : 1) : is_in_cycle ? 2 : 4;
    return {rank, wait.is_between_units(), wait.waiter->site.processor != Processor::Unpack};
  }

  std::string describe(const Wait& wait) const {
    const std::string others = alike(wait) > 1 ? fmt::format(" (and {} more)", alike(wait) - 1) : "";
    std::string text = fmt::format("{}{}, in {}, waits for {}", facts_.name_of_hart(wait.spot.hart()), others,
                                   facts_.name_of_spot(wait.spot), wait.waiter->description);
    if (!wait.clue.counts.empty()) text += fmt::format(" ({})", wait.clue.counts);
    if (wait.next) return fmt::format("{}; that is up to {}", text, facts_.name_of_hart(wait.next->spot.hart()));
    if (wait.clue.peers.empty()) return text;
    Spot peer = wait.clue.peers.front();
    return fmt::format("{}; {} has finished{}", text, facts_.name_of_hart(peer.hart()),
                       peer.pc() != 0 ? ", after " + facts_.name_of_spot(peer) : "");
  }

  const LaunchFacts& facts_;
  std::map<HartId, Wait> waits_;
  std::map<std::tuple<std::size_t, Processor, std::uint32_t>, int> alike_;
};

}  // namespace

Finding explain_ending(const LaunchFacts& facts, const LaunchOutcome& outcome, const ClueFinder& clues,
                       std::uint32_t return_address) {
  if (outcome.ending == Ending::Faulted) {
    const Fault& fault = outcome.fault;
    const Spot spot{facts.hart_of(fault.site), fault.site.pc, return_address};
    return {fault.rule, Severity::Error, fmt::format("{}: {}", facts.name_of_hart(spot.hart()), fault.message),
            place_of(facts, spot)};
  }
  const bool is_deadlock = outcome.ending == Ending::Deadlocked;
  Finding finding{is_deadlock ? "deadlock" : "max-cycles"};
  finding.message = is_deadlock ? fmt::format("deadlock at cycle {}", outcome.cycles)
                                : fmt::format("not finished after {} cycles", facts.launch.max_cycles);
  if (outcome.waiters.empty()) return finding;
  const Hang hang(facts, outcome, clues);
  const Wait& culprit = hang.culprit();
  finding.place = place_of(facts, culprit.spot);
  finding.cores = hang.alike(culprit);
  finding.message += fmt::format(", with {} stuck", counted(std::ssize(outcome.waiters), "processor"));
  finding.message += hang.describe(finding.related);
  finding.message += fmt::format(
      "\nfix: {}", is_deadlock ? likely_fix(culprit) : "look for a loop that never ends, or raise --max-cycles");
  return finding;
}

}  // namespace tilesim
