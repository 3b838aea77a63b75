#include "models/chip/chip.hpp"

#include <algorithm>

#include "models/config/l1_banks.hpp"
#include "models/dram/dram_bank.hpp"
#include "models/dram/dram_port.hpp"
#include "models/noc/noc.hpp"
#include "models/scheduler/scheduler.hpp"
#include "models/tensix/tensix_core.hpp"

namespace tilesim {

struct Chip::Context : SimulationContext {};

class Chip::Top : public sc_core::sc_module {
 public:
  Top(const sc_core::sc_module_name& name, ChipConfig own_config, const DramFactory& make_bank)
      : sc_module(name),
        config(std::move(own_config)),
        has_users_banks(make_bank != nullptr),
        scheduler_("scheduler", config.clock_mhz),
        nocs_{Noc("noc0", config, 0, scheduler_.calendar()), Noc("noc1", config, 1, scheduler_.calendar())},
        state_{config, scheduler_.calendar(), {&nocs_[0], &nocs_[1]}} {
    add_cores();
    add_banks(make_bank);
  }

  // Lets SystemC bind the sockets.
  void elaborate() {
    scheduler_.run();
    for (const auto& port : ports) port->map_memory();
  }

  Core& core_at(Coord core) const { return *cores_[core.y * config.grid.x + core.x]; }

  LaunchOutcome run(const Launch& launch, const Observers& observers) {
    begin(launch, observers);
    try {
      for (const CoreLaunch& own : launch.cores) load(launch, own);
    } catch (...) {
      // The harts that are already scheduled must leave the calendar.
      scheduler_.calendar().halt();
      scheduler_.run();
      throw;
    }
    scheduler_.run();
    for (const auto& core : cores_) core->compute.datapath.flush();
    for (const auto& core : cores_) core->settle();
    return outcome_of(launch);
  }

  const ChipConfig config;
  const bool has_users_banks;
  std::vector<DeferredDram*> deferred;
  std::vector<std::unique_ptr<DramPort>> ports;
  std::unique_ptr<numerics::DatapathWorkers> workers;

 private:
  void attach(NocNode& node) {
    for (Noc& noc : nocs_) noc.attach(node);
  }

  void add_cores() {
    for (int y = 0; y < config.grid.y; ++y) {
      for (int x = 0; x < config.grid.x; ++x) {
        Core& core = *cores_.emplace_back(
            std::make_unique<TensixCore>(fmt::format("core_{}_{}", x, y).c_str(), state_, Coord{x, y}));
        attach(core);
      }
    }
    for (const Coord core : l1_bank_cores(config.compute_grid)) {
      const Coord router = config.floorplan.router_of(core);
      state_.bank_nodes[0].push_back(abi::noc_node(router.x, router.y));
    }
  }

  void add_banks(const DramFactory& make_bank) {
    for (const Coord router : config.floorplan.dram_banks) {
      const int index = static_cast<int>(banks_.size());
      const std::string name = fmt::format("dram_{}", index);
      banks_.push_back(make_bank ? make_bank(name.c_str(), config, index)
                                 : std::make_unique<DramBank>(name.c_str(), config.dram));
      DramPort& port = *ports.emplace_back(
          std::make_unique<DramPort>((name + "_port").c_str(), config, scheduler_, index, deferred));
      port.socket.bind(banks_.back()->target());
      attach(port);
      state_.bank_nodes[1].push_back(abi::noc_node(router.x, router.y));
    }
  }

  void begin(const Launch& launch, const Observers& observers) {
    state_.move_data = launch.move_data;
    state_.may_poll_l1 = launch.may_poll_l1;
    state_.run_ahead = launch.run_ahead;
    state_.epoch = scheduler_.begin_epoch();
    state_.deadline = state_.epoch + std::min(launch.max_cycles, kNever / 2);
    state_.observers = observers;
    state_.transfers_issued = 0;
    state_.items_printed = 0;
    state_.ending = Ending::Finished;
    state_.fault = {};
    for (Noc& noc : nocs_) noc.observe(state_.observers, state_.epoch);
    for (const auto& core : cores_) core->reset();
    std::erase_if(decoded_, [](const auto& entry) { return entry.first.use_count() == 1; });
    for (const KernelLaunch& kernel : launch.kernels) {
      for (const auto& image : kernel.images) {
        if (image && !decoded_.contains(image)) decoded_.emplace(image, decode(image->code));
      }
    }
    state_.workers = workers && launch.move_data && multiplies_tiles(launch) ? workers.get() : nullptr;
  }

  // Only that is handed to workers, and with them about, a hart's every access to L1 is slower.
  bool multiplies_tiles(const Launch& launch) const {
    return std::ranges::any_of(launch.kernels, [&](const KernelLaunch& kernel) {
      const auto& image = kernel.images[static_cast<std::size_t>(Processor::Math)];
      return image && std::ranges::any_of(decoded_.at(image), [](const Instruction& instruction) {
               return instruction.opcode == Opcode::Trap &&
                      instruction.immediate == static_cast<int>(abi::Trap::MathMatmul);
             });
    });
  }

  void load(const Launch& launch, const CoreLaunch& own) {
    Core& core = core_at(own.core);
    // The go signal is a multicast on NoC 1, which enters the grid at its last core.
    const Coord last = config.floorplan.router_of({config.grid.x - 1, config.grid.y - 1});
    const Cycle go = state_.epoch + config.launch.go_hop_cycles * (last.x - core.router.x + last.y - core.router.y);
    core.load(launch, own, decoded_, go);
  }

  LaunchOutcome outcome_of(const Launch& launch) {
    LaunchOutcome outcome{.ending = state_.ending, .fault = state_.fault};
    Cycle start = kNever, end = 0;
    for (const CoreLaunch& own : launch.cores) {
      const Core& core = core_at(own.core);
      core.list_waiters(outcome.waiters);
      for (const HartUsage& hart : outcome.cores.emplace_back(core.usage()).harts) {
        if (!hart.ran) continue;
        start = std::min(start, hart.start);
        end = std::max(end, hart.end);
      }
    }
    outcome.cycles = std::max<Cycle>(0, end - start);
    if (outcome.ending == Ending::Finished && !outcome.waiters.empty()) outcome.ending = Ending::Deadlocked;
    if (outcome.ending == Ending::Finished && outcome.cycles > launch.max_cycles) outcome.ending = Ending::OutOfCycles;
    for (Noc& noc : nocs_) noc.take_usage(outcome.links);
    for (const auto& port : ports) outcome.banks.push_back(port->take_usage());
    return outcome;
  }

  Scheduler scheduler_;
  std::array<Noc, 2> nocs_;
  LaunchState state_;
  std::vector<std::unique_ptr<TensixCore>> cores_;
  std::vector<std::unique_ptr<DramModel>> banks_;
  DecodedImages decoded_;
};

Chip::Chip(const ChipConfig& config, const DramFactory& make_bank)
    : context_(std::make_unique<Context>()), top_(std::make_unique<Top>("chip", config, make_bank)) {
  top_->elaborate();
}

Chip::~Chip() = default;

const ChipConfig& Chip::config() const { return top_->config; }
std::span<std::byte> Chip::l1(Coord core) const { return top_->core_at(core).memory; }
std::span<std::byte> Chip::dram(int bank) const { return top_->ports.at(bank)->memory; }

void Chip::defer(DeferredDram& range) { top_->has_users_banks ? range.store() : top_->deferred.push_back(&range); }
void Chip::forget(const DeferredDram& range) { std::erase(top_->deferred, &range); }

void Chip::set_worker_threads(int threads) {
  top_->workers = threads > 0 ? std::make_unique<numerics::DatapathWorkers>(threads) : nullptr;
}

LaunchOutcome Chip::run(const Launch& launch, const Observers& observers) { return top_->run(launch, observers); }

}  // namespace tilesim
