// A queue in one ring. Unlike std::deque, it allocates nothing while values pass through it.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace tilesim {

template <class T>
class Fifo {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) { return ring_[(first_ + index) & (capacity_ - 1)]; }
  const T& operator[](std::size_t index) const { return ring_[(first_ + index) & (capacity_ - 1)]; }
  T& front() { return ring_[first_]; }
  const T& front() const { return ring_[first_]; }

  // A slot that holds T{}.
  T& emplace_back() {
    if (size_ == capacity_) [[unlikely]]
      grow();
    return (*this)[size_++];
  }
  void pop_front() {
    std::destroy_at(&front());
    std::construct_at(&front());
    --size_;
    // Starting over keeps a queue that is mostly empty in one cache line.
    first_ = size_ == 0 ? 0 : (first_ + 1) & (capacity_ - 1);
  }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<T> larger(capacity_ == 0 ? 2 : 2 * capacity_);
    for (std::size_t i = 0; i < size_; ++i) larger[i] = std::move((*this)[i]);
    ring_ = std::move(larger);
    first_ = 0;
    capacity_ = ring_.size();
  }

  std::vector<T> ring_;
  std::uint32_t first_ = 0, size_ = 0;
  std::uint32_t capacity_ = 0;  // a power of two
};

}  // namespace tilesim
