#include "models/interface/process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "models/interface/error.hpp"
#include "models/interface/memory_file.hpp"

namespace tilesim {

ProcessResult run_process(const std::vector<std::string>& command, std::string_view input) {
  const MemoryFile in(input), out, errors;
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw bad_input("cannot start {}: {}", command[0], std::strerror(failure));

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  ProcessResult result{WIFEXITED(status) && WEXITSTATUS(status) == 0, out.contents(), errors.contents()};
  if (WIFSIGNALED(status)) result.errors += strsignal(WTERMSIG(status));
  return result;
}

}  // namespace tilesim
