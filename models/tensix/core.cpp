#include "models/tensix/core.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace tilesim {
namespace {

CoreHart make_hart(Core& core, LaunchState& launch, Coord logical, Processor processor) {
  const auto index = static_cast<std::uint32_t>(logical.y * launch.config.grid.x + logical.x);
  return {core, launch, processor, 1 + index * abi::kProcessors + static_cast<std::uint32_t>(processor)};
}

void describe_buffers(const std::vector<CbLaunch>& cbs, const CoreHart& hart) {
  abi::Firmware& firmware = hart.firmware();
  const std::uint32_t unit = hart.cb_unit();
  std::ranges::fill(firmware.formats, DataFormat::Invalid);
  for (const CbLaunch& cb : cbs) {
    firmware.formats[cb.index] = cb.format;
    firmware.tile_bytes[cb.index] = abi::tile_bytes(cb.format);
    firmware.cbs[cb.index] = {.fifo_size = cb.bytes / unit,
                              .fifo_limit = (cb.address + cb.bytes) / unit,
                              .fifo_page_size = cb.page_bytes / unit,
                              .fifo_num_pages = cb.bytes / cb.page_bytes,
                              .fifo_rd_ptr = cb.address / unit,
                              .fifo_wr_ptr = cb.address / unit};
  }
}

}  // namespace

Core::Core(LaunchState& launch, Coord logical)
    : launch_(launch),
      logical_(logical),
      l1_(launch.config.l1.bytes, SparseMemory::Pages::Small),
      harts_{make_hart(*this, launch, logical, Processor::Riscv0), make_hart(*this, launch, logical, Processor::Riscv1),
             make_hart(*this, launch, logical, Processor::Unpack), make_hart(*this, launch, logical, Processor::Math),
             make_hart(*this, launch, logical, Processor::Pack)},
      ports_{NocPort(harts_[0], 0), NocPort(harts_[0], 1), NocPort(harts_[1], 0), NocPort(harts_[1], 1)} {
  memory = l1_.bytes();
  router = launch.config.floorplan.router_of(logical);
  is_core = true;
}

void Core::reset() {
  for (CoreHart& hart : harts_) {
    hart.state = CoreHart::State::Idle;
    hart.usage = {};
  }
  ready_ = watchers_ = 0;
}

std::uint32_t Core::place_arguments(const std::vector<std::uint32_t>& words, std::uint32_t& cursor) {
  // A gap after each list keeps a read past its end from finding the next kernel's arguments.
  constexpr std::uint32_t kGap = 1024;
  const std::size_t bytes = words.size() * sizeof(std::uint32_t);
  if (cursor + bytes + kGap > abi::kControlEnd) {
    throw workload_fault(
        "the runtime arguments of core ({}, {}) do not fit the {} set aside for them; pass the data in "
        "a tensor",
        logical_.x, logical_.y, human_bytes(abi::kControlEnd - abi::kArgumentsBase));
  }
  std::ranges::copy(std::as_bytes(std::span(words)), &memory[cursor]);
  if (launch_.may_poll_l1) std::ranges::fill(memory.subspan(cursor + bytes, kGap), std::byte{});
  return std::exchange(cursor, round_up(cursor + bytes, abi::kL1Alignment) + (launch_.may_poll_l1 ? kGap : 0));
}

void Core::load(const Launch& launch, const CoreLaunch& own, const DecodedImages& decoded, Cycle go) {
  for (CircularBuffer& buffer : buffers) buffer.reset(0);
  for (const CbLaunch& cb : own.cbs) buffers[cb.index].reset(cb.bytes / cb.page_bytes);
  std::ranges::fill(memory.first(abi::kArgumentsBase), std::byte{});
  for (const SemaphoreLaunch& semaphore : own.semaphores) {
    std::memcpy(&memory[abi::kSemaphoreBase + semaphore.id * abi::kL1Alignment], &semaphore.initial_value,
                sizeof(std::uint32_t));
  }
  for (NocPort& port : ports_) port.reset();
  compute.reset();

  std::uint32_t cursor = abi::kArgumentsBase;
  for (const CoreLaunch::Kernel& placed : own.kernels) {
    const KernelLaunch& kernel = launch.kernels[placed.index];
    const std::uint32_t arguments = place_arguments(placed.arguments, cursor);
    const std::uint32_t common_arguments = place_arguments(kernel.common_arguments, cursor);
    for (CoreHart& hart : harts_) {
      const auto& image = kernel.images[static_cast<std::size_t>(hart.processor)];
      if (!image) continue;
      if (hart.processor == Processor::Math) compute.configure(kernel.compute, own.cbs, launch_);
      hart.start(*image, decoded.at(image), placed.index, go);
      abi::Firmware& firmware = hart.firmware();
      firmware.arguments = arguments;
      firmware.common_arguments = common_arguments;
      firmware.noc_x = router.x;
      firmware.noc_y = router.y;
      firmware.logical_x = logical_.x;
      firmware.logical_y = logical_.y;
      describe_buffers(own.cbs, hart);
      if (!hart.observed) continue;
      HartView at_go = hart.view();
      at_go.time = hart.usage.start;
      launch_.observers.tell(&Observer::hart_started, at_go);
    }
  }
}

void Core::resume(CoreHart& hart) {
  hart.state = CoreHart::State::Waiting;
  wake(hart.bit());
  run();
}

void Core::run() {
  if (running_) return;
  running_ = true;
  while (ready_ != 0 && !launch_.calendar.halted()) {
    CoreHart& hart = harts_[std::countr_zero(ready_)];
    ready_ &= ready_ - 1;
    if (hart.state != CoreHart::State::Waiting) continue;
    hart.state = CoreHart::State::Running;
    try {
      hart.proceed();
    } catch (const KernelFault& fault) {
      record_fault(hart, fault.rule, fault);
    } catch (const Error& error) {
      record_fault(hart, "not-modelled", error);
    }
  }
  running_ = false;
}

void Core::record_fault(const CoreHart& hart, const char* rule, const Error& error) {
  launch_.fault = {hart.site(), rule, error.what(), error.status()};
  launch_.halt(Ending::Faulted);
}

std::uint32_t Core::word_at(std::uint32_t address) const {
  std::uint32_t word = 0;
  std::memcpy(&word, &memory[address], sizeof word);
  return word;
}

void Core::wake_watchers() {
  for (CoreHart& hart : harts_) {
    if (!(watchers_ & hart.bit())) continue;
    CoreHart::Wait& wait = hart.wait;
    if (wait.cause == Stall::Semaphore && !wait.is_met_by(word_at(wait.object))) continue;
    wait.granted = wait.cause == Stall::Semaphore;
    hart.wait_until(launch_.calendar.now(), wait.cause);
    watchers_ &= ~hart.bit();
    wake(hart.bit());
  }
}

void Core::changed() {
  note_change();
  if (ready_ != 0) run();
}

NocNode::Supply Core::time_read(std::uint32_t /*address*/, std::uint32_t bytes, Cycle request) {
  const L1Config& l1 = launch_.config.l1;
  return {request, static_cast<Cycle>(bytes / l1.noc_read_bytes_per_cycle) + 1};
}

NocNode::Intake Core::time_write(std::uint32_t /*address*/, std::uint32_t /*bytes*/, Cycle /*head*/, Cycle tail) {
  return {tail, tail + launch_.config.l1.noc_cycles};
}

CoreUsage Core::usage() const {
  CoreUsage usage{.core = logical_, .busy = compute.busy};
  if (compute.moves_data && harts_[static_cast<std::size_t>(Processor::Math)].usage.ran)
    usage.misnormalised = compute.datapath.misnormalised();
  for (const CoreHart& hart : harts_) {
    HartUsage& own = usage.harts[hart.processor] = hart.usage;
    if (hart.state != CoreHart::State::Idle) own.end = hart.time - launch_.epoch;
  }
  return usage;
}

void Core::list_waiters(std::vector<Waiter>& waiters) const {
  for (const CoreHart& hart : harts_) {
    if (hart.state != CoreHart::State::Idle) waiters.push_back(describe_wait(hart));
  }
}

}  // namespace tilesim
