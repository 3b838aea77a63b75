// Files that the build links into the program, so that it needs none of them at run time.
#pragma once

#include <span>
#include <string_view>

namespace tilesim {

struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

std::span<const EmbeddedFile> embedded_presets();
std::span<const EmbeddedFile> embedded_kernels();
std::span<const EmbeddedFile> embedded_report_assets();

}  // namespace tilesim
