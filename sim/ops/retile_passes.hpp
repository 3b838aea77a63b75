// The passes through Dst that turn a window of a source into a window of the output (kernels/builtin/args/retile.h).
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/builtin/args/retile.h"

namespace tilesim {

// How the output's rows, or its columns, follow from the source's.
struct Travel {
  // The source's index at the output's index 0, which need not exist. The others follow it, or precede it if mirrored.
  std::int64_t origin = 0;
  bool mirrored = false;

  std::int64_t origin_tile() const;
  // How many rows or columns of the window's first tile are not wanted; if mirrored, of its last.
  std::int64_t shift() const;
  bool moves_within_tiles() const { return mirrored || shift() != 0; }
};

struct RetileRecipe {
  std::vector<args::RetilePass> passes;
  std::int64_t window_tiles = 0;  // the most that any pass reads or writes
};

// For one matrix moved as a whole, or with the same values in another layout.
RetileRecipe shifting_recipe(const args::Windows& source, const args::Windows& output, const Travel& rows,
                             const Travel& columns);

// For tiled windows of different widths that hold the same values in the same order.
RetileRecipe regrouping_recipe(const args::Windows& source, const args::Windows& output);

}  // namespace tilesim
