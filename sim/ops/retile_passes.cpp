// The packer can lay a tile out as rows at any place, and the unpacker can tilize 32 rows from any place. That moves
// rows across the edges of tiles. Columns move the same way while the tiles are transposed.
#include "sim/ops/retile_passes.hpp"

#include <algorithm>
#include <utility>

#include "kernels/abi/formats.h"
#include "models/interface/units.hpp"

namespace tilesim {
namespace {

using args::TilePlaces;

constexpr std::int32_t kSide = abi::kTileSide;

std::int32_t width_of(const args::Windows& windows) {
  return static_cast<std::int32_t>(windows.groups * windows.across);
}

TilePlaces as_tiles(std::int32_t across) { return {0, across * kSide, kSide, 0}; }
TilePlaces as_rows(std::int32_t across) { return {0, across * kSide, 1, static_cast<std::uint32_t>(across)}; }
TilePlaces places_of(const args::Windows& windows) {
  return windows.tiled ? as_tiles(width_of(windows)) : as_rows(width_of(windows));
}

// Follows a window from pass to pass.
class RecipeWriter {
 public:
  explicit RecipeWriter(const args::Windows& source) { regard_as(source, places_of(source)); }

  // The same memory as another grid of tiles.
  void regard_as(const args::Windows& windows, const TilePlaces& places) {
    down_ = static_cast<std::int32_t>(windows.down);
    across_ = width_of(windows);
    places_ = places;
  }

  void move_to(const TilePlaces& to) {
    add({static_cast<std::uint32_t>(down_), static_cast<std::uint32_t>(across_), std::exchange(places_, to), to,
         std::exchange(transposes_, false)});
  }

  void move_rows(const Travel& travel, std::int32_t kept_tiles) {
    line_up(travel, 1, down_, true);
    down_ = kept_tiles;
  }

  void move_columns(const Travel& travel, std::int32_t kept_tiles) {
    transpose();
    line_up(travel, across_, 1, false);
    across_ = kept_tiles;
    transpose();
  }

  RetileRecipe finish(const args::Windows& output) {
    move_to(places_of(output));
    return std::move(recipe_);
  }

 private:
  void add(const args::RetilePass& pass) {
    recipe_.passes.push_back(pass);
    recipe_.window_tiles = std::max<std::int64_t>(recipe_.window_tiles, std::int64_t{pass.down} * pass.across);
  }

  void transpose() {
    if (places_.pitch != 0) move_to(as_tiles(across_));
    transposes_ = true;
  }

  // Lays all the tiles' rows out in one sequence, in which a tile's neighbours below and to the right come
  // `down_step` and `across_step` tiles after it.
  void line_up(const Travel& travel, std::int32_t down_step, std::int32_t across_step, bool goes_down) {
    if (!travel.mirrored) {
      move_to({0, down_step * kSide, across_step * kSide, 1});
    } else if (goes_down) {
      mirror({down_ - 1, -down_step, across_step});
    } else {
      mirror({across_ - 1, down_step, -across_step});
    }
    places_ = {static_cast<std::int32_t>(travel.shift()), down_step * kSide, across_step * kSide, 1};
  }

  // The packer only counts upwards. So the tiles first go side by side, in the given order. One row of 32 of them is
  // then as good as a tile, whose own rows can be packed into the opposite row of each.
  void mirror(TilePlaces order) {
    const std::int32_t tiles = down_ * across_;
    order.pitch = tiles;
    move_to(order);
    add({kSide,
         static_cast<std::uint32_t>(ceil_div(tiles, kSide)),
         {0, tiles, kSide, 1},
         {kSide - 1, -1, kSide * kSide, kSide},
         false});
  }

  RetileRecipe recipe_;
  std::int32_t down_ = 0, across_ = 0;
  TilePlaces places_{};
  bool transposes_ = false;  // the next pass
};

}  // namespace

std::int64_t Travel::origin_tile() const { return origin >= 0 ? origin / kSide : -ceil_div(-origin, kSide); }

std::int64_t Travel::shift() const {
  const std::int64_t inside = origin - origin_tile() * kSide;
  return mirrored ? kSide - 1 - inside : inside;
}

RetileRecipe shifting_recipe(const args::Windows& source, const args::Windows& output, const Travel& rows,
                             const Travel& columns) {
  RecipeWriter writer(source);
  if (columns.moves_within_tiles()) writer.move_columns(columns, width_of(output));
  if (rows.moves_within_tiles()) writer.move_rows(rows, static_cast<std::int32_t>(output.down));
  return writer.finish(output);
}

RetileRecipe regrouping_recipe(const args::Windows& source, const args::Windows& output) {
  RecipeWriter writer(source);
  writer.move_to(as_rows(width_of(source)));
  writer.regard_as(output, as_rows(width_of(output)));
  return writer.finish(output);
}

}  // namespace tilesim
