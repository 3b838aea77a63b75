#include "models/config/load_config.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <map>

#include "models/config/floorplan.hpp"
#include "models/config/schema.hpp"
#include "models/config/soc_descriptor.hpp"
#include "models/interface/embedded_file.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxExtends = 16;
constexpr int kFormatVersion = 1;
constexpr std::int64_t kBufferAlignment = 64;

// Applies layers of keys, each over the last, and after each brings the keys that depend on others back in line.
class Loader {
 public:
  Loader() : keys_(config_keys(config_)) {}

  void load(const std::string& name, const fs::path& folder, const SourceLine& named_at, int depth) {
    if (depth > kMaxExtends) throw bad_input("'extends: {}' leads round in a circle", name).at(named_at);
    std::vector<std::string> presets;
    for (const EmbeddedFile& preset : embedded_presets()) {
      const std::string stem = fs::path(preset.name).stem();
      if (name == stem) return load_preset(preset, depth);
      if (preset.bytes.find("\nextends:") != std::string_view::npos) presets.push_back(stem);
    }
    const fs::path path = folder / name;
    if (std::error_code ignored; !fs::exists(path, ignored)) {
      throw bad_input("'{}' is neither a preset nor a file; {}", name, suggest(name, presets)).at(named_at);
    }
    const Field file = Field::load_file(path);
    if (is_soc_descriptor(file)) {
      const SocDescriptor soc = read_soc_descriptor(file);
      load(soc.preset, {}, file.where(), depth + 1);
      return apply_file(soc.keys);
    }
    const Field* base = file.find("extends");
    load(base ? base->text() : kDefaultPreset, path.parent_path(), base ? base->where() : file.where(), depth + 1);
    apply_file(file);
  }

  void apply_overrides(const ConfigOverrides& overrides) {
    for (const auto& [key, value] : overrides) set(key, Field::parse(value, "--set"));
    settle();
  }

  const ChipConfig& config() const { return config_; }

 private:
  void load_preset(const EmbeddedFile& preset, int depth) {
    const Field file = Field::parse(std::string(preset.bytes), std::string(preset.name));
    if (const Field* base = file.find("extends")) load(fs::path(base->text()).stem(), {}, base->where(), depth + 1);
    apply_file(file);
  }

  void apply_file(const Field& file) {
    for (const Field& entry : file.entries()) {
      if (entry.key() == "version") {
        entry.integer(1, kFormatVersion);
      } else if (entry.key() != "extends" && entry.key() != "name") {
        set(entry.key(), entry);
      }
    }
    // A fragment that presets share describes no chip yet.
    if (config_.floorplan.routers.x > 0) settle();
  }

  void set(const std::string& name, const Field& value) try {
    const auto key = std::ranges::find(keys_, name, &ConfigKey::name);
    if (key != keys_.end()) {
      key->read(value.with_key(name));
      given_[name] = value.where();
      return;
    }
    if (!value.is_map() || value.entries().empty()) check_config_key(name);
    if (!value.is_map()) {
      throw bad_input("'{}' is a section; set one of its keys, which 'tilesim config' lists", name);
    }
    for (const Field& entry : value.entries()) set(name + "." + entry.key(), entry);
  } catch (const Error& error) {
    throw error.at(value.where());
  }

  bool given(const char* key) const { return given_.contains(key); }

  void settle() {
    try {
      settle_floorplan();
      check_sizes();
    } catch (const Error& error) {
      const auto named = std::ranges::find_if(given_, [&](const auto& entry) {
        return std::string_view(error.what()).find(entry.first) != std::string_view::npos;
      });
      throw given_.empty() ? error : error.at((named == given_.end() ? given_.begin() : named)->second);
    }
    given_.clear();
  }

  void settle_floorplan() {
    Floorplan& plan = config_.floorplan;
    const bool drawn = given("floorplan.routers") || given("floorplan.tensix_x") || given("floorplan.tensix_y");
    const bool placed = given("floorplan.dram_banks");
    if (placed && given("dram.banks") && config_.dram.banks != std::ssize(plan.dram_banks)) {
      throw bad_input("'dram.banks' is {}, but floorplan.dram_banks lists {}", config_.dram.banks,
                      plan.dram_banks.size());
    }
    if (placed) config_.dram.banks = std::ssize(plan.dram_banks);
    const int banks = static_cast<int>(config_.dram.banks);

    // Rows that a base has fused off come back when a layer names others.
    if (!given("floorplan.tensix_x")) restore(plan.tensix_x, fused_x_);
    if (!given("floorplan.tensix_y")) restore(plan.tensix_y, fused_y_);
    const bool generated = given("grid") && !drawn;
    if (generated) generate(placed, banks);
    if (given("floorplan.tensix_x") && !given("floorplan.fused_x")) plan.fused_x.clear();
    if (given("floorplan.tensix_y") && !given("floorplan.fused_y")) plan.fused_y.clear();
    if (!drawn) check_fused_lines(plan);
    if (!placed && (generated || banks != std::ssize(plan.dram_banks))) {
      if (!drawn) make_room_for_banks(plan, banks);
      place_dram_banks(plan, banks);
    }
    fused_x_ = plan.fused_x;
    fused_y_ = plan.fused_y;
    remove_fused_cores(plan);
    check_floorplan(plan);

    const Coord grid{static_cast<int>(plan.tensix_x.size()), static_cast<int>(plan.tensix_y.size())};
    if (given("grid") && drawn && config_.grid != grid) {
      throw bad_input("'grid' is {}x{}, but the floorplan has {}x{} working cores; leave 'grid' out", config_.grid.x,
                      config_.grid.y, grid.x, grid.y);
    }
    config_.grid = grid;
    settle_compute_grid(generated || given("floorplan.tensix_x") || given("floorplan.tensix_y"));
  }

  static void restore(std::vector<int>& working, const std::vector<int>& fused) {
    working.insert(working.end(), fused.begin(), fused.end());
    std::ranges::sort(working);
  }

  void generate(bool placed, int banks) {
    Floorplan plan = generate_floorplan(config_.grid, banks);
    if (placed) plan.dram_banks = config_.floorplan.dram_banks;
    if (given("floorplan.fused_x")) plan.fused_x = config_.floorplan.fused_x;
    if (given("floorplan.fused_y")) plan.fused_y = config_.floorplan.fused_y;
    config_.floorplan = std::move(plan);
  }

  void settle_compute_grid(bool new_grid) {
    const Coord grid = config_.grid;
    Coord& used = config_.compute_grid;
    if (!given("compute_grid")) used = new_grid ? grid : Coord{std::min(used.x, grid.x), std::min(used.y, grid.y)};
    if (used.x > grid.x || used.y > grid.y) {
      throw bad_input(
          "'compute_grid' is {0}x{1}, but the chip has {2}x{3} working cores; to grow the chip, set "
          "grid={0}x{1} instead",
          used.x, used.y, grid.x, grid.y);
    }
  }

  void check_sizes() const {
    const auto require = [](bool holds, const char* message) {
      if (!holds) throw bad_input("{}", message);
    };
    require(config_.l1.reserved_bytes < config_.l1.bytes, "'l1.bytes' must be more than 'l1.reserved_bytes'");
    require(config_.l1.reserved_bytes % kBufferAlignment == 0, "'l1.reserved_bytes' must be a multiple of 64");
    require(config_.noc.max_packet_bytes % kBufferAlignment == 0, "'noc.max_packet_bytes' must be a multiple of 64");
    require(std::has_single_bit<std::uint64_t>(config_.dram.read_alignment),
            "'dram.read_alignment' must be 16, 32 or 64");
    require(config_.math.dst_tiles % 4 == 0, "'math.dst_tiles' must be a multiple of 4: two halves of 32-bit tiles");
    require(config_.riscv.mover_ram_bytes % 16 == 0 && config_.riscv.compute_ram_bytes % 16 == 0,
            "'riscv.mover_ram_bytes' and 'riscv.compute_ram_bytes' must be multiples of 16");
  }

  ChipConfig config_;
  std::vector<ConfigKey> keys_;
  std::map<std::string, SourceLine> given_;  // by the current layer
  std::vector<int> fused_x_, fused_y_;       // as of the last layer
};

}  // namespace

bool is_preset(const std::string& name) {
  return std::ranges::any_of(embedded_presets(),
                             [&](const EmbeddedFile& preset) { return fs::path(preset.name).stem() == name; });
}

ChipConfig load_config(const std::string& preset_or_file, const ConfigOverrides& overrides) {
  Loader loader;
  loader.load(preset_or_file, {}, {}, 0);
  loader.apply_overrides(overrides);
  ChipConfig config = loader.config();
  config.name = fs::path(preset_or_file).stem();
  return config;
}

}  // namespace tilesim
