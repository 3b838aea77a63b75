// What a hart that has not finished is waiting for, in numbers and in words.
#include "models/tensix/core.hpp"

namespace tilesim {
namespace {

std::string name_of_word(std::uint32_t address) {
  const std::uint32_t offset = address - abi::kSemaphoreBase;
  if (offset < abi::kSemaphores * abi::kL1Alignment) return fmt::format("semaphore {}", offset / abi::kL1Alignment);
  return fmt::format("the L1 word at {:#x}", address);
}

}  // namespace

Waiter Core::describe_wait(const CoreHart& hart) const {
  const CoreHart::Wait& wait = hart.wait;
  Waiter waiter{hart.site(), wait.cause, wait.object, wait.wanted};
  const auto with = [&](std::int64_t present, std::string description) {
    waiter.present = present;
    waiter.description = std::move(description);
    return waiter;
  };
  if (hart.state != CoreHart::State::Waiting ||
      (wait.cause == Stall::Poll && wait.object == CoreHart::kNothingPolled)) {
    waiter = {hart.site(), Stall::Poll, CoreHart::kNothingPolled};
    return with(0, hart.state == CoreHart::State::Waiting ? "nothing, in a loop that never ends"
                                                          : "nothing; it is still running");
  }
  const std::string pages = fmt::format("{} page{}", wait.wanted, wait.wanted == 1 ? "" : "s");
  switch (wait.cause) {
    case Stall::CbRoom: {
      const CircularBuffer& cb = buffers[wait.object];
      const std::int64_t room = cb.pages() - cb.filled();
      return with(room,
                  fmt::format("room for {} in CB {}, which has {} of {} free", pages, wait.object, room, cb.pages()));
    }
    case Stall::CbPages: {
      const CircularBuffer& cb = buffers[wait.object];
      return with(cb.filled(),
                  fmt::format("{} in CB {}, which holds {} of {}", pages, wait.object, cb.filled(), cb.pages()));
    }
    case Stall::Semaphore:
      return with(word_at(wait.object),
                  fmt::format("{} to be {}{}; it is {}", name_of_word(wait.object), wait.at_least ? "at least " : "",
                              wait.wanted, word_at(wait.object)));
    case Stall::Poll:
      if (wait.object == CoreHart::kCounterPolled) return with(0, "a buffer or a NoC counter that it polls to change");
      return with(word_at(wait.object & ~3U),
                  fmt::format("{} to change from {}", name_of_word(wait.object), word_at(wait.object & ~3U)));
    case Stall::NocIssue:
    case Stall::NocRead:
    case Stall::NocWrite:
      waiter.wanted = ports_[2 * static_cast<std::size_t>(hart.processor) + wait.object].awaited();
      return with(0,
                  waiter.wanted >= 0
                      ? fmt::format("{} more answers on NoC {}", waiter.wanted, wait.object)
                      : fmt::format("its count on NoC {} to match, but {} more acknowledgements came than it expects",
                                    wait.object, -waiter.wanted));
    case Stall::Dst:
      return with(0, hart.processor == Processor::Math ? "the packer to release Dst" : "math to commit Dst");
    case Stall::Src:
      return with(
          0, hart.processor == Processor::Math ? "the unpacker's operands" : "math to use the operands before these");
    default:
      return with(0, fmt::format("a mailbox word from {}", name_of(static_cast<Processor>(wait.object))));
  }
}

}  // namespace tilesim
