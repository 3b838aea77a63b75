#include "sim/report/summary.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "sim/report/kernel_messages.hpp"
#include "sim/report/rankings.hpp"
#include "sim/report/sparsity.hpp"

namespace tilesim {
namespace {

std::string text_of(const Json& object, const char* key) { return object.value(key, ""); }

Colour colour_of(Status status) {
  if (status == Status::Ok) return Colour::Green;
  if (status == Status::Skipped) return Colour::Dim;
  return status == Status::NotModelled ? Colour::Yellow : Colour::Red;
}

std::string describe_types(const Json& step) {
  const std::string output = text_of(step["outputs"][0], "dtype");
  const std::string input = step["inputs"].empty() ? output : text_of(step["inputs"][0], "dtype");
  return input == output ? output : input + ">" + output;
}

std::string figure(const Json& value, const char* format) {
  return value.is_number() ? fmt::format(fmt::runtime(format), value.get<double>()) : "inf";
}

std::vector<TextTable::Cell> step_row(const Json& step, bool timing_only) {
  const bool has_output = !step["outputs"].empty(), ran = step["cycles"] > 0, verified = step.contains("verify");
  const Json output = has_output ? step["outputs"][0] : Json::object();
  const auto when = [](bool shown, const auto& make) { return shown ? std::string(make()) : std::string(); };
  std::string status = text_of(step, "status");
  if (status_of(step) == Status::Ok && !verified && !timing_only) status += ", not verified";
  if (step.contains("ran_with_data")) status += ", ran with data";
  return {when(step["line"] > 0, [&] { return step["line"].dump(); }),
          text_of(step, "function"),
          text_of(step, "op"),
          when(has_output, [&] { return to_string(output["shape"].get<Shape>()); }),
          when(has_output, [&] { return describe_types(step); }),
          when(output.contains("tile_grid"), [&] { return to_string(output["tile_grid"].get<Shape>()); }),
          when(ran, [&] { return step["cores"].dump(); }),
          when(has_output || ran, [&] { return with_commas(step["cycles"]); }),
          when(ran, [&] { return human_time(step["ns"]); }),
          when(ran, [&] { return figure(step["gbps"], "{:.1f}"); }),
          when(ran, [&] { return text_of(step, "bound"); }),
          text_of(step, "engine"),
          when(verified, [&] { return figure(step["verify"]["pcc"], "{:.6f}"); }),
          when(verified, [&] { return figure(step["verify"]["atol"], "{:.3g}"); }),
          {status, colour_of(status_of(step))}};
}

std::string render_totals(const Json& report, const Painter& paint) {
  std::map<Status, int> counts;
  for (const Json& step : report["steps"]) ++counts[status_of(step)];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(paint(fmt::format("{} {}", count, name_of(status)), colour_of(status)));
  return fmt::format("\n{}. {} cycles, {} on {}, with {} cycles of launch overhead.\n", fmt::join(parts, ", "),
                     with_commas(report["cycles"]), paint(human_time(report["ns"]), Colour::Bold),
                     paint(text_of(report["config"], "name")), with_commas(report["launch_overhead_cycles"]));
}

std::string render_end_to_end(const Json& report) {
  if (!report.contains("end_to_end")) return "";
  return fmt::format("End to end, against a run on the host: PCC {}, ATOL {}.\n",
                     figure(report["end_to_end"]["pcc"], "{:.6f}"), figure(report["end_to_end"]["atol"], "{:.3g}"));
}

// Of the longest step.
std::string render_why(const Json& steps, const Painter& paint) {
  const Json* longest = longest_step(steps);
  if (!longest) return {};
  const std::string subject = steps.size() == 1 ? ""
                                                : fmt::format("Longest step: {} on line {}. ", text_of(*longest, "op"),
                                                              (*longest)["line"].get<int>());
  return paint(subject + text_of(*longest, "why"), Colour::Dim) + "\n";
}

}  // namespace

std::string render_summary(const Json& report, const Painter& paint) {
  TextTable table({">line", "function", "op", "shape", "dtype", ">tiles", ">cores", ">cycles", ">time", ">GB/s",
                   "bound", "engine", ">PCC", ">ATOL", "status"});
  for (const Json& step : report["steps"]) table.add_row(step_row(step, report["timing_only"]));
  return table.render(paint) + render_sparsity(report, paint) + render_rankings(report, paint) +
         render_totals(report, paint) + render_end_to_end(report) + render_why(report["steps"], paint);
}

std::string render_problems(const Json& report, const Painter& paint) {
  std::string text = render_kernel_messages(report, paint);
  for (const Json& step : report["steps"]) {
    const Status status = status_of(step);
    if (status == Status::Ok || status == Status::Skipped) continue;
    text += fmt::format("{} {}\n", paint(status == Status::NotModelled ? "not modelled:" : "error:", colour_of(status)),
                        paint(text_of(step, "message")));
  }
  return text;
}

}  // namespace tilesim
