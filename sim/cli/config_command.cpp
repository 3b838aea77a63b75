// tilesim config
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "models/config/schema.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/options.hpp"
#include "sim/cli/output.hpp"
#include "sim/report/json_report.hpp"

namespace tilesim {

void add_config_command(CLI::App& app) {
  const auto chip = std::make_shared<ChipOptions>();
  CLI::App& parser = *app.add_subcommand("config", "Print a chip, every key with its unit and meaning");
  parser.add_option("CHIP", chip->config, "A preset or a config file, as for --config");
  chip->add_to(parser);
  const CLI::Option* json = parser.add_flag("--json")->description("Print the values alone, as JSON");
  parser.footer("Examples:\n  tilesim config blackhole_p150\n  tilesim config --set grid=16x16 > big_chip.yaml");
  parser.callback(
      [chip, json] { print_result(*json ? dump_json(to_json(chip->load())) : describe_config(chip->load())); });
}

}  // namespace tilesim
