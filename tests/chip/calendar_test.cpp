#include "models/scheduler/calendar.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tilesim {
namespace {

TEST(Calendar, RunsEventsByTimeAndThenRank) {
  struct Alarm : Event {
    Cycle due;
    Calendar* calendar;
    std::vector<std::pair<Cycle, std::uint32_t>>* log;
  };
  Calendar calendar;
  std::vector<std::pair<Cycle, std::uint32_t>> log;
  std::vector<Alarm> alarms(5000);
  std::mt19937 random(3);
  for (Alarm& alarm : alarms) {
    // Many share a cycle, and many lie beyond the wheel.
    alarm = {{.rank = static_cast<std::uint32_t>(random() % 50)},
             static_cast<Cycle>(random() % 300 * (random() % 2 ? 1 : 97)),
             &calendar,
             &log};
    alarm.action = [](Event& event) {
      const auto& own = static_cast<Alarm&>(event);
      EXPECT_EQ(own.calendar->now(), own.due);
      own.log->emplace_back(own.due, own.rank);
    };
    calendar.schedule(alarm, alarm.due);
  }
  EXPECT_FALSE(calendar.run_until(kNever));
  EXPECT_EQ(log.size(), alarms.size());
  EXPECT_TRUE(std::ranges::is_sorted(log));
}

}  // namespace
}  // namespace tilesim
