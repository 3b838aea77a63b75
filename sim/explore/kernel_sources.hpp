// The files that a kernel or a program is made of.
#pragma once

#include <filesystem>
#include <vector>

#include "sim/program/program.hpp"

namespace tilesim {

// All paths are absolute.
struct KernelSources {
  std::filesystem::path main;
  std::vector<std::filesystem::path> include_paths;
  // The main file, and each header that it or another of them names and that lies beside that file or on an include
  // path. Conditions are not evaluated, so there may be a few too many.
  std::vector<std::filesystem::path> files;
};

KernelSources sources_of(const KernelSpec& kernel);
// Data, expected values, and the sources of users' kernels.
std::vector<std::string> files_named_by(const Program& program);

}  // namespace tilesim
