// Follows the run of one program, and writes down the same work as kernel steps alone.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "sim/runtime/launcher.hpp"

namespace tilesim {

class LoweringRecorder final : public RunListener {
 public:
  // Where the run is to write its results, within the folder.
  static constexpr const char* kExpectedFolder = "expected";

  // Kernel sources and data go into the folder as the run meets them.
  LoweringRecorder(const Program& source, std::filesystem::path folder) : source_(source), folder_(std::move(folder)) {}

  // Whether the folder may get a subfolder of this name.
  static bool writes_to(const std::string& subfolder);

  // After the run, and only once. `outputs` are the tensors that its steps wrote.
  Program take_program(const std::set<std::string>& outputs);

  void placed(const DeviceTensor& tensor, const DeviceTensor* base) override;
  void loaded(const DeviceTensor& tensor, Padding padding) override;
  void launching(const LaunchContext& launch, Observers& observers) override;

 private:
  // A name may stand for several tensors in turn, so until the end each goes by its number here.
  struct Tensor {
    TensorDeclaration declaration;
    std::size_t base = 0;   // itself, unless it is a view
    bool is_named = false;  // by a launch
  };

  void copy_sources(KernelSpec& kernel);
  std::filesystem::path folder_for_sources(const std::filesystem::path& root, bool builtin);
  std::map<std::size_t, std::string> expect_results(const std::set<std::string>& outputs);
  void choose_names(const std::map<std::size_t, std::string>& results);

  const Program& source_;
  std::filesystem::path folder_;
  std::vector<Tensor> tensors_;
  std::map<const DeviceTensor*, std::size_t> numbers_;
  std::vector<Step> steps_;
  std::set<std::string> data_files_;
  std::map<std::filesystem::path, std::filesystem::path> source_folders_;
  std::set<std::filesystem::path> copied_;
};

}  // namespace tilesim
