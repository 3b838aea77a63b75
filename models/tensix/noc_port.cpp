#include "models/tensix/noc_port.hpp"

#include <algorithm>

#include "models/tensix/core.hpp"

namespace tilesim {
namespace {

using abi::NocCounter;

std::uint32_t transaction_of(std::uint32_t flags) { return (flags >> abi::kNocTransactionShift) % abi::kNocTransactions; }

NocCounter sent_counter(const TransferInfo& info) {
  return info.flags & abi::kNocPosted ? NocCounter::PostedWritesSent : NocCounter::WritesSent;
}

NocCounter completion_counter(const TransferInfo& info) {
  if (info.kind == TransferKind::Read) return NocCounter::ReadsReturned;
  return info.kind == TransferKind::Increment ? NocCounter::AtomicsAcked : NocCounter::WritesAcked;
}

}  // namespace

NocPort::NocPort(CoreHart& hart, int noc) : hart_(hart), noc_(*hart.launch.nocs[noc]), index_(noc) {}

void NocPort::reset() {
  const NocConfig& config = hart_.launch.config.noc;
  reads_.freed.assign(config.outstanding_reads, 0);
  writes_.freed.assign(config.queued_writes, 0);
  reads_.next = writes_.next = 0;
  tallies_ = {};
  awaited_ = nullptr;
}

NocPort::Tally& NocPort::tally(NocCounter counter, std::uint32_t flags) {
  return tallies_[flags & abi::kNocByTransaction ? transaction_of(flags) : 0][static_cast<std::size_t>(counter)];
}

bool NocPort::barrier(NocCounter counter, std::uint32_t flags) {
  awaited_ = &tally(counter, flags);
  const Stall cause = counter == NocCounter::ReadsReturned ? Stall::NocRead : Stall::NocWrite;
  if (!hart_.await(awaited_->time_of_zero(), {.cause = cause, .object = index_})) return false;
  // With nothing in flight the window may start over, which keeps it in the host's cache.
  if (awaited_ == &tally(NocCounter::ReadsReturned, 0)) reads_.next = 0;
  awaited_ = nullptr;
  return true;
}

inline void NocPort::count(NocCounter counter, std::uint32_t flags, std::int64_t change, Cycle time) {
  const auto add = [&](Tally& tally) {
    tally.outstanding += change;
    tally.latest = std::max(tally.latest, time);
  };
  add(tally(counter, 0));
  if (transaction_of(flags) != 0) add(tally(counter, flags | abi::kNocByTransaction));
}

Transfer* NocPort::begin(TransferKind kind, Cycle issue_cycles) {
  Window& window = kind == TransferKind::Read ? reads_ : writes_;
  Cycle& freed = window.freed[window.next];
  if (!hart_.await(freed, {.cause = Stall::NocIssue, .object = index_, .wanted = 1})) return nullptr;
  hart_.time += issue_cycles;
  freed = kNever;
  Transfer& transfer = noc_.allocate();
  transfer.info.kind = kind;
  transfer.requester = this;
  transfer.local = &hart_.core;
  transfer.slot = window.next;
  if (++window.next == window.freed.size()) window.next = 0;
  return &transfer;
}

void NocPort::issue(Transfer& transfer, std::int64_t acknowledgements) {
  TransferInfo& info = transfer.info;
  LaunchState& launch = hart_.launch;
  if (info.kind != TransferKind::Read && info.kind != TransferKind::Increment) count(sent_counter(info), info.flags, 1, 0);
  if (!(info.flags & abi::kNocPosted)) count(completion_counter(info), info.flags, acknowledgements, 0);
  if (hart_.observed) {
    info.id = launch.transfers_issued++;
    launch.observers.tell(&Observer::transfer_issued, hart_.view(), info);
  }
  noc_.issue(transfer, std::max(hart_.time, launch.calendar.now()), hart_.id << 8 | transfer.slot);
}

inline void NocPort::notify() {
  Core& core = hart_.core;
  if (hart_.wait.cause == Stall::NocIssue || (awaited_ && awaited_->outstanding == 0)) core.wake(hart_.bit());
  core.changed();
}

void NocPort::transfer_sent(const Transfer& transfer, Cycle time) {
  writes_.freed[transfer.slot] = time;
  if (transfer.info.kind != TransferKind::Increment) count(sent_counter(transfer.info), transfer.info.flags, -1, time);
  notify();
}

void NocPort::transfer_completed(const Transfer& transfer, Cycle time, int acknowledgements) {
  if (transfer.info.kind == TransferKind::Read) reads_.freed[transfer.slot] = time;
  count(completion_counter(transfer.info), transfer.info.flags, -acknowledgements, time);
  notify();
}

}  // namespace tilesim
