#include "sim/explore/lower.hpp"

#include <nlohmann/json.hpp>

#include "models/config/schema.hpp"
#include "models/interface/files.hpp"
#include "sim/explore/lowering_recorder.hpp"
#include "sim/explore/program_writer.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPreamble =
    R"(# Written by `tilesim lower`: a step for each launch. Its blocks and arguments suit the chip in chip.yaml:
#   tilesim run program.yaml --config chip.yaml
# An `expect` holds what the workload gave; remove it if an edit is meant to change that result.
)";

// Results of an earlier run in the same folder would pass for this one's.
void forget_earlier_results(const Program& program, const fs::path& expected) {
  std::error_code absent;
  for (const TensorDeclaration& tensor : program.tensors) {
    const fs::path stale = expected / (safe_file_name(tensor.name) + ".npy");
    const bool is_read = fs::equivalent(stale, tensor.file, absent) ||
                         (tensor.expect && fs::equivalent(stale, tensor.expect->file, absent));
    if (!is_read) fs::remove(stale, absent);
  }
}

}  // namespace

Json lower_workload(const Workload& workload, const ChipConfig& chip, const WorkloadRun& run,
                    std::vector<std::string>& written) {
  std::vector<Json> reports;
  for (const Program& program : workload) {
    const fs::path folder =
        workload.size() == 1 ? fs::path(run.options.out) : fs::path(run.options.out) / program.folder;
    const fs::path descriptor = folder / "program.yaml";
    if (std::error_code absent; fs::equivalent(descriptor, run.name, absent)) {
      throw bad_input("--out would overwrite the workload itself; name another folder").at({run.name});
    }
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
    forget_earlier_results(program, own.options.out);
    reports.push_back(run_workload(alone, chip, own));

    const Program lowered = recorder.take_program();
    if (lowered.steps.empty()) continue;
    write_file(folder / "chip.yaml", describe_config(chip));
    write_file(descriptor, kPreamble + descriptor_text(lowered));
    written.push_back(descriptor);
  }
  return assemble_report(run.name, std::move(reports), chip, false);
}

}  // namespace tilesim
