// The traps of every processor: circular buffers, semaphores, mailboxes and debugging.
#include <cstring>
#include <utility>

#include "models/tensix/traps.hpp"

namespace tilesim {
namespace {

using abi::Trap;

Cycle call_cycles(Call call) { return call.hart.costs->cb_call_cycles; }

bool exit_kernel(Call call) {
  call.hart.finish();
  return false;
}

bool refuse(Call call) {
  throw KernelFault("not-modelled", fmt::format("calls {}, which is not modelled", call.hart.text_at(call[0])),
                    Status::NotModelled);
}

bool fail_assertion(Call call) {
  fault("assert", "an assertion fails{}{}", call[0] != 0 ? ": " : "", call.hart.text_at(call[0]));
}

// Only observers act on these, and they take no time, so that looking at a kernel does not change it.
bool annotate(Call /*call*/) { return true; }

// Printing takes the host's time but no cycles, so the limit on cycles would be slow to end a loop that prints.
bool count_print(Call call) {
  constexpr std::uint64_t kMostItems = 20'000'000;
  if (++call.hart.launch.items_printed > kMostItems)
    fault("print-flood", "the launch has printed over {} items; look for a loop that never ends, or print less",
          kMostItems);
  return annotate(call);
}

bool read_clock(Call call) {
  const auto cycles = static_cast<std::uint64_t>(call.hart.time - call.hart.launch.epoch);
  call.give(static_cast<std::uint32_t>(cycles), cycles >> 32);
  return call.took(call.hart.costs->l1_load_cycles);
}

template <Stall kCause>
Cycle time_of(const CircularBuffer& buffer, std::uint32_t pages) {
  return kCause == Stall::CbRoom ? buffer.time_of_room(pages) : buffer.time_of_pages(pages);
}

template <Stall kCause>
bool await_buffer(Call call) {
  const std::uint32_t index = call.cb(0), pages = call[1];
  CircularBuffer& buffer = call.core().buffers[index];
  if (call.hart.await(time_of<kCause>(buffer, pages), {.cause = kCause, .object = index, .wanted = pages})) {
    return call.took(call_cycles(call));
  }
  buffer.waiters |= call.hart.bit();
  return false;
}

template <Stall kCause>
bool poll_buffer(Call call) {
  return poll(call, time_of<kCause>(call.core().buffers[call.cb(0)], call[1]), call_cycles(call));
}

// The pointer wraps only on landing exactly at the limit, as on silicon.
void advance(std::uint32_t& pointer, const abi::CbInterface& own, std::uint32_t pages) {
  pointer += pages * own.fifo_page_size;
  if (pointer == own.fifo_limit) pointer -= own.fifo_size;
}

template <bool kIsPush>
bool pass_pages(Call call) {
  CoreHart& hart = call.hart;
  Core& core = call.core();
  const std::uint32_t index = call.cb(0), pages = call[1];
  CircularBuffer& buffer = core.buffers[index];
  abi::CbInterface& own = hart.firmware().cbs[index];
  hart.time += call_cycles(call);
  // A compute hart's pages change hands when its unit is done with them.
  const Cycle time = std::max(hart.time, core.compute.idle_time(hart.processor));
  if constexpr (kIsPush) {
    advance(own.fifo_wr_ptr, own, pages);
    own.fifo_wr_tile_ptr = 0;
    buffer.push(pages, time);
  } else {
    advance(own.fifo_rd_ptr, own, pages);
    buffer.pop(pages, time);
  }
  core.wake(std::exchange(buffer.waiters, 0));
  core.note_change();
  return true;
}

L1Access semaphore_word(Call call, bool is_write) {
  const std::uint32_t address = call[0];
  if (address % 4 != 0) fault("misaligned-access", "uses a semaphore at {:#x}, which is not a multiple of 4", address);
  return {Accessor::Hart, is_write, address, sizeof(std::uint32_t)};
}

bool await_semaphore(Call call) {
  CoreHart& hart = call.hart;
  Core& core = call.core();
  const L1Access word = semaphore_word(call, false);
  if (!std::exchange(hart.wait.granted, false)) {
    hart.check_l1_range(word);
    if (!hart.may_use_l1(word.address) || !hart.take_turn()) return false;
    if (word.address >= abi::kControlEnd) core.settle();
    const CoreHart::Wait wait{
        .cause = Stall::Semaphore, .object = word.address, .wanted = call[1], .at_least = call[2] != 0};
    if (!wait.is_met_by(core.word_at(word.address))) {
      core.watch(hart);
      return hart.block(wait);
    }
  }
  return call.took(call_cycles(call));
}

bool set_semaphore(Call call) {
  const L1Access word = semaphore_word(call, true);
  call.hart.check_l1_range(word);
  if (!call.hart.take_turn()) return false;
  if (word.address >= abi::kControlEnd) call.core().settle();
  const std::uint32_t value = call[1];
  std::memcpy(call.hart.l1 + word.address, &value, sizeof value);
  call.core().note_change();
  return call.took(call.hart.costs->l1_store_cycles);
}

bool send_mail(Call call) {
  constexpr std::size_t kMostUnread = 1024;
  CoreHart& receiver = call.core().hart(call.choice(0, Processor::Pack));
  auto& letters = receiver.mail[call.hart.processor];
  if (letters.size() == kMostUnread) {
    fault("mailbox-overflow", "sends {} words that {} never reads", kMostUnread, name_of(receiver.processor));
  }
  letters.push_back({call[1], call.hart.time += call.hart.costs->l1_store_cycles});
  call.core().wake_if(receiver.processor, Stall::Mailbox);
  return true;
}

bool read_mail(Call call) {
  auto& letters = call.hart.mail[call.choice(0, Processor::Pack)];
  if (!call.hart.await(letters.empty() ? kNever : letters.front().time, {.cause = Stall::Mailbox, .object = call[0]}))
    return false;
  call.give(letters.front().word);
  letters.erase(letters.begin());
  return call.took(call.hart.costs->l1_load_cycles);
}

bool drain(Call call) {
  call.hart.wait_until(call.core().compute.idle_time(call.hart.processor), Stall::Unit);
  return call.took(1);
}

}  // namespace

bool poll(Call call, Cycle true_from, Cycle cycles) {
  CoreHart& hart = call.hart;
  if (!hart.take_turn()) return false;
  if (true_from == kNever) {
    if (!hart.keep_polling(CoreHart::kCounterPolled)) return false;
    --hart.effects;  // a look that found nothing, and will find nothing until something changes
  }
  call.give(true_from <= hart.time);
  return call.took(cycles);
}

void add_common_traps(TrapTable& table) {
  table[Trap::Exit] = handler<exit_kernel>;
  table[Trap::NotModelled] = handler<refuse>;
  table[Trap::AssertFail] = handler<fail_assertion>;
  table[Trap::Print] = handler<count_print>;
  table[Trap::Zone] = handler<annotate>;
  table[Trap::Clock] = handler<read_clock>;
  table[Trap::CbReserve] = handler<await_buffer<Stall::CbRoom>>;
  table[Trap::CbWait] = handler<await_buffer<Stall::CbPages>>;
  table[Trap::CbHasRoom] = handler<poll_buffer<Stall::CbRoom>>;
  table[Trap::CbHasPages] = handler<poll_buffer<Stall::CbPages>>;
  table[Trap::CbPush] = handler<pass_pages<true>>;
  table[Trap::CbPop] = handler<pass_pages<false>>;
  table[Trap::SemaphoreWait] = handler<await_semaphore>;
  table[Trap::SemaphoreSet] = handler<set_semaphore>;
  table[Trap::MailboxSend] = handler<send_mail>;
  table[Trap::MailboxRead] = handler<read_mail>;
  table[Trap::Drain] = handler<drain>;
}

}  // namespace tilesim
