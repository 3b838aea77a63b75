#include "sim/runtime/resources.hpp"

#include <filesystem>

#include "models/interface/error.hpp"
#include "models/interface/installation.hpp"

namespace tilesim {

const std::string& resource_folder() {
  static const std::string folder = [] {
    const std::optional<std::string> flags = find_installed("share/tilesim/compiler.flags");
    if (!flags)
      throw bad_input("cannot find share/tilesim in or beside this program's folder; build or install tilesim again");
    return std::filesystem::path(*flags).parent_path().string();
  }();
  return folder;
}

}  // namespace tilesim
