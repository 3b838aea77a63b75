#include "models/numerics/datapath.hpp"

#include <algorithm>
#include <utility>

#include "models/numerics/backlog.hpp"

namespace tilesim::numerics {
namespace {

// About 32 tile products: fewer take less time to compute than to hand over.
constexpr std::size_t kCommandsPerBatch = 48;

// The last batch that uses each line of L1. Lines that share an entry only make a wait longer than it need be.
class LastUses {
 public:
  void clear() { batches_.clear(); }

  void note(const std::byte* first, std::size_t bytes, std::uint32_t batch) {
    if (batches_.empty()) batches_.resize(kLines);
    for (const std::span<std::uint32_t> entries : entries_of(first, bytes)) std::ranges::fill(entries, batch);
  }

  std::uint32_t latest(const std::byte* first, std::size_t bytes) {
    std::uint32_t latest = 0;
    if (batches_.empty()) return latest;
    for (const std::span<std::uint32_t> entries : entries_of(first, bytes)) {
      for (const std::uint32_t batch : entries) latest = std::max(latest, batch);
    }
    return latest;
  }

 private:
  static constexpr std::size_t kLineBytes = 64;
  static constexpr std::size_t kLines = std::size_t{1} << 15;

  // The second run is for a range that wraps round.
  std::array<std::span<std::uint32_t>, 2> entries_of(const std::byte* first, std::size_t bytes) {
    const auto address = reinterpret_cast<std::uintptr_t>(first);
    const std::size_t start = address / kLineBytes % kLines;
    const std::size_t count = std::min(kLines, (address % kLineBytes + bytes + kLineBytes - 1) / kLineBytes);
    const std::size_t before_end = std::min(count, kLines - start);
    return {std::span(batches_).subspan(start, before_end), std::span(batches_).first(count - before_end)};
  }

  std::vector<std::uint32_t> batches_;
};

std::size_t span_bytes(abi::DataFormat format, std::size_t row_bytes, std::size_t rows) {
  const std::size_t tile = abi::tile_bytes(format);
  return row_bytes == 0 ? tile : (rows - 1) * row_bytes + tile / abi::kTileSide;
}

}  // namespace

bool is_modelled(abi::DataFormat format) {
  using enum abi::DataFormat;
  constexpr std::array kModelled{Float32, Tf32,  Float16, Float16_b, Bfp8_b, Bfp4_b,   Bfp2_b,    Int8,
                                 Int10,   UInt8, UInt16,  Int32,     UInt32, RawUInt8, RawUInt16, RawUInt32};
  return std::ranges::find(kModelled, format) != kModelled.end();
}

DatapathWorkers::DatapathWorkers(int threads) : crew_(threads > 0 ? std::make_shared<Crew>(threads) : nullptr) {}

struct Datapath::State {
  void put_off(const Command& command) {
    if (const auto* unpack = std::get_if<Unpack>(&command)) {
      last_uses.note(unpack->source, span_bytes(unpack->format, unpack->row_bytes, abi::kTileSide), batches_added + 1);
    } else if (const auto* pack = std::get_if<Pack>(&command)) {
      last_uses.note(pack->target, span_bytes(pack->format, pack->row_bytes, pack->rows), batches_added + 1);
    }
    if (open_batch.empty()) open_batch.reserve(kCommandsPerBatch);
    open_batch.push_back(command);
    if (open_batch.size() == kCommandsPerBatch) close_batch();
  }

  void close_batch() {
    ++batches_added;
    crew->add(backlog, std::exchange(open_batch, {}));
  }

  void await(std::uint32_t count) {
    if (count > batches_added) close_batch();
    if (backlog.batches_done < count) crew->await(backlog, count);
  }

  // Leaves the backlog idle, and returns what it threw.
  std::exception_ptr join() {
    if (crew) crew->await(backlog, batches_added);
    return std::exchange(backlog.failure, nullptr);
  }

  Backlog backlog;
  std::shared_ptr<Crew> crew;
  Batch open_batch;  // follows those that were added
  std::uint32_t batches_added = 0;
  LastUses last_uses;
};

Datapath::Datapath() : state_(std::make_unique<State>()) {}

Datapath::~Datapath() { state_->join(); }

void Datapath::start(const DatapathMode& mode, DatapathWorkers* workers) {
  State& state = *state_;
  state.join();
  state.open_batch.clear();
  state.last_uses.clear();
  state.backlog.batches_done = state.batches_added = 0;
  state.backlog.registers.reset(mode);
  state.crew = workers != nullptr ? workers->crew_ : nullptr;
  has_backlog_ = false;
}

// Only a matmul starts a backlog: the other commands cost less than moving their tiles to another host core's cache.
void Datapath::submit(const Command& command) {
  if (!has_backlog_ && !(state_->crew && std::holds_alternative<MathMatmul>(command))) {
    return state_->backlog.registers.execute(command);
  }
  has_backlog_ = true;
  state_->put_off(command);
}

void Datapath::flush() {
  if (!state_->open_batch.empty()) state_->close_batch();
}

std::int64_t Datapath::misnormalised() const { return has_backlog_ ? 0 : state_->backlog.registers.misnormalised(); }

void Datapath::finish_backlog() {
  has_backlog_ = false;
  const Batch rest = std::exchange(state_->open_batch, {});
  if (const std::exception_ptr failure = state_->join()) std::rethrow_exception(failure);
  for (const Command& command : rest) state_->backlog.registers.execute(command);
}

void Datapath::finish_uses(const std::byte* first, std::size_t bytes) {
  state_->await(state_->last_uses.latest(first, bytes));
}

}  // namespace tilesim::numerics
