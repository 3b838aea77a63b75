#include "models/noc/transfers.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "models/interface/stream_copy.hpp"

namespace tilesim {
namespace {

std::uint8_t unicast_class(const TransferInfo& info) {
  return (info.flags >> abi::kNocChannelShift) % Network::kUnicastClasses;
}

bool is_response(const Packet& packet) { return packet.channel_class == Network::kResponseClass; }

bool carries_a_word(const Transfer& transfer) {
  return transfer.info.kind == TransferKind::WriteWord || transfer.info.kind == TransferKind::Increment;
}

}  // namespace

Transfers::Transfers(const ChipConfig& config, int index, Calendar& calendar)
    : calendar_(calendar),
      network_(config, index, calendar, *this),
      index_(index),
      routers_(config.floorplan.routers),
      command_cycles_(config.noc.command_cycles),
      most_owed_(config.noc.queued_responses * config.noc.max_packet_bytes),
      nodes_(network_.topology().router_count()),
      responders_(nodes_.size()) {}

Transfer& Transfers::allocate() {
  if (free_) return *std::exchange(free_, static_cast<Transfer*>(free_->next));
  Transfer& transfer = pool_.emplace_back();
  transfer.owner = this;
  return transfer;
}

template <void (Transfers::*Stage)(Transfer&)>
void Transfers::then(Transfer& transfer, Cycle time, std::uint32_t rank) {
  transfer.rank = rank;
  transfer.action = [](Event& event) {
    auto& self = static_cast<Transfer&>(event);
    (self.owner->*Stage)(self);
  };
  calendar_.schedule(transfer, time);
}

void Transfers::issue(Transfer& transfer, Cycle time, std::uint32_t rank) {
  time += command_cycles_;
  switch (transfer.info.kind) {
    case TransferKind::Read:
      if (transfer.moves_data && transfer.remote->holds(transfer.info.remote_address)) {
        calendar_.prefetcher.add(transfer.remote->memory.subspan(transfer.info.remote_address, transfer.info.bytes));
      }
      if (transfer.request_may_queue) return then<&Transfers::start_read>(transfer, time, rank);
      return then<&Transfers::answer_read>(transfer,
                                           time + network_.latency(transfer.local->router, transfer.info.remote), rank);
    case TransferKind::Multicast:
      return then<&Transfers::start_multicast>(transfer, time, rank);
    default:
      return then<&Transfers::start_write>(transfer, time, rank);
  }
}

Transfers::Responder& Transfers::responder_of(const Transfer& read) {
  return responders_[network_.topology().index_of(read.info.remote)];
}

void Transfers::start_read(Transfer& transfer) {
  transfer.channel_class = unicast_class(transfer.info);
  transfer.flits = 1;
  transfer.source_cycles = 0;
  network_.send(transfer, transfer.local->router, transfer.info.remote, calendar_.now());
}

void Transfers::answer_read(Transfer& transfer) {
  if (!transfer.request_may_queue) responder_of(transfer).owed += transfer.info.bytes;
  const TransferInfo& info = transfer.info;
  const NocNode::Supply supply = transfer.remote->time_read(info.remote_address, info.bytes, calendar_.now());
  transfer.channel_class = Network::kResponseClass;
  transfer.flits = network_.flits_for(info.bytes);
  transfer.source_cycles = supply.cycles;
  network_.send(transfer, info.remote, transfer.local->router, supply.first);
}

void Transfers::load_payload(Transfer& transfer) {
  if (!transfer.moves_data || carries_a_word(transfer)) return;
  transfer.local->settle(transfer.info.local_address, transfer.info.bytes);
  const auto source = transfer.local->memory.subspan(transfer.info.local_address, transfer.info.bytes);
  // Only a race could tell that DRAM gets its bytes early, and it saves a copy.
  if (transfer.remote && !transfer.remote->is_core) {
    transfer.remote->settle(transfer.info.remote_address, transfer.info.bytes);
    stream_copy(source, &transfer.remote->memory[transfer.info.remote_address]);
  } else {
    transfer.payload.assign(source.begin(), source.end());
  }
}

void Transfers::store_payload(const Transfer& transfer, NocNode& node) {
  const TransferInfo& info = transfer.info;
  if (transfer.moves_data) {
    if (info.remote_address >= abi::kControlEnd) node.settle(info.remote_address, info.bytes);
    std::byte* target = &node.memory[info.remote_address];
    if (carries_a_word(transfer)) {
      std::uint32_t word = 0, enabled = 0;
      std::memcpy(&word, target, sizeof word);
      for (int byte = 0; byte < 4; ++byte) enabled |= (transfer.byte_enables >> byte & 1U) * 0xffU << 8 * byte;
      word =
          info.kind == TransferKind::Increment ? word + transfer.word : (word & ~enabled) | (transfer.word & enabled);
      std::memcpy(target, &word, sizeof word);
    } else if (node.is_core) {
      std::ranges::copy(transfer.payload, target);
    }
  }
  report_landing(transfer, node, calendar_.now());
  node.changed();
}

void Transfers::report_landing(const Transfer& transfer, const NocNode& node, Cycle time) const {
  if (observers_) observers_->tell(&Observer::transfer_landed, transfer.info, node.router, time - epoch_);
}

void Transfers::start_write(Transfer& transfer) {
  load_payload(transfer);
  transfer.channel_class = unicast_class(transfer.info);
  transfer.flits = carries_a_word(transfer) ? 1 : network_.flits_for(transfer.info.bytes);
  transfer.source_cycles = 0;
  network_.send(transfer, transfer.local->router, transfer.info.remote, calendar_.now());
}

void Transfers::sent(Packet& packet, Cycle time) {
  auto& transfer = static_cast<Transfer&>(packet);
  if (!is_response(transfer)) return transfer.requester->transfer_sent(transfer, time);
  Responder& responder = responder_of(transfer);
  if ((responder.owed -= transfer.info.bytes) > most_owed_ || !responder.refused) return;
  Transfer& admitted = *std::exchange(responder.refused, responder.refused->next_refused);
  responder.owed += admitted.info.bytes;
  admitted.finished = std::max(admitted.finished, time);
  network_.drain(admitted, admitted.finished);
}

Cycle Transfers::arriving(Packet& packet, Cycle head, Cycle tail) {
  auto& transfer = static_cast<Transfer&>(packet);
  const TransferInfo& info = transfer.info;
  if (info.kind == TransferKind::Read && !is_response(transfer)) {
    Responder& responder = responder_of(transfer);
    transfer.finished = head;
    if (responder.owed <= most_owed_) return responder.owed += info.bytes, tail;
    transfer.next_refused = std::exchange(responder.refused, &transfer);
    return kNever;
  }
  const NocNode::Intake intake = info.kind == TransferKind::Read
                                     ? transfer.local->time_write(info.local_address, info.bytes, head, tail)
                                     : transfer.remote->time_write(info.remote_address, info.bytes, head, tail);
  transfer.finished = intake.stored;
  return intake.drained;
}

void Transfers::arrived(Packet& packet) {
  auto& transfer = static_cast<Transfer&>(packet);
  const TransferInfo& info = transfer.info;
  if (info.kind == TransferKind::Read && !is_response(transfer)) {
    then<&Transfers::answer_read>(transfer, transfer.finished);
  } else if (info.kind == TransferKind::Read) {
    if (transfer.moves_data) {
      transfer.local->settle(info.local_address, info.bytes);
      transfer.remote->fetch(info.remote_address, transfer.local->memory.subspan(info.local_address, info.bytes));
    }
    report_landing(transfer, *transfer.remote, transfer.finished);
    complete(transfer, transfer.finished, 1);
  } else if (transfer.remote->is_core || carries_a_word(transfer)) {
    // Someone may be watching the word, so it must not change before its time.
    then<&Transfers::land_write>(transfer, transfer.finished);
  } else {
    report_landing(transfer, *transfer.remote, transfer.finished);
    complete(transfer, transfer.finished + network_.latency(info.remote, transfer.local->router), 1);
  }
}

void Transfers::land_write(Transfer& transfer) {
  store_payload(transfer, *transfer.remote);
  complete(transfer, calendar_.now() + network_.latency(transfer.info.remote, transfer.local->router), 1);
}

const std::vector<Coord>& Transfers::receivers_of(const TransferInfo& multicast, Coord sender) {
  const int step = index_ == 0 ? 1 : -1;
  const auto walk = [step](int from, int to, int ring, const auto& visit) {
    for (int at = from;; at = (at + step + ring) % ring) {
      visit(at);
      if (at == to) break;
    }
  };
  receivers_.clear();
  walk(multicast.remote.y, multicast.remote_end.y, routers_.y, [&](int y) {
    walk(multicast.remote.x, multicast.remote_end.x, routers_.x, [&](int x) {
      const NocNode* node = node_at({x, y});
      if (node && node->is_core && (node->router != sender || multicast.flags & abi::kNocLoopback)) {
        receivers_.push_back(node->router);
      }
    });
  });
  return receivers_;
}

void Transfers::start_multicast(Transfer& transfer) {
  load_payload(transfer);
  const TransferInfo& info = transfer.info;
  const Coord sender = transfer.local->router;
  const std::vector<Coord>& receivers = receivers_of(info, sender);
  const auto [head, tail] =
      network_.multicast(sender, receivers, network_.flits_for(info.bytes), info.flags & abi::kNocLinked);

  Cycle first_ack = kNever, last_ack = tail;
  for (const Coord router : receivers) {
    NocNode* node = node_at(router);
    const Cycle latency = network_.latency(sender, router);
    const Cycle stored = node->time_write(info.remote_address, info.bytes, head + latency, tail + latency).stored;
    const Cycle ack = stored + network_.latency(router, sender);
    first_ack = std::min(first_ack, ack);
    last_ack = std::max(last_ack, ack);
    transfer.landings.push_back({stored, node});
  }
  std::ranges::sort(transfer.landings, std::greater{},
                    [](const Transfer::Landing& landing) { return std::pair(landing.time, landing.node->router); });
  transfer.receivers = static_cast<int>(receivers.size());
  const bool acknowledged = !receivers.empty() && !(info.flags & abi::kNocPosted);
  transfer.finished = acknowledged ? network_.gather(sender, transfer.receivers, first_ack, last_ack) : last_ack;
  then<&Transfers::land_multicast>(transfer, receivers.empty() ? tail : transfer.landings.back().time);
  transfer.requester->transfer_sent(transfer, tail);
}

void Transfers::land_multicast(Transfer& transfer) {
  auto& landings = transfer.landings;
  for (; !landings.empty() && landings.back().time == calendar_.now(); landings.pop_back()) {
    store_payload(transfer, *landings.back().node);
  }
  if (landings.empty()) return complete(transfer, transfer.finished, transfer.receivers);
  then<&Transfers::land_multicast>(transfer, landings.back().time);
}

void Transfers::complete(Transfer& transfer, Cycle time, int acknowledgements) {
  if (!(transfer.info.flags & abi::kNocPosted))
    transfer.requester->transfer_completed(transfer, time, acknowledgements);
  transfer.next = std::exchange(free_, &transfer);
}

}  // namespace tilesim
