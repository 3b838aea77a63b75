#include "sim/readers/noc_trace.hpp"

#include <algorithm>
#include <climits>
#include <fstream>
#include <map>

#include "sim/readers/noc_trace_events.hpp"

namespace tilesim {
namespace {

using args::TraceCall;

constexpr std::int64_t kEventWords = sizeof(args::TraceEvent) / sizeof(std::uint32_t);

int index_in(const std::vector<int>& places, int place) {
  const auto found = std::ranges::find(places, place);
  return found == places.end() ? -1 : static_cast<int>(found - places.begin());
}

std::optional<Coord> core_at(const Floorplan& plan, Coord router) {
  const Coord core{index_in(plan.tensix_x, router.x), index_in(plan.tensix_y, router.y)};
  return core.x < 0 || core.y < 0 ? std::nullopt : std::optional(core);
}

Error no_such_node(Coord router, const char* what) {
  return workload_fault(
      "this chip has no {} at NoC ({}, {}); run the trace on the chip it came from: set --config, and "
      "floorplan.fused_y to that chip's fused-off rows",
      what, router.x, router.y);
}

// A DRAM channel answers at several routers of its column; the model has one for each bank, so the nearest stands in.
Coord node_for(const Floorplan& plan, Coord router) {
  if (core_at(plan, router)) return router;
  const auto distance = [&](Coord bank) { return bank.x == router.x ? std::abs(bank.y - router.y) : INT_MAX; };
  const Coord nearest = std::ranges::min(plan.dram_banks, {}, distance);
  if (nearest.x != router.x || router.y >= plan.routers.y) throw no_such_node(router, "core or DRAM bank");
  return nearest;
}

args::TraceEvent encode(const NocTraceEvent& event, const ChipConfig& chip) {
  const Floorplan& plan = chip.floorplan;
  args::TraceEvent encoded{static_cast<std::uint32_t>(event.call) | event.noc << 8, 0,
                           static_cast<std::uint32_t>(event.bytes)};
  if (event.call == TraceCall::Multicast) {
    Coord start{std::min(event.target.x, event.target_end.x), std::min(event.target.y, event.target_end.y)};
    Coord end{std::max(event.target.x, event.target_end.x), std::max(event.target.y, event.target_end.y)};
    if (end.x >= plan.routers.x || end.y >= plan.routers.y) throw no_such_node(end, "router");
    const std::vector<Coord> routers = cores_in({{start, end}});
    encoded.call |=
        std::ranges::count_if(routers, [&](Coord router) { return router != event.router && core_at(plan, router); })
        << 16;
    if (event.noc == 1) std::swap(start, end);
    encoded.node = abi::noc_rectangle(abi::noc_node(start.x, start.y), abi::noc_node(end.x, end.y));
  } else if (event.call >= TraceCall::Read && event.call <= TraceCall::Increment) {
    const Coord node = node_for(plan, event.target);
    encoded.node = abi::noc_node(node.x, node.y);
  }
  // A kernel's own start is the launch's to pay for.
  if (!event.starts_kernel) encoded.cycles = chip.noc.trace_call_cycles;
  if (encoded.node != 0 && core_at(plan, event.target)) encoded.cycles += chip.noc.trace_lookup_cycles;
  return encoded;
}

// Each core's calls, by processor.
using Scripts = std::map<Coord, std::array<std::vector<args::TraceEvent>, 2>>;

Scripts scripts_of(const std::vector<NocTraceEvent>& events, const std::string& path, const ChipConfig& chip) {
  // They are replayed from the core's own L1.
  const std::size_t most_events = (chip.l1.bytes - chip.l1.reserved_bytes) / sizeof(args::TraceEvent);
  Scripts scripts;
  for (const NocTraceEvent& event : events) {
    try {
      const std::optional<Coord> core = core_at(chip.floorplan, event.router);
      if (!core) throw no_such_node(event.router, "working core");
      if (core->x >= chip.compute_grid.x || core->y >= chip.compute_grid.y) {
        throw workload_fault("the core at NoC ({}, {}) is outside the compute grid; add --set compute_grid={}x{}",
                             event.router.x, event.router.y, chip.grid.x, chip.grid.y);
      }
      auto& script = scripts[*core];
      if (script[0].size() + script[1].size() == most_events) {
        throw workload_fault(
            "the core at NoC ({}, {}) has more than the {} events that its L1 holds; split the trace, or raise "
            "l1.bytes",
            event.router.x, event.router.y, most_events);
      }
      script[static_cast<std::size_t>(event.processor)].push_back(encode(event, chip));
    } catch (const Error& error) {
      throw error.at({path, event.line});
    }
  }
  return scripts;
}

// A row for each core, in that core's L1.
TensorDeclaration events_tensor(const Scripts& scripts, const CoreRanges& cores) {
  std::int64_t width = 0;
  for (const auto& [core, script] : scripts)
    width = std::max(width, (std::ssize(script[0]) + std::ssize(script[1])) * kEventWords);
  std::vector<std::int64_t> words;
  for (const auto& [core, script] : scripts) {
    for (const auto& events : script) {
      for (const args::TraceEvent& event : events)
        words.insert(words.end(), {event.call, event.node, event.bytes, event.cycles});
    }
    words.resize(round_up(std::ssize(words), width));
  }
  const Shape shape{std::ssize(scripts), width};
  return {.name = "events",
          .spec = {shape, DType::U32, Layout::RowMajor, Memory::HeightSharded, {.cores = cores}},
          .constant = std::make_shared<HostTensor>(HostTensor{shape, std::move(words)})};
}

bool ends_in_flight(const std::vector<args::TraceEvent>& events) {
  const auto last = std::find_if(events.rbegin(), events.rend(),
                                 [](const args::TraceEvent& event) { return (event.call & 0xff) != 0; });
  return last != events.rend() && static_cast<TraceCall>(last->call & 0xff) <= TraceCall::Increment;
}

KernelSpec replay_kernel(const Scripts& scripts, Processor processor) {
  KernelSpec kernel{.source = "dataflow/replay_trace.cpp",
                    .builtin = true,
                    .type = processor == Processor::Riscv0 ? KernelType::Writer : KernelType::Reader,
                    .dynamic_noc = true};
  for (const auto& [core, script] : scripts) {
    const auto& own = script[static_cast<std::size_t>(processor)];
    if (own.empty()) continue;
    kernel.cores.push_back({core, core});
    kernel.runtime_args[core] = {processor == Processor::Riscv0 ? 0 : script[0].size(), own.size(),
                                 ends_in_flight(own)};
  }
  return kernel;
}

}  // namespace

bool is_noc_trace(const std::string& path) {
  std::ifstream file(path);
  char first = 0;
  while (file >> first && static_cast<unsigned char>(first) >= 0x80) {  // a byte-order mark
  }
  return first == '[';
}

Program read_noc_trace(const std::string& path, const ChipConfig& chip) {
  const std::vector<NocTraceEvent> events = read_noc_trace_events(path);
  const Scripts scripts = scripts_of(events, path, chip);
  CoreRanges cores;
  for (const auto& [core, script] : scripts) cores.push_back({core, core});
  TensorDeclaration tensor = events_tensor(scripts, cores);
  tensor.where = {path};

  KernelProgram kernels{.name = "noc_trace", .branches_on_data = true, .check = false};
  for (const Processor processor : {Processor::Riscv0, Processor::Riscv1}) {
    KernelSpec kernel = replay_kernel(scripts, processor);
    if (!kernel.cores.empty()) kernels.kernels.push_back(std::move(kernel));
  }
  const std::int64_t event_bytes = tensor.spec.columns() * 4;
  const std::int64_t scratch_bytes =
      std::max<std::int64_t>(std::ranges::max(events, {}, &NocTraceEvent::bytes).bytes, 4);
  kernels.cbs = {{event_bytes, cores, {{0, DataFormat::RawUInt32, event_bytes}}, tensor.name},
                 {scratch_bytes, cores, {{1, DataFormat::RawUInt32, scratch_bytes}}}};
  return {.where = {path}, .tensors = {std::move(tensor)}, .steps = {{std::move(kernels), {path, 1}}}};
}

}  // namespace tilesim
