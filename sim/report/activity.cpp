#include "sim/report/activity.hpp"

#include <algorithm>

namespace tilesim {
namespace {

constexpr ByEnum<Unit, const char*> kUnitTracks{{"unpackers", "matrix unit", "vector unit", "packers"}};

}  // namespace

void ActivityRecorder::begin_launch(Subject subject) {
  subject_ = std::move(subject);
  first_start_ = kNever;
  places_.clear();
}

void ActivityRecorder::end_launch(const LaunchOutcome& outcome) {
  for (const Waiter& waiter : outcome.waiters) {
    const auto core = std::ranges::find(outcome.cores, waiter.site.core, &CoreUsage::core);
    const Cycle since = core->harts[waiter.site.processor].end;
    stalled(waiter.site, waiter.stall, since, std::max(since + 1, first_start_ + outcome.cycles));
  }
}

void ActivityRecorder::forget_from(Cycle time) {
  for_each_track([&](Track& track) {
    slices_ -= std::erase_if(track.slices, [&](const Slice& slice) { return slice.from >= time; });
  });
}

std::vector<Track> ActivityRecorder::take_tracks() {
  std::vector<Track> tracks;
  for_each_track([&](Track& track) {
    if (!track.slices.empty()) tracks.push_back(std::move(track));
  });
  return tracks;
}

bool ActivityRecorder::watches(Coord core) const {
  return subject_.cores.empty() || std::ranges::count(subject_.cores, core) > 0;
}

// Every hart of a launch starts before any of them runs.
void ActivityRecorder::hart_started(const HartView& hart) {
  Core* core = core_of(hart.site);
  if (!core) return;
  first_start_ = std::min(first_start_, hart.time);
  Hart& own = core->harts[hart.site.processor];
  own.working_since = hart.time;
  if (subject_.kernel_name) own.kernel = number_of(subject_.kernel_name(hart.site));
}

void ActivityRecorder::hart_ended(const HartView& hart) {
  if (Core* core = core_of(hart.site)) end_work(core->harts[hart.site.processor], hart.time);
}

void ActivityRecorder::stalled(const Site& site, Stall cause, Cycle from, Cycle to) {
  Core* core = core_of(site);
  if (!core) return;
  Hart& hart = core->harts[site.processor];
  end_work(hart, from);
  add(hart.track, {clock(from), clock(to), 0, to - from, hart.kernel, place_of(site), cause});
  hart.working_since = to;
}

void ActivityRecorder::unit_worked(const Site& site, Unit unit, Cycle from, Cycle to) {
  if (Core* core = core_of(site)) {
    add(core->units[unit], {clock(from), clock(to), to - from, 0, core->harts[site.processor].kernel});
  }
}

ActivityRecorder::Core* ActivityRecorder::core_of(const Site& site) {
  if (!watches(site.core)) return nullptr;
  const auto [place, is_new] = cores_.try_emplace(site.core);
  Core& core = place->second;
  if (!is_new) return &core;
  for (std::size_t i = 0; i < core.harts.size(); ++i)
    core.harts[i].track = {site.core, name_of(static_cast<Processor>(i))};
  for (std::size_t i = 0; i < core.units.size(); ++i) core.units[i] = {site.core, kUnitTracks[i]};
  return &core;
}

void ActivityRecorder::end_work(Hart& hart, Cycle time) {
  add(hart.track, {clock(hart.working_since), clock(time), time - hart.working_since, 0, hart.kernel});
}

void ActivityRecorder::add(Track& track, const Slice& slice) {
  constexpr Cycle kFinest = 8;
  slices_ -= track.slices.size();
  track.add(slice, resolution_);
  slices_ += track.slices.size();
  if (slices_ <= most_slices_) return;
  // To well under the limit, so that this stays rare.
  while (slices_ > most_slices_ / 4 * 3 && resolution_ < kNever / 2) {
    resolution_ = std::max(kFinest, resolution_ / 2 * 3);
    slices_ = 0;
    for_each_track([&](Track& each) {
      each.coarsen(resolution_);
      slices_ += each.slices.size();
    });
  }
}

void ActivityRecorder::for_each_track(const std::function<void(Track&)>& visit) {
  for (auto& [place, core] : cores_) {
    for (Hart& hart : core.harts) visit(hart.track);
    for (Track& unit : core.units) visit(unit);
  }
}

std::uint32_t ActivityRecorder::number_of(const std::string& text) {
  const auto [known, is_new] = numbers_.try_emplace(text, texts_.size());
  if (is_new) texts_.push_back(text);
  return known->second;
}

std::uint32_t ActivityRecorder::place_of(const Site& site) {
  if (!subject_.place_name) return 0;
  const std::uint64_t program = site.kernel * abi::kProcessors + static_cast<std::size_t>(site.processor);
  const auto [known, is_new] = places_.try_emplace(program << 32 | site.pc);
  if (is_new) known->second = number_of(subject_.place_name(site));
  return known->second;
}

}  // namespace tilesim
