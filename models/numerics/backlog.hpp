// Commands that cores have put off, and the threads that carry them out.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "models/numerics/registers.hpp"

namespace tilesim::numerics {

using Batch = std::vector<Command>;

// One core's. Only one thread at a time works on it, so its commands keep their order.
struct Backlog {
  Registers registers;
  std::atomic<std::uint32_t> batches_done = 0;

  // The rest is guarded by the crew's mutex.
  std::deque<Batch> batches;
  bool is_listed = false;
  bool is_claimed = false;
  std::exception_ptr failure;  // later batches are dropped
};

class Crew {
 public:
  explicit Crew(int threads);
  ~Crew();

  void add(Backlog& backlog, Batch batch);
  // Returns once `count` batches are done. The caller works on them, or on others while a thread of the crew does.
  void await(Backlog& backlog, std::uint32_t count);

 private:
  using Lock = std::unique_lock<std::mutex>;

  void work();
  void run_batches(Lock& lock, Backlog& backlog, std::uint32_t count);

  std::mutex mutex_;
  std::condition_variable listed_;
  std::condition_variable progressed_;
  std::deque<Backlog*> waiting_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace tilesim::numerics
