// Exact matmul and convolution: integer sums that wrap, and f64 sums in double precision.
#include <algorithm>

#include "common/any_tensor.h"
#include "common/double_sum.h"
#include "common/scalar_worker.h"
#include "kernels/abi/formats.h"

namespace {

using namespace tilesim::builtin;
using namespace tilesim::args;
using tilesim::abi::DType;

// Four arrays of rows, kProductRowBytes apart.
enum Array : uint32_t { kImages, kFilters, kSums, kResults };

// Where a unit lies in the output, and which channels it sums over.
struct Block {
  uint32_t batch, first_row, rows;
  uint32_t first_column, columns;
  uint32_t first_channel, groups;
};

template <class T>
FORCE_INLINE T& in_row(uint32_t address, uint32_t row) {
  return *at<T>(address + row * kProductRowBytes);
}

// Adds `terms` products to one column of `kRows` sums, which share each weight.
template <class In, class Sum, uint32_t kRows>
FORCE_INLINE void add_products(uint32_t images, uint32_t filters, uint32_t sums, uint32_t terms) {
  Sum totals[kRows];
#pragma GCC unroll 8
  for (uint32_t row = 0; row < kRows; ++row) totals[row] = in_row<Sum>(sums, row);
  for (const uint32_t end = images + terms * sizeof(In); images != end;
       images += sizeof(In), filters += kProductRowBytes) {
    const auto weight = static_cast<Sum>(*at<In>(filters));  // NOLINT(bugprone-signed-char-misuse): i8 extends its sign
#pragma GCC unroll 8
    for (uint32_t row = 0; row < kRows; ++row) totals[row] += static_cast<Sum>(in_row<In>(images, row)) * weight;
  }
#pragma GCC unroll 8
  for (uint32_t row = 0; row < kRows; ++row) in_row<Sum>(sums, row) = totals[row];
}

template <class In, class Sum>
void add_to_column(uint32_t images, uint32_t filters, uint32_t sums, uint32_t rows, uint32_t terms) {
  constexpr uint32_t kTogether = 32 / sizeof(Sum);  // as many as stay in registers
  uint32_t offset = 0;
  for (; rows >= kTogether; rows -= kTogether, offset += kTogether * kProductRowBytes) {
    add_products<In, Sum, kTogether>(images + offset, filters, sums + offset, terms);
  }
  for (; rows != 0; --rows, offset += kProductRowBytes)
    add_products<In, Sum, 1>(images + offset, filters, sums + offset, terms);
}

void add_doubles_to_column(uint32_t images, uint32_t filters, uint32_t sums, uint32_t rows, uint32_t terms) {
  for (uint32_t row = 0; row < rows; ++row) {
    const double *value = &in_row<double>(images, row), *const end = value + terms;
    uint32_t weight = filters;
    double total = in_row<double>(sums, row);
    if (DoubleSum::takes(total)) {
      DoubleSum sum(total);
      for (; value != end && sum.add_product(*value, *at<double>(weight)); weight += kProductRowBytes) ++value;
      total = sum.value();
    }
    for (; value != end; weight += kProductRowBytes) total += *value++ * *at<double>(weight);
    in_row<double>(sums, row) = total;
  }
}

auto choose_adder(DType dtype) {
  switch (dtype) {
    case DType::F64:
      return add_doubles_to_column;
    case DType::I64:
      return add_to_column<uint64_t, uint64_t>;
    case DType::I8:
      return add_to_column<int8_t, uint32_t>;
    case DType::I16:
      return add_to_column<int16_t, uint32_t>;
    case DType::U16:
      return add_to_column<uint16_t, uint32_t>;
    case DType::I32:
    case DType::U32:
      return add_to_column<uint32_t, uint32_t>;
    default:
      return add_to_column<uint8_t, uint32_t>;
  }
}

void clear(uint32_t address, uint32_t bytes) {
  for (uint32_t word = address & -4; word < address + bytes; word += 4) *at<uint32_t>(word) = 0;
}

template <class Word>
void copy_low_bits(uint32_t to, uint32_t from, uint32_t step, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) at<Word>(to)[i] = *at<Word>(from + i * step);
}

class Multiplier {
 public:
  explicit Multiplier(uint32_t memory)
      : product_(common_arguments<ScalarProduct>()),
        output_(get_common_arg_addr(sizeof(ScalarProduct) / 4)),
        images_(output_.end()),
        filters_(images_.end()),
        add_to_column_(choose_adder(static_cast<DType>(product_.from))),
        sum_bytes_(product_.input_bytes == 8 ? 8 : 4),
        memory_(memory) {}

  void multiply(uint32_t unit) {
    const Block block = locate(unit);
    for (uint32_t row = 0; row < block.rows; ++row) clear(address(kSums, row), block.columns * sum_bytes_);
    uint32_t filter_row = block.batch * product_.y.taps * product_.x.taps * product_.group_channels;
    for (uint32_t tap = 0; tap < product_.y.taps * product_.x.taps; ++tap, filter_row += product_.group_channels) {
      for (uint32_t done = 0; done < product_.group_channels; done += kProductTerms) {
        const uint32_t terms = std::min(product_.group_channels - done, kProductTerms);
        const uint32_t images = read_images(block, tap, block.first_channel + done, terms * block.groups);
        const uint32_t filters = read_filters(block, filter_row + done, terms);
        noc_async_read_barrier();
        add_terms(block, images, filters, terms);
      }
    }
    write_results(block);
  }

 private:
  // `offset` is that of the bytes in their page, whose low bits the NoC keeps.
  uint32_t address(Array array, uint32_t row, uint32_t offset = 0) const {
    return memory_ + (array * kProductSide + row) * kProductRowBytes + offset % kScalarAlignment;
  }

  Block locate(uint32_t unit) const {
    const uint32_t across = unit % product_.column_blocks, down = unit / product_.column_blocks;
    const uint32_t first_row = down % product_.row_blocks * product_.block_rows, batch = down / product_.row_blocks;
    const uint32_t group = across / product_.blocks_in_group * product_.block_groups;
    const uint32_t in_group = across % product_.blocks_in_group * kProductSide;
    const uint32_t groups = std::min(product_.groups - group, product_.block_groups);
    return {batch,
            batch * product_.rows + first_row,
            std::min(product_.rows - first_row, product_.block_rows),
            group * product_.group_filters + in_group,
            groups * std::min(product_.group_filters - in_group, kProductSide),
            group * product_.group_channels,
            groups};
  }

  uint32_t read_images(const Block& block, uint32_t tap, uint32_t channel, uint32_t channels) const {
    const WindowAxis &y = product_.y, &x = product_.x;
    const uint32_t offset = channel * product_.input_bytes, bytes = channels * product_.input_bytes;
    // Above or left of the image, these wrap round to large numbers.
    const uint32_t top = tap / x.taps * y.dilation - y.before, left = tap % x.taps * x.dilation - x.before;
    const uint32_t line = block.first_row / x.outputs;
    uint32_t image = line / y.outputs, down = line % y.outputs, across = block.first_row % x.outputs;
    for (uint32_t row = 0; row < block.rows; ++row) {
      const uint32_t source_y = down * y.stride + top, source_x = across * x.stride + left;
      if (source_y < y.size && source_x < x.size) {
        const uint32_t pixel = (image * y.size + source_y) * x.size + source_x;
        noc_async_read(images_.get_noc_addr(pixel, offset), address(kImages, row, offset), bytes);
      } else {
        clear(address(kImages, row, offset), bytes);
      }
      if (++across == x.outputs) across = 0, ++down;
      if (down == y.outputs) down = 0, ++image;
    }
    return address(kImages, 0, offset);
  }

  uint32_t read_filters(const Block& block, uint32_t first_row, uint32_t rows) const {
    const uint32_t offset = block.first_column * product_.input_bytes, bytes = block.columns * product_.input_bytes;
    for (uint32_t row = 0; row < rows; ++row) {
      noc_async_read(filters_.get_noc_addr(first_row + row, offset), address(kFilters, row, offset), bytes);
    }
    return address(kFilters, 0, offset);
  }

  void add_terms(const Block& block, uint32_t images, uint32_t filters, uint32_t terms) const {
    for (uint32_t column = 0, in_group = 0; column < block.columns; ++column) {
      add_to_column_(images, filters + column * product_.input_bytes, address(kSums, 0) + column * sum_bytes_,
                     block.rows, terms);
      if (++in_group == product_.group_filters) in_group = 0, images += terms * product_.input_bytes;
    }
  }

  void write_results(const Block& block) const {
    const uint32_t bytes = product_.output_bytes, offset = block.first_column * bytes;
    const auto copy = bytes == 1   ? copy_low_bits<uint8_t>
                      : bytes == 2 ? copy_low_bits<uint16_t>
                      : bytes == 4 ? copy_low_bits<uint32_t>
                                   : copy_low_bits<uint64_t>;
    noc_async_writes_flushed();
    for (uint32_t row = 0; row < block.rows; ++row) {
      copy(address(kResults, row, offset), address(kSums, row), sum_bytes_, block.columns);
      noc_async_write(address(kResults, row, offset), output_.get_noc_addr(block.first_row + row, offset),
                      block.columns * bytes);
    }
  }

  const ScalarProduct product_;
  const AnyTensor output_, images_, filters_;
  void (*const add_to_column_)(uint32_t, uint32_t, uint32_t, uint32_t, uint32_t);
  const uint32_t sum_bytes_;
  const uint32_t memory_;
};

}  // namespace

void kernel_main() {
  const ScalarWorker worker;
  Multiplier multiplier(worker.memory);
  for (uint32_t unit = worker.first_unit; unit < worker.end_unit; ++unit) multiplier.multiply(unit);
  noc_async_write_barrier();
}
