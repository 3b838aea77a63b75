#include "sim/check/vector_clock.hpp"

#include <algorithm>

#include "models/interface/simd.hpp"

namespace tilesim {
namespace {

TILESIM_SIMD void raise_to(std::vector<Epoch>& entries, const std::vector<Epoch>& other) {
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = std::max(entries[i], other[i]);
}

TILESIM_SIMD bool dominates(const std::vector<Epoch>& entries, const std::vector<Epoch>& other) {
  Epoch lead = 0;  // negative once any difference is
  for (std::size_t i = 0; i < entries.size(); ++i) lead |= entries[i] - other[i];
  return lead >= 0;
}

}  // namespace

std::vector<Epoch>& VectorClock::unshared_remote() {
  if (!remote_) remote_ = std::make_shared<std::vector<Epoch>>(harts_);
  if (remote_.use_count() > 1) remote_ = std::make_shared<std::vector<Epoch>>(*remote_);
  return *remote_;
}

void VectorClock::join_remote(const Entries& other) {
  if (!remote_ || dominates(*other, *remote_)) {
    remote_ = other;
  } else if (!dominates(*remote_, *other)) {
    raise_to(unshared_remote(), *other);
  }
}

void VectorClock::join_from_afar(const VectorClock& other) {
  std::vector<Epoch>& joined = unshared_remote();
  if (other.remote_) raise_to(joined, *other.remote_);
  for (std::uint32_t i = 0; i < abi::kProcessors; ++i) {
    Epoch& theirs = joined[other.core_ * abi::kProcessors + i];
    theirs = std::max(theirs, other.local_[i]);
    local_[i] = std::max(local_[i], joined[core_ * abi::kProcessors + i]);
  }
}

}  // namespace tilesim
