// The MLIR target. Its text goes through the real parser, so the translators meet only what a user's file can hold.
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <optional>

#include "models/interface/files.hpp"
#include "sim/readers/mlir/ir.hpp"
#include "sim/readers/mlir/tool/source_text.hpp"
#include "sim/readers/mlir_reader.hpp"
#include "sim/runtime/kernel_cache.hpp"
#include "sim/runtime/shape_rule.hpp"
#include "tests/fuzz/targets.hpp"

namespace tilesim::fuzz {
namespace {

// As in the product, MLIR has a process of its own, and may die of a text.
class ParserProcess {
 public:
  ParserProcess() {
    std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("fuzzer-mlir");
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw std::runtime_error("no socket");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const std::array<char*, 2> words{program.data()};
    const int failure = posix_spawn(&pid_, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (failure != 0) throw std::runtime_error("cannot start " + program);
  }
  ParserProcess(const ParserProcess&) = delete;
  ParserProcess& operator=(const ParserProcess&) = delete;
  ~ParserProcess() {
    close(socket_);
    waitpid(pid_, nullptr, 0);
  }

  // Of input.mlir; nothing if the process died.
  std::optional<std::string> dump() const {
    char byte = 0;
    ssize_t answered = send(socket_, &byte, 1, MSG_NOSIGNAL);
    while (answered != 0 && (answered = recv(socket_, &byte, 1, 0)) < 0 && errno == EINTR) continue;
    return answered == 1 ? read_binary_file("input.dump") : std::nullopt;
  }

 private:
  pid_t pid_ = 0;
  int socket_ = -1;
};

// A text that ends the parser is kept, since the fault may be ours and not MLIR's.
std::string dump_of(const std::string& text) {
  static std::optional<ParserProcess> parser;
  if (!parser) parser.emplace();
  saved_as("input.mlir", text);
  if (std::optional<std::string> dump = parser->dump()) return *std::move(dump);
  parser.reset();
  saved_as(fmt::format("parser-died-{:016x}.mlir", std::hash<std::string>{}(text)), text);
  throw bad_input("the parser died");
}

// The parser's own cutting of the text runs here too, where its coverage steers the search and a fault is a finding.
void cut_up(const std::string& text) {
  const auto lines = static_cast<int>(std::ranges::count(text, '\n'));
  for (mlir_tool::Section& section : mlir_tool::split_into_sections(text)) {
    for (const int line : {0, lines / 2, lines, lines + 1}) mlir_tool::blank_function_at(section, line);
  }
}

}  // namespace

void mlir_text(std::string_view bytes) {
  const std::string text = read_text_file(saved_as("input.mlir", bytes));
  cut_up(text);
  run_if_quick(translate_mlir(*mlir::load_dump(dump_of(text), "input.mlir"), {.shape_rule = shape_in_mlir}),
               small_chip());
}

}  // namespace tilesim::fuzz
