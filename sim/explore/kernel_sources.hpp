// The files that a kernel is made of.
#pragma once

#include <filesystem>
#include <vector>

#include "sim/program/kernel_program.hpp"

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

}  // namespace tilesim
