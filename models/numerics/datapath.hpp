// The values inside one core's compute units: its Src operands and Dst. It knows nothing of time.
#pragma once

#include <memory>

#include "models/numerics/commands.hpp"

namespace tilesim::numerics {

// Whether the unpacker and packer of the model handle the format.
bool is_modelled(abi::DataFormat format);

class Crew;

// Host threads that carry out the commands of many datapaths while the simulation goes on.
class DatapathWorkers {
 public:
  explicit DatapathWorkers(int threads);

 private:
  friend class Datapath;
  std::shared_ptr<Crew> crew_;  // a datapath may outlive its workers
};

class Datapath {
 public:
  Datapath();
  ~Datapath();

  // Empties the operand queue and zeroes Dst. With `workers`, commands may be put off until finish().
  void start(const DatapathMode& mode, DatapathWorkers* workers);
  // Commands take effect in order. A combination that is not modelled throws, here or from finish().
  void submit(const Command& command);
  // Lets the workers start on all that has been put off.
  void flush();
  // To be called before anything else reads or writes this core's L1.
  void finish() {
    if (has_backlog_) finish_backlog();
  }
  // Enough before an access to just these bytes of it.
  void finish(const std::byte* first, std::size_t bytes) {
    if (has_backlog_) finish_uses(first, bytes);
  }
  // How many sums Wormhole's renormalisation fault has spoilt since start(). Call finish() first.
  std::int64_t misnormalised() const;

 private:
  void finish_backlog();
  void finish_uses(const std::byte* first, std::size_t bytes);

  struct State;
  std::unique_ptr<State> state_;
  bool has_backlog_ = false;
};

}  // namespace tilesim::numerics
