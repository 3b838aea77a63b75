#include "sim/explore/sweep_results.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "models/interface/files.hpp"
#include "sim/report/html.hpp"
#include "sim/report/json_values.hpp"

namespace tilesim {
namespace {

constexpr std::array kColumns{"status", "cycles", "ns",      "cores",  "bound",  "dram_bytes",
                              "pcc",    "why",    "message", "report", "version"};

// The bound under which the workload spends most of its cycles.
std::string main_bound(const Json& steps) {
  std::map<std::string, Cycle> cycles;
  for (const Json& step : steps) cycles[step["bound"]] += step["cycles"].get<Cycle>();
  return std::ranges::max_element(cycles, {}, [](const auto& entry) { return entry.second; })->first;
}

// The point, and those of kColumns that it has. The time of a run that failed is left out, since it means nothing.
Json summarise(const Json& report) {
  Json summary{{"point", report["point"]}, {"status", report["status"]}, {"version", report["version"]}};
  if (report.contains("message")) summary["message"] = report["message"];
  const Json& steps = report["steps"];
  const Json* longest = longest_step(steps);
  if (status_of(report) != Status::Ok) return summary;
  summary.update({{"cycles", report["cycles"]}, {"ns", report["ns"]}});
  if (!longest) return summary;
  summary.update({{"cores", 0}, {"bound", main_bound(steps)}, {"dram_bytes", 0}, {"why", (*longest)["why"]}});
  for (const Json& step : steps) {
    summary["cores"] = std::max(summary["cores"], step["cores"]);
    summary["dram_bytes"] = summary["dram_bytes"].get<std::int64_t>() + step.value("dram_bytes", std::int64_t{0});
    if (step.contains("verify"))
      summary["pcc"] = std::min(summary.value("pcc", Json(1.0)), Json(step["verify"]["pcc"]));
  }
  return summary;
}

std::vector<TextTable::Cell> table_row(const Json& summary, double first_ns) {
  std::vector<TextTable::Cell> cells;
  for (const Json& value : summary["point"]) cells.emplace_back(plain_text(value));
  const bool ran = summary.value("ns", 0.0) > 0;
  cells.emplace_back(ran ? with_commas(summary["cycles"]) : "");
  cells.emplace_back(ran ? human_time(summary["ns"]) : "");
  cells.emplace_back(ran ? fmt::format("{:.2f}x", first_ns / summary["ns"].get<double>()) : "");
  cells.emplace_back(plain_text(summary.value("cores", Json())));
  cells.emplace_back(summary.value("bound", ""));
  cells.emplace_back(summary.value("pcc", Json()).is_number() ? fmt::format("{:.6f}", summary["pcc"].get<double>())
                                                              : "");
  const bool is_ok = status_of(summary) == Status::Ok;
  const std::string message = summary.value("message", "");
  cells.emplace_back(plain_text(summary["status"]) + (is_ok ? "" : ": " + message.substr(0, message.find('\n'))),
                     is_ok ? Colour::Green : Colour::Red);
  return cells;
}

// Whole, or not at all.
void append_row(const std::string& path, const std::string& row) {
  std::error_code ignored;
  const std::uintmax_t size = std::filesystem::file_size(path, ignored);
  if (std::ofstream(path, std::ios::app) << row << std::flush) return;
  const std::string cause = std::strerror(errno);
  std::filesystem::resize_file(path, size, ignored);
  throw bad_input("cannot write the file: {}", cause).at({path});
}

}  // namespace

SweepResults::SweepResults(const SweepPlan& plan, std::size_t points, std::vector<std::string> csv_files)
    : plan_(plan),
      base_config_(std::make_unique<Json>(flatten_keys(to_json(load_config(plan.config))))),
      entries_(points),
      csv_files_(std::move(csv_files)) {
  for (std::string& file : csv_files_) {
    // A pipe cannot be put in order afterwards, so it gets its rows at the end.
    if (std::error_code absent; std::filesystem::is_other(std::filesystem::status(file, absent))) continue;
    // Where a link leads now: /dev/stdout would go on leading to the file that the first write replaces.
    file = std::filesystem::weakly_canonical(file);
    write_file(file, csv_header());
    growing_files_.push_back(file);
  }
}

SweepResults::~SweepResults() = default;

std::string SweepResults::csv_header() const {
  Json names = plan_.keys();
  names.insert(names.begin(), "index");
  for (const char* column : kColumns) names.push_back(column);
  for (const auto& [key, value] : base_config_->items()) names.push_back("config." + key);
  return csv_line(names);
}

void SweepResults::add(std::size_t index, Json report, const std::string& file) {
  report.erase("sources");
  Json summary = summarise(report);
  summary["report"] = file;
  Json cells = Json::array({index});
  for (const Json& value : summary["point"]) cells.push_back(value);
  for (const char* column : kColumns) cells.push_back(summary.value(column, Json()));
  const Json config = flatten_keys(report["config"]);
  summary["config"] = Json::object();
  for (const auto& [key, base] : base_config_->items()) {
    cells.push_back(config.value(key, Json()));
    if (cells.back() != base && !config.empty()) summary["config"][key] = cells.back();
  }

  entries_[index] = {dump_json(report), csv_line(cells), dump_json(summary)};
  for (const std::string& path : growing_files_) append_row(path, entries_[index].csv_row);
  ++count_;
  if (const Status own = status_of(report); own != Status::Ok && (status_ == Status::Ok || own < status_))
    status_ = own;
}

void SweepResults::put_csv_files_in_order() {
  for (const std::string& file : csv_files_) {
    write_file(file, [&](std::ostream& out) {
      out << csv_header();
      for (const Entry& entry : entries_) out << entry.csv_row;
    });
  }
}

void SweepResults::write_json(const std::function<void(std::string_view)>& write) const {
  for (const Entry& entry : entries_) write((&entry == entries_.data() ? '[' : ',') + entry.report);
  write("]\n");
}

std::string SweepResults::page() const {
  Json sweep{{"title", plan_.workload}, {"keys", plan_.keys()}, {"cost", plan_.cost}, {"config", *base_config_}};
  for (const Entry& entry : entries_) sweep["points"].push_back(Json::parse(entry.summary));
  return render_sweep_page(sweep);
}

std::string SweepResults::table(const Painter& paint) const {
  std::vector<std::string> headings = plan_.keys();
  headings.insert(headings.end(), {">cycles", ">time", ">speed-up", ">cores", "bound", ">PCC", "status"});
  TextTable table(headings);
  std::map<std::string, double> first_ns;  // of each workload
  for (const Entry& entry : entries_) {
    const Json summary = Json::parse(entry.summary);
    double& first = first_ns[plain_text(summary["point"].value(kWorkloadKey, Json()))];
    if (first == 0) first = summary.value("ns", 0.0);
    table.add_row(table_row(summary, first));
  }
  return table.render(paint);
}

}  // namespace tilesim
