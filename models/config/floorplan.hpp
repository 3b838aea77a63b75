// Making and checking floorplans.
#pragma once

#include "models/config/chip_config.hpp"

namespace tilesim {

// Cores in blocks of columns, parted by columns for DRAM as on Wormhole and Blackhole. The banks are left unplaced.
Floorplan generate_floorplan(Coord grid, int banks);

// If the routers without a core are too few, moves the columns of cores apart as a generated floorplan would.
void make_room_for_banks(Floorplan& plan, int banks);

// Spreads the banks evenly over the routers that have no core.
void place_dram_banks(Floorplan& plan, int banks);

// Throws if a row or column that is to be fused off has no cores.
void check_fused_lines(const Floorplan& plan);

// Drops fused-off rows and columns from the working ones.
void remove_fused_cores(Floorplan& plan);

// Throws, naming the key, if something lies off the NoC or two things share a router.
void check_floorplan(const Floorplan& plan);

}  // namespace tilesim
