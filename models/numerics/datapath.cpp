#include "models/numerics/datapath.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "models/numerics/registers.hpp"

namespace tilesim::numerics {
namespace {

// Fewer tile products than this take less time to compute than to hand over.
constexpr std::size_t kProductsWorthSharing = 16;

// The commands that one core has put off. One thread at a time works on them, so they keep their order.
struct Backlog {
  Registers registers;
  std::vector<Command> shared;  // this and the rest are guarded by the workers' mutex
  bool is_listed = false;
  bool is_claimed = false;
  std::exception_ptr failure;
};

}  // namespace

bool is_modelled(abi::DataFormat format) {
  using enum abi::DataFormat;
  constexpr std::array kModelled{Float32, Tf32,  Float16, Float16_b, Bfp8_b, Bfp4_b,   Bfp2_b,    Int8,
                                 Int10,   UInt8, UInt16,  Int32,     UInt32, RawUInt8, RawUInt16, RawUInt32};
  return std::ranges::find(kModelled, format) != kModelled.end();
}

struct DatapathWorkers::State {
  using Lock = std::unique_lock<std::mutex>;

  void work() {
    Lock lock(mutex);
    while (!stopping) help_or_wait(lock, work_listed);
    empty_tile_pool();
  }

  void share(Backlog& backlog, std::vector<Command>& commands) {
    Lock lock(mutex);
    backlog.shared.insert(backlog.shared.end(), commands.begin(), commands.end());
    commands.clear();
    if (backlog.is_listed || backlog.is_claimed) return;
    backlog.is_listed = true;
    waiting.push_back(&backlog);
    lock.unlock();
    work_listed.notify_one();
  }

  // Returns once the shared commands are done, with what they threw.
  std::exception_ptr join(Backlog& backlog) {
    Lock lock(mutex);
    if (backlog.is_listed) {
      std::erase(waiting, &backlog);
      drain(lock, backlog);
    }
    while (backlog.is_claimed) help_or_wait(lock, backlog_drained);
    return std::exchange(backlog.failure, nullptr);
  }

  // The simulation tends to need the oldest backlog next, so the newest is the one least likely to make it wait.
  void help_or_wait(Lock& lock, std::condition_variable& event) {
    if (waiting.empty()) return event.wait(lock);
    Backlog* backlog = waiting.back();
    waiting.pop_back();
    drain(lock, *backlog);
  }

  void drain(Lock& lock, Backlog& backlog) {
    backlog.is_listed = false;
    backlog.is_claimed = true;
    std::vector<Command> batch;
    while (!backlog.shared.empty() && !backlog.failure) {
      batch.swap(backlog.shared);
      lock.unlock();
      std::exception_ptr failure;
      try {
        for (const Command& command : batch) backlog.registers.execute(command);
      } catch (...) {
        failure = std::current_exception();
      }
      batch.clear();
      lock.lock();
      backlog.failure = failure;
    }
    backlog.shared.clear();
    backlog.is_claimed = false;
    backlog_drained.notify_all();
  }

  std::mutex mutex;
  std::condition_variable work_listed;
  std::condition_variable backlog_drained;
  std::vector<Backlog*> waiting;
  bool stopping = false;
  std::vector<std::thread> threads;
};

DatapathWorkers::DatapathWorkers(int threads) : state_(std::make_shared<State>()) {
  for (int i = 0; i < threads; ++i) state_->threads.emplace_back(&State::work, state_.get());
}

DatapathWorkers::~DatapathWorkers() {
  {
    const std::scoped_lock lock(state_->mutex);
    state_->stopping = true;
  }
  state_->work_listed.notify_all();
  for (std::thread& thread : state_->threads) thread.join();
}

struct Datapath::State {
  std::exception_ptr join() {
    unshared_products = 0;
    return workers ? workers->join(backlog) : nullptr;
  }

  Backlog backlog;
  std::shared_ptr<DatapathWorkers::State> workers;
  std::vector<Command> unshared;  // they follow the backlog's
  std::size_t unshared_products = 0;
};

Datapath::Datapath() : state_(std::make_unique<State>()) {}

Datapath::~Datapath() { state_->join(); }

void Datapath::start(const DatapathMode& mode, DatapathWorkers* workers) {
  state_->join();
  state_->unshared.clear();
  has_backlog_ = false;
  state_->workers = workers != nullptr && !workers->state_->threads.empty() ? workers->state_ : nullptr;
  state_->backlog.registers.reset(mode);
}

// Only a matmul starts a backlog: the other commands cost less than moving their tiles to another host core's cache.
void Datapath::submit(const Command& command) {
  State& state = *state_;
  const auto* matmul = std::get_if<MathMatmul>(&command);
  if (!has_backlog_ && (matmul == nullptr || !state.workers)) return state.backlog.registers.execute(command);
  has_backlog_ = true;
  state.unshared.push_back(command);
  if (matmul != nullptr) state.unshared_products += matmul->rows * matmul->columns;
  if (state.unshared_products < kProductsWorthSharing) return;
  state.unshared_products = 0;
  state.workers->share(state.backlog, state.unshared);
}

std::int64_t Datapath::misnormalised() const { return has_backlog_ ? 0 : state_->backlog.registers.misnormalised(); }

void Datapath::finish_backlog() {
  has_backlog_ = false;
  const std::vector<Command> rest = std::exchange(state_->unshared, {});
  if (const std::exception_ptr failure = state_->join()) std::rethrow_exception(failure);
  for (const Command& command : rest) state_->backlog.registers.execute(command);
}

}  // namespace tilesim::numerics
