#include "sim/report/json_report.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "models/config/schema.hpp"
#include "sim/program/sparse_encoding.hpp"
#include "sim/report/explanation.hpp"

namespace tilesim {
namespace {

Json to_json(const TensorReport& tensor) {
  Json json{{"name", tensor.name},
            {"shape", tensor.spec.shape},
            {"dtype", name_of(tensor.spec.dtype)},
            {"layout", name_of(tensor.spec.layout)},
            {"memory", name_of(tensor.spec.memory)},
            {"bytes", tensor.bytes}};
  if (tensor.spec.encoding) {
    json["layout"] = "sparse";
    json["encoding"] = tensor.spec.encoding->text;
  } else if (tensor.spec.layout == Layout::Tile) {
    json["tile_grid"] = {tensor.page_rows, tensor.page_columns};
  }
  return json;
}

Json to_json(const std::vector<TensorReport>& tensors) {
  Json list = Json::array();
  for (const TensorReport& tensor : tensors) list.push_back(to_json(tensor));
  return list;
}

Json to_json(const Agreement& agreement) {
  return {{"pcc", agreement.pcc}, {"atol", agreement.atol}, {"exact", agreement.exact}};
}

Json with_place(Json json, const Finding::Place& place) {
  json["file"] = place.where.file;
  json["line"] = place.where.line;
  json["core"] = {place.core.x, place.core.y};
  json["processor"] = name_of(place.processor);
  return json;
}

Json to_json(const Finding& finding) {
  Json json = with_place(
      {{"rule", finding.rule}, {"severity", name_of(finding.severity)}, {"message", finding.message}}, finding.place);
  json["cores"] = finding.cores;
  json["source"] = finding.source;
  Json& related = json["related"] = Json::array();
  for (const Finding::Place& place : finding.related) related.push_back(with_place({}, place));
  return json;
}

void add_kernel_output(Json& json, const StepReport& step) {
  for (const PrintedLine& line : step.prints)
    json["prints"].push_back(with_place({{"text", line.text}, {"cycle", line.cycle}}, line.place));
  for (const ZoneTime& zone : step.zones) {
    json["zones"].push_back(
        {{"name", zone.name}, {"processor", name_of(zone.processor)}, {"count", zone.count}, {"cycles", zone.cycles}});
  }
}

// Means over the cores on which each ran.
Json processors_json(const Usage& usage) {
  Json processors = Json::object();
  for (std::size_t i = 0; i < usage.harts.size(); ++i) {
    const Usage::Hart& hart = usage.harts[i];
    if (hart.cores == 0) continue;
    Json stalled = Json::object();
    for (std::size_t cause = 0; cause < hart.stalled.size(); ++cause) {
      if (hart.stalled[cause] > 0) stalled[name_of(static_cast<Stall>(cause))] = hart.stalled[cause] / hart.cores;
    }
    processors[name_of(static_cast<Processor>(i))] = {{"busy", hart.busy / hart.cores},
                                                      {"stalled", std::move(stalled)}};
  }
  return processors;
}

Json units_json(const Usage& usage) {
  Json units = Json::object();
  for (std::size_t unit = 0; unit < kCountOf<Unit>; ++unit) {
    Cycle busy = 0;
    for (const Usage::Core& core : usage.cores) busy += core.units[unit];
    busy /= std::max(1, usage.cores_used);
    units[name_of(static_cast<Unit>(unit))] = {{"busy", busy}, {"idle", usage.cycles - busy}};
  }
  return units;
}

Json maps_json(const Usage& usage) {
  Json maps{{"processors", Json::object()}, {"units", Json::object()}, {"links", Json::array()}};
  for (const Usage::Core& core : usage.cores) {
    for (std::size_t i = 0; i < core.harts.size(); ++i)
      maps["processors"][name_of(static_cast<Processor>(i))].push_back(core.harts[i]);
    for (std::size_t i = 0; i < core.units.size(); ++i)
      maps["units"][name_of(static_cast<Unit>(i))].push_back(core.units[i]);
  }
  for (const auto& noc : usage.links) {
    Json& ports = maps["links"].emplace_back(Json::object());
    for (std::size_t port = 0; port < noc.size(); ++port) {
      if (!noc[port].empty()) ports[name_of(static_cast<Port>(port))] = noc[port];
    }
  }
  for (const BankUsage& bank : usage.banks) {
    maps["banks"]["bytes_read"].push_back(bank.bytes_read);
    maps["banks"]["bytes_written"].push_back(bank.bytes_written);
  }
  return maps;
}

void add_usage(Json& json, const StepReport& step, const ChipConfig& chip, bool maps) {
  const Usage& usage = step.usage;
  std::int64_t tensor_bytes = 0;
  for (const auto* tensors : {&step.inputs, &step.outputs}) {
    for (const TensorReport& tensor : *tensors) tensor_bytes += tensor.bytes;
  }
  // A user's kernels may touch any part of the tensors that they are given.
  const std::int64_t moved = step.engine == "kernels" ? static_cast<std::int64_t>(usage.dram_bytes()) : tensor_bytes;
  json["gbps"] = rounded(static_cast<double>(moved) / chip.to_ns(usage.cycles), 100);
  json["dram_bytes"] = usage.dram_bytes();
  for (const Usage::Load& load : usage.loads(chip)) json["load"][load.name] = rounded(load.share);
  json["processors"] = processors_json(usage);
  json["units"] = units_json(usage);
  add_explanation(json, step, chip);
  if (maps) json["maps"] = maps_json(usage);
}

Json to_json(const StepReport& step, const ChipConfig& chip, bool maps) {
  Json json{{"op", step.op}, {"name", step.name}, {"line", step.line}, {"status", name_of(step.status)}};
  if (!step.message.empty()) json["message"] = step.message;
  json["cycles"] = step.usage.cycles;
  json["ns"] = rounded(chip.to_ns(step.usage.cycles));
  json["cores"] = step.usage.cores_used;
  json["bound"] = step.usage.bound(chip);
  json["engine"] = step.engine;
  Json& launches = json["launches"] = Json::array();
  for (const LaunchReport& launch : step.launches) {
    launches.push_back({{"name", launch.name}, {"cycles", launch.cycles}, {"ns", rounded(chip.to_ns(launch.cycles))}});
  }
  json["inputs"] = to_json(step.inputs);
  json["outputs"] = to_json(step.outputs);
  if (step.verify) json["verify"] = to_json(*step.verify);
  if (step.end_to_end) json["end_to_end"] = to_json(*step.end_to_end);
  if (step.needed_data) json["ran_with_data"] = true;
  if (step.fidelity) json["math_fidelity"] = name_of(*step.fidelity);
  if (step.multiply_adds > 0) json["multiply_adds"] = step.multiply_adds;
  for (const auto& [key, value] : step.details)
    std::visit([&, &key = key](const auto& held) { json["details"][key] = held; }, value);
  for (const auto& [key, value] : step.attributes)
    std::visit([&, &key = key](const auto& held) { json["attributes"][key] = held; }, value);
  add_kernel_output(json, step);
  if (step.usage.cycles > 0) add_usage(json, step, chip, maps);
  return json;
}

// That of the float result with the lowest PCC. Indices have no meaningful one: a near tie may send an argmax anywhere.
const Json* worst_end_to_end(const Json& steps) {
  const Json* worst = nullptr;
  for (const Json& step : steps) {
    const auto own = step.find("end_to_end");
    if (own == step.end() || !is_float(parse_dtype(step["outputs"][0].value("dtype", "")))) continue;
    if (!worst || own->at("pcc") < worst->at("pcc")) worst = &*own;
  }
  return worst;
}

// The lowest exit status that is not 0 wins.
const Json* decisive_step(const Json& steps) {
  const Json* decisive = nullptr;
  for (const Json& step : steps) {
    const Status status = status_of(step);
    if (status != Status::Ok && status != Status::Skipped && (!decisive || status < status_of(*decisive)))
      decisive = &step;
  }
  return decisive;
}

}  // namespace

Json to_json(const ProgramReport& report, const ChipConfig& chip, bool maps) {
  Json json{{"steps", Json::array()}, {"findings", Json::array()}};
  for (const StepReport& step : report.steps) json["steps"].push_back(to_json(step, chip, maps));
  for (const Finding& finding : report.findings) json["findings"].push_back(to_json(finding));
  return json;
}

Json to_json(ChipConfig chip) {
  Json json{{"name", chip.name}};
  for (const ConfigKey& key : config_keys(chip)) {
    std::string pointer = "/" + key.name;
    std::ranges::replace(pointer, '.', '/');
    json[Json::json_pointer(pointer)] = Json::parse(key.json());
  }
  return json;
}

Json assemble_report(const std::string& workload, std::vector<Json> programs, const ChipConfig& chip,
                     bool timing_only) {
  Json steps = Json::array(), findings = Json::array(), with_data = Json::array();
  Cycle kernel_cycles = 0;
  std::size_t launches = 0;
  for (Json& program : programs) {
    for (Json& step : program["steps"]) {
      kernel_cycles += step["cycles"].get<Cycle>();
      launches += step["launches"].size();
      if (step.contains("ran_with_data")) with_data.push_back(steps.size());
      steps.push_back(std::move(step));
    }
    for (Json& finding : program["findings"]) findings.push_back(std::move(finding));
  }
  const Cycle overhead = static_cast<Cycle>(launches) * std::llround(chip.to_cycles(chip.launch.overhead_ns));
  const Json* decisive = decisive_step(steps);
  Json report{{"version", kReportVersion}, {"status", name_of(decisive ? status_of(*decisive) : Status::Ok)}};
  if (decisive) report["message"] = decisive->value("message", "");
  report["workload"] = workload;
  report["cycles"] = kernel_cycles + overhead;
  report["ns"] = rounded(chip.to_ns(kernel_cycles + overhead));
  report["launch_overhead_cycles"] = overhead;
  if (const Json* worst = worst_end_to_end(steps)) report["end_to_end"] = *worst;
  report["timing_only"] = timing_only;
  if (timing_only) report["steps_run_with_data"] = std::move(with_data);
  report["config"] = to_json(chip);
  report["steps"] = std::move(steps);
  report["findings"] = std::move(findings);
  return report;
}

Json failed_report(const Error& error) {
  return {{"version", kReportVersion},
          {"status", name_of(error.status())},
          {"message", error.describe()},
          {"cycles", 0},
          {"ns", 0.0},
          {"config", Json::object()},
          {"steps", Json::array()},
          {"findings", Json::array()}};
}

Status status_of(const Json& report_or_step) {
  const auto& name = report_or_step.at("status").get_ref<const std::string&>();
  for (const Status status : {Status::Ok, Status::Skipped, Status::BadInput, Status::NotModelled}) {
    if (name == name_of(status)) return status;
  }
  return Status::Failed;
}

const Json* longest_step(const Json& steps) {
  const Json* longest = nullptr;
  for (const Json& step : steps) {
    if (step["cycles"] > (longest ? (*longest)["cycles"] : Json(0))) longest = &step;
  }
  return longest;
}

std::string dump_json(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace tilesim
