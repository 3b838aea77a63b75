// What packets mean: the requests, responses and acknowledgements of each kind of transfer, and the bytes they move.
#pragma once

#include <deque>
#include <vector>

#include "models/interface/observer.hpp"
#include "models/noc/network.hpp"
#include "models/noc/node.hpp"

namespace tilesim {

class Transfers;
struct Transfer;

// Whoever issues transfers. Times are now or later: a requester learns of them as soon as they are certain.
class Requester {
 public:
  virtual ~Requester() = default;
  // The request has left, and a write's source may be reused.
  virtual void transfer_sent(const Transfer& transfer, Cycle time) = 0;
  // A read's data is in place, or a write or atomic that is not posted has its acknowledgements.
  virtual void transfer_completed(const Transfer& transfer, Cycle time, int acknowledgements) = 0;
};

// One packet's worth. The requester fills in the first group, having checked the addresses.
struct Transfer : Packet {
  TransferInfo info;
  Requester* requester = nullptr;
  NocNode* local = nullptr;
  NocNode* remote = nullptr;  // not for a multicast
  std::uint32_t word = 0;     // of a WriteWord, or an Increment's amount
  std::uint8_t byte_enables = 0;
  std::uint8_t slot = 0;  // the requester's own
  bool moves_data = true;
  bool request_may_queue = true;  // of a read; if not, it takes the bare latency and is never reported as sent

  Transfers* owner = nullptr;
  Transfer* next_refused = nullptr;
  Cycle finished = 0;
  std::vector<std::byte> payload;  // a write to L1 in flight
  struct Landing {
    Cycle time;
    NocNode* node;
  };
  std::vector<Landing> landings;  // of a multicast, the next one last
  int receivers = 0;
};

class Transfers : private PacketListener {
 public:
  Transfers(const ChipConfig& config, int index, Calendar& calendar);

  void attach(NocNode& node) { nodes_[network_.topology().index_of(node.router)] = &node; }
  // Null where nothing answers.
  NocNode* node_at(Coord router) const {
    return router.x < routers_.x && router.y < routers_.y ? nodes_[network_.topology().index_of(router)] : nullptr;
  }
  // The cores of a multicast's rectangle. It runs from start to end in this NoC's direction, round the edge if need be.
  const std::vector<Coord>& receivers_of(const TransferInfo& multicast, Coord sender);

  // `epoch` is the time at which the launch starts.
  void observe(const Observers& observers, Cycle epoch) {
    observers_ = observers ? &observers : nullptr;
    epoch_ = epoch;
  }

  Transfer& allocate();
  // The command is complete at `time`. Requesters differ in `rank`, which is not 0.
  void issue(Transfer& transfer, Cycle time, std::uint32_t rank);

  void take_usage(std::vector<LinkUsage>& usage) { network_.take_usage(usage); }

 private:
  struct Responder;
  template <void (Transfers::*Stage)(Transfer&)>
  void then(Transfer& transfer, Cycle time, std::uint32_t rank = 0);

  void start_read(Transfer& transfer);
  void answer_read(Transfer& transfer);
  void start_write(Transfer& transfer);
  void land_write(Transfer& transfer);
  void start_multicast(Transfer& transfer);
  void land_multicast(Transfer& transfer);

  void sent(Packet& packet, Cycle time) override;
  Cycle arriving(Packet& packet, Cycle head, Cycle tail) override;
  void arrived(Packet& packet) override;

  Responder& responder_of(const Transfer& read);
  void load_payload(Transfer& transfer);
  void store_payload(const Transfer& transfer, NocNode& node);
  void report_landing(const Transfer& transfer, const NocNode& node, Cycle time) const;
  void complete(Transfer& transfer, Cycle time, int acknowledgements);

  Calendar& calendar_;
  Network network_;
  int index_;
  Coord routers_;
  Cycle command_cycles_;
  std::int64_t most_owed_;
  std::vector<NocNode*> nodes_;
  struct Responder {
    std::int64_t owed = 0;        // bytes of answers to reads that have not left yet
    Transfer* refused = nullptr;  // requests that wait at its door, one a channel
  };
  std::vector<Responder> responders_;  // by router
  std::deque<Transfer> pool_;
  Transfer* free_ = nullptr;
  std::vector<Coord> receivers_;
  const Observers* observers_ = nullptr;
  Cycle epoch_ = 0;
};

}  // namespace tilesim
