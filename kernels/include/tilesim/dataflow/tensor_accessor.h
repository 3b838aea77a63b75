// Today's way to find the pages of any tensor, from the compile-time arguments that `{accessor: x}` becomes.
#pragma once

#include "kernels/abi/accessor.h"
#include "tilesim/dataflow/address_generators.h"

template <size_t kFirst, size_t kFirstCommon = 0>
struct TensorAccessorArgs {
  static constexpr uint32_t kFlags = get_ct_arg<kFirst>();
  static constexpr bool is_sharded = kFlags & tilesim::abi::kAccessorSharded;
  static constexpr bool is_dram = kFlags & tilesim::abi::kAccessorInDram;
  static constexpr uint32_t AlignedPageSize = get_ct_arg<kFirst + 1>();

  constexpr TensorAccessorArgs() = default;
  constexpr explicit TensorAccessorArgs(uint32_t first_common) : first_common_(first_common) {}

  static constexpr uint32_t get_aligned_page_size() { return AlignedPageSize; }
  static constexpr uint32_t get_rank() { return is_sharded ? word(2) : 0; }
  static constexpr uint32_t get_num_banks() { return is_sharded ? word(3) : 0; }
  static constexpr uint32_t tensor_pages(uint32_t dimension) { return word(4 + dimension); }
  static constexpr uint32_t shard_pages(uint32_t dimension) { return word(4 + get_rank() + dimension); }
  static constexpr uint32_t bank_node(uint32_t bank) {
    const uint32_t x_and_y = word(4 + 2 * get_rank() + bank / 2) >> bank % 2 * 16;
    return tilesim::abi::noc_node(x_and_y >> 8 & 0xff, x_and_y & 0xff);
  }

  static constexpr uint32_t num_compile_time_args() {
    return is_sharded ? 4 + 2 * get_rank() + (get_num_banks() + 1) / 2 : 2;
  }
  static constexpr uint32_t next_compile_time_args_offset() { return kFirst + num_compile_time_args(); }
  static constexpr uint32_t num_common_runtime_args() { return 0; }
  constexpr uint32_t next_common_runtime_args_offset() const { return first_common_; }

 private:
  static constexpr uint32_t word(uint32_t index) { return kernel_compile_time_args[kFirst + index]; }

  uint32_t first_common_ = kFirstCommon;
};

namespace tensor_accessor {

struct Page {
  uint64_t address;
  uint32_t id;
  TILESIM_API uint64_t noc_addr() const { return address; }
  TILESIM_API uint32_t page_id() const { return id; }
  TILESIM_API uint64_t get_noc_addr() const { return address; }
};

// A range of pages, and its own iterator.
template <class Tensor>
struct Pages {
  const Tensor* tensor;
  uint32_t first, last;
  TILESIM_API Pages begin() const { return *this; }
  TILESIM_API Pages end() const { return {tensor, last, last}; }
  TILESIM_API Page operator*() const { return {tensor->get_noc_addr(first), first}; }
  TILESIM_API Pages& operator++() { return ++first, *this; }
  TILESIM_API bool operator==(const Pages& other) const { return first == other.first; }
};

}  // namespace tensor_accessor

template <class Args>
class TensorAccessor {
 public:
  struct DSpec {
    static constexpr bool is_dram = Args::is_dram, is_interleaved = !Args::is_sharded;
  };
  struct PageMapping {
    uint32_t bank_id, bank_page_offset;
  };
  static constexpr bool is_dram = Args::is_dram;

  TILESIM_API TensorAccessor(const Args&, uint32_t address, uint32_t page_bytes = Args::AlignedPageSize)
      : bank_base_address(address), page_size(page_bytes) {
    using namespace tilesim::abi;
    TILESIM_REFUSE_IF(Args::kFlags > (kAccessorSharded | kAccessorInDram), "a TensorAccessor with run-time fields");
  }

  TILESIM_API uint32_t get_aligned_page_size() const {
    return align_power_of_2(page_size, tilesim::kPageAlignment<is_dram>);
  }

  TILESIM_API uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t = noc_index) const {
    if constexpr (Args::is_sharded) return in_bank(get_bank_and_offset(page), offset);
    return tilesim::interleaved_page(page, get_aligned_page_size(), bank_base_address + offset, is_dram);
  }

  TILESIM_API uint64_t get_shard_noc_addr(uint32_t shard, uint32_t offset = 0, uint8_t = noc_index) const {
    return in_bank(start_of_shard(shard), offset);
  }

  // Shards are dealt to the banks in turn.
  static TILESIM_API PageMapping get_bank_and_offset(uint32_t page) {
    constexpr uint32_t kBanks = is_dram ? NUM_DRAM_BANKS : NUM_L1_BANKS;
    if constexpr (!Args::is_sharded) return {page % kBanks, page / kBanks};
    uint32_t shard = 0, shards_below = 1, place = 0, places_below = 1;
#pragma GCC unroll 8
    for (uint32_t dimension = Args::get_rank(); dimension-- != 0;) {
      const uint32_t size = Args::tensor_pages(dimension), shard_size = Args::shard_pages(dimension);
      const uint32_t index = dimension == 0 ? page : page % size;
      page /= size;
      shard += index / shard_size * shards_below;
      place += index % shard_size * places_below;
      shards_below *= (size + shard_size - 1) / shard_size;
      places_below *= shard_size;
    }
    const PageMapping start = start_of_shard(shard);
    return {start.bank_id, start.bank_page_offset + place};
  }

  static TILESIM_API bool is_local_addr(uint64_t address, uint8_t noc = noc_index) {
    return address >> 32 == ::get_noc_addr(0, noc) >> 32;
  }
  static TILESIM_API bool is_local_bank(uint32_t x, uint32_t y, uint8_t noc = noc_index) {
    return x == my_x[noc] && y == my_y[noc];
  }
  TILESIM_API bool is_local_page(uint32_t page, uint8_t = noc_index) const { return is_local_addr(get_noc_addr(page)); }
  TILESIM_API bool is_local_shard(uint32_t shard, uint8_t = noc_index) const {
    return is_local_addr(get_shard_noc_addr(shard));
  }

  TILESIM_API tensor_accessor::Pages<TensorAccessor> pages(uint32_t first, uint32_t end) const {
    return {this, first, end};
  }
  TILESIM_API auto pages(uint32_t first = 0) const
    requires(Args::is_sharded)
  {
    return pages(first, volume(Args::tensor_pages));
  }

  uint32_t bank_base_address;
  uint32_t page_size;

 private:
  static constexpr uint32_t volume(uint32_t (*size)(uint32_t)) {
    uint32_t pages = 1;
    for (uint32_t dimension = 0; dimension < Args::get_rank(); ++dimension) pages *= size(dimension);
    return pages;
  }

  static TILESIM_API PageMapping start_of_shard(uint32_t shard) {
    constexpr uint32_t kBanks = Args::is_sharded ? Args::get_num_banks() : 1, kPages = volume(Args::shard_pages);
    return {shard % kBanks, shard / kBanks * kPages};
  }

  TILESIM_API uint64_t in_bank(PageMapping place, uint32_t offset) const {
    const uint32_t node = Args::bank_node(place.bank_id);
    const uint32_t address = bank_base_address + place.bank_page_offset * get_aligned_page_size() + offset;
    return is_dram ? get_noc_addr_from_bank_id<true>(node & 0xff, address) : get_noc_addr_helper(node, address);
  }
};
