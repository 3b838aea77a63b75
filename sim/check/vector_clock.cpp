#include "sim/check/vector_clock.hpp"

#include <algorithm>

#include "models/interface/simd.hpp"

namespace tilesim {
namespace {

TILESIM_SIMD void raise_to(std::vector<Epoch>& entries, const std::vector<Epoch>& other) {
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = std::max(entries[i], other[i]);
}

}  // namespace

void VectorClock::Shared::release(Remote* remote) { delete remote; }

// Leaves the entries unshared, so that the caller may raise them further.
std::vector<Epoch>& VectorClock::raise_remote(const VectorClock& other, HartId hart, std::uint32_t harts) {
  const Remote* missing = knows(other.remote_.get()) ? nullptr : other.remote_.get();
  if (missing && other.knows(remote_.get())) {
    remote_ = other.remote_;
    missing = nullptr;
  }
  if (!remote_.get()) remote_ = Shared(new Remote{.entries = std::vector<Epoch>(harts)});
  if (remote_.get()->users > 1) remote_ = Shared(new Remote{.entries = remote_.get()->entries});
  Remote& remote = *remote_.get();
  if (missing) raise_to(remote.entries, missing->entries);
  remote.maker = hart;
  remote.made = ++own(hart);
  return remote.entries;
}

void VectorClock::join_remote(const VectorClock& other, HartId hart, std::uint32_t harts) {
  if (knows(other.remote_.get())) return;
  if (other.knows(remote_.get())) {
    remote_ = other.remote_;
  } else {
    raise_remote(other, hart, harts);
  }
}

void VectorClock::join_from_afar(const VectorClock& other, HartId hart, std::uint32_t harts) {
  std::vector<Epoch>& joined = raise_remote(other, hart, harts);
  for (std::uint32_t i = 0; i < abi::kProcessors; ++i) {
    Epoch& theirs = joined[other.first_hart_ + i];
    theirs = std::max(theirs, other.local_[i]);
    local_[i] = std::max(local_[i], other[first_hart_ + i]);
  }
}

}  // namespace tilesim
