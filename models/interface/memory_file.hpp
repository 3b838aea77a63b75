// A file kept in memory, to pass data to and from another program. Unlike a pipe it never fills, so neither side
// waits for the other; unlike a temporary file it cannot be left behind.
#pragma once

#include <string>
#include <string_view>

namespace tilesim {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {});
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  int descriptor() const { return descriptor_; }
  // By which another process opens it.
  std::string path() const;
  std::string contents() const;

 private:
  int descriptor_;
};

}  // namespace tilesim
