#include "models/interface/sparse_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "models/interface/error.hpp"

namespace tilesim {

SparseMemory::SparseMemory(std::size_t bytes, Pages pages) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    throw workload_fault(
        "cannot reserve {} of address space for the chip's memories ({}); raise 'ulimit -v' or lower "
        "dram.bank_bytes",
        human_bytes(static_cast<double>(bytes)), std::strerror(errno));
  }
  if (pages == Pages::Huge) madvise(memory, bytes, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::byte*>(memory), bytes};
}

SparseMemory::~SparseMemory() { munmap(bytes_.data(), bytes_.size()); }

void release_pages(std::span<std::byte> range) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* first = range.data();
  std::size_t bytes = range.size();
  if (std::align(page, page, first, bytes)) madvise(first, bytes / page * page, MADV_DONTNEED);
}

}  // namespace tilesim
