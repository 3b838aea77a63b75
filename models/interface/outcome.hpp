// What comes out of a launch: its cycles, where they went, and what went wrong.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "models/interface/error.hpp"
#include "models/interface/launch.hpp"

namespace tilesim {

// What a processor waits for.
enum class Stall : std::uint8_t {
  CbRoom,
  CbPages,
  NocIssue,
  NocRead,
  NocWrite,
  Semaphore,
  Poll,
  Dst,
  Src,
  Unit,
  Mailbox,
  Count
};
enum class Unit : std::uint8_t { Unpack, Math, Sfpu, Pack, Count };
// A router's outputs: towards rising and falling x and y, then from and to its own node.
enum class Port : std::uint8_t { East, West, South, North, Inject, Eject, Count };

template <class Enum>
inline constexpr auto kCountOf = static_cast<std::size_t>(Enum::Count);

// An array with a place for each value of an enum.
template <class Enum, class T, std::size_t Size = kCountOf<Enum>>
struct ByEnum : std::array<T, Size> {
  using std::array<T, Size>::operator[];
  T& operator[](Enum key) { return (*this)[static_cast<std::size_t>(key)]; }
  const T& operator[](Enum key) const { return (*this)[static_cast<std::size_t>(key)]; }
};
template <class T>
using ByProcessor = ByEnum<Processor, T, abi::kProcessors>;

const char* name_of(Processor processor);
const char* name_of(Stall stall);
const char* name_of(Unit unit);
const char* name_of(Port port);

// Times count from the start of the launch.
struct HartUsage {
  bool ran = false;
  Cycle start = 0;
  Cycle end = 0;
  ByEnum<Stall, Cycle> stalled{};

  Cycle busy() const;
};

struct CoreUsage {
  Coord core;
  ByProcessor<HartUsage> harts{};
  ByEnum<Unit, Cycle> busy{};
  std::int64_t misnormalised = 0;  // sums that Wormhole's renormalisation fault spoilt
};

struct LinkUsage {
  int noc = 0;
  Coord router;
  Port port{};
  Cycle busy = 0;
};

struct BankUsage {
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
};

// A place in a running kernel.
struct Site {
  Coord core;
  Processor processor{};
  std::size_t kernel = 0;  // into Launch::kernels
  std::uint32_t pc = 0;
};

// Something that the hardware could not survive, or that is not modelled. The first one stops the launch.
struct Fault {
  Site site;
  std::string rule;
  std::string message;
  Status status = Status::Failed;
};

// A processor that had not finished when nothing could move any more, or when the cycles ran out.
struct Waiter {
  Site site;
  Stall stall{};
  std::uint32_t object = 0;  // the circular buffer's index, the L1 address, or the NoC
  std::int64_t wanted = 0;
  std::int64_t present = 0;
  std::string description;  // "2 pages in CB 0, which holds 1"
};

enum class Ending { Finished, Faulted, Deadlocked, OutOfCycles, NeedsData };

struct LaunchOutcome {
  Ending ending = Ending::Finished;
  Cycle cycles = 0;  // from the first kernel's start to the last one's end
  Fault fault;
  std::vector<Waiter> waiters;
  std::vector<CoreUsage> cores;
  std::vector<LinkUsage> links;  // those that carried anything
  std::vector<BankUsage> banks;
};

}  // namespace tilesim
