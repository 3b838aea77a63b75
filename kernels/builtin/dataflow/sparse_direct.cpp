// Multiplies a sparse matrix's non-zeros one by one, on a data-movement core.
#include "common/level_walker.h"
#include "common/scalar_numbers.h"
#include "common/scalar_worker.h"

using namespace tilesim::sparse;
using namespace tilesim::builtin;
using tilesim::abi::DType;
using tilesim::abi::kL1Alignment;
using tilesim::block_product::clipped;

namespace {

LevelWalker walker;

template <class Sum>
FORCE_INLINE Sum load(uint32_t address, DType dtype) {
  if constexpr (std::is_floating_point_v<Sum>) {
    if (dtype == DType::F32) return *at<float>(address);
    if (dtype == DType::Bf16) return std::bit_cast<float>(uint32_t{*at<uint16_t>(address)} << 16);
    if (dtype == DType::F16) return static_cast<double>(*at<F16>(address));
    return *at<double>(address);
  } else {
    switch (dtype) {
      case DType::I8:
        return *at<int8_t>(address);
      case DType::I16:
        return *at<int16_t>(address);
      case DType::I32:
        return *at<int32_t>(address);
      case DType::I64:
        return *at<uint64_t>(address);
      case DType::U16:
        return *at<uint16_t>(address);
      case DType::U32:
        return *at<uint32_t>(address);
      default:
        return *at<uint8_t>(address);
    }
  }
}

// Each page of the dense operand has one place in L1, which it keeps until another page needs it.
class DenseCache {
 public:
  DenseCache(uint32_t pages, uint32_t memory, uint32_t lines)
      : pages_(pages), lines_(memory), tags_(at<uint32_t>(memory + lines * kDenseLineBytes)), mask_(lines - 1) {
    for (uint32_t i = 0; i < lines; ++i) tags_[i] = kNone;
  }

  uint32_t end() const { return (reinterpret_cast<uintptr_t>(tags_ + mask_ + 1) + kL1Alignment - 1) & -kL1Alignment; }

  FORCE_INLINE uint32_t address_of(uint32_t offset) const {
    const uint32_t page = offset / kDenseLineBytes, line = page & mask_;
    if (__builtin_expect(tags_[line] != page, false)) fetch(page, line);
    return lines_ + line * kDenseLineBytes + offset % kDenseLineBytes;
  }

 private:
  [[gnu::noinline]] void fetch(uint32_t page, uint32_t line) const {
    AnyTensor(pages_).read_page(page, lines_ + line * kDenseLineBytes);
    tags_[line] = page;
    noc_async_read_barrier();
  }

  const uint32_t pages_, lines_;
  uint32_t* const tags_;
  const uint32_t mask_;
};

template <class Sum>
class DirectProduct {
 public:
  DirectProduct(const Direct& args, ArgumentReader common, uint32_t memory)
      : args_(args),
        dense_(take_pages(common), memory, args_.cache_lines),
        result_(common.address()),
        sums_(at<Sum>(dense_.end())) {}

  [[gnu::noinline]] void run(const ScalarWorker& worker, const DirectShare& share) {
    for (uint32_t row = worker.first_unit, rows = 0; row < worker.end_unit; row += rows) {
      const uint32_t matrix = row / args_.rows, own_row = row % args_.rows;
      rows = clipped(own_row, clipped(row, args_.block_rows, worker.end_unit), args_.rows);
      for (uint32_t done = 0; done < share.columns; done += args_.block_columns) {
        const uint32_t column = share.first_column + done, columns = clipped(done, args_.block_columns, share.columns);
        noc_async_writes_flushed();
        add_up({args_.sparse_batched ? matrix : 0, own_row, rows, 0, args_.depth},
               (args_.dense_batched ? matrix : 0) * args_.depth * args_.columns + column, columns);
        for (uint32_t i = 0; i < rows; ++i) {
          noc_async_write(reinterpret_cast<uintptr_t>(sums_ + i * args_.block_columns),
                          result_.get_noc_addr(row + i, column * sizeof(Sum)), columns * sizeof(Sum));
        }
      }
    }
    noc_async_write_barrier();
  }

 private:
  void add_up(const Rectangle& band, uint32_t first_dense, uint32_t columns) {
    for (uint32_t row = 0; row < band.rows; ++row) {
      for (uint32_t i = 0; i < columns; ++i) sums_[row * args_.block_columns + i] = 0;
    }
    walker.walk(band, [=, this](uint32_t row, uint32_t depth, uint32_t value) {
      add_row(sums_ + row * args_.block_columns, value, first_dense + depth * args_.columns, columns);
    });
  }

  [[gnu::noinline]] void add_row(Sum* sum, uint32_t value, uint32_t index, uint32_t columns) const {
    using Bits = std::conditional_t<sizeof(Sum) == 4, uint32_t, uint64_t>;
    const Sum factor = load<Sum>(value, static_cast<DType>(args_.sparse_type));
    if (std::bit_cast<Bits>(factor) == 0) return;
    for (const Sum* end = sum + columns; sum < end; ++sum, ++index) {
      *sum += factor * load<Sum>(dense_.address_of(index << args_.dense_shift), static_cast<DType>(args_.dense_type));
    }
  }

  const Direct args_;
  const DenseCache dense_;
  const AnyTensor result_;
  Sum* const sums_;
};

}  // namespace

void kernel_main() {
  const ScalarWorker worker;
  const DirectShare share = *at<DirectShare>(get_arg_addr(sizeof(tilesim::args::ScalarShare) / 4));
  ArgumentReader common(get_common_arg_addr(0));
  const Direct& args = *common.take<Direct>();
  const uint32_t memory = walker.open(common, worker.memory);
  // Unsigned sums wrap as signed ones should.
  switch (static_cast<DType>(args.sum_type)) {
    case DType::F32:
      return DirectProduct<float>(args, common, memory).run(worker, share);
    case DType::F64:
      return DirectProduct<double>(args, common, memory).run(worker, share);
    case DType::I32:
      return DirectProduct<uint32_t>(args, common, memory).run(worker, share);
    default:
      return DirectProduct<uint64_t>(args, common, memory).run(worker, share);
  }
}
