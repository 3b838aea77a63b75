#include "sim/check/vector_clock.hpp"

#include <algorithm>

namespace tilesim {
namespace {

void raise_to(std::vector<Epoch>& entries, const std::vector<Epoch>& other) {
  std::ranges::transform(entries, other, entries.begin(), [](Epoch a, Epoch b) { return std::max(a, b); });
}

bool dominates(const std::vector<Epoch>& entries, const std::vector<Epoch>& other) {
  Epoch lead = 0;  // negative once any difference is
  for (std::size_t i = 0; i < entries.size(); ++i) lead |= entries[i] - other[i];
  return lead >= 0;
}

}  // namespace

void VectorClock::join_remote(const Entries& other) {
  if (!remote_ || dominates(*other, *remote_)) {
    remote_ = other;
  } else if (!dominates(*remote_, *other)) {
    auto joined = std::make_shared<std::vector<Epoch>>(*remote_);
    raise_to(*joined, *other);
    remote_ = std::move(joined);
  }
}

void VectorClock::join_from_afar(const VectorClock& other) {
  auto joined = remote_ ? std::make_shared<std::vector<Epoch>>(*remote_) : std::make_shared<std::vector<Epoch>>(harts_);
  if (other.remote_) raise_to(*joined, *other.remote_);
  for (std::uint32_t i = 0; i < abi::kProcessors; ++i) {
    Epoch& theirs = (*joined)[other.core_ * abi::kProcessors + i];
    theirs = std::max(theirs, other.local_[i]);
    local_[i] = std::max(local_[i], (*joined)[core_ * abi::kProcessors + i]);
  }
  remote_ = std::move(joined);
}

}  // namespace tilesim
