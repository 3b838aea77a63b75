#include "models/numerics/backlog.hpp"

namespace tilesim::numerics {
namespace {

std::exception_ptr failure_of(const Batch& batch, Registers& registers) {
  try {
    for (const Command& command : batch) registers.execute(command);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

Crew::Crew(int threads) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back(&Crew::work, this);
}

Crew::~Crew() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  listed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::add(Backlog& backlog, Batch batch) {
  Lock lock(mutex_);
  backlog.batches.push_back(std::move(batch));
  if (backlog.is_listed || backlog.is_claimed) return;
  backlog.is_listed = true;
  waiting_.push_back(&backlog);
  lock.unlock();
  listed_.notify_one();
}

void Crew::await(Backlog& backlog, std::uint32_t count) {
  Lock lock(mutex_);
  while (backlog.batches_done < count) {
    if (!backlog.is_claimed) {
      run_batches(lock, backlog, count);
    } else if (!waiting_.empty()) {
      run_batches(lock, *waiting_.back(), waiting_.back()->batches_done + 1);
    } else {
      progressed_.wait(lock);
    }
  }
}

void Crew::work() {
  Lock lock(mutex_);
  while (!stopping_) {
    if (waiting_.empty()) {
      listed_.wait(lock);
    } else {
      run_batches(lock, *waiting_.front(), UINT32_MAX);
    }
  }
  empty_tile_pool();
}

// Takes a listed backlog, works until `count` batches are done or none is left, and lists it again if any is.
void Crew::run_batches(Lock& lock, Backlog& backlog, std::uint32_t count) {
  std::erase(waiting_, &backlog);
  backlog.is_claimed = true;
  while (!backlog.batches.empty() && backlog.batches_done < count) {
    const Batch batch = std::move(backlog.batches.front());
    backlog.batches.pop_front();
    std::exception_ptr failure = backlog.failure;
    lock.unlock();
    if (!failure) failure = failure_of(batch, backlog.registers);
    lock.lock();
    backlog.failure = failure;
    ++backlog.batches_done;
    progressed_.notify_all();
  }
  backlog.is_claimed = false;
  backlog.is_listed = !backlog.batches.empty();
  if (!backlog.is_listed) return;
  waiting_.push_back(&backlog);
  listed_.notify_one();
}

}  // namespace tilesim::numerics
