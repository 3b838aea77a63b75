// What a Noc can read from and write to, and the arguments that pick a place in each.
#pragma once

#include "tilesim/dataflow/noc_object.h"
#include "tilesim/objects.h"

struct UnicastEndpoint {
  TILESIM_API uint64_t get_noc_unicast_addr(uint32_t x, uint32_t y, uint32_t address, uint8_t noc) const {
    return get_noc_addr(x, y, address, noc);
  }
};

struct MulticastEndpoint {
  TILESIM_API uint64_t get_noc_multicast_addr(uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                              uint32_t address, uint8_t noc) const {
    return ::get_noc_multicast_addr(x_start, y_start, x_end, y_end, address, noc);
  }
};

enum class AllocatorBankType { L1, DRAM };

template <AllocatorBankType kType>
struct AllocatorBank {
  TILESIM_API uint64_t get_noc_addr_from_bank_id(uint32_t bank, uint32_t address, uint8_t noc) const {
    return ::get_noc_addr_from_bank_id<kType == AllocatorBankType::DRAM>(bank, address, noc);
  }
};

template <class Tensor>
struct PageView {
  const Tensor& accessor;
  TILESIM_API explicit PageView(const Tensor& tensor) : accessor(tensor) {}
  TILESIM_API uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t noc = noc_index) const {
    return accessor.get_noc_addr(page, offset, noc);
  }
};

template <class Tensor>
struct ShardView {
  const Tensor& accessor;
  TILESIM_API explicit ShardView(const Tensor& tensor) : accessor(tensor) {}
  TILESIM_API bool is_local_shard(uint32_t shard, uint8_t = noc_index) const { return accessor.is_local_shard(shard); }
};

namespace tilesim {

// Each kind of place knows its NoC address in an endpoint. The low word of that is the address in L1.
struct CorePlace {
  uint32_t noc_x{}, noc_y{}, addr{};
  TILESIM_API uint64_t in(const UnicastEndpoint&) const { return get_noc_addr(noc_x, noc_y, addr); }
};

struct BankPlace {
  uint32_t bank_id{}, addr{};
  TILESIM_API uint64_t in(const auto& banks) const { return banks.get_noc_addr_from_bank_id(bank_id, addr, noc_index); }
};

struct PagePlace {
  uint32_t page_id{}, offset_bytes{};
  TILESIM_API uint64_t in(const auto& tensor) const { return tensor.get_noc_addr(page_id, offset_bytes, noc_index); }
};

struct ShardPlace {
  uint32_t shard_id{}, offset_bytes{};
  TILESIM_API uint64_t in(const auto& view) const { return view.accessor.get_shard_noc_addr(shard_id, offset_bytes); }
};

struct OffsetPlace {
  uint32_t offset_bytes{};
  TILESIM_API uint64_t in(const tensor_accessor::Page& page) const { return page.noc_addr() + offset_bytes; }
};

template <class Place>
struct PlaceTraits {
  using src_args_type = Place;
  using dst_args_type = Place;

  template <Noc::AddressType>
  static TILESIM_API uint64_t src_addr(const auto& endpoint, const Noc&, const Place& place) {
    return place.in(endpoint);
  }
  template <Noc::AddressType>
  static TILESIM_API uint64_t dst_addr(const auto& endpoint, const Noc&, const Place& place) {
    return place.in(endpoint);
  }
};

// For things in this core's L1. A buffer is read at its read pointer and written at its write pointer.
struct LocalTraits {
  using src_args_type = OffsetPlace;
  using dst_args_type = OffsetPlace;
  struct dst_args_mcast_type {
    uint32_t noc_x_start{}, noc_y_start{}, noc_x_end{}, noc_y_end{}, offset_bytes{};
  };

  template <Noc::AddressType kType>
  static TILESIM_API uint32_t src_addr(const auto& memory, const Noc&, const OffsetPlace& place) {
    static_assert(kType == Noc::AddressType::LOCAL_L1, "this can only be the local end of a transfer");
    return start<false>(memory) + place.offset_bytes;
  }
  template <Noc::AddressType kType>
  static TILESIM_API uint32_t dst_addr(const auto& memory, const Noc&, const OffsetPlace& place) {
    static_assert(kType == Noc::AddressType::LOCAL_L1, "this can only be the local end of a transfer");
    return start<true>(memory) + place.offset_bytes;
  }
  template <Noc::AddressType>
  static TILESIM_API uint64_t dst_addr_mcast(const auto& memory, const Noc&, const dst_args_mcast_type& to) {
    return get_noc_multicast_addr(to.noc_x_start, to.noc_y_start, to.noc_x_end, to.noc_y_end,
                                  start<true>(memory) + to.offset_bytes);
  }

 private:
  template <bool kWritten>
  static TILESIM_API uint32_t start(const auto& memory) {
    if constexpr (requires { memory.get_address(); }) {
      return memory.get_address();
    } else {
      return kWritten ? memory.get_write_ptr() : memory.get_read_ptr();
    }
  }
};

}  // namespace tilesim

template <>
struct noc_traits_t<UnicastEndpoint> : tilesim::PlaceTraits<tilesim::CorePlace> {};
template <AllocatorBankType kType>
struct noc_traits_t<AllocatorBank<kType>> : tilesim::PlaceTraits<tilesim::BankPlace> {};
template <tilesim::FindsPages Tensor>
struct noc_traits_t<Tensor> : tilesim::PlaceTraits<tilesim::PagePlace> {};
template <class Tensor>
struct noc_traits_t<ShardView<Tensor>> : tilesim::PlaceTraits<tilesim::ShardPlace> {};
template <>
struct noc_traits_t<tensor_accessor::Page> : tilesim::PlaceTraits<tilesim::OffsetPlace> {};
template <>
struct noc_traits_t<CircularBuffer> : tilesim::LocalTraits {};
template <>
struct noc_traits_t<DataflowBuffer> : tilesim::LocalTraits {};
template <CircularBuffer::AddrSelector kPointer>
struct noc_traits_t<CircularBufferView<kPointer>> : tilesim::LocalTraits {};
template <class T, class Address>
struct noc_traits_t<CoreLocalMem<T, Address>> : tilesim::LocalTraits {};

template <>
struct noc_traits_t<MulticastEndpoint> {
  struct dst_args_mcast_type {
    uint32_t noc_x_start{}, noc_y_start{}, noc_x_end{}, noc_y_end{}, addr{};
  };
  template <Noc::AddressType>
  static TILESIM_API uint64_t dst_addr_mcast(const MulticastEndpoint&, const Noc&, const dst_args_mcast_type& to) {
    return get_noc_multicast_addr(to.noc_x_start, to.noc_y_start, to.noc_x_end, to.noc_y_end, to.addr);
  }
};

namespace experimental {
using ::AllocatorBank, ::AllocatorBankType, ::MulticastEndpoint, ::PageView, ::ShardView, ::UnicastEndpoint;
}
