// A chip as the models read it. schema.cpp gives each field's key, unit, range and meaning; configs/ its value.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/abi/sfpu.h"
#include "models/interface/units.hpp"

namespace tilesim {

// Where things sit on the NoC, in NoC 0's coordinates, with everything that a config leaves open filled in.
struct Floorplan {
  Coord routers;              // columns and rows
  std::vector<int> tensix_x;  // of the working columns, in logical order
  std::vector<int> tensix_y;  // of the working rows
  std::vector<Coord> dram_banks;

  Coord router_of(Coord core) const { return {tensix_x[core.x], tensix_y[core.y]}; }
};

struct L1Config {
  std::int64_t bytes = 0;
  std::int64_t reserved_bytes = 0;
};

struct DramConfig {
  std::int64_t banks = 0;
  std::int64_t bank_bytes = 0;
  std::int64_t read_alignment = 0;
  double bank_gbps = 0;
};

struct NocConfig {
  std::int64_t flit_bytes = 0;
  std::int64_t max_packet_bytes = 0;
};

struct UnpackConfig {
  double bytes_per_cycle = 0;
};

struct MathConfig {
  std::int64_t dst_tiles = 0;  // of 16-bit values, both halves
  double product_cycles = 0;   // per fidelity phase
};

struct PackConfig {
  double bytes_per_cycle = 0;
};

struct ChipConfig {
  std::string name;
  std::string arch;  // "wormhole" or "blackhole"
  double clock_mhz = 0;
  Coord compute_grid;  // columns and rows that programs may use
  Floorplan floorplan;
  L1Config l1;
  DramConfig dram;
  NocConfig noc;
  UnpackConfig unpack;
  MathConfig math;
  PackConfig pack;

  int cores() const { return compute_grid.x * compute_grid.y; }
  // Tiles that a kernel may use between acquire and release.
  int dst_capacity(bool fp32_dest, bool full_sync = false) const {
    return static_cast<int>(math.dst_tiles) / (fp32_dest ? 2 : 1) / (full_sync ? 1 : 2);
  }
};

}  // namespace tilesim
