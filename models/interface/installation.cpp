#include "models/interface/installation.hpp"

#include <filesystem>
#include <vector>

// Only a program that tilesim-config.cmake has a hand in defines it.
extern "C" [[gnu::weak]] const char* tilesim_package_prefix();

namespace tilesim {

std::optional<std::string> find_installed(const std::string& name) {
  namespace fs = std::filesystem;
  const fs::path home = fs::read_symlink("/proc/self/exe").parent_path();
  std::vector<fs::path> folders{home, home.parent_path()};
  if (tilesim_package_prefix != nullptr) {
    const fs::path prefix = tilesim_package_prefix();
    folders.insert(folders.end(), {prefix, prefix / "bin"});
  }
  for (const fs::path& folder : folders) {
    if (std::error_code unreadable; fs::exists(folder / name, unreadable)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace tilesim
