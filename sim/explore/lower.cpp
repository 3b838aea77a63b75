#include "sim/explore/lower.hpp"

#include <nlohmann/json.hpp>

#include "models/config/schema.hpp"
#include "models/interface/files.hpp"
#include "sim/explore/kernel_sources.hpp"
#include "sim/explore/lowering_recorder.hpp"
#include "sim/explore/program_writer.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDescriptor = "program.yaml";
constexpr const char* kPreamble =
    R"(# Written by `tilesim lower`: a step for each launch. Its blocks and arguments suit the chip in chip.yaml:
#   tilesim run program.yaml --config chip.yaml
# An `expect` holds what the workload gave; remove it if an edit is meant to change that result.
)";

void refuse_to_overwrite(std::vector<std::string> inputs, const std::string& workload, const fs::path& folder) {
  inputs.push_back(workload);
  for (const std::string& input : inputs) {
    std::error_code absent;
    const fs::path within = fs::relative(input, folder, absent);
    const std::string first = within.empty() ? "" : within.begin()->string();
    if (first == kDescriptor || LoweringRecorder::writes_to(first)) {
      throw bad_input("--out might overwrite this file, which the workload needs; name another folder").at({input});
    }
  }
}

std::set<std::string> outputs_of(const Json& report) {
  std::set<std::string> names;
  for (const Json& step : report["steps"]) {
    for (const Json& output : step["outputs"]) names.insert(output["name"].get<std::string>());
  }
  return names;
}

}  // namespace

Json lower_workload(const Workload& workload, const ChipConfig& chip, const WorkloadRun& run,
                    std::vector<std::string>& written) {
  std::vector<Json> reports;
  for (const Program& program : workload) {
    const fs::path folder =
        workload.size() == 1 ? fs::path(run.options.out) : fs::path(run.options.out) / program.folder;
    const fs::path descriptor = folder / kDescriptor;
    refuse_to_overwrite(files_named_by(program), run.name, folder);
    Workload alone{program};
    alone[0].folder.clear();
    LoweringRecorder recorder(alone[0], folder);
    WorkloadRun own = run;
    own.options.out = folder / LoweringRecorder::kExpectedFolder;
    own.options.listeners = {&recorder};
    own.options.progress = [&](double share) {
      if (run.options.progress)
        run.options.progress((static_cast<double>(reports.size()) + share) / static_cast<double>(workload.size()));
    };
    reports.push_back(run_workload(alone, chip, own));

    const Program lowered = recorder.take_program(outputs_of(reports.back()));
    if (lowered.steps.empty()) continue;
    write_file(folder / "chip.yaml", describe_config(chip));
    write_file(descriptor, kPreamble + descriptor_text(lowered));
    written.push_back(descriptor);
  }
  return assemble_report(run.name, std::move(reports), chip, false);
}

}  // namespace tilesim
