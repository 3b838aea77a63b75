#include "models/tensix/noc_port.hpp"

#include <algorithm>

#include "models/tensix/core.hpp"

namespace tilesim {
namespace {

using abi::NocCounter;

// One request from each processor always fits the routers' buffers, so it blocks nobody and needs no channels.
constexpr std::uint32_t kUnqueuedReads = 1;

std::uint32_t transaction_of(std::uint32_t flags) {
  return (flags >> abi::kNocTransactionShift) % abi::kNocTransactions;
}

bool has_source(const TransferInfo& info) {
  return info.kind != TransferKind::Read && info.kind != TransferKind::Increment;
}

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
  reads_ = writes_ = {};
  reads_in_a_row_ = issued_ = 0;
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
  if (awaited_ == &tally(NocCounter::ReadsReturned, 0)) reads_in_a_row_ = 0;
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
  Transfer& transfer = noc_.allocate();
  transfer.request_may_queue = kind != TransferKind::Read || ++reads_in_a_row_ > kUnqueuedReads;
  if (transfer.request_may_queue) freed = kNever;
  transfer.info.kind = kind;
  transfer.requester = this;
  transfer.local = &hart_.core;
  transfer.slot = window.next;
  window.next ^= 1;
  return &transfer;
}

void NocPort::issue(Transfer& transfer, std::int64_t acknowledgements) {
  TransferInfo& info = transfer.info;
  LaunchState& launch = hart_.launch;
  if (has_source(info)) count(sent_counter(info), info.flags, 1, 0);
  if (!(info.flags & abi::kNocPosted)) count(completion_counter(info), info.flags, acknowledgements, 0);
  if (hart_.observed) {
    info.id = launch.transfers_issued++;
    launch.observers.tell(&Observer::transfer_issued, hart_.view(), info);
  }
  noc_.issue(transfer, std::max(hart_.time, launch.calendar.now()), hart_.id << 8 | issued_++);
}

inline void NocPort::notify() {
  Core& core = hart_.core;
  if (hart_.wait.cause == Stall::NocIssue || (awaited_ && awaited_->outstanding == 0)) core.wake(hart_.bit());
  core.changed();
}

void NocPort::transfer_sent(const Transfer& transfer, Cycle time) {
  (transfer.info.kind == TransferKind::Read ? reads_ : writes_).freed[transfer.slot] = time;
  if (has_source(transfer.info)) count(sent_counter(transfer.info), transfer.info.flags, -1, time);
  notify();
}

void NocPort::transfer_completed(const Transfer& transfer, Cycle time, int acknowledgements) {
  count(completion_counter(transfer.info), transfer.info.flags, -acknowledgements, time);
  notify();
}

}  // namespace tilesim
