// Blocks of an operand that one core fetches and multicasts to the others that need them.
#pragma once

#include "common/any_tensor.h"
#include "common/block_walk.h"

namespace tilesim::block_product {

class SharedBlocks {
 public:
  FORCE_INLINE SharedBlocks(ArgumentReader& arguments, Semaphore ready, Semaphore valid)
      : group_(*arguments.take<Multicast>()),
        senders_(arguments.take<uint32_t>(group_.senders)),
        ready_(get_semaphore(ready)),
        valid_(get_semaphore(valid)) {}

  uint32_t senders() const { return group_.senders; }
  uint32_t own_turn() const { return group_.own_turn; }
  bool ever_sends() const { return group_.own_turn < group_.senders; }
  bool is_alone() const { return group_.destinations == 0; }

  // The first sender's turn comes next.
  void rewind() { turn_ = blocks_in_turn_ = 0; }

  // Pushes `pages` onto the buffer, of which the first `bytes` matter. In its turn, this core gets them by
  // `fetch(address)`, which returns once they are there.
  template <class Fetch>
  FORCE_INLINE void push(Buffer buffer, uint32_t pages, uint32_t bytes, Fetch fetch) {
    pass_on(buffer, pages, [&](uint32_t address) {
      fetch(address);
      if (is_alone()) return;
      await_receivers();
      noc_async_write_multicast(address, everyone(address), bytes, group_.destinations, true);
      announce();
      noc_async_writes_flushed();
    });
  }

  // The same for a block that the sender finds in another of its buffers.
  FORCE_INLINE void push_from(Buffer source, Buffer buffer, uint32_t pages, uint32_t bytes) {
    pass_on(buffer, pages, [&](uint32_t address) {
      await_receivers();
      cb_wait_front(source, pages);
      noc_async_write_multicast_loopback_src(get_read_ptr(source), everyone(address), bytes, group_.destinations + 1,
                                             true);
      announce();
      noc_async_write_barrier();
      cb_pop_front(source, pages);
    });
  }

  // Without turns: returns once every core has come here. Between two meetings, any of them may send.
  FORCE_INLINE void meet() const {
    if (is_alone()) return;
    if (group_.own_turn != 0) return await_sender(0);
    await_receivers();
    announce();
  }
  FORCE_INLINE void send(uint32_t address, uint32_t bytes, uint8_t noc) const {
    if (is_alone()) return;
    // The other NoC meets the corners in the other order.
    const uint32_t rectangle = noc == noc_index ? group_.rectangle : group_.rectangle << 16 | group_.rectangle >> 16;
    noc_async_write_multicast(address, get_noc_addr_helper(rectangle, address), bytes, group_.destinations, false, noc);
  }

  void finish() const {
    noc_async_write_barrier();
    noc_async_atomic_barrier();
  }

 private:
  template <class Send>
  FORCE_INLINE void pass_on(Buffer buffer, uint32_t pages, Send send) {
    cb_reserve_back(buffer, pages);
    if (turn_ == group_.own_turn) {
      send(get_write_ptr(buffer));
    } else {
      await_sender(turn_);
    }
    cb_push_back(buffer, pages);
    if (++blocks_in_turn_ < group_.blocks_per_turn) return;
    blocks_in_turn_ = 0;
    if (++turn_ == group_.senders) turn_ = 0;
  }

  FORCE_INLINE void await_sender(uint32_t turn) const {
    noc_semaphore_set(at(valid_), 0);
    noc_semaphore_inc(get_noc_addr_helper(senders_[turn], ready_), 1);
    noc_semaphore_wait(at(valid_), 1);
  }

  FORCE_INLINE void await_receivers() const {
    noc_semaphore_wait(at(ready_), group_.receivers);
    noc_semaphore_set(at(ready_), 0);
  }

  FORCE_INLINE void announce() const {
    noc_semaphore_set_multicast(get_semaphore(kOne), everyone(valid_), group_.destinations);
  }

  FORCE_INLINE uint64_t everyone(uint32_t address) const { return get_noc_addr_helper(group_.rectangle, address); }
  static FORCE_INLINE volatile uint32_t* at(uint32_t address) { return reinterpret_cast<volatile uint32_t*>(address); }

  const Multicast group_;
  const uint32_t* senders_;
  const uint32_t ready_;
  const uint32_t valid_;
  uint32_t turn_ = 0;
  uint32_t blocks_in_turn_ = 0;
};

// A stack of tiled matrices.
class TiledOperand {
 public:
  FORCE_INLINE explicit TiledOperand(ArgumentReader& arguments)
      : strides_(*arguments.take<Operand>()),
        dims_(arguments.take<BatchDim>(strides_.batch_dims)),
        tensor_(arguments.address()) {
    arguments.take<uint32_t>(tensor_.words());
  }

  uint32_t tile_bytes() const { return tensor_.page_bytes(); }

  FORCE_INLINE uint32_t first_page_of(uint32_t batch) const {
    uint32_t page = 0;
    for (uint32_t i = 0; i < strides_.batch_dims; batch /= dims_[i++].size)
      page += batch % dims_[i].size * dims_[i].stride;
    return page;
  }

  // Starts reading a rectangle of the matrix at `first_page`, row by row.
  FORCE_INLINE void read(uint32_t first_page, uint32_t row, uint32_t column, uint32_t rows, uint32_t columns,
                         uint32_t address) const {
    uint32_t row_start = first_page + row * strides_.row_stride + column * strides_.column_stride;
    for (; rows > 0; --rows, row_start += strides_.row_stride) {
      for (uint32_t left = columns, page = row_start; left > 0; --left, page += strides_.column_stride) {
        tensor_.read_page(page, address);
        address += tensor_.page_bytes();
      }
    }
  }

 private:
  const Operand strides_;
  const BatchDim* dims_;
  const AnyTensor tensor_;
};

}  // namespace tilesim::block_product
