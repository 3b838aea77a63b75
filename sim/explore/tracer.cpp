#include "sim/explore/tracer.hpp"

#include <cmath>
#include <filesystem>
#include <ostream>
#include <set>
#include <utility>

#include "sim/check/kernel_output.hpp"
#include "sim/report/json_values.hpp"

namespace tilesim {
namespace {

constexpr int kTraceVersion = 1;

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

// In the format's terms a core is a process, and each of its tracks a thread.
class EventWriter {
 public:
  struct Row {
    int process;
    int thread;
  };

  EventWriter(std::ostream& out, const ChipConfig& chip) : out_(out), chip_(chip) {}

  Row chip_row(const std::string& name) { return row(1, "chip", name); }
  Row core_row(Coord core, const std::string& name) {
    return row(2 + core.y * chip_.compute_grid.x + core.x, fmt::format("core ({}, {})", core.x, core.y), name);
  }

  void slice(Row row, const std::string& name, const char* category, Cycle from, Cycle to,
             const std::string& more = {}) {
    event(fmt::format(R"("ph":"X","pid":{},"tid":{},"name":{},"cat":"{}","ts":{},"dur":{},"args":{{"cycles":{}{}}})",
                      row.process, row.thread, json_string(name), category, microseconds(ns(from)),
                      microseconds(ns(to) - ns(from)), to - from, more));
  }

  void counter(const char* name, Cycle time, double value) {
    event(fmt::format(R"("ph":"C","pid":1,"name":"{}","ts":{},"args":{{"mean":{:.2f}}})", name, microseconds(ns(time)),
                      value));
  }

 private:
  // Whole nanoseconds, as Perfetto keeps them, so that neighbouring slices cannot overlap by rounding.
  std::int64_t ns(Cycle time) const { return std::llround(chip_.to_ns(time)); }
  static std::string microseconds(std::int64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

  Row row(int process, const std::string& process_name, const std::string& name) {
    constexpr int kFirstThread = 100'000;  // above every process, with which a thread of the same number would merge
    const auto [known, is_new] = threads_.try_emplace({process, name}, kFirstThread + threads_.size());
    const Row row{process, known->second};
    if (processes_.insert(process).second) describe(row, "process", process_name, process);
    if (is_new) describe(row, "thread", name, row.thread);
    return row;
  }

  void describe(Row row, const char* what, const std::string& name, int order) {
    const std::string head = fmt::format(R"("ph":"M","pid":{},"tid":{},"name":"{})", row.process, row.thread, what);
    event(fmt::format(R"({}_name","args":{{"name":{}}})", head, json_string(name)));
    event(fmt::format(R"({}_sort_index","args":{{"sort_index":{}}})", head, order));
  }

  void event(const std::string& fields) { out_ << std::exchange(separator_, ",\n") << '{' << fields << '}'; }

  std::ostream& out_;
  const ChipConfig& chip_;
  const char* separator_ = "\n";
  std::set<int> processes_;
  std::map<std::pair<int, std::string>, int> threads_;
};

// Merged slices are named after whatever took most of their time.
void write_track(EventWriter& events, const Track& track, const ActivityRecorder& activity) {
  const EventWriter::Row row = events.core_row(track.core, track.name);
  for (const Slice& slice : track.slices) {
    const bool waits = slice.lead > 0 && 2 * slice.busy < slice.span();
    std::string more =
        slice.busy == 0 || slice.busy == slice.span() ? "" : fmt::format(R"(,"busy_cycles":{})", slice.busy);
    if (waits) more += R"(,"at":)" + json_string(activity.text(slice.place));
    events.slice(row, waits ? fmt::format("wait: {}", name_of(slice.cause)) : activity.text(slice.kernel),
                 waits ? "wait" : "work", slice.from, slice.to, more);
  }
}

}  // namespace

void Tracer::starting(const Program& program) {
  if (std::exchange(program_, &program) != &program) {
    program_start_ = now_;
    return;
  }
  now_ = program_start_;
  activity_.forget_from(now_);
  const auto is_repeated = [&](const Span& span) { return span.from >= now_; };
  std::erase_if(steps_, is_repeated);
  std::erase_if(launches_, is_repeated);
  std::erase_if(zones_, is_repeated);
}

void Tracer::launching(const LaunchContext& launch, Observers& observers) {
  const StepReport& step = launch.step;
  if (step.launches.empty()) steps_.push_back({fmt::format("{} (line {})", step.op, step.line), now_, now_});
  activity_.begin_launch(
      {.start = now_,
       .kernel_name = [&](const Site& site) { return file_name(launch.program.kernels[site.kernel].source); },
       .place_name =
           [&](const Site& site) {
             const SourceLine where = launch.line_of(site);
             return where.line == 0 ? "the kernel's end" : fmt::format("{}:{}", file_name(where.file), where.line);
           }});
  observers.add(activity_);
  observers.add(*this);
}

void Tracer::launched(const LaunchContext& launch, const LaunchOutcome& outcome) {
  activity_.end_launch(outcome);
  LaunchSpan& span = launches_.emplace_back(LaunchSpan{{launch.program.name, now_, now_ + outcome.cycles}});
  for (const BankUsage& bank : outcome.banks) span.dram_bytes += bank.bytes_read + bank.bytes_written;
  steps_.back().to = span.to;
  for (const auto& [hart, open] : std::exchange(open_zones_, {})) {
    for (const std::size_t zone : open) {
      if (zone < zones_.size()) zones_[zone].to = std::max(span.to, zones_[zone].from);
    }
  }
  now_ = span.to + std::llround(chip_.to_cycles(chip_.launch.overhead_ns));
}

void Tracer::trap_called(const HartView& hart, const TrapCall& call) {
  if (call.trap != abi::Trap::Zone) return;
  std::vector<std::size_t>& open = open_zones_[{hart.site.core, hart.site.processor}];
  const Cycle time = activity_.clock(hart.time);
  if (call.arguments[1] != 0) {
    open.push_back(zones_.size());
    if (zones_.size() == most_zones_) return void(++zones_dropped_);
    zones_.push_back({{text_at(hart, call.arguments[0]), time}, hart.site});
  } else if (!open.empty()) {
    if (open.back() < zones_.size()) zones_[open.back()].to = time;
    open.pop_back();
  }
}

void Tracer::write(std::ostream& out) {
  out << fmt::format(
      R"({{"displayTimeUnit":"ns","metadata":{{"version":{},"chip":{},"clock_mhz":{},"resolution_cycles":{},"zones_dropped":{}}},"traceEvents":[)",
      kTraceVersion, json_string(chip_.name), chip_.clock_mhz, activity_.resolution(), zones_dropped_);
  EventWriter events(out, chip_);
  for (const Span& step : steps_) events.slice(events.chip_row("steps"), step.name, "step", step.from, step.to);
  for (const LaunchSpan& launch : launches_) {
    events.slice(events.chip_row("launches"), launch.name, "launch", launch.from, launch.to);
    events.counter("DRAM GB/s", launch.from,
                   static_cast<double>(launch.dram_bytes) / chip_.to_ns(std::max<Cycle>(1, launch.to - launch.from)));
    events.counter("DRAM GB/s", launch.to, 0);
  }
  for (const Track& track : activity_.take_tracks()) write_track(events, track, activity_);
  for (const Zone& zone : zones_) {
    events.slice(events.core_row(zone.site.core, fmt::format("{} zones", name_of(zone.site.processor))), zone.name,
                 "zone", zone.from, zone.to);
  }
  out << "\n]}\n";
}

}  // namespace tilesim
