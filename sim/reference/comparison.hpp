// Holds one window of results against its expected values.
#pragma once

#include <cstdint>
#include <string>

#include "sim/reference/reference.hpp"

namespace tilesim {

// Sums over the finite pairs of results (x) and expected values (y), for their correlation.
struct Moments {
  double count = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;
};

struct Tally {
  Moments moments;
  double largest_error = 0;
  bool exact = true;
  std::int64_t wrong = 0;
  std::int64_t first_wrong = INT64_MAX;  // its row-major index
  std::string first_values;              // "is 1, expected 2"

  void add(const Tally& other);
};

// Keeps its buffers between windows, so each thread needs its own.
class Comparison {
 public:
  // With `allow_block_step`, a block float may be off by one step of its shared exponent beyond the tolerance.
  Comparison(const DeviceTensor& output, const Tolerance& tolerance, bool allow_block_step)
      : output_(output), tolerance_(tolerance), allow_block_step_(allow_block_step) {}

  Tally compare(const Window& window, const Expected& expected);

 private:
  template <class T>
  Tally compare_as(const Window& window, const Expected& expected, const std::vector<T>& wanted);

  const DeviceTensor& output_;
  Tolerance tolerance_;
  bool allow_block_step_;
  HostValues results_, converted_;
  std::vector<float> rounded_, slack_;
};

}  // namespace tilesim
