#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "sim/cli/commands.hpp"
#include "sim/report/text_table.hpp"

namespace tilesim {
namespace {

// Files take their names only when whole, and workers end with this process, so there is nothing to tidy.
void stop_on(int signal) {
  constexpr std::string_view kMessage = "\ntilesim: interrupted; the files written so far are whole\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

int fail(Status status, const std::string& message) {
  const Painter paint(STDERR_FILENO);
  fmt::print(stderr, "{} {}\n", paint(status == Status::NotModelled ? "not modelled:" : "error:", Colour::Red),
             paint(message));
  return static_cast<int>(status);
}

// Throws if the first word that nothing took looks like a command or an option.
void refuse_unknown_word(const CLI::App& app) {
  const CLI::App& chosen = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  const std::vector<std::string> words = chosen.remaining();
  if (words.empty()) return;
  const std::string word = words.front().substr(0, words.front().find('='));
  const bool is_option = word.starts_with('-');
  std::vector<std::string> known;
  if (is_option) {
    for (const CLI::Option* option : chosen.get_options()) {
      if (option->nonpositional() && !option->get_group().empty()) known.push_back(option->get_name());
    }
  } else {
    for (const CLI::App* command : chosen.get_subcommands({})) known.push_back(command->get_name());
  }
  if (!known.empty())
    throw bad_input("unknown {} '{}'; {}", is_option ? "option" : "command", word, suggest(word, known));
}

int run_command(int argc, char** argv) {
  CLI::App app("tilesim: values, cycles, hangs and races of a Tensix-like chip, from one run", "tilesim");
  app.set_version_flag("--version", "tilesim " TILESIM_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n  tilesim run programs/typecast.yaml\n  tilesim run --help\n\n"
      "Exit status: 0 all well; 1 the workload is at fault; 2 bad input or usage; 3 valid but not modelled.");
  Status status = Status::Ok;
  add_run_command(app, status);
  add_sweep_command(app, status);
  add_lower_command(app, status);
  add_diff_command(app, status);
  add_formats_command(app, status);
  add_compile_command(app);
  add_rules_command(app);
  add_config_command(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) refuse_unknown_word(app);
    return app.exit(error) == 0 ? 0 : static_cast<int>(Status::BadInput);
  }
  if (app.get_subcommands().empty()) return fail(Status::BadInput, "name a command\n\n" + app.help());
  return static_cast<int>(status);
}

}  // namespace
}  // namespace tilesim

int main(int argc, char** argv) {
  using namespace tilesim;
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, stop_on);
  // A file that outgrows its limit is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run_command(argc, argv);
  } catch (const Error& error) {
    return fail(error.status(), error.describe());
  } catch (const std::bad_alloc&) {
    return fail(Status::Failed, "the host is out of memory; try --timing-only, or fewer --jobs");
  } catch (const std::exception& error) {
    return fail(Status::Failed, error.what());
  }
}
