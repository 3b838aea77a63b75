// Records a track for each processor and unit, in bounded memory: the longer the run, the coarser the tracks.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/interface/observer.hpp"
#include "sim/report/track.hpp"

namespace tilesim {

class ActivityRecorder final : public Observer {
 public:
  struct Subject {
    Cycle start = 0;           // of its first kernel, on the recorder's clock
    std::vector<Coord> cores;  // to record; all if there are none
    // Both are optional.
    std::function<std::string(const Site&)> kernel_name;
    std::function<std::string(const Site&)> place_name;
  };

  explicit ActivityRecorder(std::size_t most_slices) : most_slices_(most_slices) {}

  void begin_launch(Subject subject);
  // Draws out the waits that never ended.
  void end_launch(const LaunchOutcome& outcome);
  void forget_from(Cycle time);

  // A time of the current launch, on the recorder's clock.
  Cycle clock(Cycle time) const { return subject_.start + time - first_start_; }
  // Slices that together span no more than this many cycles have been merged.
  Cycle resolution() const { return resolution_; }
  const std::string& text(std::uint32_t number) const { return texts_[number]; }
  // Those that hold anything, core by core.
  std::vector<Track> take_tracks();

  bool watches(Coord core) const override;
  void hart_started(const HartView& hart) override;
  void hart_ended(const HartView& hart) override;
  void stalled(const Site& site, Stall cause, Cycle from, Cycle to) override;
  void unit_worked(const Site& site, Unit unit, Cycle from, Cycle to) override;

 private:
  struct Hart {
    Track track;
    Cycle working_since = 0;  // in the launch's time
    std::uint32_t kernel = 0;
  };
  struct Core {
    ByProcessor<Hart> harts;
    ByEnum<Unit, Track> units;
  };

  Core* core_of(const Site& site);
  void end_work(Hart& hart, Cycle time);
  void add(Track& track, const Slice& slice);
  void for_each_track(const std::function<void(Track&)>& visit);
  std::uint32_t number_of(const std::string& text);
  std::uint32_t place_of(const Site& site);

  std::size_t most_slices_;
  std::size_t slices_ = 0;
  Cycle resolution_ = 0;
  Subject subject_;
  Cycle first_start_ = kNever;
  std::map<Coord, Core> cores_;
  std::vector<std::string> texts_{""};
  std::map<std::string, std::uint32_t> numbers_;
  std::unordered_map<std::uint64_t, std::uint32_t> places_;  // of the current launch's sites
};

}  // namespace tilesim
