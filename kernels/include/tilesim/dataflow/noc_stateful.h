// NoC calls that leave part of a request in the command registers, so that the next ones issue faster.
#pragma once

#include "tilesim/dataflow/noc_transfers.h"

namespace tilesim {

struct CommandRegisters {
  uint32_t node, offset, bytes, flags;
};
static CommandRegisters read_registers[NUM_NOCS], write_registers[NUM_NOCS], word_registers[NUM_NOCS];
static uint32_t word_to_write[NUM_NOCS];

TILESIM_API void read_with_state(uint32_t source, uint32_t target, uint32_t bytes, uint8_t noc) {
  noc_read(join_words(read_registers[noc].node, source), target, bytes,
           noc_flags(noc, NOC_UNICAST_WRITE_VC) | abi::kNocWithState);
}

TILESIM_API void set_write_state(uint64_t target, uint32_t flags) {
  CommandRegisters& registers = write_registers[flags & abi::kNoc1];
  registers.node = target >> 32;
  registers.flags = flags | abi::kNocWithState;
}

// 0.59's option is `non_posted` and today's is `posted`; both default to a write that is acknowledged.
inline constexpr bool kAcknowledgedOption = kApi059;

}  // namespace tilesim

TILESIM_API void noc_async_read_set_state(uint64_t source, uint8_t noc = noc_index) {
  tilesim::read_registers[noc].node = source >> 32;
}

// The models count requests themselves, so it makes no difference when a kernel adds them to its own count.
template <bool kCountNow = true>
TILESIM_API void noc_async_read_with_state(uint32_t source, uint32_t target, uint32_t bytes, uint8_t noc = noc_index) {
  tilesim::read_with_state(source, target, bytes, noc);
}
TILESIM_API void noc_async_read_inc_num_issued(uint32_t, uint8_t = noc_index) {}

template <bool kUseChannel = false>
TILESIM_API void noc_async_read_one_packet_set_state(uint64_t source, uint32_t bytes,
                                                     uint32_t channel_or_noc = noc_index, uint8_t noc = noc_index) {
  if (tilesim::kApi059) noc = channel_or_noc;
  noc_async_read_set_state(source, noc);
  tilesim::read_registers[noc].bytes = bytes;
}

template <bool kCountNow = true, bool kUseChannel = false>
TILESIM_API void noc_async_read_one_packet_with_state(uint32_t source, uint32_t target,
                                                      uint32_t channel_or_noc = noc_index, uint8_t noc = noc_index) {
  if (tilesim::kApi059) noc = channel_or_noc;
  tilesim::read_with_state(source, target, tilesim::read_registers[noc].bytes, noc);
}

template <bool kOption = tilesim::kAcknowledgedOption>
TILESIM_API void noc_async_write_one_packet_set_state(uint64_t target, uint32_t bytes, uint8_t noc = noc_index,
                                                      uint8_t channel = NOC_UNICAST_WRITE_VC) {
  tilesim::set_write_state(target, tilesim::noc_flags(noc, channel, kOption != tilesim::kAcknowledgedOption));
  tilesim::write_registers[noc].bytes = bytes;
}

template <bool kOption = tilesim::kAcknowledgedOption>
TILESIM_API void noc_async_write_one_packet_with_state(uint32_t source, uint32_t target, uint8_t noc = noc_index) {
  const tilesim::CommandRegisters& state = tilesim::write_registers[noc];
  tilesim::noc_write(source, tilesim::join_words(state.node, target), state.bytes, state.flags);
}

TILESIM_API void noc_async_read_set_trid(uint32_t id = 0, uint8_t noc = noc_index) {
  if (noc == 0) tilesim::read_tag_on_noc0 = tilesim::transaction_flags(id);
  if (noc != 0) tilesim::read_tag_on_noc1 = tilesim::transaction_flags(id);
}

TILESIM_API void noc_async_write_set_trid(uint32_t id = 0, uint8_t noc = noc_index) {
  if (noc == 0) tilesim::write_tag_on_noc0 = tilesim::transaction_flags(id);
  if (noc != 0) tilesim::write_tag_on_noc1 = tilesim::transaction_flags(id);
}

TILESIM_API void ncrisc_noc_set_transaction_id(uint32_t noc, uint32_t command_buffer, uint32_t id) {
  command_buffer == read_cmd_buf ? noc_async_read_set_trid(id, noc) : noc_async_write_set_trid(id, noc);
}

template <bool kSkipPointers = false, bool kSkipReadyCheck = false>
TILESIM_API void noc_async_read_one_packet_with_state_with_trid(uint32_t base, uint32_t offset, uint32_t target,
                                                                uint32_t /*id*/ = 0, uint8_t noc = noc_index) {
  tilesim::read_with_state(base + offset, target, tilesim::read_registers[noc].bytes, noc);
}

template <bool kUseChannel>
TILESIM_API uint32_t noc_async_read_tile_dram_sharded_set_state(uint32_t address, uint32_t bytes, uint32_t bank = 0,
                                                                uint32_t /*channel*/ = 0, uint8_t noc = noc_index) {
  noc_async_read_set_state(get_noc_addr_from_bank_id<true>(bank, address), noc);
  tilesim::read_registers[noc].bytes = bytes;
  return address;
}

TILESIM_API void noc_async_read_tile_dram_sharded_with_state(uint32_t base, uint32_t offset, uint32_t target,
                                                             uint32_t id = 0, uint8_t noc = noc_index) {
  noc_async_read_one_packet_with_state_with_trid(base, offset, target, id, noc);
}

template <bool kSkipPointers = false>
TILESIM_API void noc_async_read_tile_dram_sharded_with_state_with_trid(uint32_t base, uint32_t offset, uint32_t target,
                                                                       uint32_t id = 0, uint8_t noc = noc_index) {
  noc_async_read_one_packet_with_state_with_trid(base, offset, target, id, noc);
}

TILESIM_API void noc_async_read_tile_dram_sharded_set_trid(uint32_t id = 0, uint8_t noc = noc_index) {
  noc_async_read_set_trid(id, noc);
}

template <bool kPosted = false>
TILESIM_API void noc_async_write_one_packet_with_trid_set_state(uint64_t target, uint8_t = write_cmd_buf,
                                                                uint8_t noc = noc_index,
                                                                uint8_t channel = NOC_UNICAST_WRITE_VC) {
  tilesim::set_write_state(target, tilesim::noc_flags(noc, channel, kPosted));
}

template <bool kCount = true, bool kPosted = false>
TILESIM_API void noc_async_write_one_packet_with_trid_with_state(uint32_t source, uint32_t target, uint32_t bytes,
                                                                 uint32_t id, uint8_t = write_cmd_buf,
                                                                 uint8_t noc = noc_index) {
  const tilesim::CommandRegisters& state = tilesim::write_registers[noc];
  noc_async_write_set_trid(id, noc);
  tilesim::noc_write(source, tilesim::join_words(state.node, target), bytes, state.flags);
}

template <bool kCount = true, bool kPosted = false>
TILESIM_API void noc_async_write_one_packet_with_trid(uint32_t source, uint64_t target, uint32_t bytes, uint32_t id,
                                                      uint8_t = write_cmd_buf, uint8_t noc = noc_index,
                                                      uint8_t channel = NOC_UNICAST_WRITE_VC) {
  noc_async_write_set_trid(id, noc);
  tilesim::noc_write(source, target, bytes, tilesim::noc_flags(noc, channel, kPosted));
}

template <bool kPosted = false, bool kSetWord = false>
TILESIM_API void noc_inline_dw_write_set_state(uint64_t target, uint32_t word = 0, uint8_t byte_enables = 0xf,
                                               uint8_t = write_at_cmd_buf, uint8_t noc = noc_index,
                                               uint8_t channel = NOC_UNICAST_WRITE_VC) {
  tilesim::word_registers[noc] = {static_cast<uint32_t>(target >> 32), static_cast<uint32_t>(target), byte_enables,
                                  tilesim::noc_flags(noc, channel, kPosted) | tilesim::abi::kNocWithState};
  if (kSetWord) tilesim::word_to_write[noc] = word;
}

template <bool kNewOffset = false, bool kCount = true, bool kPosted = false, bool kNewNode = false,
          bool kNewWord = false, InlineWriteDst = InlineWriteDst::DEFAULT>
TILESIM_API void noc_inline_dw_write_with_state(uint32_t word, uint32_t address = 0, uint8_t = write_at_cmd_buf,
                                                uint8_t noc = noc_index) {
  tilesim::CommandRegisters& state = tilesim::word_registers[noc];
  if (kNewOffset) state.offset = address;
  if (kNewNode) state.node = address;
  if (kNewWord) tilesim::word_to_write[noc] = word;
  tilesim::trap<tilesim::Trap::NocWriteWord>(state.node, state.offset, tilesim::word_to_write[noc], state.bytes,
                                             state.flags);
}
