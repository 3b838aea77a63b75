#include "sim/runtime/process_pool.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <list>
#include <numeric>
#include <optional>
#include <utility>

#include "sim/runtime/host_limits.hpp"

namespace tilesim {
namespace {

bool send_all(int socket, const void* data, std::size_t size) {
  for (const auto* bytes = static_cast<const char*>(data); size > 0;) {
    const ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);
    if (sent <= 0) return false;
    bytes += sent;
    size -= sent;
  }
  return true;
}

bool receive_all(int socket, void* data, std::size_t size) {
  for (auto* bytes = static_cast<char*>(data); size > 0;) {
    const ssize_t received = recv(socket, bytes, size, 0);
    if (received <= 0) return false;
    bytes += received;
    size -= received;
  }
  return true;
}

[[noreturn]] void serve(int socket, const Jobs& jobs) noexcept {
  for (std::size_t job = 0; receive_all(socket, &job, sizeof job);) {
    const std::string result = jobs.run(job);
    const std::size_t size = result.size();
    if (!send_all(socket, &size, sizeof size) || !send_all(socket, result.data(), size)) break;
  }
  _exit(0);
}

class Worker {
 public:
  explicit Worker(const Jobs& jobs) {
    int ends[2];
    const pid_t parent = getpid();
    std::fflush(nullptr);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (pid_ = fork()) < 0) {
      throw workload_fault("cannot start a worker process: {}; try --jobs 1", std::strerror(errno));
    }
    socket_ = ends[pid_ == 0];
    close(ends[pid_ != 0]);
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
    if (getppid() != parent) _exit(0);
    serve(socket_, jobs);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    close(socket_);
    if (pid_ > 0) stop();
  }

  int socket() const { return socket_; }
  void start(std::size_t index) {
    job = index;
    send_all(socket_, &index, sizeof index);
  }
  std::optional<std::string> result() const {
    std::size_t size = 0;
    if (!receive_all(socket_, &size, sizeof size)) return std::nullopt;
    std::string text(size, '\0');
    return receive_all(socket_, text.data(), size) ? std::optional(std::move(text)) : std::nullopt;
  }
  // Returns its wait status.
  int stop() {
    int status = 0;
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
  }

  std::optional<std::size_t> job;

 private:
  pid_t pid_ = 0;
  int socket_ = -1;
};

Error death_of(Worker& worker) {
  const int status = worker.stop();
  const std::string how =
      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
  return workload_fault(
      "the worker process died ({}); if the host ran out of memory, lower --jobs or use --timing-only", how);
}

}  // namespace

void run_in_processes(const Jobs& jobs, int workers) {
  // The largest go first, so that the small ones fill the gaps.
  std::list<std::size_t> waiting(jobs.bytes.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  waiting.sort([&](std::size_t a, std::size_t b) { return jobs.bytes[a] > jobs.bytes[b]; });
  std::int64_t free_bytes = available_host_bytes() / 10 * 9;
  std::list<Worker> pool;
  for (int running = 0; running > 0 || !waiting.empty();) {
    const auto next =
        std::ranges::find_if(waiting, [&](std::size_t job) { return running == 0 || jobs.bytes[job] <= free_bytes; });
    if (running < workers && next != waiting.end()) {
      const auto idle = std::ranges::find_if(pool, [](const Worker& worker) { return !worker.job; });
      (idle == pool.end() ? pool.emplace_back(jobs) : *idle).start(*next);
      free_bytes -= jobs.bytes[*next];
      waiting.erase(next);
      ++running;
      continue;
    }
    std::vector<pollfd> sockets;
    for (const Worker& worker : pool) sockets.push_back({worker.socket(), POLLIN, 0});
    if (poll(sockets.data(), sockets.size(), -1) <= 0) continue;
    const auto ready = std::next(pool.begin(), std::ranges::find_if(sockets, &pollfd::revents) - sockets.begin());
    const std::optional<std::size_t> job = std::exchange(ready->job, std::nullopt);
    const std::optional<std::string> result = ready->result();
    if (job) {
      --running;
      free_bytes += jobs.bytes[*job];
      result ? jobs.done(*job, *result) : jobs.lost(*job, death_of(*ready));
    }
    if (!result) pool.erase(ready);
  }
}

}  // namespace tilesim
