// 0.59's ways to find the pages of an interleaved tensor, and the calls that move one page.
#pragma once

#include "tilesim/dataflow/noc_transfers.h"

namespace tilesim {

template <bool kDram>
inline constexpr uint32_t kPageAlignment = kDram ? DRAM_ALIGNMENT : L1_ALIGNMENT;

template <class T>
concept FindsPages = requires(const T& tensor) { tensor.get_noc_addr(0u, 0u, uint8_t{}); };

// The old member functions that move a page, for a type with get_noc_addr and page_bytes.
#define TILESIM_PAGE_MEMBERS(stride, bytes)                                                                          \
  static constexpr bool is_dram = kDram;                                                                             \
  TILESIM_API uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t = noc_index) const {                 \
    return tilesim::interleaved_page(page, stride, bank_base_address + offset, kDram);                               \
  }                                                                                                                  \
  TILESIM_API uint32_t page_bytes() const { return bytes; }                                                          \
  TILESIM_API void noc_async_read_page(uint32_t page, uint32_t target, uint32_t offset = 0, uint8_t noc = noc_index) \
      const {                                                                                                        \
    noc_async_read(get_noc_addr(page, offset), target, bytes, noc);                                                  \
  }

}  // namespace tilesim

namespace tilesim {

// The vendor's tables of banks, for kernels that work addresses out themselves.
template <bool kDram>
struct BankNodes {
  struct OnOneNoc {
    TILESIM_API uint32_t operator[](uint32_t bank) const { return get_noc_addr_from_bank_id<kDram>(bank, 0) >> 32; }
  };
  TILESIM_API OnOneNoc operator[](uint32_t /*noc*/) const { return {}; }
};
struct BankOffsets {
  TILESIM_API int32_t operator[](uint32_t /*bank*/) const { return 0; }
};

}  // namespace tilesim

inline constexpr tilesim::BankNodes<true> dram_bank_to_noc_xy;
inline constexpr tilesim::BankNodes<false> l1_bank_to_noc_xy;
inline constexpr tilesim::BankOffsets bank_to_dram_offset, bank_to_l1_offset;

template <bool kDram>
struct InterleavedAddrGen {
  uint32_t bank_base_address;
  uint32_t page_size;
  uint32_t aligned_page_size = align_power_of_2(page_size, tilesim::kPageAlignment<kDram>);
  TILESIM_PAGE_MEMBERS(aligned_page_size, page_size)
};

template <bool kDram>
struct InterleavedPow2AddrGen {
  uint32_t bank_base_address;
  uint32_t log_base_2_of_page_size;
  TILESIM_PAGE_MEMBERS(align_power_of_2(page_bytes(), tilesim::kPageAlignment<kDram>), 1u << log_base_2_of_page_size)
};

template <bool kDram>
struct InterleavedPow2AddrGenFast {
  uint32_t bank_base_address;
  uint32_t log_base_2_of_page_size;
  TILESIM_PAGE_MEMBERS(align_power_of_2(page_bytes(), tilesim::kPageAlignment<kDram>), 1u << log_base_2_of_page_size)
};

template <uint32_t kTileValues = 1024>
TILESIM_API constexpr uint32_t MUL_WITH_TILE_SIZE(uint32_t format, uint32_t tiles) {
  return tiles * (tile_bytes(static_cast<DataFormat>(format)) * kTileValues / tilesim::abi::kTileValues);
}

// As in the vendor's, the format and not page_size says how far apart tiles are.
template <bool kDram, uint32_t kTileValues = 1024>
struct InterleavedAddrGenFast {
  uint32_t bank_base_address;
  uint32_t page_size;
  DataFormat data_format;
  TILESIM_PAGE_MEMBERS(MUL_WITH_TILE_SIZE<kTileValues>(tilesim::word_of(data_format), 1), page_size)

  TILESIM_API void noc_async_read_tile(uint32_t tile, uint32_t target, uint32_t offset = 0,
                                       uint8_t noc = noc_index) const {
    noc_async_read_page(tile, target, offset, noc);
  }
  TILESIM_API void noc_async_write_tile(uint32_t tile, uint32_t source, uint8_t noc = noc_index) const {
    noc_async_write(source, get_noc_addr(tile), page_size, noc);
  }
};

#undef TILESIM_PAGE_MEMBERS

template <bool kDram, bool kPowerOfTwo>
TILESIM_API auto get_interleaved_addr_gen(uint32_t address, uint32_t page_size, uint32_t log2_page_size) {
  if constexpr (kPowerOfTwo) {
    return InterleavedPow2AddrGen<kDram>{address, log2_page_size};
  } else {
    return InterleavedAddrGen<kDram>{address, page_size};
  }
}
template <bool kDram, bool kPowerOfTwo>
TILESIM_API auto get_interleaved_addr_gen(uint32_t address, uint32_t size_or_log2) {
  return get_interleaved_addr_gen<kDram, kPowerOfTwo>(address, size_or_log2, size_or_log2);
}
template <bool kDram, uint32_t kPageSize>
TILESIM_API auto get_interleaved_addr_gen(uint32_t address) {
  return InterleavedAddrGen<kDram>{address, kPageSize};
}

TILESIM_API uint64_t get_dram_noc_addr(uint32_t page, uint32_t page_size, uint32_t address, uint32_t offset = 0,
                                       uint8_t = noc_index) {
  return InterleavedAddrGen<true>{address, page_size}.get_noc_addr(page, offset);
}
TILESIM_API uint64_t get_l1_noc_addr(uint32_t page, uint32_t page_size, uint32_t address, uint32_t offset = 0,
                                     uint8_t = noc_index) {
  return InterleavedAddrGen<false>{address, page_size}.get_noc_addr(page, offset);
}

// 0.59's templates start with the tensor's kind, which kernels may spell out, and today's with its type.
#define TILESIM_PAGE_CALL(result, name, parameters, ...)                  \
  template <tilesim::FindsPages Tensor, auto... kOptions>                 \
  TILESIM_API result name parameters {                                    \
    __VA_ARGS__;                                                          \
  }                                                                       \
  template <bool kDram, uint32_t... kOptions, tilesim::FindsPages Tensor> \
  TILESIM_API result name parameters {                                    \
    __VA_ARGS__;                                                          \
  }

namespace tilesim {

template <class Tensor>
TILESIM_API uint32_t page_bytes_of(const Tensor& tensor) {
  if constexpr (requires { tensor.page_bytes(); }) {
    return tensor.page_bytes();
  } else {
    return tensor.page_size;
  }
}

template <bool kTraced = true, bool kPosted = false>
inline constexpr bool kAsksPosted = kPosted;

}  // namespace tilesim

// clang-format off
TILESIM_PAGE_CALL(uint64_t, get_noc_addr,
    (uint32_t page, const Tensor& tensor, uint32_t offset = 0, uint8_t noc = noc_index),
    return tensor.get_noc_addr(page, offset, noc))
TILESIM_PAGE_CALL(void, noc_async_read_page,
    (uint32_t page, const Tensor& tensor, uint32_t target, uint32_t offset = 0, uint8_t noc = noc_index),
    noc_async_read(tensor.get_noc_addr(page, offset, noc), target, tilesim::page_bytes_of(tensor), noc))
TILESIM_PAGE_CALL(void, noc_async_read_tile,
    (uint32_t page, const Tensor& tensor, uint32_t target, uint32_t offset = 0, uint8_t noc = noc_index),
    noc_async_read_page(page, tensor, target, offset, noc))
TILESIM_PAGE_CALL(void, noc_async_read_partial_page,
    (uint32_t page, const Tensor& tensor, uint32_t target, uint32_t bytes, uint32_t offset, uint8_t noc = noc_index),
    noc_async_read(tensor.get_noc_addr(page, offset, noc), target, bytes, noc))
TILESIM_PAGE_CALL(void, noc_async_write_page,
    (uint32_t page, const Tensor& tensor, uint32_t source, uint32_t bytes = 0, uint32_t offset = 0,
     uint8_t noc = noc_index),
    noc_async_write<0, true, tilesim::kAsksPosted<kOptions...>>(source, tensor.get_noc_addr(page, offset, noc),
                                                                bytes != 0 ? bytes : tilesim::page_bytes_of(tensor), noc))
TILESIM_PAGE_CALL(void, noc_async_write_tile,
    (uint32_t page, const Tensor& tensor, uint32_t source, uint8_t noc = noc_index),
    noc_async_write_page(page, tensor, source, 0, 0, noc))
// clang-format on

#undef TILESIM_PAGE_CALL

TILESIM_REFUSED_CALL(get_system_memory_noc_addr)
TILESIM_REFUSED_CALL(noc_semaphore_inc_multicast)
