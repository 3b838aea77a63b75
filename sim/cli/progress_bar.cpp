#include "sim/cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace tilesim {

using namespace std::chrono_literals;

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0), next_(start_ + 500ms) {}

ProgressBar::~ProgressBar() {
  if (shown_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::show(double share) {
  constexpr int kWidth = 40;
  const Clock::time_point now = Clock::now();
  if (!is_terminal_ || now < next_) return;
  next_ = now + 100ms;
  shown_ = true;
  const std::string done(std::clamp(static_cast<int>(share * kWidth), 0, kWidth), '#');
  fmt::print(stderr, "\r[{:.<{}}] {:3.0f}%  {} s", done, kWidth, 100 * share, (now - start_) / 1s);
}

}  // namespace tilesim
