// tilesim rules
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "sim/check/rules.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/output.hpp"
#include "sim/report/text_table.hpp"

namespace tilesim {

void add_rules_command(CLI::App& app) {
  CLI::App& parser = *app.add_subcommand("rules", "List the rules that kernels are checked against");
  parser.footer("Change one for a run:\n  tilesim run program.yaml --rule cb-undrained=off");
  parser.callback([] {
    const Rules rules;
    TextTable table({"rule", "level", "broken when"});
    for (const RuleInfo& rule : rules.all()) {
      table.add_row({std::string(rule.name), std::string(rule.severity ? name_of(*rule.severity) : "off"),
                     std::string(rule.meaning)});
    }
    print_result(table.render(Painter(STDOUT_FILENO)));
  });
}

}  // namespace tilesim
