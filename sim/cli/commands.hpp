// The commands of the tilesim program. Each adds itself to the parser and, when chosen, sets the exit status.
#pragma once

#include "models/interface/error.hpp"

namespace CLI {
class App;
}

namespace tilesim {

void add_run_command(CLI::App& app, Status& status);
void add_sweep_command(CLI::App& app, Status& status);
void add_lower_command(CLI::App& app, Status& status);
void add_diff_command(CLI::App& app, Status& status);
void add_formats_command(CLI::App& app, Status& status);
void add_config_command(CLI::App& app);
void add_compile_command(CLI::App& app);
void add_rules_command(CLI::App& app);

}  // namespace tilesim
