// One NoC's links against hand-computed cycles: a hop takes 9, a port 5, and a link moves a flit a cycle.
#include "models/noc/network.hpp"

#include <gtest/gtest.h>

#include <deque>
#include <random>

#include "models/config/load_config.hpp"

namespace tilesim {
namespace {

struct Probe : Packet {
  Cycle sent = -1;
  Cycle tail_in = -1;
  Cycle held_until = 0;  // by a slow target
};

class Bench final : public PacketListener {
 public:
  explicit Bench(int noc = 0, const char* topology = "torus")
      : network(load_config(kDefaultPreset, {{"noc.link_efficiency", "1"}, {"noc.topology", topology}}), noc, calendar,
                *this) {}

  Probe& send(Coord from, Coord to, int flits, int channel_class = 1, Cycle held_until = 0) {
    Probe& probe = probes.emplace_back();
    probe.flits = flits;
    probe.held_until = held_until;
    probe.channel_class = channel_class;
    network.send(probe, from, to, calendar.now());
    return probe;
  }
  void run() { calendar.run_until(kNever); }
  Cycle lone(Coord from, Coord to, int flits) {
    const Probe& probe = send(from, to, flits);
    run();
    return probe.tail_in;
  }

  void sent(Packet& packet, Cycle time) override { static_cast<Probe&>(packet).sent = time; }
  Cycle arriving(Packet& packet, Cycle /*head*/, Cycle tail) override {
    auto& probe = static_cast<Probe&>(packet);
    return probe.tail_in = std::max(tail, probe.held_until);
  }
  void arrived(Packet& /*packet*/) override { ++arrivals; }

  Calendar calendar;
  Network network;
  std::deque<Probe> probes;
  int arrivals = 0;
};

TEST(Network, EachNocGoesOneWayRoundTheTorus) {
  EXPECT_EQ(Bench(0).lone({1, 1}, {3, 2}, 65), 5 + 3 * 9 + 5 + 65);
  EXPECT_EQ(Bench(0).lone({3, 2}, {1, 1}, 65), 5 + (8 + 11) * 9 + 5 + 65);
  EXPECT_EQ(Bench(1).lone({3, 2}, {1, 1}, 1), 5 + 3 * 9 + 5 + 1);
  EXPECT_EQ(Bench(1).lone({4, 4}, {4, 4}, 9), 5 + 5 + 9);
  EXPECT_EQ(Bench(0, "mesh").lone({3, 2}, {1, 1}, 65), 5 + 3 * 9 + 5 + 65);
}

TEST(Network, PacketsOfOneChannelQueueForALink) {
  Bench bench;
  const Probe &near = bench.send({2, 1}, {4, 1}, 100), &far = bench.send({1, 1}, {3, 1}, 100),
              &apart = bench.send({1, 2}, {3, 2}, 100);
  bench.run();
  EXPECT_EQ(near.tail_in, 5 + 2 * 9 + 5 + 100);
  EXPECT_EQ(apart.tail_in, near.tail_in);
  // It gets the link from (2, 1) when the first tail has passed, at 105.
  EXPECT_EQ(far.tail_in, 105 + 9 + 5 + 100);
}

TEST(Network, ChannelsShareALinksBandwidth) {
  Bench bench;
  for (int i = 0; i < 50; ++i) {
    bench.send({1, 1}, {4, 1}, 100, 0);
    bench.send({2, 1}, {6, 1}, 100, 1);
  }
  bench.run();
  EXPECT_NEAR(std::max(bench.probes[98].tail_in, bench.probes[99].tail_in), 100 * 100, 150);
}

TEST(Network, ABlockedPacketHoldsTheLinksBehindIt) {
  Bench bench;
  const Probe& blocked = bench.send({1, 1}, {4, 1}, 129, 1, 1000);
  const Probe& bystander = bench.send({0, 1}, {2, 1}, 65);
  bench.run();
  // The tail is off the link from (1, 1) three buffers before it is off the last, at 995.
  EXPECT_EQ(blocked.sent, 995 - 4 * 9);
  EXPECT_EQ(bystander.tail_in, 995 - 3 * 9 + 9 + 5 + 65);
}

TEST(Network, ShortPacketsStreamAtAFlitACycle) {
  Bench bench;
  for (int i = 0; i < 100; ++i) bench.send({1, 1}, {7, 1}, 3);
  bench.run();
  EXPECT_NEAR(bench.probes.back().tail_in, 5 + 6 * 9 + 5 + 300, 30);
}

TEST(Network, AMulticastReservesItsTreeUnlessLinked) {
  Bench bench;
  const std::vector<Coord> receivers{{2, 1}, {2, 2}, {3, 2}};
  const auto first = bench.network.multicast({1, 1}, receivers, 10, true);
  EXPECT_EQ(first.head, 2 * 3 * 9);
  const auto linked = bench.network.multicast({1, 1}, receivers, 10, false);
  EXPECT_EQ(linked.head, first.tail);
  EXPECT_EQ(bench.network.multicast({1, 1}, receivers, 10, false).head, linked.tail + 2 * 3 * 9);
}

TEST(Network, RandomTrafficAllArrivesAndKeepsItsOrder) {
  std::mt19937 random(7);
  for (const int noc : {0, 1}) {
    Bench bench(noc);
    const auto router = [&] { return Coord{static_cast<int>(random() % 10), static_cast<int>(random() % 12)}; };
    for (int flow = 0; flow < 1500; ++flow) {
      const Coord from = router(), to = router();
      const int channel_class = flow % 2 == 0 ? 1 : Network::kResponseClass;
      for (int i = 0; i < 2; ++i)
        bench.send(from, to, 1 + static_cast<int>(random() % (random() % 2 ? 16 : 257)), channel_class);
    }
    bench.run();
    ASSERT_EQ(bench.arrivals, 3000);
    for (std::size_t i = 0; i < bench.probes.size(); i += 4)
      ASSERT_LT(bench.probes[i].tail_in, bench.probes[i + 1].tail_in);
  }
}

}  // namespace
}  // namespace tilesim
