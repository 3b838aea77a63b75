#include "sim/reference/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

#include "models/interface/error.hpp"
#include "sim/reference/comparison.hpp"

namespace tilesim {
namespace {

// Windows are dealt to threads in batches that do not depend on the threads, and so neither do the sums.
constexpr std::int64_t kMostBatches = 256;
// Fewer are not worth a thread's start.
constexpr std::int64_t kWindowsPerThread = 4;

WindowList windows_of(const Reference& reference, const TensorSpec& output) {
  if (reference.windows.at) return reference.windows;
  const WindowGrid grid(output, reference.window_values);
  return {grid.size(), [grid](std::int64_t index) { return grid[index]; }};
}

// Computes the reference for each window, and hands it to a visitor that `make_visitor` made for the thread.
template <class MakeVisitor>
void for_each_window(const Reference& reference, const TensorSpec& output, int threads,
                     const MakeVisitor& make_visitor) {
  const WindowList windows = windows_of(reference, output);
  const std::int64_t batch_size = ceil_div(windows.size, kMostBatches);
  std::atomic<std::int64_t> next_batch = 0;
  const auto work = [&] {
    const auto compute = reference.compute;
    auto visit = make_visitor();
    Expected expected;
    for (std::int64_t batch = next_batch++; batch * batch_size < windows.size; batch = next_batch++) {
      for (std::int64_t i = batch * batch_size; i < std::min(windows.size, (batch + 1) * batch_size); ++i) {
        const Window window = windows.at(i);
        compute(window, expected);
        visit(batch, window, expected);
      }
    }
  };
  std::vector<std::future<void>> helpers;
  for (int i = 1; i < threads && i * kWindowsPerThread <= windows.size; ++i) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (auto& helper : helpers) helper.get();
}

double correlation(const Tally& tally) {
  if (tally.exact) return 1;
  const auto& [count, x, y, xx, yy, xy] = tally.moments;
  const double x_spread = count * xx - x * x, y_spread = count * yy - y * y;
  const double pcc = (count * xy - x * y) / (std::sqrt(x_spread) * std::sqrt(y_spread));
  // A constant, up to the sums' own rounding, has no correlation: it is either right or wrong.
  constexpr double kNoise = 1e-12;
  const bool defined = x_spread > kNoise * count * xx && y_spread > kNoise * count * yy && std::isfinite(pcc);
  if (defined) return std::clamp(pcc, -1.0, 1.0);
  const double squared_error = xx - 2 * xy + yy;
  return tally.wrong == 0 && !(squared_error > yy / 256) ? 1 : 0;
}

Shape position_of(std::int64_t index, Shape shape) {
  for (std::size_t i = shape.size(); i-- > 0;) shape[i] = std::exchange(index, index / shape[i]) % shape[i];
  return shape;
}

Verdict verdict_of(const Tally& tally, const Shape& shape, const Limits& limits) {
  Verdict verdict{correlation(tally), tally.largest_error, tally.exact, {}};
  if (tally.wrong > 0) {
    verdict.mismatch = fmt::format("{} of {} values are {}; the first, at [{}], {}", tally.wrong, element_count(shape),
                                   limits.atol ? fmt::format("off by more than atol {}", *limits.atol) : "wrong",
                                   fmt::join(position_of(tally.first_wrong, shape), ", "), tally.first_values);
  } else if (limits.pcc && verdict.pcc < *limits.pcc) {
    verdict.mismatch = fmt::format("the PCC is {:.6f}, below the limit of {}", verdict.pcc, *limits.pcc);
  }
  return verdict;
}

Verdict verify(const Reference& reference, const DeviceTensor& output, const Limits& limits, int threads) {
  const bool derived = !limits.atol && !limits.pcc;
  Tolerance tolerance = reference.tolerance;
  if (!derived) {
    const bool same_bits = tolerance.specials == Tolerance::Specials::SameBits;
    tolerance = {.absolute = limits.atol.value_or(INFINITY),
                 .output_ulps = is_block_float(output.spec.dtype) ? 0 : 0.5,
                 .specials = same_bits ? Tolerance::Specials::Ieee : tolerance.specials};
  }
  std::vector<Tally> batches(kMostBatches);
  for_each_window(reference, output.spec, threads, [&] {
    return [&, comparison = Comparison(output, tolerance, derived)](std::int64_t batch, const Window& window,
                                                                    Expected& expected) mutable {
      if (!derived) std::ranges::replace_if(expected.slack, [](float slack) { return std::isfinite(slack); }, 0);
      batches[batch].add(comparison.compare(window, expected));
    };
  });
  Tally total;
  for (const Tally& batch : batches) total.add(batch);
  const std::int64_t spoilt_by_one = is_block_float(output.spec.dtype) ? abi::kFaceSide : 1;
  if (derived && total.wrong <= limits.spoilt_values * spoilt_by_one) total.wrong = 0;
  return verdict_of(total, output.spec.shape, limits);
}

}  // namespace

Verdict verify_op(const Op& op, const std::vector<const DeviceTensor*>& inputs, const DeviceTensor& output,
                  const Limits& limits, int threads) {
  Operands operands;
  for (const DeviceTensor* input : inputs) operands.emplace_back(*input);
  return verify(make_reference(op, operands, output.spec), output, limits, threads);
}

Verdict verify_values(const HostTensor& expected, const DeviceTensor& output, const Limits& limits) {
  if (size_of(expected.values) != element_count(output.spec.shape)) {
    throw bad_input("the expected values have shape {}, and tensor '{}' has {}", to_string(expected.shape), output.name,
                    to_string(output.spec.shape));
  }
  check_values_fit(expected.values, output.spec.dtype);
  const Operand values(output.spec, expected.values);
  return verify({[&](const Window& window, Expected& part) { values.read(window, part.values); }}, output, limits, 1);
}

HostValues evaluate_op(const Op& op, const Operands& inputs, const TensorSpec& output, int threads) {
  HostValues result;
  resize_values(result, output.dtype, element_count(output.shape));
  for_each_window(make_reference(op, inputs, output), output, threads, [&] {
    return [&, scratch = HostValues()](std::int64_t, const Window& window, const Expected& expected) mutable {
      const auto place = [&]<class T>(std::vector<T>& all) {
        const auto& part = std::get<std::vector<T>>(as_kind_of(output.dtype, expected.values, scratch));
        for (std::int64_t row = 0; row < window.rows; ++row) {
          std::copy_n(&part[row * window.columns], window.columns,
                      &all[(window.first_row + row) * output.columns() + window.first_column]);
        }
      };
      std::visit(place, result);
    };
  });
  return result;
}

}  // namespace tilesim
