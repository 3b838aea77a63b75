// NoC reads, writes, multicasts, semaphores and barriers. The models cut a transfer into packets, so the template
// options that bound its size or switch tracing on change nothing.
#pragma once

#include "tilesim/dataflow/noc_addresses.h"

// Command buffers are not modelled apart; these only name an argument.
inline constexpr uint8_t write_cmd_buf = 0, read_cmd_buf = 1, write_reg_cmd_buf = 2, write_at_cmd_buf = 3;

enum class InlineWriteDst : uint8_t { DEFAULT, L1, REG };

namespace tilesim {

// The transaction id that stays in the command registers, by NoC. The compiler drops one that is never set.
static uint32_t read_tag_on_noc0, read_tag_on_noc1, write_tag_on_noc0, write_tag_on_noc1;
TILESIM_API uint32_t read_tag(uint32_t noc) { return noc == 0 ? read_tag_on_noc0 : read_tag_on_noc1; }
TILESIM_API uint32_t write_tag(uint32_t noc) { return noc == 0 ? write_tag_on_noc0 : write_tag_on_noc1; }

TILESIM_API constexpr uint32_t transaction_flags(uint32_t id) {
  return id % abi::kNocTransactions << abi::kNocTransactionShift;
}

TILESIM_API constexpr uint32_t noc_flags(uint32_t noc, uint32_t channel, bool posted = false) {
  return noc | channel << abi::kNocChannelShift | (posted ? abi::kNocPosted : 0);
}

TILESIM_API void noc_read(uint64_t source, uint32_t target, uint32_t bytes, uint32_t flags) {
  trap<Trap::NocRead>(source >> 32, source, target, bytes, flags | read_tag(flags & abi::kNoc1));
}

TILESIM_API void noc_write(uint32_t source, uint64_t target, uint32_t bytes, uint32_t flags) {
  trap<Trap::NocWrite>(target >> 32, target, source, bytes, flags | write_tag(flags & abi::kNoc1));
}

TILESIM_API void noc_multicast(uint32_t source, uint64_t targets, uint32_t bytes, uint32_t receivers, bool linked,
                               uint32_t noc, uint32_t flags = 0, uint32_t channel = NOC_MULTICAST_WRITE_VC) {
  flags |= noc_flags(noc, channel) | (linked ? abi::kNocLinked : 0);
  trap<Trap::NocMulticast>(targets >> 32, targets, source, bytes, flags, receivers);
}

TILESIM_API void noc_wait(abi::NocCounter counter, uint32_t flags) { trap<Trap::NocWait>(word_of(counter), flags); }
TILESIM_API bool noc_done(abi::NocCounter counter, uint32_t flags) {
  return query<Trap::NocDone>(word_of(counter), flags).first;
}

TILESIM_API constexpr uint32_t one_transaction(uint32_t noc, uint32_t id) {
  return noc | abi::kNocByTransaction | transaction_flags(id);
}

}  // namespace tilesim

template <uint32_t kMaxBytes = 0, bool kTraced = true>
TILESIM_API void noc_async_read(uint64_t source, uint32_t target, uint32_t bytes, uint8_t noc = noc_index,
                                uint32_t channel = NOC_UNICAST_WRITE_VC) {
  tilesim::noc_read(source, target, bytes, tilesim::noc_flags(noc, channel));
}

template <bool kTraced = true, bool kUseChannel = false>
TILESIM_API void noc_async_read_one_packet(uint64_t source, uint32_t target, uint32_t bytes, uint8_t noc = noc_index,
                                           uint32_t channel = NOC_UNICAST_WRITE_VC) {
  noc_async_read(source, target, bytes, noc, channel);
}

template <uint32_t kMaxBytes = 0, bool kTraced = true, bool kPosted = false>
TILESIM_API void noc_async_write(uint32_t source, uint64_t target, uint32_t bytes, uint8_t noc = noc_index,
                                 uint32_t channel = NOC_UNICAST_WRITE_VC) {
  tilesim::noc_write(source, target, bytes, tilesim::noc_flags(noc, channel, kPosted));
}

template <bool kTraced = true, bool kPosted = false>
TILESIM_API void noc_async_write_one_packet(uint32_t source, uint64_t target, uint32_t bytes, uint8_t noc = noc_index,
                                            uint32_t channel = NOC_UNICAST_WRITE_VC) {
  noc_async_write<0, kTraced, kPosted>(source, target, bytes, noc, channel);
}

template <uint32_t kMaxBytes = 0>
TILESIM_API void noc_async_write_multicast(uint32_t source, uint64_t targets, uint32_t bytes, uint32_t num_dests,
                                           bool linked = false, uint8_t noc = noc_index,
                                           uint8_t channel = NOC_MULTICAST_WRITE_VC) {
  tilesim::noc_multicast(source, targets, bytes, num_dests, linked, noc, 0, channel);
}

template <bool kTraced = true>
TILESIM_API void noc_async_write_multicast_one_packet(uint32_t source, uint64_t targets, uint32_t bytes,
                                                      uint32_t num_dests, bool linked = false,
                                                      uint8_t noc = noc_index) {
  tilesim::noc_multicast(source, targets, bytes, num_dests, linked, noc);
}

TILESIM_API void noc_async_write_multicast_loopback_src(uint32_t source, uint64_t targets, uint32_t bytes,
                                                        uint32_t num_dests, bool linked = false,
                                                        uint8_t noc = noc_index) {
  tilesim::noc_multicast(source, targets, bytes, num_dests, linked, noc, tilesim::abi::kNocLoopback);
}

// The first option says what kind of memory is written: a bool in 0.59, an InlineWriteDst since.
template <auto kTarget = InlineWriteDst::DEFAULT, bool kPosted = false, bool kFlush = true>
TILESIM_API void noc_inline_dw_write(uint64_t target, uint32_t word, uint8_t byte_enables = 0xf,
                                     uint8_t noc = noc_index, uint8_t channel = NOC_UNICAST_WRITE_VC) {
  tilesim::trap<tilesim::Trap::NocWriteWord>(target >> 32, target, word, byte_enables,
                                             tilesim::noc_flags(noc, channel, kPosted));
}

TILESIM_API void noc_semaphore_wait(volatile uint32_t* semaphore, uint32_t value) {
  tilesim::trap<tilesim::Trap::SemaphoreWait>(tilesim::word_of(semaphore), value, false);
}
TILESIM_API void noc_semaphore_wait_min(volatile uint32_t* semaphore, uint32_t value) {
  tilesim::trap<tilesim::Trap::SemaphoreWait>(tilesim::word_of(semaphore), value, true);
}
TILESIM_API void noc_semaphore_set(volatile uint32_t* semaphore, uint32_t value) {
  tilesim::trap<tilesim::Trap::SemaphoreSet>(tilesim::word_of(semaphore), value);
}

template <bool kPosted = false>
TILESIM_API void noc_semaphore_inc(uint64_t target, uint32_t amount, uint8_t noc = noc_index,
                                   uint8_t channel = NOC_UNICAST_WRITE_VC) {
  tilesim::trap<tilesim::Trap::NocIncrement>(target >> 32, target, amount, 0,
                                             tilesim::noc_flags(noc, channel, kPosted));
}

TILESIM_API void noc_semaphore_set_remote(uint32_t source, uint64_t target, uint8_t noc = noc_index) {
  tilesim::noc_write(source, target, 4, tilesim::noc_flags(noc, NOC_UNICAST_WRITE_VC) | tilesim::abi::kNocSemaphore);
}

TILESIM_API void noc_semaphore_set_multicast(uint32_t source, uint64_t targets, uint32_t num_dests, bool linked = false,
                                             uint8_t noc = noc_index, uint8_t channel = NOC_MULTICAST_WRITE_VC) {
  tilesim::noc_multicast(source, targets, 4, num_dests, linked, noc, tilesim::abi::kNocSemaphore, channel);
}

TILESIM_API void noc_semaphore_set_multicast_loopback_src(uint32_t source, uint64_t targets, uint32_t num_dests,
                                                          bool linked = false, uint8_t noc = noc_index) {
  using namespace tilesim::abi;
  tilesim::noc_multicast(source, targets, 4, num_dests, linked, noc, kNocSemaphore | kNocLoopback);
}

// X(call that waits, call that only asks, counter)
#define TILESIM_BARRIER(wait, ask, counter)                                                                     \
  TILESIM_API void wait(uint8_t noc = noc_index) { tilesim::noc_wait(tilesim::abi::NocCounter::counter, noc); } \
  TILESIM_API bool ask(uint32_t noc) { return tilesim::noc_done(tilesim::abi::NocCounter::counter, noc); }
TILESIM_BARRIER(noc_async_read_barrier, ncrisc_noc_reads_flushed, ReadsReturned)
TILESIM_BARRIER(noc_async_write_barrier, ncrisc_noc_nonposted_writes_flushed, WritesAcked)
TILESIM_BARRIER(noc_async_writes_flushed, ncrisc_noc_nonposted_writes_sent, WritesSent)
TILESIM_BARRIER(noc_async_posted_writes_flushed, ncrisc_noc_posted_writes_sent, PostedWritesSent)
TILESIM_BARRIER(noc_async_atomic_barrier, ncrisc_noc_nonposted_atomics_flushed, AtomicsAcked)
#undef TILESIM_BARRIER

#define TILESIM_BARRIER(wait, ask, counter)                                                         \
  TILESIM_API void wait(uint32_t id, uint8_t noc = noc_index) {                                     \
    tilesim::noc_wait(tilesim::abi::NocCounter::counter, tilesim::one_transaction(noc, id));        \
  }                                                                                                 \
  TILESIM_API bool ask(uint32_t noc, uint32_t id) {                                                 \
    return tilesim::noc_done(tilesim::abi::NocCounter::counter, tilesim::one_transaction(noc, id)); \
  }
TILESIM_BARRIER(noc_async_read_barrier_with_trid, ncrisc_noc_read_with_transaction_id_flushed, ReadsReturned)
TILESIM_BARRIER(noc_async_write_barrier_with_trid, ncrisc_noc_nonposted_write_with_transaction_id_flushed, WritesAcked)
TILESIM_BARRIER(noc_async_write_flushed_with_trid, ncrisc_noc_nonposted_write_with_transaction_id_sent, WritesSent)
#undef TILESIM_BARRIER

TILESIM_API void noc_async_full_barrier(uint8_t noc = noc_index) {
  noc_async_read_barrier(noc);
  noc_async_write_barrier(noc);
  noc_async_atomic_barrier(noc);
  noc_async_posted_writes_flushed(noc);
}
