// The routers and links of one NoC: wormhole switching with virtual channels and back-pressure.
//
// A packet's head claims one virtual channel after another, queueing first come, first served behind the packet that
// holds it. A channel buffers only a few flits, so it stays held until the head is far enough on for the rest of the
// packet to fit behind it. Channels of one link share its bandwidth.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "models/config/chip_config.hpp"
#include "models/interface/sparse_memory.hpp"
#include "models/noc/topology.hpp"
#include "models/scheduler/calendar.hpp"

namespace tilesim {

class Network;
struct Packet;

struct Channel {
  Cycle free_at;        // while held, the earliest that is known so far
  Packet* last_waiter;  // of a circular queue
  Channel* ahead;       // the holder's next channel; this one itself under the head; null when not held
  std::int32_t link;
  std::int16_t queued_flits;  // of the short packets in the buffer at its far end
  bool is_buddy;              // the second of a pair, which shares the first one's queue
};

struct Packet : Event {
  std::uint8_t channel_class = 0;  // below Network::kClasses
  std::int32_t flits = 0;
  Cycle source_cycles = 0;  // the least time in which the source can send them

  // The rest is the network's own.
  Network* network = nullptr;
  std::int32_t link_cycles = 0;       // that it takes of each link
  std::int32_t closed_up_cycles = 0;  // from head to tail after it has waited
  Cycle flow_cycles = 0;              // from head to tail when nothing holds it up
  Cycle head = 0;                     // reaches the next link
  Cycle tail = 0;

  std::int32_t link = 0;          // the next
  std::int32_t channel_base = 0;  // of its class, on its side of the date line
  std::int32_t hops_left = 0;     // on this leg
  std::int32_t next_leg = 0;
  std::array<Leg, 3> legs{};  // the last is the way out

  std::int32_t held = 0;  // channels, from oldest to newest
  std::int32_t span = 0;  // buffers that it fills
  Channel* oldest = nullptr;
  Channel* newest = nullptr;
  bool may_use_buddy = false;
  bool is_flowing = false;  // its body, and not only its head
  bool is_leaving = false;  // its source
  bool has_leader = false;  // a short packet ahead of it in the same buffer
  bool waits_for_leader = false;
  Packet* next_waiter = nullptr;
  Channel* granted = nullptr;
  Channel* queued_in = nullptr;
  Packet* follower = nullptr;
};

class PacketListener {
 public:
  virtual ~PacketListener() = default;
  // The last flit leaves the source at `time`.
  virtual void sent(Packet& packet, Cycle time) = 0;
  // The head and tail reach the target at these times. Returns when the target has taken the last flit; or
  // kNever, and then the packet blocks the way out until Network::drain().
  virtual Cycle arriving(Packet& packet, Cycle head, Cycle tail) = 0;
  // The network has let go of the packet.
  virtual void arrived(Packet& packet) = 0;
};

class Network {
 public:
  static constexpr int kUnicastClasses = 4;
  static constexpr int kResponseClass = 4;
  static constexpr int kMulticastClass = 5;
  static constexpr int kClasses = 6;

  Network(const ChipConfig& config, int noc, Calendar& calendar, PacketListener& listener);

  const Topology& topology() const { return topology_; }
  // A header, and the data.
  int flits_for(std::uint32_t bytes) const { return 1 + static_cast<int>((bytes + flit_bytes_ - 1) / flit_bytes_); }
  // Of a lone header flit. It slips between the flits of others, so it neither waits nor makes them wait.
  Cycle latency(Coord from, Coord to) const { return 2 * port_cycles_ + topology_.hops(from, to) * hop_cycles_; }

  // The packet is ready to leave at `time`, which is now or later. Packets of one class between two routers keep the
  // order of these calls.
  void send(Packet& packet, Coord from, Coord to, Cycle time);

  void drain(Packet& packet, Cycle time);

  struct Broadcast {
    Cycle head;  // leaves the source
    Cycle tail;
  };
  // Reserves the tree of routes to all the receivers, unless a linked packet has kept it, and then sends along it.
  Broadcast multicast(Coord from, std::span<const Coord> receivers, int flits, bool keeps_tree);
  // When the last of `count` acknowledgements is in, if they would reach `router` from `first` to `last`.
  Cycle gather(Coord router, int count, Cycle first, Cycle last);

  // Appends the links that have carried anything since the last call.
  void take_usage(std::vector<LinkUsage>& usage);

 private:
  struct alignas(32) Link {
    Cycle busy_until = 0;
    Cycle busy = 0;
    std::int32_t onward = 0;    // the first link of the router that it leads to
    std::int32_t straight = 0;  // the next link in the same direction
    std::int32_t latency = 0;
    std::int32_t crossing = 0;  // what passing it adds to channel_base: it is the date line
  };

  static void head_arrives(Event& event);
  static void turn_comes(Event& event);
  void advance(Packet& packet, Channel* channel);
  Channel* request(Packet& packet);
  bool claim(Packet& packet, Channel& channel);
  void steer(Packet& packet, const Link& link) const;
  Cycle tail_at(const Packet& packet, const Channel& channel, int behind) const;
  Cycle share_link(const Packet& packet, const Channel& channel, Cycle tail);
  void release_oldest(Packet& packet);
  void grant(Packet& packet, Channel& channel);
  void move_through_buffer(Packet& packet, Channel& channel, Cycle start, bool leaves_network);
  void start_flow(Packet& packet);
  Packet*& last_queued(const Channel& channel) const { return last_queued_[&channel - channels_]; }
  int link_of(Coord router, Port port) const;
  std::int32_t link_cycles_for(int flits) const;
  const std::vector<int>& tree_of(Coord from, std::span<const Coord> receivers);

  Topology topology_;
  int noc_;
  Calendar& calendar_;
  PacketListener& listener_;
  std::uint32_t flit_bytes_;
  std::int32_t buffer_flits_;
  Cycle slack_flits_;  // of a buffer, beyond those that the way back of its credits takes up
  double cycles_per_flit_;
  double response_cycles_per_flit_;
  Cycle hop_cycles_;
  Cycle port_cycles_;
  std::vector<Link> links_;
  // By class, then side of the date line, then link, in pairs. Changing sides there keeps a full ring from deadlocking.
  SparseMemory channel_memory_;
  Channel* channels_;
  Packet** last_queued_;  // the newest short packet in each channel's buffer; apart, so that a pair fits a cache line

  struct Multicaster {
    std::vector<Coord> receivers;  // of its last multicast, whose tree is usually wanted again
    std::vector<int> tree;
    int depth = 0;
    bool keeps_tree = false;
    Cycle acks_until = 0;
  };
  std::vector<Multicaster> multicasters_;  // by router
};

}  // namespace tilesim
