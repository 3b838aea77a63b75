// What an op should give, computed on the host a window at a time.
//
// A family's file defines `void add_<family>_references(References&)`, which registry.cpp lists.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sim/program/op.hpp"
#include "sim/reference/operand.hpp"

namespace tilesim {

// How far a result may lie from its expected value. Left as it is, the result must be that value as the output's
// dtype rounds it: to nearest, ties to even, with NaN for NaN and a zero of either sign for zero.
struct Tolerance {
  // Once any of these or Expected::slack is set, a float result may instead be off by their sum:
  // absolute + relative * |expected| + slack, plus `output_ulps` steps of the output's dtype.
  // An integer result may be off by the same without the steps.
  double absolute = 0;
  double relative = 0;
  // A block float is always allowed one step of its shared exponent, since its rounding is the packer's.
  double output_ulps = 0;

  // The data path may give zero for a result below the output's smallest normal number.
  bool flushes_denormals = false;

  enum class Specials : std::uint8_t {
    Ieee,              // NaN for NaN, and the same infinity for an infinity
    NanMayBeInfinite,  // the same, but NaN may come out as either infinity
    Unchecked,         // anything goes where NaN or an infinity is expected
    SameBits,          // values were only moved: even the sign of zero and NaN's payload must survive
  };
  Specials specials = Specials::Ieee;
};

// One window of the output, row by row. Its buffers are reused from window to window.
struct Expected {
  // For a float output, floats (fastest) or doubles, not yet rounded to its dtype. For an integer output, integers
  // within its range, or whole floats.
  HostValues values;
  // Optional: a further absolute tolerance for each value. Infinity means that it is not compared.
  std::vector<float> slack;

  template <class T>
  std::vector<T>& values_as() {
    return hold<T>(values);
  }
};

// Windows that cover the output, in the order in which one thread takes them. None splits a block float's group.
struct WindowList {
  std::int64_t size = 0;
  std::function<Window(std::int64_t index)> at;
};

struct Reference {
  // Fills in a window of the output's rows and columns. Each thread calls a copy of its own, so a mutable lambda may
  // keep scratch buffers; share what is large through a shared_ptr to const.
  std::function<void(const Window&, Expected&)> compute;
  Tolerance tolerance;
  // About how many values a window holds. The default stays in the host's cache; a product wants more.
  std::int64_t window_values = 8192;
  // Optional: windows of the op's own shape or order.
  WindowList windows;
};

// The op has passed its shape rule. The arguments outlive the Reference.
using MakeReference = std::function<Reference(const Op& op, const Operands& inputs, const TensorSpec& output)>;
using References = std::map<std::string, MakeReference>;

// Throws not_modelled for an op that has none.
Reference make_reference(const Op& op, const Operands& inputs, const TensorSpec& output);

}  // namespace tilesim
