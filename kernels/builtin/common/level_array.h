// Reads the numbers of a level array through one page of L1.
#pragma once

#include "args/sparse_levels.h"
#include "common/any_tensor.h"
#include "common/block_walk.h"

namespace tilesim::sparse {

using block_product::ArgumentReader;

// Returns where the next tensor's pages are described, and steps over them.
FORCE_INLINE uint32_t take_pages(ArgumentReader& arguments) {
  const uint32_t words = arguments.address();
  arguments.take<uint32_t>(AnyTensor(words).words());
  return words;
}

class LevelArray {
 public:
  void open(ArgumentReader& arguments, uint32_t buffer) {
    const Array array = *arguments.take<Array>();
    pages_ = take_pages(arguments);
    page_bytes_ = tensor().page_bytes();
    held_ = -page_bytes_;
    buffer_ = buffer;
    shift_ = array.value_shift;
    mask_ = shift_ < 2 ? (1u << (8 << shift_)) - 1 : ~0u;
    batch_length_ = array.batch_length;
    origin_ = 0;
  }

  AnyTensor tensor() const { return AnyTensor(pages_); }
  void select_batch(uint32_t batch) { origin_ = batch * batch_length_; }
  FORCE_INLINE uint32_t origin() const { return origin_; }

  // Good until the next call.
  FORCE_INLINE uint32_t address_of(uint32_t index) {
    const uint32_t offset = (origin_ + index) << shift_;
    if (__builtin_expect(offset - held_ >= page_bytes_, false)) fetch(offset);
    return buffer_ + offset - held_;
  }
  FORCE_INLINE uint32_t operator[](uint32_t index) { return number_at(address_of(index), mask_); }

  // Every `stride`th number from one on, to the end of its page.
  struct Run {
    uint32_t address, step, count, mask;

    FORCE_INLINE uint32_t take_address() { return (address += step) - step; }
    FORCE_INLINE uint32_t take_number() { return number_at(take_address(), mask); }
  };
  FORCE_INLINE Run run_from(uint32_t index, uint32_t stride = 1) {
    const uint32_t address = address_of(index), left = (buffer_ + page_bytes_ - address) >> shift_;
    return {address, stride << shift_, (left + stride - 1) / stride, mask_};
  }

 private:
  // Of a 64-bit number, the low word.
  static FORCE_INLINE uint32_t number_at(uint32_t address, uint32_t mask) {
    return *reinterpret_cast<const uint32_t*>(address & ~3u) >> (address * 8 % 32) & mask;
  }

  [[gnu::noinline]] void fetch(uint32_t offset) {
    held_ = offset & -page_bytes_;
    tensor().read_page(offset / page_bytes_, buffer_);
    noc_async_read_barrier();
  }

  uint32_t pages_, page_bytes_, held_, buffer_, shift_, mask_, batch_length_, origin_;
};

}  // namespace tilesim::sparse
