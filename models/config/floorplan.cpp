#include "models/config/floorplan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

constexpr std::size_t kLargestSide = 64;

bool contains(const std::vector<int>& values, int value) { return std::ranges::find(values, value) != values.end(); }

bool has_core(const Floorplan& plan, Coord router) {
  return contains(plan.tensix_x, router.x) && contains(plan.tensix_y, router.y);
}

void check_axis(const char* key, const std::vector<int>& places, int routers) {
  if (std::set(places.begin(), places.end()).size() != places.size()) throw bad_input("'{}' lists a place twice", key);
  for (const int place : places) {
    if (place >= routers) {
      throw bad_input("'{}' lists {}, but floorplan.routers has only 0 to {} on that axis", key, place, routers - 1);
    }
  }
}

}  // namespace

Floorplan generate_floorplan(Coord grid, int banks) {
  const int rows = std::max(grid.y, std::min<int>(kLargestSide, (banks + 1) / 2));
  const int dram_columns = std::max(std::min(banks, 2), static_cast<int>(ceil_div(banks, rows)));
  Floorplan plan;
  plan.routers = {grid.x + dram_columns, rows};
  for (int x = 0, placed = 0; x < plan.routers.x; ++x) {
    if (placed < dram_columns && x == placed * plan.routers.x / dram_columns) {
      ++placed;
    } else {
      plan.tensix_x.push_back(x);
    }
  }
  for (int y = 0; y < grid.y; ++y) plan.tensix_y.push_back(y);
  return plan;
}

void make_room_for_banks(Floorplan& plan, int banks) {
  const auto columns = static_cast<int>(plan.tensix_x.size());
  if (plan.routers.x * plan.routers.y - columns * std::ssize(plan.tensix_y) >= banks) return;
  const Floorplan wider = generate_floorplan({columns, plan.routers.y}, banks);
  for (int& x : plan.fused_x) x = wider.tensix_x[std::ranges::find(plan.tensix_x, x) - plan.tensix_x.begin()];
  plan.routers = wider.routers;
  plan.tensix_x = wider.tensix_x;
}

void place_dram_banks(Floorplan& plan, int banks) {
  // Columns without cores come first: a read's data then leaves along a row of its own.
  std::vector<Coord> free;
  for (const bool core_columns : {false, true}) {
    for (int x = 0; x < plan.routers.x && (!core_columns || std::ssize(free) < banks); ++x) {
      for (int y = 0; y < plan.routers.y; ++y) {
        if (contains(plan.tensix_x, x) == core_columns && !has_core(plan, {x, y})) free.push_back({x, y});
      }
    }
  }
  if (std::ssize(free) < banks) {
    throw bad_input("'dram.banks' is {}, but the floorplan has only {} free routers; enlarge floorplan.routers", banks,
                    free.size());
  }
  // Each further column starts one row lower, so that banks share rows only when they must.
  plan.dram_banks.clear();
  const bool whole_columns = free.size() % plan.routers.y == 0 && !contains(plan.tensix_x, free.back().x);
  for (int bank = 0; bank < banks; ++bank) {
    const std::size_t index = bank * free.size() / banks;
    Coord place = free[index];
    if (whole_columns) place.y = (place.y + static_cast<int>(index) / plan.routers.y) % plan.routers.y;
    plan.dram_banks.push_back(place);
  }
}

void check_fused_lines(const Floorplan& plan) {
  const auto check = [](char axis, const std::vector<int>& fused, const std::vector<int>& with_cores) {
    for (const int place : fused) {
      if (contains(with_cores, place)) continue;
      throw bad_input("'floorplan.fused_{}' lists {}, where there are no cores; choose among {}", axis, place,
                      fmt::join(with_cores, ", "));
    }
  };
  check('x', plan.fused_x, plan.tensix_x);
  check('y', plan.fused_y, plan.tensix_y);
}

void remove_fused_cores(Floorplan& plan) {
  std::erase_if(plan.tensix_x, [&](int x) { return contains(plan.fused_x, x); });
  std::erase_if(plan.tensix_y, [&](int y) { return contains(plan.fused_y, y); });
}

void check_floorplan(const Floorplan& plan) {
  check_axis("floorplan.tensix_x", plan.tensix_x, plan.routers.x);
  check_axis("floorplan.tensix_y", plan.tensix_y, plan.routers.y);
  check_axis("floorplan.fused_x", plan.fused_x, plan.routers.x);
  check_axis("floorplan.fused_y", plan.fused_y, plan.routers.y);
  for (const auto* axis : {&plan.tensix_x, &plan.tensix_y}) {
    if (axis->empty() || axis->size() > kLargestSide || !std::ranges::is_sorted(*axis)) {
      throw bad_input("'floorplan.tensix_{}' must list, in rising order, 1 to {} places that are not fused off",
                      axis == &plan.tensix_x ? 'x' : 'y', kLargestSide);
    }
  }
  if (plan.dram_banks.empty()) throw bad_input("'floorplan.dram_banks' must list at least one bank");
  std::set<Coord> taken;
  for (const Coord bank : plan.dram_banks) {
    const char* fault = bank.x >= plan.routers.x || bank.y >= plan.routers.y ? "lies outside floorplan.routers"
                        : has_core(plan, bank)                               ? "is a Tensix core's"
                        : !taken.insert(bank).second                         ? "is another bank's"
                                                                             : nullptr;
    if (fault) throw bad_input("'floorplan.dram_banks' lists [{}, {}], which {}; move the bank", bank.x, bank.y, fault);
  }
}

}  // namespace tilesim
