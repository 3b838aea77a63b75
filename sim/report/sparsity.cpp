#include "sim/report/sparsity.hpp"

#include <nlohmann/json.hpp>

namespace tilesim {
namespace {

using Cells = std::vector<TextTable::Cell>;

bool is_sparse(const Json& step) { return step.contains("details") && step["details"].contains("sparse_path"); }

// Under "stored", "of dense", "tiles skipped", "path" and "cycles".
Cells storage_cells(const Json& step) {
  if (!is_sparse(step)) return {human_bytes(step["inputs"][0]["bytes"]), {}, {}, {}, with_commas(step["cycles"])};
  const Json& details = step["details"];
  return {human_bytes(details["stored_bytes"]),
          fmt::format("{:.1f}%", 100 * details["stored_bytes"].get<double>() / details["dense_bytes"].get<double>()),
          fmt::format("{} of {}", with_commas(details["tiles_skipped"]), with_commas(details["tiles"])),
          details["sparse_path"].get<std::string>(), with_commas(step["cycles"])};
}

Cells joined(Cells first, const Cells& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

}  // namespace

std::string render_sparsity(const Json& report, const Painter& paint) {
  TextTable table(
      {">line", "sparse tensor", ">non-zeros", ">stored", ">of dense", ">tiles skipped", "path", ">cycles"});
  bool has_rows = false;
  for (const Json& step : report["steps"]) {
    if (!is_sparse(step)) continue;
    const Json& details = step["details"];
    table.add_row(
        joined({step["line"].dump(), details["sparse_tensor"].get<std::string>(), with_commas(details["nonzeros"])},
               storage_cells(step)));
    has_rows = true;
  }
  return has_rows ? "\n" + table.render(paint) : "";
}

std::string render_formats(const Json& report, const Painter& paint) {
  TextTable table({"format", ">stored", ">of dense", ">tiles skipped", "path", ">cycles", ">speed-up", "bound"});
  const Json& dense = report["steps"][0];
  std::string notes;
  for (const Json& step : report["steps"]) {
    const std::string format = step["format"];
    if (status_of(step) != Status::Ok) {
      notes += paint(fmt::format("{}: {}", format, step.value("message", "")), Colour::Dim) + "\n";
      continue;
    }
    const bool compares = status_of(dense) == Status::Ok;
    table.add_row(
        joined(joined({format}, storage_cells(step)),
               {compares ? fmt::format("{:.2f}x", dense["cycles"].get<double>() / step["cycles"].get<double>()) : "",
                step.value("bound", "")}));
  }
  return table.render(paint) + (notes.empty() ? "" : "\n" + notes);
}

}  // namespace tilesim
