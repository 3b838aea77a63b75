#include "sim/runtime/resources.hpp"

#include <filesystem>

#include "models/interface/error.hpp"

namespace tilesim {

const std::string& resource_folder() {
  static const std::string folder = [] {
    const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    for (const std::filesystem::path& prefix : {home, home.parent_path()}) {
      if (exists(prefix / "share/tilesim/compiler.flags")) return (prefix / "share/tilesim").string();
    }
    throw bad_input("cannot find share/tilesim in or beside {}; build or install tilesim again", home.string());
  }();
  return folder;
}

}  // namespace tilesim
