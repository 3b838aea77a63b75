// Zeroed address space that takes the host's memory only where it is touched.
#pragma once

#include <cstddef>
#include <span>

namespace tilesim {

class SparseMemory {
 public:
  enum class Pages { Small, Huge };

  SparseMemory(std::size_t bytes, Pages pages);
  ~SparseMemory();
  SparseMemory(const SparseMemory&) = delete;
  SparseMemory& operator=(const SparseMemory&) = delete;

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

// Gives the whole pages of the range back to the host; they read as zeros again.
void release_pages(std::span<std::byte> range);

}  // namespace tilesim
