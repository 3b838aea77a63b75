// The rules that kernels are checked against.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "sim/report/finding.hpp"

// X(enumerator, name, default severity, what breaks it, the likely fix)
// clang-format off
#define TILESIM_RULES(X)                                                                                               \
  X(ReadBeforeBarrier, "read-before-barrier", kError, "what a NoC read moves is touched before its barrier",           \
    "call noc_async_read_barrier() first")                                                                             \
  X(SourceReused, "source-reused-before-flush", kError, "the source of a NoC write is changed before it has left",     \
    "call noc_async_writes_flushed() or noc_async_write_barrier() first")                                              \
  X(WriteBeforeBarrier, "write-before-barrier", kError, "a core uses what its own NoC write may not have landed",      \
    "call noc_async_write_barrier() first")                                                                            \
  X(WrongBarrier, "wrong-barrier", kError, "the wait after a transfer is of a kind that does not cover it",            \
    "reads, writes, posted writes, NoCs and transaction ids each have their own wait, and a flush only means sent")    \
  X(SignalOvertakesData, "signal-overtakes-data", kError, "a signal can arrive before the data that it announces",     \
    "call noc_async_write_barrier() before the signal, or send both to one core on one NoC and virtual channel")       \
  X(WriteThenAtomic, "write-then-atomic", kOff, "an increment follows a write to the same core with no barrier",       \
    "both use one channel and arrive in order, but the ISA does not promise it; a write barrier between is safe")      \
  X(OverlappingReads, "overlapping-reads", kWarning, "one line has several reads into the same bytes in flight",       \
    "advance the L1 address, or put a read barrier between them")                                                      \
  X(DataRace, "data-race", kError, "two processors touch the same bytes in no fixed order, and one writes",            \
    "order the two with a circular buffer or a semaphore, or give each its own bytes")                                 \
  X(ExitInFlight, "exit-with-traffic-in-flight", kError, "a kernel returns before its transfers are done",             \
    "end the kernel with the matching barrier")                                                                        \
  X(LateAcknowledgement, "late-acknowledgement", kWarning, "the same, where another kernel waits for the transfer",    \
    "end the kernel with the matching barrier, so that no acknowledgement reaches the next one")                       \
  X(Misaligned, "noc-misaligned", kError, "a transfer's two addresses are not congruent",                              \
    "give both the same offset from an aligned address, or go through an aligned scratch buffer")                      \
  X(NocShared, "noc-shared", kError, "both data-movement processors use one NoC in dedicated mode",                    \
    "give each kernel its own NoC, or set noc_mode to dynamic on both")                                                \
  X(MulticastCount, "multicast-count", kError, "num_dests is not the number of receivers",                             \
    "count the cores in the rectangle, and the sender only in the loopback form")                                      \
  X(MulticastRectangle, "multicast-rectangle", kError, "a multicast's corners are swapped or are not workers",         \
    "use workers' NoC coordinates, with start <= end on NoC 0 and start >= end on NoC 1")                              \
  X(LinkedOpen, "linked-transaction-open", kError, "a linked multicast is not closed by one to the same cores",        \
    "send the last multicast of a linked run with linked = false, before any other request")                           \
  X(SemaphoreRace, "semaphore-race", kError, "setting a semaphore can erase another's signal",                         \
    "reset a semaphore before telling the peer to go on, or count up and use noc_semaphore_wait_min")                  \
  X(SemaphoreOvershoot, "semaphore-overshoot", kError, "a semaphore can move on before a wait sees its value",         \
    "use noc_semaphore_wait_min, or hold the next signal back until this one has been seen")                           \
  X(SemaphoreSource, "semaphore-source-changed", kError, "a semaphore changes while a transfer is to send it",         \
    "the transfer reads the word later; call noc_async_writes_flushed() before changing it")                           \
  X(SemaphoreMissing, "semaphore-not-configured", kError, "a semaphore is used on a core that lacks it",               \
    "add the core to that semaphore's core_ranges")                                                                    \
  X(CbTooSmall, "cb-request-too-large", kError, "a wait or reserve asks for more pages than the buffer has",           \
    "ask for fewer pages, or raise the buffer's total_size")                                                           \
  X(CbStraddle, "cb-straddle", kError, "a push or pop jumps the buffer's end",                                         \
    "a pointer wraps only on landing exactly at the end; make the buffer a multiple of the block")                     \
  X(CbCount, "cb-count", kError, "pages are popped that were not pushed, or pushed with no room",                      \
    "wait for pages before popping them, and reserve them before pushing")                                             \
  X(CbLeftover, "cb-leftover", kError, "a consumer stops before it has taken all that is pushed",                      \
    "give producer and consumer the same count; one of them may be counting padding")                                  \
  X(CbUndrained, "cb-undrained", kWarning, "pages are pushed that nobody waits for",                                   \
    "check that producer and consumer are given the same count")                                                       \
  X(CbWindow, "cb-window", kError, "a page is touched outside its wait or reserve",                                    \
    "use pages only from cb_wait_front to cb_pop_front, or cb_reserve_back to cb_push_back; repeated waits do not "    \
    "add up")                                                                                                          \
  X(CbBeyondRequest, "cb-beyond-request", kWarning, "a tile lies past the wait or reserve, but happens to be free",    \
    "wait for, or reserve, every page that is used")                                                                   \
  X(CbShared, "cb-shared", kError, "a buffer has two consumers, or two producers, at once",                            \
    "a buffer has one count for each side; give each processor its own, or order them with a semaphore")               \
  X(CbPageSize, "cb-page-size", kError, "a compute kernel uses pages that are not a multiple of 16 bytes",             \
    "compute processors count in 16-byte words; round page_size up")                                                   \
  X(DstIndex, "dst-index", kError, "a Dst index is beyond the tiles that a kernel has",                                \
    "use a smaller block; fp32_dest_acc_en halves Dst and dst_full_sync_en doubles it")                                \
  X(DstHandshake, "dst-handshake", kError, "Dst is used out of turn",                                                  \
    "on every path: tile_regs_acquire, math, tile_regs_commit; tile_regs_wait, pack, tile_regs_release")               \
  X(DstUnwritten, "dst-unwritten", kWarning, "a Dst tile is packed that nothing wrote", "check the Dst index")         \
  X(WrongFormat, "missing-reconfig", kError, "the unpacker or packer is set for another format than the buffer's",     \
    "short inits keep the old format; call reconfig_data_format or pack_reconfig_data_format")                         \
  X(MissingInit, "missing-init", kError, "an operation runs with another's settings",                                  \
    "call the operation's init first, and again after any other init")                                                 \
  X(MissingUninit, "missing-uninit", kError, "a tilize, untilize or reduce is still in force",                         \
    "call the matching uninit before the next operation")                                                              \
  X(StartupRepeated, "hw-startup-repeated", kError, "compute_kernel_hw_startup is called again",                       \
    "call it once, first; later, use short inits and reconfig_data_format")                                            \
  X(FullInit, "full-init-mid-kernel", kWarning, "a full init reprograms units that may be at work",                    \
    "use the short init and reconfig_data_format")                                                                     \
  X(Overrun, "l1-overrun", kError, "an access runs out of its buffer or tensor into another",                          \
    "check the size, the index and the buffer's total_size")                                                           \
  X(Unallocated, "l1-unallocated", kWarning, "an access reaches L1 that no buffer or tensor owns",                     \
    "check the address and size; scratch space should be a circular buffer")                                           \
  X(OutsideTensor, "outside-tensor", kError, "a transfer misses its tensor",                                           \
    "check the page number, the page size and the tensor's address")                                                   \
  X(WildAccess, "wild-access", kError, "an access reaches the firmware's part of L1", "check the pointer")             \
  X(UndefinedOutput, "uninitialised-output", kError, "a tensor's values come from L1 or Dst that nothing wrote",       \
    "silicon leaves the last program's data there; fill or zero it first")                                             \
  X(UndefinedLoad, "uninitialised-load", kWarning, "a processor loads L1 that nothing wrote",                          \
    "silicon leaves the last program's data there; fill or zero it first")                                             \
  X(UnsetArgument, "unset-runtime-arg", kError, "a kernel reads a runtime argument that it was not given",             \
    "give every core that runs the kernel all its arguments")
// clang-format on

namespace tilesim {

enum class Rule : std::uint8_t {
#define TILESIM_ENUMERATOR(enumerator, ...) enumerator,
  TILESIM_RULES(TILESIM_ENUMERATOR)
#undef TILESIM_ENUMERATOR
      Count
};

struct RuleInfo {
  std::string_view name;
  std::optional<Severity> severity;  // none if it is off
  std::string_view meaning;
  std::string_view fix;
};

class Rules {
 public:
  Rules();

  // `level` is off, note, warning or error. Throws bad_input for any other, or for an unknown rule.
  void set(std::string_view name, std::string_view level);

  const RuleInfo& operator[](Rule rule) const { return all_[static_cast<std::size_t>(rule)]; }
  const auto& all() const { return all_; }

 private:
  std::array<RuleInfo, static_cast<std::size_t>(Rule::Count)> all_;
};

}  // namespace tilesim
