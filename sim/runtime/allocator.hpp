// A first-fit allocator over one range of addresses.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace tilesim {

class Allocator {
 public:
  // L1's tensors go from the top down, leaving the bottom to each launch's circular buffers.
  enum class From { Bottom, Top };

  Allocator(std::int64_t begin, std::int64_t end, std::int64_t alignment, From from);

  std::optional<std::int64_t> allocate(std::int64_t bytes);
  // False if any of it is taken.
  bool allocate_at(std::int64_t address, std::int64_t bytes);
  void free(std::int64_t address, std::int64_t bytes);

  std::int64_t largest_free() const;
  // The lowest address in use; the end if there is none.
  std::int64_t lowest_used() const;
  std::int64_t capacity() const { return end_ - begin_; }

 private:
  std::int64_t begin_;
  std::int64_t end_;
  std::int64_t alignment_;
  From from_;
  std::map<std::int64_t, std::int64_t> free_;  // start to end; neighbours are merged
};

}  // namespace tilesim
