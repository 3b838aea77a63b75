#include "models/config/soc_descriptor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/config/schema.hpp"

namespace tilesim {
namespace {

constexpr int kMostRouters = 128;

Coord read_router(const Field& field) {
  Coord router;
  ConfigKey{.target = &router, .highest = kMostRouters - 1}.read(field);
  return router;
}

std::set<Coord> read_routers(const Field* list) {
  std::set<Coord> routers;
  for (const Field& item : items_of(list)) routers.insert(read_router(item));
  return routers;
}

std::string preset_of(const Field& arch) {
  const std::vector<std::string> names{"WORMHOLE_B0", "WORMHOLE", "BLACKHOLE", "GRAYSKULL", "QUASAR"};
  const std::string& name = names[arch.choice(names)];
  if (name.starts_with("WORMHOLE")) return "wormhole_n150";
  if (name == "BLACKHOLE") return "blackhole_p150";
  throw not_modelled("{} is not modelled; name WORMHOLE_B0 or BLACKHOLE to put their cores on this floorplan", name)
      .at(arch.where());
}

struct Lines {
  void add(const std::set<Coord>& routers) {
    for (const Coord router : routers) {
      x.insert(router.x);
      y.insert(router.y);
    }
  }
  std::set<int> x, y;
};

std::set<int> without(std::set<int> all, const std::set<int>& some) {
  std::erase_if(all, [&](int place) { return some.contains(place); });
  return all;
}

// Cores stand at every crossing of their columns and rows, and are fused off a whole line at a time.
std::string describe_cores(const Field& file) {
  const Field& listed = file.at("functional_workers");
  const std::set<Coord> harvested = read_routers(file.find("harvested_workers"));
  std::set<Coord> cores = read_routers(&listed);
  std::erase_if(cores, [&](Coord router) { return harvested.contains(router); });
  if (cores.empty()) throw listed.mismatch("a list of at least one working core");
  Lines working;
  working.add(cores);
  for (const int x : working.x) {
    for (const int y : working.y) {
      if (cores.contains({x, y})) continue;
      throw not_modelled(
          "'functional_workers' has cores in column {0} and in row {1}, but none at {0}-{1}; only whole rows and "
          "columns are modelled",
          x, y)
          .at(listed.where());
    }
  }
  Lines all = working;
  all.add(harvested);
  return fmt::format(
      "floorplan.tensix_x: [{}], floorplan.tensix_y: [{}], floorplan.fused_x: [{}], floorplan.fused_y: [{}]",
      fmt::join(all.x, ","), fmt::join(all.y, ","), fmt::join(without(all.x, working.x), ","),
      fmt::join(without(all.y, working.y), ","));
}

const Field& item_at(const Field& list, const Field& index) {
  if (list.items().empty()) throw list.mismatch("a list of at least one router");
  return list.items()[index.integer(0, std::ssize(list.items()) - 1)];
}

// A bank is one of tt-metal's views of a channel or, in a file without views, a whole channel.
std::string describe_banks(const Field& file) {
  const Field& channels = file.at("dram");
  std::vector<std::string> banks;
  const auto add = [&](const Field& router) {
    banks.push_back(fmt::format("{}x{}", read_router(router).x, read_router(router).y));
  };
  for (const Field& view : items_of(file.find("dram_views"))) {
    // Newer files name an endpoint for each NoC.
    const Field& endpoint = view.at("worker_endpoint");
    add(item_at(item_at(channels, view.at("channel")),
                endpoint.is_list() && !endpoint.items().empty() ? endpoint.items()[0] : endpoint));
  }
  const bool has_views = !banks.empty();
  for (const Field& channel : channels.items()) {
    if (!has_views) add(channel.is_list() && !channel.items().empty() ? channel.items()[0] : channel);
  }
  const Field& size = file.at(has_views && file.find("dram_view_size") ? "dram_view_size" : "dram_bank_size");
  return fmt::format("floorplan.dram_banks: [{}], dram.bank_bytes: {}", fmt::join(banks, ","), size.integer());
}

}  // namespace

bool is_soc_descriptor(const Field& file) { return file.find("arch_name") || file.find("functional_workers"); }

SocDescriptor read_soc_descriptor(const Field& file) {
  const std::string preset = preset_of(file.at("arch_name"));
  const Field& grid = file.at("grid");
  const std::string keys =
      fmt::format("{{floorplan.routers: {}x{}, {}, {}, l1.bytes: {}}}", grid.at("x_size").integer(1, kMostRouters),
                  grid.at("y_size").integer(1, kMostRouters), describe_cores(file), describe_banks(file),
                  file.at("worker_l1_size").integer());
  return {preset, Field::parse(keys, file.where().file)};
}

}  // namespace tilesim
