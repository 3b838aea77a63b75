// One hart's use of one NoC: the commands that it may have in flight, and the counters that its barriers watch.
#pragma once

#include <array>

#include "models/tensix/core_hart.hpp"

namespace tilesim {

class NocPort final : public Requester {
 public:
  // How many of something are still to come, and when the latest so far came.
  struct Tally {
    std::int64_t outstanding = 0;
    Cycle latest = 0;

    Cycle time_of_zero() const { return outstanding == 0 ? latest : kNever; }
  };

  NocPort(CoreHart& hart, int noc);
  void reset();

  // Waits for a free command, then returns the transfer to fill in and issue(); null if the hart must stop.
  Transfer* begin(TransferKind kind, Cycle issue_cycles);
  void issue(Transfer& transfer, std::int64_t acknowledgements);
  Tally& tally(abi::NocCounter counter, std::uint32_t flags);
  // False if the hart must stop.
  bool barrier(abi::NocCounter counter, std::uint32_t flags);
  std::int64_t awaited() const { return awaited_ ? awaited_->outstanding : 1; }

  Transfers& noc() const { return noc_; }

 private:
  // When the last two commands left: one may be leaving while the next waits in the command buffer.
  struct Window {
    std::array<Cycle, 2> freed{};
    std::uint32_t next = 0;
  };

  void transfer_sent(const Transfer& transfer, Cycle time) override;
  void transfer_completed(const Transfer& transfer, Cycle time, int acknowledgements) override;
  void count(abi::NocCounter counter, std::uint32_t flags, std::int64_t change, Cycle time);
  void notify();

  CoreHart& hart_;
  Transfers& noc_;
  std::uint32_t index_;
  const Tally* awaited_ = nullptr;
  std::uint32_t reads_in_a_row_ = 0;  // since the last barrier
  std::uint8_t issued_ = 0;           // orders its own transfers within a cycle
  Window reads_;
  Window writes_;
  static constexpr std::size_t kCounters = 5;
  // The first counts all transfers; the others those of one transaction id.
  std::array<std::array<Tally, kCounters>, abi::kNocTransactions> tallies_{};
};

}  // namespace tilesim
