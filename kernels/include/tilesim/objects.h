// Today's classes over the free functions. They spent some releases in the namespace `experimental`.
#pragma once

#include "kernels/abi/accessor.h"
#include "tilesim/common.h"
#include "tilesim/tokens.h"

#ifdef COMPILE_FOR_TRISC
#include "tilesim/compute.h"
#else
#include "tilesim/dataflow.h"
#endif

namespace tilesim {
// The vendor's locks only inform its debugger.
struct [[maybe_unused]] Lock {};
}  // namespace tilesim

class CircularBuffer {
 public:
  enum class AddrSelector { WRITE_PTR, READ_PTR };

  TILESIM_API constexpr explicit CircularBuffer(uint32_t cb) : cb_(cb) {}

  TILESIM_API constexpr uint32_t get_cb_id() const { return cb_; }
  TILESIM_API void reserve_back(int32_t pages) const { cb_reserve_back(cb_, pages); }
  TILESIM_API void push_back(int32_t pages) const { cb_push_back(cb_, pages); }
  TILESIM_API void wait_front(int32_t pages) const { cb_wait_front(cb_, pages); }
  TILESIM_API void pop_front(int32_t pages) const { cb_pop_front(cb_, pages); }
  TILESIM_API uint32_t get_write_ptr() const { return get_local_cb_interface(cb_).fifo_wr_ptr; }
  TILESIM_API uint32_t get_read_ptr() const { return get_local_cb_interface(cb_).fifo_rd_ptr; }
  TILESIM_API constexpr uint32_t get_tile_size() const { return ::get_tile_size(cb_); }
  TILESIM_API constexpr uint32_t get_tile_hw() const { return ::get_tile_hw(cb_); }
  TILESIM_API constexpr DataFormat get_dataformat() const { return ::get_dataformat(cb_); }
  TILESIM_API tilesim::Lock scoped_lock() const { return {}; }

#ifdef COMPILE_FOR_TRISC
  TILESIM_API uint32_t get_tile_address(uint32_t tile) const { return ckernel::get_tile_address(cb_, tile); }
  template <class T = uint32_t>
  TILESIM_API T read_tile_value(uint32_t tile, uint32_t index) const {
    return ckernel::read_tile_value<T>(cb_, tile, index);
  }
#else
  TILESIM_API bool pages_reservable_at_back(int32_t pages) const { return cb_pages_reservable_at_back(cb_, pages); }
  TILESIM_API bool pages_available_at_front(int32_t pages) const { return cb_pages_available_at_front(cb_, pages); }
#endif

 private:
  uint32_t cb_;
};

// A buffer with the choice of pointer that a NoC call would otherwise make.
template <CircularBuffer::AddrSelector kPointer>
struct CircularBufferView {
  CircularBuffer cb;
  TILESIM_API uint32_t get_write_ptr() const {
    return kPointer == CircularBuffer::AddrSelector::WRITE_PTR ? cb.get_write_ptr() : cb.get_read_ptr();
  }
  TILESIM_API uint32_t get_read_ptr() const { return get_write_ptr(); }
};

template <CircularBuffer::AddrSelector kPointer>
TILESIM_API constexpr CircularBufferView<kPointer> use(const CircularBuffer& cb) {
  return {cb};
}

// A pointer into this core's L1.
template <class T, class Address = uintptr_t>
class CoreLocalMem {
 public:
  TILESIM_API CoreLocalMem(Address address) : pointer_(reinterpret_cast<T*>(address)) {}
  TILESIM_API CoreLocalMem(T* pointer) : pointer_(pointer) {}

  TILESIM_API T* get_unsafe_ptr() const { return pointer_; }
  TILESIM_API Address get_address() const { return reinterpret_cast<Address>(pointer_); }
  TILESIM_API T& operator[](uint32_t index) const { return pointer_[index]; }
  TILESIM_API T& operator*() const { return *pointer_; }
  TILESIM_API T* operator->() const { return pointer_; }
  TILESIM_API CoreLocalMem& operator+=(ptrdiff_t count) { return pointer_ += count, *this; }
  TILESIM_API CoreLocalMem& operator-=(ptrdiff_t count) { return *this += -count; }
  TILESIM_API CoreLocalMem& operator++() { return *this += 1; }
  TILESIM_API CoreLocalMem& operator--() { return *this -= 1; }
  TILESIM_API CoreLocalMem operator++(int) { return pointer_++; }
  TILESIM_API CoreLocalMem operator--(int) { return pointer_--; }
  TILESIM_API CoreLocalMem operator+(ptrdiff_t count) const { return pointer_ + count; }
  TILESIM_API CoreLocalMem operator-(ptrdiff_t count) const { return pointer_ - count; }
  TILESIM_API ptrdiff_t operator-(const CoreLocalMem& other) const { return pointer_ - other.pointer_; }
  TILESIM_API bool operator==(const CoreLocalMem& other) const { return pointer_ == other.pointer_; }
  TILESIM_API bool operator<(const CoreLocalMem& other) const { return pointer_ < other.pointer_; }
  TILESIM_API bool operator>(const CoreLocalMem& other) const { return other < *this; }
  TILESIM_API bool operator<=(const CoreLocalMem& other) const { return !(other < *this); }
  TILESIM_API bool operator>=(const CoreLocalMem& other) const { return !(*this < other); }
  TILESIM_API explicit operator bool() const { return pointer_ != nullptr; }
  TILESIM_API tilesim::Lock scoped_lock(size_t = 0) const { return {}; }

 private:
  T* pointer_;
};

// This core's part of a tensor in L1.
template <class T>
class LocalTensorAccessor {
 public:
  TILESIM_API explicit LocalTensorAccessor(uint32_t address) : memory_(address) {}
  template <uint32_t kFirst, uint32_t kAddressOffset>
  TILESIM_API explicit LocalTensorAccessor(tensor_accessor::TensorBindingToken<kFirst, kAddressOffset>)
      : memory_(get_common_arg_val<uint32_t>(kAddressOffset / sizeof(uint32_t))) {
    static_assert(!(get_ct_arg<kFirst>() & tilesim::abi::kAccessorInDram),
                  "a LocalTensorAccessor needs a tensor in L1");
  }

  TILESIM_API T& operator[](uint32_t index) const { return memory_[index]; }
  TILESIM_API uint32_t get_bank_base_address() const { return memory_.get_address(); }
  TILESIM_API CoreLocalMem<T> local_mem() const { return memory_; }

 private:
  CoreLocalMem<T> memory_;
};

namespace tilesim {
template <bool kWritable>
struct [[maybe_unused]] PageLock {
  uint32_t address;
  template <class T = uint32_t>
  TILESIM_API auto get_ptr() const {
    if constexpr (kWritable) {
      return CoreLocalMem<T>(address);
    } else {
      return CoreLocalMem<const T>(address);
    }
  }
};
}  // namespace tilesim

// On these chips it is a circular buffer.
class DataflowBuffer : public CircularBuffer {
 public:
  TILESIM_API constexpr DataflowBuffer(uint32_t id) : CircularBuffer(id) {}
  TILESIM_API constexpr DataflowBuffer(DFBBindingToken token) : CircularBuffer(token.id) {}

  TILESIM_API constexpr uint32_t get_id() const { return get_cb_id(); }
  TILESIM_API uint32_t get_entry_size() const { return own().fifo_page_size; }
  TILESIM_API uint32_t get_stride_size() const { return get_entry_size(); }
  TILESIM_API uint32_t get_total_num_entries() const { return own().fifo_num_pages; }
  TILESIM_API uint32_t get_total_size_bytes() const { return own().fifo_size << cb_addr_shift; }
  TILESIM_API uint32_t get_local_num_entries() const { return get_total_num_entries(); }
  TILESIM_API uint32_t get_local_size_bytes() const { return get_total_size_bytes(); }
  TILESIM_API uint32_t get_ring_span_num_entries() const { return get_total_num_entries(); }
  TILESIM_API uint32_t get_ring_span_bytes() const { return get_total_size_bytes(); }
  TILESIM_API constexpr uint32_t get_tile_r_dim() const { return ::get_tile_r_dim(get_id()); }
  TILESIM_API constexpr uint32_t get_tile_c_dim() const { return ::get_tile_c_dim(get_id()); }
  TILESIM_API constexpr uint32_t get_face_r_dim() const { return ::get_face_r_dim(get_id()); }
  TILESIM_API constexpr uint32_t get_tile_num_faces() const { return ::get_tile_num_faces(get_id()); }

  TILESIM_API void evil_set_write_ptr(uint32_t address) const { own().fifo_wr_ptr = address; }
  TILESIM_API void evil_set_read_ptr(uint32_t address) const { own().fifo_rd_ptr = address; }
  TILESIM_API tilesim::PageLock<true> scoped_write_lock(uint32_t = 1) const { return {get_write_ptr()}; }
  TILESIM_API tilesim::PageLock<false> scoped_read_lock(uint32_t = 1) const { return {get_read_ptr()}; }
  TILESIM_API void write_barrier(const auto& noc) const { noc.async_write_barrier(); }
  // Only later chips have anything to drain.
  TILESIM_API void finish() const {}

 private:
  TILESIM_API LocalCBInterface& own() const { return get_local_cb_interface(get_id()); }
};

namespace experimental {
using ::CircularBuffer, ::CircularBufferView, ::CoreLocalMem, ::DataflowBuffer, ::use;
}

#ifndef COMPILE_FOR_TRISC
#include "tilesim/dataflow/noc_endpoints.h"
#include "tilesim/dataflow/semaphore_object.h"
#endif
