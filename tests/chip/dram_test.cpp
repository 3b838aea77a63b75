// A DRAM bank behind its socket, against hand-computed times.
#include <gtest/gtest.h>

#include "models/config/load_config.hpp"
#include "models/dram/dram_bank.hpp"
#include "models/dram/dram_port.hpp"

namespace tilesim {
namespace {

// At 1 GHz and 16 GB/s, 1600 bytes take 100 cycles, and 125 with refresh.
class Dram : public testing::Test {
 protected:
  Dram() {
    port.socket.bind(bank.target());
    scheduler.run();
    port.map_memory();
  }

  const ChipConfig config = load_config(kDefaultPreset, {{"dram.bank_gbps", "16"},
                                                         {"dram.efficiency", "0.8"},
                                                         {"dram.read_latency_ns", "200"},
                                                         {"dram.write_latency_ns", "50"},
                                                         {"dram.turnaround_ns", "10"},
                                                         {"dram.write_buffer_bytes", "320"},
                                                         {"dram.bank_bytes", "65536"}});
  SimulationContext context;
  Scheduler scheduler{"scheduler", config.clock_mhz};
  DramBank bank{"bank", config.dram};
  std::vector<DeferredDram*> deferred;
  DramPort port{"port", config, scheduler, 0, deferred};
};

TEST_F(Dram, ReadsStreamAfterTheLatencyAndQueue) {
  const NocNode::Supply first = port.time_read(0, 1600, 1000);
  EXPECT_EQ(first.first, 1200);
  EXPECT_EQ(first.cycles, 100);
  EXPECT_EQ(port.time_read(0, 1600, 1000).first, 1200 + 125);
  EXPECT_EQ(port.time_read(0, 1600, 5000).first, 5200);
  EXPECT_EQ(port.take_usage().bytes_read, 4800);
}

TEST_F(Dram, AWriteHoldsUpTheNetworkAndTurnsTheBusRound) {
  port.time_read(0, 1600, 1000);
  const NocNode::Intake write = port.time_write(0, 1600, 1000, 1050);
  EXPECT_EQ(write.stored, 1125 + 10 + 100 + 50);
  EXPECT_EQ(write.drained, 1125 + 10 + 100 - 20);
}

TEST_F(Dram, RefusesWhatLiesOutsideIt) { EXPECT_THROW(port.time_read(65000, 1600, 0), Error); }

}  // namespace
}  // namespace tilesim
