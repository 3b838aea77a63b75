// Element-wise ops and typecasts on f64 and i64, which the vector unit cannot hold. Padding is never computed on.
#include <algorithm>

#include "common/any_tensor.h"
#include "common/scalar_numbers.h"
#include "common/scalar_worker.h"
#include "kernels/abi/formats.h"

namespace {

using namespace tilesim::builtin;
using namespace tilesim::args;
using tilesim::abi::DType, tilesim::abi::kFaceSide, tilesim::abi::kTileSide, tilesim::abi::tile_index;

// Consecutive outputs, and their operands, each with the bytes from one value to the next.
struct Run {
  uint32_t output, count;
  uint32_t operands[kScalarOperands], steps[kScalarOperands];
  uint64_t truth;
};
using Loop = void (*)(const Run&);

template <class Out, class In, class Function>
FORCE_INLINE void each(const Run& run, Function function) {
  uint32_t a = run.operands[0], b = run.operands[1];
  const uint32_t a_step = run.steps[0], b_step = run.steps[1];
  for (Out *out = at<Out>(run.output), *end = out + run.count; out != end; ++out, a += a_step, b += b_step) {
    *out = function(*at<In>(a), *at<In>(b));
  }
}

#define LOOP(Out, In, result) \
  [](const Run& run) { each<Out, In>(run, []([[maybe_unused]] In a, [[maybe_unused]] In b) -> Out { return result; }); }
#define FLOATS(name, result) \
  case ScalarOp::name:       \
    return LOOP(double, double, result)
#define INTEGERS(name, result) \
  case ScalarOp::name:         \
    return LOOP(int64_t, int64_t, result)

Loop float_loop(ScalarOp op) {
  switch (op) {
    FLOATS(add, a + b);
    FLOATS(subtract, a - b);
    FLOATS(multiply, a * b);
    FLOATS(divide, a / b);
    FLOATS(maximum, larger(a, b));
    FLOATS(minimum, -larger(-a, -b));
    FLOATS(abs, double_of(bits_of(a) & ~kSign));
    FLOATS(neg, -a);
    FLOATS(sign, a > 0 ? 1 : a < 0 ? -1 : a);
    FLOATS(square, a * a);
    FLOATS(relu, larger(a, 0));
    FLOATS(floor, round_down(a));
    FLOATS(ceil, -round_down(-a));
    FLOATS(trunc, toward_zero(a));
    FLOATS(round, round_to_even(a));
    FLOATS(reciprocal, 1 / a);
    default:
      return LOOP(double, double, square_root(a));
  }
}

uint64_t raw(int64_t value) { return value; }

Loop integer_loop(ScalarOp op) {
  switch (op) {
    INTEGERS(add, raw(a) + b);
    INTEGERS(subtract, raw(a) - b);
    INTEGERS(multiply, raw(a) * b);
    INTEGERS(divide, quotient(a, b));
    INTEGERS(fmod, truncated_remainder(a, b));
    INTEGERS(remainder, floored_remainder(a, b));
    INTEGERS(pow, power(a, b));
    INTEGERS(maximum, a > b ? a : b);
    INTEGERS(minimum, a < b ? a : b);
    INTEGERS(abs, a < 0 ? -raw(a) : a);
    INTEGERS(neg, -raw(a));
    INTEGERS(sign, (a > 0) - (a < 0));
    INTEGERS(square, raw(a) * a);
    INTEGERS(relu, a > 0 ? a : 0);
    INTEGERS(bitwise_and, a & b);
    INTEGERS(bitwise_or, a | b);
    INTEGERS(bitwise_xor, a ^ b);
    INTEGERS(bitwise_not, ~a);
    INTEGERS(bitwise_left_shift, raw(b) < 64 ? raw(a) << b : 0);
    INTEGERS(bitwise_right_shift, a >> (raw(b) < 64 ? b : 63));
    INTEGERS(logical_right_shift, raw(b) < 64 ? raw(a) >> b : 0);
    default:  // the ways of rounding
      return LOOP(int64_t, int64_t, a);
  }
}

template <class Out, class In, ScalarOp kOp>
void compare(const Run& run) {
  using enum ScalarOp;
  each<Out, In>(run, [truth = static_cast<Out>(run.truth)](In a, In b) {
    const bool holds = kOp == gt   ? a > b
                       : kOp == ge ? a >= b
                       : kOp == lt ? a < b
                       : kOp == le ? a <= b
                                   : (a == b) == (kOp == eq);
    return holds ? truth : 0;
  });
}

template <class Out, class In>
Loop compare_loop(ScalarOp op) {
  using enum ScalarOp;
  static constexpr Loop kLoops[] = {compare<Out, In, gt>, compare<Out, In, ge>, compare<Out, In, lt>,
                                    compare<Out, In, le>, compare<Out, In, eq>, compare<Out, In, ne>};
  return kLoops[static_cast<uint32_t>(op)];
}

template <class In>
Loop compare_loop(ScalarOp op, uint32_t output_bytes) {
  return output_bytes == 1 ? compare_loop<uint8_t, In>(op) : compare_loop<uint64_t, In>(op);
}

void select(const Run& run) {
  for (uint32_t i = 0; i < run.count; ++i) {
    const uint32_t source = *at<uint8_t>(run.operands[0] + i * run.steps[0]) ? 1 : 2;
    at<uint64_t>(run.output)[i] = *at<uint64_t>(run.operands[source] + i * run.steps[source]);
  }
}

template <class Wide, class Other>
Loop cast_between(bool from_wide) {
  if (from_wide) return LOOP(Other, Wide, convert<Other>(a));
  return LOOP(Wide, Other, convert<Wide>(a));
}

template <class Wide>
Loop cast_loop(DType other, bool from_wide) {
  // In the order of DType, which has the block floats after f64; those never come here.
  static constexpr Loop (*kCasts[])(bool) = {cast_between<Wide, Bf16>,
                                             cast_between<Wide, F16>,
                                             cast_between<Wide, float>,
                                             cast_between<Wide, double>,
                                             nullptr,
                                             nullptr,
                                             cast_between<Wide, int8_t>,
                                             cast_between<Wide, int16_t>,
                                             cast_between<Wide, int32_t>,
                                             cast_between<Wide, int64_t>,
                                             cast_between<Wide, uint8_t>,
                                             cast_between<Wide, uint16_t>,
                                             cast_between<Wide, uint32_t>,
                                             cast_between<Wide, bool>};
  return kCasts[static_cast<uint32_t>(other)](from_wide);
}

Loop choose_loop(const ScalarMap& map) {
  const auto from = static_cast<DType>(map.from), to = static_cast<DType>(map.to);
  const bool floats = from == DType::F64;
  if (map.op < ScalarOp::typecast)
    return (floats ? compare_loop<double> : compare_loop<int64_t>)(map.op, map.output_bytes);
  if (map.op == ScalarOp::where) return select;
  if (map.op != ScalarOp::typecast) return floats ? float_loop(map.op) : integer_loop(map.op);
  if (floats || to == DType::F64) return cast_loop<double>(floats ? to : from, floats);
  return cast_loop<int64_t>(from == DType::I64 ? to : from, from == DType::I64);
}

class Mapper {
 public:
  explicit Mapper(uint32_t memory)
      : map_(common_arguments<ScalarMap>()),
        axes_(at<ScalarAxis>(get_common_arg_addr(sizeof(ScalarMap) / 4))),
        output_(reinterpret_cast<uintptr_t>(axes_ + map_.rank)),
        loop_(choose_loop(map_)),
        memory_(memory) {
    run_.truth = uint64_t{map_.truth_high} << 32 | map_.truth_low;
    for (uint32_t i = 0; i < kScalarOperands; ++i) {
      run_.steps[i] = i < map_.inputs && !map_.operands[i].repeats_column ? map_.operands[i].value_bytes : 0;
      if (i < map_.inputs) repeats_ |= map_.operands[i].repeats_row | map_.operands[i].repeats_column;
      if (i >= map_.inputs)
        *at<uint64_t>(run_.operands[i] = slot(i)) = uint64_t{map_.constant_high} << 32 | map_.constant_low;
    }
  }

  void map_tile(uint32_t tile) {
    uint32_t pages[kScalarOperands] = {}, extent[2] = {kTileSide, kTileSide};
    for (uint32_t axis = 0, rest = tile; axis < map_.rank; rest /= axes_[axis++].size) {
      const uint32_t index = rest % axes_[axis].size;
      for (uint32_t i = 0; i < kScalarOperands; ++i) pages[i] += index * axes_[axis].strides[i];
      if (axis < 2 && index + 1 == axes_[axis].size) extent[axis] = axis == 0 ? map_.last_columns : map_.last_rows;
    }
    for (uint32_t i = 0, words = output_.end(); i < map_.inputs; ++i) {
      const AnyTensor input(words);
      input.read_page(pages[i], slot(i));
      words = input.end();
    }
    noc_async_read_barrier();
    noc_async_writes_flushed();
    for (uint32_t row = 0; row < extent[1]; row += kFaceSide) {
      for (uint32_t column = 0; column < extent[0]; column += kFaceSide) {
        map_face(row, column, std::min(extent[1] - row, kFaceSide), std::min(extent[0] - column, kFaceSide));
      }
    }
    output_.write_page(tile, slot(kScalarOperands));
  }

 private:
  uint32_t slot(uint32_t index) const { return memory_ + index * kScalarSlotBytes; }

  void map_face(uint32_t first_row, uint32_t column, uint32_t rows, uint32_t columns) {
    const bool one_run = columns == kFaceSide && !repeats_;
    run_.count = one_run ? rows * columns : columns;
    for (uint32_t row = first_row; row < first_row + (one_run ? 1 : rows); ++row) {
      run_.output = slot(kScalarOperands) + tile_index(row, column) * map_.output_bytes;
      for (uint32_t i = 0; i < map_.inputs; ++i) {
        const ScalarOperand& operand = map_.operands[i];
        run_.operands[i] = slot(i) + tile_index(operand.repeats_row ? 0 : row, operand.repeats_column ? 0 : column) *
                                         operand.value_bytes;
      }
      loop_(run_);
    }
  }

  const ScalarMap map_;
  const ScalarAxis* axes_;
  const AnyTensor output_;
  const Loop loop_;
  const uint32_t memory_;
  uint32_t repeats_ = 0;
  Run run_;
};

}  // namespace

void kernel_main() {
  const ScalarWorker worker;
  Mapper mapper(worker.memory);
  for (uint32_t tile = worker.first_unit; tile < worker.end_unit; ++tile) mapper.map_tile(tile);
  noc_async_write_barrier();
}
