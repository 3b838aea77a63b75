// An in-order RV32IM processor that counts its cycles.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cstddef>
#include <span>

#include "models/config/chip_config.hpp"
#include "models/interface/outcome.hpp"
#include "models/tensix/decoder.hpp"

namespace tilesim {

// Thrown from a hart or a trap; whoever runs the hart knows the place.
struct KernelFault : Error {
  KernelFault(const char* rule, const std::string& message, Status status = Status::Failed)
      : Error(status, message), rule(rule) {}
  const char* rule;
};

[[noreturn]] void throw_fault(const char* rule, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fault(const char* rule, fmt::format_string<Args...> format,
                                                  Args... arguments) {
  throw_fault(rule, format, fmt::make_format_args(arguments...));
}

class Hart;
// Returns false to stop the hart at the trap, which then runs again when the hart does.
using TrapHandler = bool (*)(Hart&, const Instruction&);
using TrapTable = ByEnum<abi::Trap, TrapHandler>;

class Hart {
 public:
  enum class Stop { Blocked, OutOfTime, Returned };

  virtual ~Hart() = default;

  // Until a trap or an access stops it, it jumps to address 0, or it takes a branch at or after `limit`.
  Stop run(Cycle limit);
  std::uint32_t pc() const { return address_of(upcoming); }
  std::uint32_t address_of(const Instruction* instruction) const {
    return abi::kCodeBase + 4 * static_cast<std::uint32_t>(instruction - program.data());
  }

  Cycle time = 0;
  const Instruction* upcoming = nullptr;
  const TrapTable* traps = nullptr;
  const RiscvConfig* costs = nullptr;
  std::span<std::byte> local_ram;
  std::byte* l1 = nullptr;
  // L1 from abi::kArgumentsBase up to here is read and written without asking.
  std::uint32_t direct_end = abi::kArgumentsBase;
  std::uint32_t stack_limit = 0;
  // Counts stores and traps: a loop that comes round with the same registers and none of these is only waiting.
  std::uint32_t effects = 0;
  std::array<std::uint32_t, kDiscardRegister + 1> registers{};
  std::span<const Instruction> program;
  // If not null, the cycles of each instruction of `program`, up to the moment `profiled_until`.
  Cycle* profile = nullptr;
  Cycle profiled_until = 0;

  void charge(const Instruction* instruction, Cycle now) {
    profile[instruction - program.data()] += now - profiled_until;
    profiled_until = now;
  }

 protected:
  // Every other access. Each returns false to stop the hart at the instruction, as a trap does.
  virtual bool load(std::uint32_t address, std::uint32_t bytes, void* value) = 0;
  virtual bool store(std::uint32_t address, std::uint32_t bytes, const void* value) = 0;

 private:
  class Run;
};

}  // namespace tilesim
