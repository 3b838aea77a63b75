// Builds each short row of the output from values of the same row of its sources.
#include "args/short_rows.h"

#include "common/any_tensor.h"
#include "common/element_runs.h"
#include "common/scalar_worker.h"

using namespace tilesim::args;
using namespace tilesim::builtin;

namespace {

template <class T>
void copy_column(uint32_t to, uint32_t to_pitch, uint32_t from, uint32_t from_pitch, uint32_t rows) {
#pragma GCC unroll 8
  for (; rows > 0; --rows, to += to_pitch, from += from_pitch) *at<T>(to) = *at<T>(from);
}

class ShortRows {
 public:
  explicit ShortRows(uint32_t memory) : memory_(memory) {}

  void move(uint32_t unit) const {
    const uint32_t first = unit / args_.banks * args_.batch_rows * args_.banks + unit % args_.banks;
    if (first >= args_.rows) return;
    const uint32_t rows = smaller(args_.batch_rows, (args_.rows - first + args_.banks - 1) / args_.banks);
    for (uint32_t i = 0; i < args_.sources; ++i) {
      noc_async_read(source(i).get_noc_addr(first), batch_of(i), bytes_of(source(i), rows));
    }
    noc_async_read_barrier();
    noc_async_writes_flushed();
    for (uint32_t i = 0; i < args_.columns; ++i) {
      const auto [from, offset] = columns_[i];
      const bool fills = from == kNoSource;
      copy_(memory_ + i * args_.value_bytes, output_.page_stride(),
            fills ? reinterpret_cast<uintptr_t>(&fill_) : batch_of(from) + offset,
            fills ? 0 : source(from).page_stride(), rows);
    }
    noc_async_write(memory_, output_.get_noc_addr(first), bytes_of(output_, rows));
  }

 private:
  static uint32_t bytes_of(const AnyTensor& tensor, uint32_t rows) {
    return (rows - 1) * tensor.page_stride() + tensor.page_bytes();
  }
  // Interleaved tensors take equally many words.
  AnyTensor source(uint32_t index) const { return AnyTensor(output_.end() + index * output_.words() * 4); }
  uint32_t batch_of(uint32_t source) const { return memory_ + (1 + source) * args_.batch_bytes; }

  const ShortRowsArgs args_ = common_arguments<ShortRowsArgs>();
  const ColumnSource* const columns_ = reinterpret_cast<const ColumnSource*>(&common_arguments<ShortRowsArgs>() + 1);
  const AnyTensor output_{reinterpret_cast<uintptr_t>(columns_ + args_.columns)};
  const uint64_t fill_ = uint64_t{args_.fill_high} << 32 | args_.fill_low;
  decltype(&copy_column<uint8_t>) const copy_ =
      with_element_type(args_.value_bytes, []<class T>(T) { return &copy_column<T>; });
  const uint32_t memory_;
};

}  // namespace

void kernel_main() {
  const ScalarWorker worker;
  const ShortRows rows(worker.memory);
  for (uint32_t unit = worker.first_unit; unit < worker.end_unit; ++unit) rows.move(unit);
  noc_async_write_barrier();
}
