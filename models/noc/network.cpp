#include "models/noc/network.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {
namespace {

constexpr int kPorts = kCountOf<Port>;
// On each link: a pair for each side of the date line.
constexpr int kChannelsPerClass = 4;
// Channels that can stream over a link at once: requests, responses and a multicast.
constexpr Cycle kMostSharers = 3;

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
      links_(topology_.router_count() * kPorts),
      channel_memory_(links_.size() * kChannelsPerClass * kClasses * (sizeof(Channel) + sizeof(void*)),
                      SparseMemory::Pages::Small),
      channels_(reinterpret_cast<Channel*>(channel_memory_.bytes().data())),
      last_queued_(reinterpret_cast<Packet**>(channels_ + links_.size() * kChannelsPerClass * kClasses)),
      multicasters_(topology_.router_count()) {
  for (int index = 0; index < std::ssize(links_); ++index) {
    const Coord from = topology_.router_at(index / kPorts);
    const auto port = static_cast<Port>(index % kPorts);
    const Coord to = topology_.neighbour(from, port);
    const bool wraps = port == Port::East || port == Port::South ? to < from : from < to;
    links_[index] = {.onward = topology_.index_of(to) * kPorts,
                     .straight = link_of(to, port),
                     .latency = static_cast<std::int32_t>(port < Port::Inject ? hop_cycles_ : port_cycles_),
                     .crossing = wraps ? 2 * static_cast<std::int32_t>(links_.size()) : 0};
  }
}

int Network::link_of(Coord router, Port port) const {
  return topology_.index_of(router) * kPorts + static_cast<int>(port);
}

std::int32_t Network::link_cycles_for(int flits) const {
  return static_cast<std::int32_t>(flits * cycles_per_flit_ + 0.5);  // NOLINT(bugprone-incorrect-roundings): positive
}

// Points the head at the link after this one.
inline void Network::steer(Packet& packet, const Link& link) const {
  if (packet.hops_left > 0) {
    --packet.hops_left;
    packet.link = link.straight;
    packet.channel_base += link.crossing;
    return;
  }
  const Leg leg = packet.legs[packet.next_leg++];
  packet.link = link.onward + static_cast<int>(leg.port);
  packet.hops_left = leg.hops - 1;
  packet.may_use_buddy = packet.channel_class == kResponseClass && leg.port != Port::Eject;
  packet.channel_base = packet.channel_class * kChannelsPerClass * static_cast<int>(links_.size());
}

// When the tail has passed a channel this many hops behind the head: a stall reaches back through full buffers.
inline Cycle Network::tail_at(const Packet& packet, const Channel& channel, int behind) const {
  return std::max(channel.free_at, packet.newest->free_at - behind * slack_flits_);
}

// Books the packet's flits on the channel's link, once it is known when they flow. Returns how much later that makes
// the tail, because the link's other channels are busy too.
inline Cycle Network::share_link(const Packet& packet, const Channel& channel, Cycle tail) {
  Link& link = links_[channel.link];
  link.busy_until = std::max(link.busy_until, std::min(tail - packet.flow_cycles, packet.head)) + packet.link_cycles;
  link.busy += packet.link_cycles;
  // Flits of different channels take turns, so a short packet does not wait for the whole of a long one.
  return std::clamp<Cycle>(link.busy_until - tail, 0, (kMostSharers - 1) * packet.link_cycles);
}

// The packet is the holder from here on, though it takes the link only when its turn comes.
inline void Network::grant(Packet& packet, Channel& channel) {
  channel.ahead = &channel;
  packet.granted = &channel;
  packet.head = std::max({packet.head, channel.free_at, calendar_.now()});
  packet.action = turn_comes;
  calendar_.schedule(packet, packet.head);
}

inline void Network::release_oldest(Packet& packet) {
  Channel& channel = *packet.oldest;
  const Cycle tail = tail_at(packet, channel, --packet.held);
  packet.oldest = channel.ahead;
  channel.ahead = nullptr;
  channel.free_at = tail;
  if (std::exchange(packet.is_leaving, false)) listener_.sent(packet, std::max(tail, calendar_.now()));
  Channel& queue = channel.is_buddy ? (&channel)[-1] : channel;
  if (Packet* last = queue.last_waiter) {
    Packet& first = *last->next_waiter;
    last->next_waiter = first.next_waiter;
    if (&first == last) queue.last_waiter = nullptr;
    grant(first, channel);
  }
}

void Network::drain(Packet& packet, Cycle time) {
  Channel& exit = *packet.newest;
  exit.free_at = std::max(exit.free_at, time - port_cycles_);
  while (packet.held > 0) release_oldest(packet);
  listener_.arrived(packet);
}

// The body flows over all the links that the packet holds at once, so the busiest of them sets its pace.
void Network::start_flow(Packet& packet) {
  Cycle delay = 0;
  Channel* channel = packet.oldest;
  for (int behind = packet.held; behind-- > 0; channel = channel->ahead) {
    delay = std::max(delay, share_link(packet, *channel, tail_at(packet, *channel, behind)));
  }
  packet.newest->free_at += delay;
  packet.is_flowing = true;
}

// Short packets share buffers. They, and a long one behind them, leave in the order in which they came.
void Network::move_through_buffer(Packet& packet, Channel& channel, Cycle start, bool leaves_network) {
  if (Channel* left = std::exchange(packet.queued_in, nullptr)) {
    left->queued_flits -= packet.flits;
    if (last_queued(*left) == &packet) last_queued(*left) = nullptr;
    if (Packet* follower = std::exchange(packet.follower, nullptr)) {
      follower->has_leader = false;
      follower->head = std::max({follower->head, start + packet.flits, calendar_.now()});
      if (std::exchange(follower->waits_for_leader, false)) calendar_.schedule(*follower, follower->head);
    }
  }
  if (leaves_network) return;
  if (Packet* leader = std::exchange(last_queued(channel), packet.span == 1 ? &packet : nullptr)) {
    leader->follower = &packet;
    packet.has_leader = true;
  }
  if (packet.span > 1) return;
  packet.queued_in = &channel;
  if ((channel.queued_flits += packet.flits) <= buffer_flits_) release_oldest(packet);
}

// Returns whether the head goes on to another link.
[[gnu::always_inline]] inline bool Network::claim(Packet& packet, Channel& channel) {
  const Link& link = links_[packet.link];
  const bool is_exit = packet.next_leg == std::ssize(packet.legs);
  const Cycle start = std::max(packet.head, channel.free_at);
  channel.link = packet.link;
  // A slow source sets the pace only until the packet waits, and its flits close up in the buffers.
  channel.ahead = &channel;
  channel.free_at = std::max(start + (packet.tail == 0 ? packet.flow_cycles : packet.closed_up_cycles), packet.tail);
  (packet.held++ == 0 ? packet.oldest : packet.newest->ahead) = &channel;
  packet.newest = &channel;
  if (packet.is_flowing) {
    channel.free_at += share_link(packet, channel, channel.free_at);
  } else if (packet.held > packet.span || is_exit) {
    start_flow(packet);
  }
  // The rest of the packet fits the buffers ahead of the oldest channel.
  if (packet.held > packet.span) release_oldest(packet);
  if (packet.span == 1 || channel.queued_flits > 0) move_through_buffer(packet, channel, start, is_exit);
  packet.head = start + link.latency;
  packet.tail = channel.free_at + link.latency;
  if (!is_exit) return steer(packet, link), true;
  if (const Cycle drained = listener_.arriving(packet, packet.head, packet.tail); drained != kNever)
    drain(packet, drained);
  return false;
}

// The channel that the packet may claim at once; null if it has to wait for one.
[[gnu::always_inline]] inline Channel* Network::request(Packet& packet) {
  Channel* const pair = &channels_[packet.channel_base + 2 * packet.link];
  const auto free_from = [&](const Channel& channel) {
    return channel.ahead ? kNever : std::max(channel.free_at, packet.head);
  };
  const bool takes_buddy = packet.may_use_buddy && free_from(pair[1]) < free_from(pair[0]);
  Channel& channel = pair[takes_buddy];
  channel.is_buddy = takes_buddy;
  const Cycle start = free_from(channel);
  if (start == packet.head) return &channel;
  if (start == kNever) {
    Packet* last = std::exchange(pair->last_waiter, &packet);
    packet.next_waiter = last ? std::exchange(last->next_waiter, &packet) : &packet;
  } else {
    grant(packet, channel);
  }
  return nullptr;
}

// A head that finds its way free goes on without an event for each hop, but for only half the time that the packet
// takes to pass: what it overtakes by that would have met it anyway.
void Network::advance(Packet& packet, Channel* channel) {
  const Cycle horizon = calendar_.now() + packet.flow_cycles / 2;
  while (channel || (channel = request(packet))) {
    if (!claim(packet, *std::exchange(channel, nullptr))) return;
    if (packet.head > horizon || packet.has_leader) return calendar_.schedule(packet, packet.head);
  }
}

void Network::turn_comes(Event& event) {
  auto& packet = static_cast<Packet&>(event);
  packet.action = head_arrives;
  packet.network->advance(packet, packet.granted);
}

void Network::head_arrives(Event& event) {
  auto& packet = static_cast<Packet&>(event);
  if (packet.has_leader) [[unlikely]] {
    packet.waits_for_leader = true;
  } else {
    packet.network->advance(packet, nullptr);
  }
}

void Network::send(Packet& packet, Coord from, Coord to, Cycle time) {
  packet.network = this;
  packet.action = head_arrives;
  packet.rank = 0;
  packet.link_cycles = link_cycles_for(packet.flits);
  packet.link = link_of(from, Port::Inject);
  packet.channel_base = packet.channel_class * kChannelsPerClass * static_cast<int>(links_.size());
  packet.hops_left = 0;
  packet.legs = {topology_.first_leg(from, to), topology_.second_leg(from, to), Leg{Port::Eject, 1}};
  if (packet.legs[1].hops == 0) std::swap(packet.legs[0], packet.legs[1]);
  packet.next_leg = (packet.legs[0].hops == 0) + (packet.legs[1].hops == 0);
  packet.flow_cycles = std::max<Cycle>(packet.link_cycles, packet.source_cycles);
  packet.closed_up_cycles =
      packet.channel_class == kResponseClass
          ? std::max(packet.link_cycles, static_cast<std::int32_t>(packet.flits * response_cycles_per_flit_))
          : packet.link_cycles;
  packet.span = (packet.flits + buffer_flits_ - 1) / buffer_flits_;
  packet.head = time;
  packet.tail = 0;
  packet.may_use_buddy = false;
  packet.is_leaving = true;
  packet.is_flowing = packet.span == 1;
  advance(packet, nullptr);
}

const std::vector<int>& Network::tree_of(Coord from, std::span<const Coord> receivers) {
  Multicaster& sender = multicasters_[topology_.index_of(from)];
  if (std::ranges::equal(sender.receivers, receivers)) return sender.tree;
  sender.receivers.assign(receivers.begin(), receivers.end());
  sender.tree = {link_of(from, Port::Inject)};
  sender.depth = 0;
  for (const Coord receiver : receivers) {
    Coord router = from;
    for (const Leg leg : {topology_.first_leg(from, receiver), topology_.second_leg(from, receiver)}) {
      for (int hop = 0; hop < leg.hops; ++hop, router = topology_.neighbour(router, leg.port)) {
        sender.tree.push_back(link_of(router, leg.port));
      }
    }
    sender.tree.push_back(link_of(receiver, Port::Eject));
    sender.depth = std::max(sender.depth, topology_.hops(from, receiver));
  }
  std::ranges::sort(sender.tree);
  sender.tree.erase(std::ranges::unique(sender.tree).begin(), sender.tree.end());
  return sender.tree;
}

Network::Broadcast Network::multicast(Coord from, std::span<const Coord> receivers, int flits, bool keeps_tree) {
  const std::vector<int>& tree = tree_of(from, receivers);
  Multicaster& sender = multicasters_[topology_.index_of(from)];
  Channel* channels = channels_ + links_.size() * kChannelsPerClass * kMulticastClass;
  Cycle head = calendar_.now();
  for (const int link : tree) head = std::max(head, channels[link].free_at);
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
  for (const int link : tree) channels[link].free_at = tail;
  return {head, tail};
}

Cycle Network::gather(Coord router, int count, Cycle first, Cycle last) {
  Link& link = links_[link_of(router, Port::Eject)];
  link.busy_until = std::max(link.busy_until, calendar_.now()) + count;
  link.busy += count;
  Cycle& until = multicasters_[topology_.index_of(router)].acks_until;
  until = std::max(until, first) + count;
  return std::max(until, last);
}

void Network::take_usage(std::vector<LinkUsage>& usage) {
  for (int index = 0; index < std::ssize(links_); ++index) {
    if (const Cycle busy = std::exchange(links_[index].busy, 0)) {
      usage.push_back({noc_, topology_.router_at(index / kPorts), static_cast<Port>(index % kPorts), busy});
    }
  }
  for (Multicaster& sender : multicasters_) sender.keeps_tree = false;
}

}  // namespace tilesim
