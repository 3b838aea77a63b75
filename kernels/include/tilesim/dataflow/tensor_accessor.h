// Today's way to find the pages of any tensor, from the compile-time arguments that `{accessor: x}` becomes.
#pragma once

#include "kernels/abi/accessor.h"
#include "tilesim/dataflow/address_generators.h"
#include "tilesim/dataflow/page_ranges.h"
#include "tilesim/tokens.h"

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

namespace tilesim {

// How a sharded tensor's pages lie. Sizes count pages.
template <class Args>
struct Distribution {
  static constexpr bool is_dram = Args::is_dram, is_interleaved = !Args::is_sharded;
  static constexpr bool is_static = true, has_static_rank = true, has_static_num_banks = true;
  static constexpr uint32_t rank_ct = Args::get_rank(), num_banks_ct = Args::get_num_banks();
  static constexpr uint32_t kNoPage = ~0u;

  struct Shape {
    uint32_t sizes[rank_ct == 0 ? 1 : rank_ct]{};

    constexpr uint32_t operator[](uint32_t dimension) const { return sizes[dimension]; }
    static constexpr uint32_t size() { return rank_ct; }
    // Of the dimensions from `first` on.
    constexpr uint32_t volume(uint32_t first = 0) const {
      return first >= rank_ct ? 1 : sizes[first] * volume(first + 1);
    }
    // Counting along the last dimension first.
    TILESIM_API uint32_t index_of(const auto& coordinates) const {
      uint32_t index = 0;
      for (uint32_t dimension = 0; dimension != rank_ct; ++dimension)
        index = index * sizes[dimension] + coordinates[dimension];
      return index;
    }
  };

  static constexpr uint32_t rank() { return rank_ct; }
  static constexpr uint32_t num_banks() { return num_banks_ct; }
  static constexpr Shape tensor_shape() { return shape_of(Args::tensor_pages); }
  static constexpr Shape shard_shape() { return shape_of(Args::shard_pages); }
  static constexpr Shape shard_grid() {
    return shape_of(
        [](uint32_t i) { return (Args::tensor_pages(i) + Args::shard_pages(i) - 1) / Args::shard_pages(i); });
  }
  static constexpr Shape tensor_strides() {
    return shape_of([](uint32_t i) { return tensor_shape().volume(i + 1); });
  }
  static constexpr Shape shard_strides() {
    return shape_of([](uint32_t i) { return shard_shape().volume(i + 1); });
  }
  static constexpr uint32_t tensor_volume() { return tensor_shape().volume(); }
  static constexpr uint32_t shard_volume() { return shard_shape().volume(); }
  static constexpr uint32_t num_shards() { return shard_grid().volume(); }

  // kNoPage if that place lies beyond the tensor's edge.
  static TILESIM_API uint32_t page_in_shard(uint32_t shard, uint32_t place) {
    constexpr Shape kGrid = shard_grid(), kStrides = tensor_strides();
    uint32_t page = 0;
#pragma GCC unroll 8
    for (uint32_t dimension = rank_ct; dimension-- != 0;) {
      const uint32_t shard_size = Args::shard_pages(dimension);
      const uint32_t index = shard % kGrid[dimension] * shard_size + place % shard_size;
      if (index >= Args::tensor_pages(dimension)) return kNoPage;
      page += index * kStrides[dimension];
      shard /= kGrid[dimension];
      place /= shard_size;
    }
    return page;
  }

 private:
  static constexpr Shape shape_of(auto size_of) {
    Shape shape;
    for (uint32_t dimension = 0; dimension != rank_ct; ++dimension) shape.sizes[dimension] = size_of(dimension);
    return shape;
  }
};

template <class T>
concept Coordinates = requires(const T& coordinates) { coordinates[0]; };

}  // namespace tilesim

template <class Args>
class TensorAccessor {
 public:
  using DSpec = tilesim::Distribution<Args>;
  using Pages = tensor_accessor::Pages<TensorAccessor>;
  struct PageMapping {
    uint32_t bank_id, bank_page_offset;
  };
  static constexpr bool is_dram = Args::is_dram;

  TILESIM_API TensorAccessor(const Args&, uint32_t address, uint32_t page_bytes = Args::AlignedPageSize)
      : bank_base_address(address), page_size(page_bytes) {
    using namespace tilesim::abi;
    TILESIM_REFUSE_IF(Args::kFlags > (kAccessorSharded | kAccessorInDram), "a TensorAccessor with run-time fields");
  }

  template <uint32_t kFirst, uint32_t kAddressOffset>
  TILESIM_API TensorAccessor(tensor_accessor::TensorBindingToken<kFirst, kAddressOffset>)
      : TensorAccessor(Args(), get_common_arg_val<uint32_t>(kAddressOffset / sizeof(uint32_t))) {}

  static constexpr DSpec dspec()
    requires(Args::is_sharded)
  {
    return {};
  }
  TILESIM_API uint32_t get_bank_base_address() const { return bank_base_address; }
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

  TILESIM_API uint64_t get_noc_addr(const tilesim::Coordinates auto& page, uint32_t offset = 0,
                                    uint8_t = noc_index) const {
    return get_noc_addr(dspec().tensor_shape().index_of(page), offset);
  }
  TILESIM_API uint64_t get_shard_noc_addr(const tilesim::Coordinates auto& shard, uint32_t offset = 0,
                                          uint8_t = noc_index) const {
    return get_shard_noc_addr(dspec().shard_grid().index_of(shard), offset);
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

  // An `end` of 0 stands for the last page of a sharded tensor, or of the shard.
  TILESIM_API Pages pages(uint32_t first, uint32_t end, uint8_t = noc_index) const {
    return {*this, first, end == 0 && Args::is_sharded ? DSpec::tensor_volume() : end};
  }
  TILESIM_API Pages pages(uint32_t first = 0) const { return pages(first, dspec().tensor_volume()); }
  TILESIM_API Pages shard_pages(uint32_t shard, uint32_t first = 0, uint32_t end = 0, uint8_t = noc_index) const {
    return {*this, first, end == 0 ? dspec().shard_volume() : end, shard};
  }

  // A kernel's one thread has them all. Only an interleaved tensor is told how many pages it has.
  TILESIM_API Pages strided_pages(uint32_t count_or_noc = 0, uint8_t = noc_index) const {
    return pages(0, Args::is_sharded ? 0 : count_or_noc);
  }
  TILESIM_API tensor_accessor::Shards<TensorAccessor> strided_shard_pages(uint8_t = noc_index) const
    requires(Args::is_sharded)
  {
    return {this, 0};
  }

  uint32_t bank_base_address;
  uint32_t page_size;

 private:
  static TILESIM_API PageMapping start_of_shard(uint32_t shard) {
    constexpr uint32_t kBanks = Args::is_sharded ? Args::get_num_banks() : 1, kPages = DSpec::shard_volume();
    return {shard % kBanks, shard / kBanks * kPages};
  }

  TILESIM_API uint64_t in_bank(PageMapping place, uint32_t offset) const {
    const uint32_t node = Args::bank_node(place.bank_id);
    const uint32_t address = bank_base_address + place.bank_page_offset * get_aligned_page_size() + offset;
    return is_dram ? get_noc_addr_from_bank_id<true>(node & 0xff, address) : get_noc_addr_helper(node, address);
  }
};

template <uint32_t kFirst, uint32_t kAddressOffset>
TensorAccessor(tensor_accessor::TensorBindingToken<kFirst, kAddressOffset>)
    -> TensorAccessor<TensorAccessorArgs<kFirst>>;
