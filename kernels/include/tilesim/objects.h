// Today's classes over the free functions. They spent some releases in the namespace `experimental`.
#pragma once

#include "tilesim/common.h"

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
  TILESIM_API uint32_t get_tile_size() const { return ::get_tile_size(cb_); }
  TILESIM_API uint32_t get_tile_hw() const { return ::get_tile_hw(cb_); }
  TILESIM_API DataFormat get_dataformat() const { return ::get_dataformat(cb_); }
  TILESIM_API tilesim::Lock scoped_lock() const { return {}; }

#ifdef COMPILE_FOR_TRISC
  TILESIM_API uint32_t get_tile_address(uint32_t tile) const { return ckernel::get_tile_address(cb_, tile); }
  TILESIM_API uint32_t read_tile_value(uint32_t tile, uint32_t word) const {
    return ckernel::read_tile_value(cb_, tile, word);
  }
#else
  TILESIM_API bool pages_reservable_at_back(int32_t pages) const { return cb_pages_reservable_at_back(cb_, pages); }
  TILESIM_API bool pages_available_at_front(int32_t pages) const { return cb_pages_available_at_front(cb_, pages); }
#endif

 private:
  uint32_t cb_;
};

// On these chips it is a circular buffer.
class DataflowBuffer : public CircularBuffer {
 public:
  using CircularBuffer::CircularBuffer;
  TILESIM_API constexpr uint32_t get_id() const { return get_cb_id(); }
  TILESIM_API uint32_t get_entry_size() const { return get_local_cb_interface(get_id()).fifo_page_size; }
  TILESIM_API uint32_t get_stride_size() const { return get_entry_size(); }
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

namespace experimental {
using ::CircularBuffer, ::CircularBufferView, ::CoreLocalMem, ::DataflowBuffer, ::use;
}

#ifndef COMPILE_FOR_TRISC
#include "tilesim/dataflow/noc_endpoints.h"
#include "tilesim/dataflow/semaphore_object.h"
#endif
