#include "models/interface/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "models/interface/error.hpp"

namespace tilesim {
namespace {

// A stream kept in memory. Unlike a pipe it never fills, so neither side waits for the other.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {}) : descriptor_(memfd_create("tilesim", MFD_CLOEXEC)) {
    check(descriptor_ >= 0);
    for (std::size_t done = 0; done < contents.size();) {
      done +=
          transferred(pwrite(descriptor_, contents.data() + done, contents.size() - done, static_cast<off_t>(done)));
    }
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  std::string contents() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    for (std::size_t done = 0; done < text.size();) {
      done += transferred(pread(descriptor_, text.data() + done, text.size() - done, static_cast<off_t>(done)));
    }
    return text;
  }

 private:
  static void check(bool succeeded) {
    if (!succeeded) throw bad_input("cannot pass data to another program: {}", std::strerror(errno));
  }
  static std::size_t transferred(ssize_t bytes) {
    check(bytes > 0);
    return bytes;
  }

  int descriptor_;
};

}  // namespace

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
