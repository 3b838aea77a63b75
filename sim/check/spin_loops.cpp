#include "sim/check/spin_loops.hpp"

namespace tilesim {
namespace {

using Work = PathLimits::Work;

// The offset, the width and the opcode.
constexpr std::uint32_t kLoadShape = 0xfff0707f;

// Back at the load, with an address that depends on nothing that the loop changes.
bool repeats(Code code, std::size_t load, const CodePath& path) {
  return path.index == load && (path.inputs_of(Encoded{code[load]}.first()) & (path.written | kFirstLoad)) == 0;
}

// Whether the loop that `lap` goes round counts on whichever way its test goes, so that the test only picks a branch of
// the body. A wait with a timeout has a counter too, but passing the test leaves that behind.
bool outlives_its_test(Code code, std::size_t load, PathLimits limits, const CodePath& lap) {
  const Inputs counters = lap.otherwise_tested & lap.written;
  limits.avoided = lap.test;
  const auto counts_on = [&](const CodePath& other) {
    Inputs carried = 0;
    for (std::uint32_t source = 0; source < other.inputs.size(); ++source)
      carried |= other.inputs_of(source) & Inputs{1} << source;
    return other.index == load && other.test && (carried & counters) != 0;
  };
  return counters != 0 && leads_to(code, load, limits, counts_on);
}

// An idle loop can only be waiting. A busy one is if it compares the value with something fixed, and ends on that.
bool is_in_polling_loop(Code code, std::size_t load, const PathLimits& limits) {
  return leads_to(code, load, limits, [&](const CodePath& lap) {
    if (!repeats(code, load, lap)) return false;
    // An address that is loaded after a wait may be a buffer's next page.
    if (limits.work == Work::Blocking && lap.inputs_of(Encoded{code[load]}.first()) & kAnyLoad) return false;
    return limits.work == Work::Idle ||
           (lap.test && (lap.tested & lap.written) == 0 && !outlives_its_test(code, load, limits, lap));
  });
}

// Compilers copy a loop's first test ahead of it.
bool is_first_test(Code code, std::size_t load, const PathLimits& limits) {
  return leads_to(code, load, limits, [&](const CodePath& path) {
    constexpr std::size_t kNearby = 4;
    if (!path.test || path.test->first - load > kNearby || (code[path.index] ^ code[load]) & kLoadShape) return false;
    // Busy paths reach much further, and so the loops of other words.
    const Inputs address = path.inputs_of(Encoded{code[path.index]}.first());
    const bool may_be_same = limits.work == Work::Idle || (address & ~(Inputs{1} << Encoded{code[load]}.first())) == 0;
    return may_be_same && is_in_polling_loop(code, path.index, limits);
  });
}

// It fetches the same bytes again, depending on something that it has loaded.
bool fetches_again(Code code, std::size_t read, const PathLimits& limits) {
  return Encoded{code[read]}.is(abi::Trap::NocRead) && leads_to(code, read, limits, [&](const CodePath& lap) {
           return lap.index == read && lap.otherwise_tested & kAnyLoad && (lap.inputs_of_trap(code) & lap.written) == 0;
         });
}

}  // namespace

Polling polling_at(Code code, std::uint32_t pc, std::uint32_t return_address) {
  const std::size_t index = index_in_code(pc);
  if (Encoded{code[index]}.is(abi::Trap::NocRead)) {
    const PathLimits limits{Work::Busy, return_address};
    // The first read may stand ahead of the loop.
    const bool polls = leads_to(code, index, limits, [&](const CodePath& path) {
      return path.otherwise_tested & kAnyLoad && fetches_again(code, path.index, limits);
    });
    return polls ? Polling::Busy : Polling::No;
  }
  const auto polls = [&](const PathLimits& limits) {
    return is_in_polling_loop(code, index, limits) || is_first_test(code, index, limits);
  };
  if (polls({Work::Idle})) return Polling::Idle;
  return polls({Work::Busy, return_address}) || polls({Work::Blocking, return_address}) ? Polling::Busy : Polling::No;
}

}  // namespace tilesim
