#include "sim/report/track.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {
namespace {

// A weighted majority vote: a cause that holds most of the waiting always wins.
void vote(Slice& merged, const Slice& next) {
  if (next.lead == 0) return;
  if (next.lead >= merged.lead) merged.place = next.place;
  if (next.cause == merged.cause) {
    merged.lead += next.lead;
    return;
  }
  if (next.lead >= merged.lead) merged.cause = next.cause;
  merged.lead = std::max<Cycle>(1, std::abs(merged.lead - next.lead));
}

bool continues(const Slice& last, const Slice& next) {
  return last.to == next.from && last.kernel == next.kernel && last.busy == last.span() && next.busy == next.span();
}

}  // namespace

void Track::add(Slice slice, Cycle resolution) {
  // The two unpackers share a track, and may work at the same time.
  if (!slices.empty()) slice.from = std::max(slice.from, slices.back().to);
  if (slice.span() <= 0) return;
  slice.busy = std::min(slice.busy, slice.span());
  if (slices.empty() || !(slice.to - slices.back().from <= resolution || continues(slices.back(), slice))) {
    return slices.push_back(slice);
  }
  Slice& last = slices.back();
  last.to = slice.to;
  last.busy += slice.busy;
  vote(last, slice);
}

void Track::coarsen(Cycle resolution) {
  for (const Slice& slice : std::exchange(slices, {})) add(slice, resolution);
}

}  // namespace tilesim
