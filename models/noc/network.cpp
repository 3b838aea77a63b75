#include "models/noc/network.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {
namespace {

// Channels that can stream over a link at once: requests, responses and a multicast.
constexpr Cycle kMostSharers = 3;

int channels_per_link(int channel_class) { return channel_class == Network::kResponseClass ? 2 : 1; }

void for_each_link(const Topology& topology, const auto& visit) {
  for (int router = 0; router < topology.router_count(); ++router) {
    for (std::size_t port = 0; port < kCountOf<Port>; ++port)
      visit(topology.router_at(router), static_cast<Port>(port));
  }
}

}  // namespace

Network::Network(const ChipConfig& config, int noc, Calendar& calendar, PacketListener& listener)
    : topology_(config.floorplan.routers, config.noc.topology == "torus", noc),
      noc_(noc),
      calendar_(calendar),
      listener_(listener),
      flit_bytes_(config.noc.flit_bytes),
      buffer_flits_(config.noc.channel_buffer_flits),
      slack_flits_(std::max<Cycle>(config.noc.channel_buffer_flits - config.noc.hop_cycles, config.noc.hop_cycles)),
      cycles_per_flit_(1 / config.noc.link_efficiency),
      response_cycles_per_flit_(flit_bytes_ / config.l1.noc_read_bytes_per_cycle),
      hop_cycles_(config.noc.hop_cycles),
      port_cycles_(config.noc.port_cycles),
      links_(topology_.link_count()),
      places_(topology_.router_count()),
      trees_free_at_(links_.size()),
      multicasters_(topology_.router_count()) {
  for_each_link(topology_, [this](Coord router, Port port) {
    const Ring ring = topology_.ring_of(router, port);
    places_[topology_.index_of(router)][port] = 2 * ring.first_link + ring.position;
  });
}

[[gnu::noinline]] Network::Lane& Network::open_lane(int channel_class) {
  Lane& lane = lanes_[channel_class];
  const int width = channels_per_link(channel_class);
  lane.channels.resize(2 * links_.size() * width);
  lane.last_queued.resize(lane.channels.size());
  for_each_link(topology_, [&](Coord router, Port port) {
    const Ring ring = topology_.ring_of(router, port);
    const int before = places_[topology_.index_of(router)][port];
    for (const int place : {before, before + ring.links}) {
      for (int i = 0; i < width; ++i) {
        lane.channels[place * width + i] = {.link = ring.first_link + ring.position, .is_buddy = i == 1};
      }
    }
  });
  return lane;
}

Cycle Network::link_cycles_for(int flits) const {
  return static_cast<Cycle>(flits * cycles_per_flit_ + 0.5);  // NOLINT(bugprone-incorrect-roundings): positive
}

// Books a packet's flits, once it is known when they flow. Returns how much later that makes the tail, because the
// link's other channels are busy too.
inline Cycle Network::Link::share(const Body& body, Cycle tail) {
  busy_until = std::max(busy_until, std::min(tail - body.flow_cycles, body.head)) + body.link_cycles;
  busy += body.link_cycles;
  // Flits of different channels take turns, so a short packet does not wait for the whole of a long one.
  return std::clamp<Cycle>(busy_until - tail, 0, (kMostSharers - 1) * body.link_cycles);
}

// The packet is the holder from here on, though it takes the link only when its turn comes.
inline void Network::grant(Packet& packet, Channel& channel) {
  channel.ahead = &channel;
  packet.granted = &channel;
  packet.head = std::max({packet.head, channel.free_at, calendar_.now()});
  calendar_.schedule(packet, packet.head);
}

void Network::hand_on(Channel& queue, Channel& channel) {
  Packet& last = *queue.last_waiter;
  Packet& first = *last.next_waiter;
  last.next_waiter = first.next_waiter;
  if (&first == &last) queue.last_waiter = nullptr;
  grant(first, channel);
}

// Returns the holder's next channel.
[[gnu::always_inline]] inline Channel* Network::release(Channel& channel, Cycle earliest_tail) {
  Channel* const ahead = std::exchange(channel.ahead, nullptr);
  channel.free_at = std::max(channel.free_at, earliest_tail);
  Channel& queue = *(&channel - channel.is_buddy);
  if (queue.last_waiter) hand_on(queue, channel);
  return ahead;
}

// A stall at the head reaches back through full buffers, by less for each.
[[gnu::always_inline]] inline void Network::release_oldest(Packet& packet) {
  Channel& channel = *packet.oldest;
  const Cycle tail = std::max(channel.free_at, packet.newest->free_at - --packet.held * slack_flits_);
  if (packet.is_leaving) {
    packet.is_leaving = false;
    listener_.sent(packet, std::max(tail, calendar_.now()));
  }
  packet.oldest = release(channel, tail);
}

void Network::drain(Packet& packet, Cycle time) {
  Channel& exit = *packet.newest;
  const Cycle last = exit.free_at = std::max(exit.free_at, time - port_cycles_), slack = slack_flits_;
  release_oldest(packet);
  Channel* channel = packet.oldest;
  for (Cycle behind = std::exchange(packet.held, 0); behind-- > 0;) channel = release(*channel, last - behind * slack);
  listener_.arrived(packet);
}

// The body flows over all the links that the packet holds at once, so the busiest of them sets its pace.
void Network::start_flow(Packet& packet) {
  const Body body{packet.head, packet.link_cycles, packet.flow_cycles};
  const Cycle last = packet.newest->free_at, slack = slack_flits_;
  Link* const links = links_.data();
  Cycle delay = 0;
  const Channel* channel = packet.oldest;
  for (Cycle behind = packet.held; behind-- > 0; channel = channel->ahead) {
    delay = std::max(delay, links[channel->link].share(body, std::max(channel->free_at, last - behind * slack)));
  }
  packet.newest->free_at += delay;
}

inline Packet*& Network::last_queued(const Packet& packet, const Channel& channel) {
  Lane& lane = lanes_[packet.channel_class];
  return lane.last_queued[&channel - lane.channels.data()];
}

// Short packets share buffers. They, and a long one behind them, leave in the order in which they came.
[[gnu::always_inline]] inline void Network::enter_buffer(Packet& packet, Channel& channel) {
  if (Packet* leader = std::exchange(last_queued(packet, channel), packet.span == 1 ? &packet : nullptr)) {
    leader->follower = &packet;
    packet.has_leader = true;
  }
  if (packet.span > 1) return;
  packet.queued_in = &channel;
  if ((channel.queued_flits += packet.flits) <= buffer_flits_) release_oldest(packet);
}

[[gnu::always_inline]] inline void Network::leave_buffer(Packet& packet, Cycle start) {
  Channel* left = std::exchange(packet.queued_in, nullptr);
  if (!left) return;
  left->queued_flits -= packet.flits;
  Packet*& last = last_queued(packet, *left);
  last = last == &packet ? nullptr : last;
  if (Packet* follower = std::exchange(packet.follower, nullptr)) {
    follower->has_leader = false;
    follower->head = std::max({follower->head, start + packet.flits, calendar_.now()});
    if (std::exchange(follower->waits_for_leader, false)) calendar_.schedule(*follower, follower->head);
  }
}

// Moves a packet's head along its route. This is the simulator's hottest loop, so it is compiled for each kind of
// packet: one that fits a single buffer or not, in a class with pairs of channels or not.
template <bool kIsShort, bool kHasPairs>
class Network::Head {
 public:
  [[gnu::noinline]] static void set_out(Event& event) { Head(static_cast<Packet&>(event)).advance<true>(); }

 private:
  explicit Head(Packet& packet) : packet_(packet), network_(*packet.network) {}

  static void go_on(Event& event) { Head(static_cast<Packet&>(event)).advance<false>(); }

  // A head that finds its way free goes on without an event for each hop, but for only half the time that the packet
  // takes to pass: what it overtakes by that would have met it anyway.
  template <bool kAtSource>
  [[gnu::always_inline]] void advance() {
    if (packet_.has_leader) [[unlikely]] {
      packet_.waits_for_leader = true;
      return;
    }
    const Cycle horizon = network_.calendar_.now() + (packet_.flow_cycles >> 1);
    Channel* channel = std::exchange(packet_.granted, nullptr);
    if constexpr (kAtSource) {
      if (!channel && !(channel = request(false))) return;
      // A slow source sets the pace only until the packet waits, and its flits close up in the buffers.
      claim(*std::exchange(channel, nullptr), packet_.flow_cycles, network_.port_cycles_, false);
      packet_.action = go_on;
      turn();
      if (pauses(horizon)) return;
    }
    while (packet_.stretches_left > 0) {
      if (!channel && !(channel = request(kHasPairs))) return;
      claim(*std::exchange(channel, nullptr), packet_.closed_up_cycles, network_.hop_cycles_, false);
      if ((packet_.stretch.next += kHasPairs ? 2 : 1) == packet_.stretch.end) turn();
      if (pauses(horizon)) return;
    }
    if (!channel && !(channel = request(false))) return;
    claim(*channel, packet_.closed_up_cycles, network_.port_cycles_, true);
    const Cycle drained = network_.listener_.arriving(packet_, packet_.head, packet_.tail);
    if (drained != kNever) network_.drain(packet_, drained);
  }

  void turn() { packet_.stretch = packet_.later[--packet_.stretches_left]; }

  [[gnu::always_inline]] bool pauses(Cycle horizon) {
    if (packet_.head <= horizon && !packet_.has_leader) return false;
    network_.calendar_.schedule(packet_, packet_.head);
    return true;
  }

  // The channel that the packet may claim at once; null if it has to wait for one.
  [[gnu::always_inline]] Channel* request(bool may_use_buddy) {
    Channel* const first = packet_.stretch.next;
    const Cycle head = packet_.head;
    const auto free_from = [head](const Channel& channel) {
      const Cycle released = std::max(channel.free_at, head);
      return channel.ahead ? kNever : released;
    };
    Channel* const channel = first + (may_use_buddy && free_from(first[1]) < free_from(first[0]));
    if (channel->ahead) {
      Packet* last = std::exchange(first->last_waiter, &packet_);
      packet_.next_waiter = last ? std::exchange(last->next_waiter, &packet_) : &packet_;
      return nullptr;
    }
    if (channel->free_at <= head) return channel;
    network_.grant(packet_, *channel);
    return nullptr;
  }

  [[gnu::always_inline]] void claim(Channel& channel, Cycle body_cycles, Cycle latency, bool is_exit) {
    const Cycle start = std::max(packet_.head, channel.free_at);
    const int held = packet_.held++, span = kIsShort ? 1 : packet_.span;
    channel.ahead = &channel;
    channel.free_at = std::max(start + body_cycles, packet_.tail);
    (held == 0 ? packet_.oldest : packet_.newest->ahead) = &channel;
    packet_.newest = &channel;
    // A long packet's body starts to flow when the head has filled all the buffers that it needs.
    if (kIsShort || !packet_.is_leaving) {
      channel.free_at += network_.links_[channel.link].share({packet_.head, packet_.link_cycles, packet_.flow_cycles},
                                                             channel.free_at);
    } else if (held == span || is_exit) {
      network_.start_flow(packet_);
    }
    // The rest of the packet fits the buffers ahead of the oldest channel.
    if (held == span) network_.release_oldest(packet_);
    if constexpr (kIsShort) network_.leave_buffer(packet_, start);
    if (!is_exit && (kIsShort || channel.queued_flits > 0)) network_.enter_buffer(packet_, channel);
    packet_.head = start + latency;
    packet_.tail = channel.free_at + latency;
  }

  Packet& packet_;
  Network& network_;
};

[[gnu::flatten]] void Network::send(Packet& packet, Coord from, Coord to, Cycle time) {
  const bool is_response = packet.channel_class == kResponseClass;
  Lane& lane =
      lanes_[packet.channel_class].channels.empty() ? open_lane(packet.channel_class) : lanes_[packet.channel_class];
  const std::ptrdiff_t width = channels_per_link(packet.channel_class);
  const auto stretch_of = [&](const Leg& leg) {
    Channel* first = &lane.channels[places_[topology_.index_of(leg.from)][leg.port] * width];
    return Packet::Stretch{first, first + leg.hops * width};
  };
  const auto [first_leg, second_leg] = topology_.route(from, to);
  packet.stretch = stretch_of({from, Port::Inject, 1});
  packet.later[0] = stretch_of({to, Port::Eject, 1});
  packet.later[1] = stretch_of(second_leg);
  packet.stretches_left = 1 + (second_leg.hops > 0);
  packet.later[packet.stretches_left] = stretch_of(first_leg);
  packet.stretches_left += first_leg.hops > 0;

  packet.network = this;
  packet.rank = 0;
  packet.link_cycles = link_cycles_for(packet.flits);
  packet.flow_cycles = std::max(packet.link_cycles, packet.source_cycles);
  packet.closed_up_cycles =
      std::max(packet.link_cycles, is_response ? static_cast<Cycle>(packet.flits * response_cycles_per_flit_) : 0);
  packet.span = (packet.flits + buffer_flits_ - 1) / buffer_flits_;
  packet.head = time;
  packet.tail = 0;
  packet.is_leaving = true;
  if (packet.span == 1) {
    packet.action = is_response ? Head<true, true>::set_out : Head<true, false>::set_out;
  } else {
    packet.action = is_response ? Head<false, true>::set_out : Head<false, false>::set_out;
  }
  packet.action(packet);
}

const std::vector<int>& Network::tree_of(Coord from, std::span<const Coord> receivers) {
  Multicaster& sender = multicasters_[topology_.index_of(from)];
  if (std::ranges::equal(sender.receivers, receivers)) return sender.tree;
  sender.receivers.assign(receivers.begin(), receivers.end());
  sender.tree = {topology_.link_of(from, Port::Inject)};
  sender.depth = 0;
  for (const Coord receiver : receivers) {
    for (const Leg& leg : topology_.route(from, receiver)) {
      for (int hop = 0; hop < leg.hops; ++hop) sender.tree.push_back(topology_.link_of(leg.from, leg.port, hop));
    }
    sender.tree.push_back(topology_.link_of(receiver, Port::Eject));
    sender.depth = std::max(sender.depth, topology_.hops(from, receiver));
  }
  std::ranges::sort(sender.tree);
  sender.tree.erase(std::ranges::unique(sender.tree).begin(), sender.tree.end());
  return sender.tree;
}

Network::Broadcast Network::multicast(Coord from, std::span<const Coord> receivers, int flits, bool keeps_tree) {
  const std::vector<int>& tree = tree_of(from, receivers);
  Multicaster& sender = multicasters_[topology_.index_of(from)];
  Cycle head = calendar_.now();
  for (const int link : tree) head = std::max(head, trees_free_at_[link]);
  // The request for the tree travels to its farthest leaf, and the grant comes back.
  if (!std::exchange(sender.keeps_tree, keeps_tree)) head += 2 * hop_cycles_ * sender.depth;

  const Cycle cycles = link_cycles_for(flits);
  Cycle tail = head;
  for (const int index : tree) {
    Link& link = links_[index];
    link.busy_until = std::max(link.busy_until, head) + cycles;
    link.busy += cycles;
    tail = std::max(tail, std::min(link.busy_until, head + kMostSharers * cycles));
  }
  for (const int link : tree) trees_free_at_[link] = tail;
  return {head, tail};
}

Cycle Network::gather(Coord router, int count, Cycle first, Cycle last) {
  Link& link = links_[topology_.link_of(router, Port::Eject)];
  link.busy_until = std::max(link.busy_until, calendar_.now()) + count;
  link.busy += count;
  Cycle& until = multicasters_[topology_.index_of(router)].acks_until;
  until = std::max(until, first) + count;
  return std::max(until, last);
}

void Network::take_usage(std::vector<LinkUsage>& usage) {
  for_each_link(topology_, [&](Coord router, Port port) {
    const Cycle busy = std::exchange(links_[topology_.link_of(router, port)].busy, 0);
    if (busy != 0) usage.push_back({noc_, router, port, busy});
  });
  for (Multicaster& sender : multicasters_) sender.keeps_tree = false;
}

}  // namespace tilesim
