// What each element-wise op is defined to give, on runs of values.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "sim/program/dtype.hpp"

namespace tilesim {

// The result replaces `x`. A function of one operand ignores `y`.
template <class T, class Context>
using RunFunction = void (*)(std::span<T> x, const T* y, Context context);

using FunctionParameters = std::array<double, 2>;

struct IntegerContext {
  std::int64_t least, most;  // of the type that the arithmetic is done in
  std::uint64_t bits;        // and its width
  std::uint64_t input_mask;  // the bits of the first input's dtype
  bool input_is_signed;
};

struct ElementwiseFunction {
  struct Key {
    std::string name;
    double fallback = 0;
  };
  RunFunction<double, FunctionParameters> on_reals = nullptr;
  RunFunction<std::int64_t, IntegerContext> on_integers = nullptr;
  bool is_approximate = false;  // rather than correctly rounded
  std::array<Key, 2> keys;
};

const std::map<std::string, ElementwiseFunction>& elementwise_functions();

}  // namespace tilesim
