// Steps through the pages of one tensor in the order that an args::Stream gives.
#pragma once

#include "args/tile_streams.h"
#include "common/any_tensor.h"
#include "common/argument_structs.h"

class TileStream {
 public:
  using Stream = tilesim::args::Stream;

  FORCE_INLINE TileStream(const Stream& stream, const tilesim::args::LineShare& share)
      : stream_(&stream),
        tensor_(reinterpret_cast<uintptr_t>(axes() + stream.rank)),
        first_page_(share.first_column * stream.column_stride),
        next_run_(share.first_line * stream.tiles_per_line),
        stride_(axes()[0].stride) {}

  FORCE_INLINE const AnyTensor& tensor() const { return tensor_; }
  FORCE_INLINE const Stream& following() const { return *reinterpret_cast<const Stream*>(tensor_.end()); }

  FORCE_INLINE uint32_t next_page() {
    if (__builtin_expect(left_in_run_ == 0, false)) begin_run();
    --left_in_run_;
    const uint32_t page = page_;
    page_ += stride_;
    return page;
  }

 private:
  FORCE_INLINE const tilesim::args::Axis* axes() const {
    return reinterpret_cast<const tilesim::args::Axis*>(stream_ + 1);
  }

  // A run goes along the innermost axis. The outermost needs no division, so most streams never divide.
  FORCE_INLINE void begin_run() {
    const tilesim::args::Axis* axis = axes();
    const tilesim::args::Axis* outermost = axis + stream_->rank - 1;
    uint32_t rest = next_run_;
    left_in_run_ = axis->size - (axis == outermost ? rest : rest % axis->size);
    next_run_ += left_in_run_;
    page_ = first_page_;
    for (; axis != outermost; ++axis) {
      const uint32_t outer = rest / axis->size;
      page_ += (rest - outer * axis->size) * axis->stride;
      rest = outer;
    }
    page_ += rest * axis->stride;
  }

  const Stream* stream_;
  AnyTensor tensor_;
  uint32_t first_page_;
  uint32_t next_run_;
  uint32_t stride_;
  uint32_t page_ = 0;
  uint32_t left_in_run_ = 0;
};
