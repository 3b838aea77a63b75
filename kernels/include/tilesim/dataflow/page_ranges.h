// What an accessor's pages() and shard_pages() go through.
#pragma once

#include "tilesim/trap.h"

namespace tensor_accessor {

struct Page {
  uint64_t address;
  uint32_t id;
  TILESIM_API uint64_t noc_addr() const { return address; }
  TILESIM_API uint32_t page_id() const { return id; }
  TILESIM_API uint64_t get_noc_addr() const { return address; }
  // Lets an iterator's -> hand out a value.
  TILESIM_API const Page* operator->() const { return this; }
};

inline constexpr uint32_t kWholeTensor = ~0u;

// A range of pages, and its own iterator. Within a shard it counts the shard's places, and passes over those that lie
// beyond the tensor's edge.
template <class Tensor>
class Pages {
 public:
  TILESIM_API Pages(const Tensor& tensor, uint32_t first, uint32_t end, uint32_t shard = kWholeTensor)
      : tensor_(&tensor), next_(first), end_(end), shard_(shard) {
    *this += 0;
  }

  TILESIM_API Pages begin() const { return *this; }
  TILESIM_API Pages end() const { return {*tensor_, end_, end_, shard_}; }

  TILESIM_API Page operator*() const { return {tensor_->get_noc_addr(page_id()), page_id()}; }
  TILESIM_API Page operator->() const { return **this; }
  TILESIM_API Page operator[](uint32_t steps) const { return *(*this + steps); }
  TILESIM_API uint32_t page_id() const {
    return shard_ == kWholeTensor ? next_ : Tensor::DSpec::page_in_shard(shard_, next_);
  }

  TILESIM_API Pages& operator+=(uint32_t steps) {
    next_ = next_ + steps < end_ ? next_ + steps : end_;
    while (shard_ != kWholeTensor && next_ < end_ && page_id() == Tensor::DSpec::kNoPage) ++next_;
    return *this;
  }
  TILESIM_API Pages& operator++() { return *this += 1; }
  TILESIM_API Pages operator++(int) {
    const Pages before = *this;
    ++*this;
    return before;
  }
  TILESIM_API Pages operator+(uint32_t steps) const { return Pages(*this) += steps; }
  TILESIM_API bool operator==(const Pages& other) const { return next_ == other.next_; }
  TILESIM_API bool operator<(const Pages& other) const { return next_ < other.next_; }

 private:
  const Tensor* tensor_;
  uint32_t next_, end_, shard_;
};

// Each shard's Pages in turn.
template <class Tensor>
struct Shards {
  const Tensor* tensor;
  uint32_t shard;
  TILESIM_API Shards begin() const { return *this; }
  TILESIM_API Shards end() const { return {tensor, Tensor::DSpec::num_shards()}; }
  TILESIM_API Pages<Tensor> operator*() const { return tensor->shard_pages(shard); }
  TILESIM_API Shards& operator++() { return ++shard, *this; }
  TILESIM_API bool operator==(const Shards& other) const { return shard == other.shard; }
};

}  // namespace tensor_accessor
