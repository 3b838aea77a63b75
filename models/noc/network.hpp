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
#include "models/noc/topology.hpp"
#include "models/scheduler/calendar.hpp"

namespace tilesim {

class Network;
struct Packet;

struct alignas(32) Channel {
  Cycle free_at = 0;              // while held, the earliest that is known so far
  Packet* last_waiter = nullptr;  // of a circular queue
  Channel* ahead = nullptr;       // the holder's next channel; this one itself under the head; null when not held
  std::int32_t link = 0;
  std::int16_t queued_flits = 0;  // of the short packets in the buffer at its far end
  bool is_buddy = false;          // the second of a pair, which shares the first one's queue
};

struct alignas(64) Packet : Event {
  std::uint8_t channel_class = 0;  // below Network::kClasses
  std::int32_t flits = 0;
  Cycle source_cycles = 0;  // the least time in which the source can send them

  // The rest is the network's own.
  Network* network = nullptr;
  Cycle link_cycles = 0;       // that it takes of each link
  Cycle flow_cycles = 0;       // from head to tail when nothing holds it up
  Cycle closed_up_cycles = 0;  // from head to tail after it has waited
  Cycle head = 0;              // reaches the next link
  Cycle tail = 0;

  // The channels of a straight part of the route lie side by side.
  struct Stretch {
    Channel* next;
    Channel* end;
  };
  Stretch stretch{};
  std::int32_t stretches_left = 0;
  std::array<Stretch, 3> later{};  // the last one first: it is the way out

  std::int32_t held = 0;  // channels, from oldest to newest
  std::int32_t span = 0;  // buffers that it fills
  Channel* oldest = nullptr;
  Channel* newest = nullptr;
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
  static constexpr int kClasses = 5;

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
  // A copy of what a packet asks of each link, which the compiler can keep in registers.
  struct Body {
    Cycle head;
    Cycle link_cycles;
    Cycle flow_cycles;
  };
  struct Link {
    Cycle busy_until = 0;
    Cycle busy = 0;

    Cycle share(const Body& body, Cycle tail);
  };
  // The channels of one class. Each ring has its links twice over: a packet that crosses the date line goes on in the
  // second half, which keeps a full ring from deadlocking. Responses have a pair of channels where others have one.
  struct Lane {
    std::vector<Channel> channels;
    std::vector<Packet*> last_queued;  // the newest short packet in each one's buffer; apart, as few runs need it
  };

  template <bool kIsShort, bool kHasPairs>
  class Head;

  Lane& open_lane(int channel_class);
  void release_oldest(Packet& packet);
  Channel* release(Channel& channel, Cycle earliest_tail);
  void hand_on(Channel& queue, Channel& channel);
  void grant(Packet& packet, Channel& channel);
  void start_flow(Packet& packet);
  void leave_buffer(Packet& packet, Cycle start);
  void enter_buffer(Packet& packet, Channel& channel);
  Packet*& last_queued(const Packet& packet, const Channel& channel);
  Cycle link_cycles_for(int flits) const;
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
  std::vector<ByEnum<Port, std::int32_t>> places_;  // by router: where in a lane each link is, before the date line
  std::array<Lane, kClasses> lanes_;                // empty until first used
  std::vector<Cycle> trees_free_at_;                // by link: its channel for multicasts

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
