// Where tilesim's own files are at run time.
#pragma once

#include <optional>
#include <string>

namespace tilesim {

// The path of a file or folder of the build tree or the installation: the one that this program lies in or, for another
// project's program, the one whose CMake package it was linked with.
std::optional<std::string> find_installed(const std::string& name);

}  // namespace tilesim
