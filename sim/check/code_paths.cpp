#include "sim/check/code_paths.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace tilesim {
namespace {

using abi::Trap;
using Work = PathLimits::Work;

enum Opcode : std::uint32_t {
  kLoad = 0x03,
  kAddToPc = 0x17,
  kOperate = 0x33,
  kLoadUpper = 0x37,
  kStore = 0x23,
  kBranch = 0x63,
  kJumpToRegister = 0x67,
  kJump = 0x6f
};

constexpr std::uint32_t kStackPointer = 2;
constexpr std::uint32_t kReturn = 0x8067;

bool is_jump(Encoded instruction) { return instruction.opcode() == kJump || instruction.opcode() == kJumpToRegister; }

// The least that a path must be allowed for the trap to be on it.
std::optional<Work> work_of(Trap trap) {
  using enum Trap;
  const auto is_one_of = [&](std::initializer_list<Trap> traps) { return std::ranges::count(traps, trap) > 0; };
  if (is_one_of({Clock, Print, CbHasPages, CbHasRoom, NocDone})) return Work::Idle;
  if (is_one_of({AssertFail, Zone, PageAddress, NocRead, NocWrite, NocMulticast, NocWriteWord, NocIncrement, NocWait,
                 SemaphoreSet}))
    return Work::Busy;
  return trap == Exit ? std::nullopt : std::optional(Work::Blocking);
}

std::vector<std::size_t> successors(Code code, std::size_t index, const PathLimits& limits) {
  const Encoded instruction{code[index]};
  const auto only_if = [](bool allowed, std::size_t next) { return std::vector<std::size_t>(allowed ? 1 : 0, next); };
  const bool may_work = limits.work != Work::Idle, is_call = instruction.result() != 0;
  const std::size_t caller = index_in_code(limits.return_address);
  switch (instruction.opcode()) {
    case kBranch:
      return {index + 1, index + instruction.distance()};
    case kJump:
      if (!is_call || index + 1 == caller) return {index + instruction.distance()};
      return only_if(may_work, index + 1);
    case kJumpToRegister:
      return instruction.word == kReturn ? only_if(may_work, caller) : only_if(may_work && is_call, index + 1);
    case kStore:
      return only_if(may_work || instruction.first() == kStackPointer, index + 1);
    case abi::kTrapOpcode: {
      const std::optional<Work> work = work_of(static_cast<Trap>(instruction.word >> 20));
      return only_if(work && *work <= limits.work, index + abi::kTrapWords);
    }
    default:
      return {index + 1};
  }
}

// A call is taken to keep every register, since its caller reads none that it spoils.
void execute(Code code, CodePath& path, bool is_first) {
  const Encoded instruction{code[path.index]};
  const auto write = [&](std::uint32_t target, Inputs inputs) {
    if (target == 0) return;
    path.inputs[target] = inputs;
    path.written |= Inputs{1} << target;
  };
  const std::uint32_t opcode = instruction.opcode();
  const Inputs first = path.inputs_of(instruction.first());
  if (instruction.is(Trap::PageAddress)) {
    const Inputs operands = path.inputs_of_trap(code);
    write(instruction.result(), operands);
    write(instruction.first(), operands);
  } else if (opcode == kLoad) {
    write(instruction.result(), is_first ? kFirstLoad : first | (instruction.first() == kStackPointer ? 0 : kAnyLoad));
  } else if (opcode == kLoadUpper || opcode == kAddToPc || opcode == abi::kTrapOpcode || is_jump(instruction)) {
    write(instruction.result(), 0);
  } else if (opcode != kBranch && opcode != kStore) {
    write(instruction.result(), first | (opcode == kOperate ? path.inputs_of(instruction.second()) : 0));
  }
}

CodePath moved_on(Code code, CodePath path, std::size_t next) {
  if (const Encoded instruction{code[path.index]}; instruction.is_branch()) {
    const Inputs inputs = path.inputs_of(instruction.first()) | path.inputs_of(instruction.second());
    if (!(inputs & kFirstLoad)) {
      path.otherwise_tested |= inputs;
    } else if (!path.test) {
      path.test = {path.index, next};
      path.tested = inputs;
    }
  }
  path.index = next;
  return path;
}

}  // namespace

bool Encoded::is_load() const { return opcode() == kLoad; }
bool Encoded::is_branch() const { return opcode() == kBranch; }

std::int32_t Encoded::distance() const {
  const std::uint32_t sign = word >> 31 ? ~0U : 0;
  const std::uint32_t bytes = is_branch() ? sign << 12 | field(7, 1) << 11 | field(25, 6) << 5 | field(8, 4) << 1
                                          : sign << 20 | field(12, 8) << 12 | field(20, 1) << 11 | field(21, 10) << 1;
  return static_cast<std::int32_t>(bytes) / 4;
}

Inputs CodePath::inputs_of_trap(Code code) const {
  if (index + 1 >= code.size()) return 0;
  Inputs all = 0;
  for (const int low : {7, 15, 20, 27}) all |= inputs_of(Encoded{code[index + 1]}.field(low, 5));
  return all;
}

bool leads_to(Code code, std::size_t start, const PathLimits& limits,
              const std::function<bool(const CodePath&)>& is_goal) {
  constexpr int kMostVisits = 4;
  const int most_steps = limits.work == Work::Idle ? 128 : 1024;
  std::map<std::size_t, int> visits;
  std::deque<CodePath> paths{{start}};
  for (int step = 0; !paths.empty() && step < most_steps; ++step, paths.pop_front()) {
    CodePath& path = paths.front();
    if (path.index >= code.size()) continue;
    if (step != 0 && is_goal(path)) return true;
    if (step != 0 && (path.index == start || ++visits[path.index] > kMostVisits)) continue;
    execute(code, path, step == 0);
    for (const std::size_t next : successors(code, path.index, limits)) {
      if (limits.avoided != CodePath::Turn{path.index, next}) paths.push_back(moved_on(code, path, next));
    }
  }
  return false;
}

bool runs_straight(Code code, std::uint32_t from_pc, std::uint32_t to_pc) {
  constexpr std::size_t kFurthest = 8;
  const std::size_t from = index_in_code(from_pc), count = index_in_code(to_pc) - from;
  return count <= kFurthest && std::ranges::none_of(code.subspan(from, count), [](std::uint32_t word) {
           return Encoded{word}.is_branch() || is_jump({word});
         });
}

std::vector<std::uint32_t> tail_calls_to(Code code, std::uint32_t pc,
                                         const std::function<bool(std::uint32_t)>& is_own) {
  const auto address_of = [](std::size_t index) -> std::uint32_t {
    return abi::kCodeBase + index * sizeof(std::uint32_t);
  };
  std::vector<std::uint32_t> jumps;
  std::uint32_t nearest = 0;
  for (std::size_t index = 0; index < code.size(); ++index) {
    const Encoded instruction{code[index]};
    if (instruction.opcode() != kJump || instruction.result() != 0) continue;
    const std::uint32_t target = address_of(index + instruction.distance());
    if (target > pc || target < nearest || is_own(target) || !is_own(address_of(index))) continue;
    if (target > nearest) jumps.clear();
    nearest = target;
    jumps.push_back(address_of(index));
  }
  return jumps;
}

}  // namespace tilesim
