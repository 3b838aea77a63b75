#include "sim/runtime/host_limits.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <string>

namespace tilesim {
namespace {

std::optional<std::int64_t> number_in(const char* path) {
  std::int64_t value = 0;
  return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

}  // namespace

int host_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::int64_t available_host_bytes() {
  std::ifstream meminfo("/proc/meminfo");
  std::int64_t available = INT64_MAX / 2;
  for (std::string word; meminfo >> word;) {
    if (word == "MemAvailable:" && meminfo >> available) available *= 1024;
  }
  return std::min(available, number_in("/sys/fs/cgroup/memory.max").value_or(available));
}

}  // namespace tilesim
