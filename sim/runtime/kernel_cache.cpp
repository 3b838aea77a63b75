#include "sim/runtime/kernel_cache.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "models/interface/error.hpp"
#include "models/interface/files.hpp"

// An entry is a run of fields that each end in a zero byte: the key; a path and a fingerprint for each file; an empty
// field; the ELF file's fingerprint. The ELF file follows.
namespace tilesim {
namespace {

std::string cache_folder() {
  for (const auto& [variable, below] : {std::pair{"TILESIM_CACHE_DIR", ""}, std::pair{"XDG_CACHE_HOME", "/tilesim"},
                                        std::pair{"HOME", "/.cache/tilesim"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::string(value) + below;
  }
  return {};
}

std::string fingerprint(std::string_view bytes) {
  return fmt::format("{:016x}-{}", std::hash<std::string_view>{}(bytes), bytes.size());
}

std::string fingerprint_of_file(const std::string& path) {
  const std::optional<std::string> bytes = read_binary_file(path);
  return bytes ? fingerprint(*bytes) : "absent";
}

std::string take_field(std::string_view& entry) {
  std::string field(entry.substr(0, entry.find('\0')));
  entry.remove_prefix(std::min(entry.size(), field.size() + 1));
  return field;
}

}  // namespace

std::optional<std::string> read_binary_file(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

KernelCacheEntry::KernelCacheEntry(const std::string& key) : header_(key + '\0') {
  if (const std::string folder = cache_folder(); !folder.empty()) path_ = folder + "/kernels/" + fingerprint(key);
}

std::optional<std::string> KernelCacheEntry::load() const {
  const std::optional<std::string> stored = read_binary_file(path_);
  if (!stored || !stored->starts_with(header_)) return std::nullopt;
  std::string_view entry = std::string_view(*stored).substr(header_.size());
  for (std::string path; !(path = take_field(entry)).empty();) {
    if (take_field(entry) != fingerprint_of_file(path)) return std::nullopt;
  }
  const std::string expected = take_field(entry);
  if (fingerprint(entry) != expected) return std::nullopt;
  return std::string(entry);
}

void KernelCacheEntry::store(const std::string& elf, const std::vector<std::string>& files) const {
  if (path_.empty()) return;
  std::string entry = header_;
  for (const std::string& path : files) entry += path + '\0' + fingerprint_of_file(path) + '\0';
  entry += '\0' + fingerprint(elf) + '\0' + elf;
  try {
    write_file(path_, entry);
  } catch (const Error&) {
    return;  // the next run compiles again
  }
}

}  // namespace tilesim
