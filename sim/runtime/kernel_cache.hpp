// Compiled kernels, kept between runs. Any number of processes may share the cache, and a damaged or unwritable one
// only costs time.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tilesim {

class KernelCacheEntry {
 public:
  // `key` states everything but the files that went into the kernel.
  explicit KernelCacheEntry(const std::string& key);

  // The ELF file, if each file that it was stored with is as it was then.
  std::optional<std::string> load() const;
  // `files` are those that were read, and those whose appearing would change what is read.
  void store(const std::string& elf, const std::vector<std::string>& files) const;

 private:
  std::string header_;
  std::string path_;  // empty if there is nowhere to keep a cache
};

// Nothing if it cannot be read.
std::optional<std::string> read_binary_file(const std::string& path);

}  // namespace tilesim
