#include "sim/readers/noc_trace_events.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "models/interface/error.hpp"
#include "models/interface/files.hpp"
#include "models/interface/spelling.hpp"

namespace tilesim {
namespace {

using args::TraceCall;
using Json = nlohmann::json;

constexpr std::int64_t kLargestCoordinate = 255;
constexpr std::int64_t kMostBytes = std::int64_t{1} << 28;
constexpr std::int64_t kMaxFileBytes = std::int64_t{2} << 30;
constexpr int kMaxDepth = 16;

// The first prefix that fits decides. Those with no call end a wait whose start is the call.
struct EventType {
  std::string_view prefix;
  std::optional<TraceCall> call;
};
constexpr EventType kEventTypes[] = {{"READ_BARRIER_END", {}},
                                     {"READ_BARRIER", TraceCall::ReadBarrier},
                                     {"WRITE_BARRIER_END", {}},
                                     {"WRITE_BARRIER", TraceCall::WriteBarrier},
                                     {"WRITE_FLUSH", TraceCall::WriteFlush},
                                     {"ATOMIC_BARRIER", TraceCall::AtomicBarrier},
                                     {"FULL_BARRIER", TraceCall::FullBarrier},
                                     {"WRITE_MULTICAST", TraceCall::Multicast},
                                     {"SEMAPHORE_SET_MULTICAST", TraceCall::Multicast},
                                     {"SEMAPHORE_INC", TraceCall::Increment},
                                     {"SEMAPHORE_SET_REMOTE", TraceCall::Write},
                                     {"SEMAPHORE_SET", TraceCall::Marker},
                                     {"SEMAPHORE_WAIT", TraceCall::Marker},
                                     {"READ", TraceCall::Read},
                                     {"WRITE", TraceCall::Write}};

const Json& field(const Json& event, const char* key) {
  if (event.contains(key)) return event[key];
  for (const auto& [other, value] : event.items()) {
    // The coordinates' own names are a letter apart.
    if (!other.ends_with('x') && !other.ends_with('y')) refuse_misspelt_key(other, {key});
  }
  throw bad_input("the event has no '{}'; add it", key);
}

std::int64_t integer(const Json& event, const char* key, std::int64_t highest) {
  const Json& value = field(event, key);
  if (!value.is_number_integer() || value < 0 || value > highest) {
    throw bad_input("'{}' must be a whole number from 0 to {}, not {}", key, highest, value.dump().substr(0, 80));
  }
  return value;
}

std::string name(const Json& event, const char* key) {
  const Json& value = field(event, key);
  if (!value.is_string()) throw bad_input("'{}' must be a name, not {}", key, value.dump().substr(0, 80));
  return upper_case(value);
}

int one_of_two(const Json& event, const char* key, const std::vector<std::string>& names) {
  const std::string given = name(event, key);
  if (given != names[0] && given != names[1]) throw bad_input("unknown {} '{}'; {}", key, given, suggest(given, names));
  return given == names[1];
}

Coord router(const Json& event, const char* x, const char* y) {
  return {static_cast<int>(integer(event, x, kLargestCoordinate)),
          static_cast<int>(integer(event, y, kLargestCoordinate))};
}

std::optional<TraceCall> call_of(const std::string& type) {
  if (type.starts_with("FABRIC")) throw not_modelled("'{}': traffic between chips is not modelled", type);
  std::vector<std::string> known;
  for (const auto& [prefix, call] : kEventTypes) {
    if (type == prefix || type.starts_with(std::string(prefix) + "_")) return call;
    known.emplace_back(prefix);
  }
  throw bad_input("unknown event type '{}'; {}", type, suggest(type, known));
}

class EventReader {
 public:
  void add(const Json& json, int line) {
    if (!json.is_object())
      throw bad_input("a NoC trace must hold only events, each an object with 'proc', 'sx' and 'sy'");
    const std::string processor = name(json, "proc");
    if (processor.starts_with("TRISC")) return;
    if (processor == "ERISC") throw not_modelled("'ERISC': Ethernet cores are not modelled");
    NocTraceEvent event{line, router(json, "sx", "sy"),
                        static_cast<Processor>(one_of_two(json, "proc", {"BRISC", "NCRISC"}))};
    if (json.contains("zone") && !json.contains("type")) {
      event.starts_kernel = name(json, "zone").ends_with("-KERNEL") || name(json, "zone").ends_with("-FW");
      if (!json.contains("zone_phase") || !name(json, "zone_phase").ends_with("END")) events.push_back(event);
      return;
    }
    const std::string type = name(json, "type");
    const std::optional<TraceCall> call = call_of(type);
    if (!call) return;
    event.call = *call;
    event.noc =
        json.contains("noc") ? one_of_two(json, "noc", {"NOC_0", "NOC_1"}) : event.processor == Processor::Riscv0;
    if (event.call >= TraceCall::Read && event.call <= TraceCall::Increment) add_transfer(json, type, event);
    events.push_back(event);
  }

  std::vector<NocTraceEvent> events;

 private:
  void add_transfer(const Json& json, const std::string& type, NocTraceEvent& event) {
    if (json.contains("src_device_id") && json.contains("dst_device_id") &&
        json["src_device_id"] != json["dst_device_id"]) {
      throw not_modelled("traffic between chips is not modelled");
    }
    const bool sets_state = type.ends_with("SET_STATE") || type.ends_with("SET_TRID");
    // A call "with state" takes what it leaves out from the call that set the state.
    NocTraceEvent& state = states_[{event.router, event.processor, event.call}];
    const bool inherits = type.find("WITH_STATE") != std::string::npos || sets_state;
    if (event.call == TraceCall::Multicast) {
      event.target = router(json, "mcast_start_x", "mcast_start_y");
      event.target_end = router(json, "mcast_end_x", "mcast_end_y");
    } else {
      event.target = inherits && json.value("dx", Json(-1)) < 0 ? state.target : router(json, "dx", "dy");
    }
    const bool is_word = type.starts_with("SEMAPHORE") || type.ends_with("INLINE");
    event.bytes = is_word                                             ? 4
                  : inherits && json.value("num_bytes", Json(0)) <= 0 ? state.bytes
                                                                      : integer(json, "num_bytes", kMostBytes);
    if (!sets_state) return;
    state = event;
    event.call = TraceCall::Marker;
  }

  std::map<std::tuple<Coord, Processor, TraceCall>, NocTraceEvent> states_;
};

}  // namespace

std::vector<NocTraceEvent> read_noc_trace_events(const std::string& path) {
  std::istringstream stream(read_text_file(path, kMaxFileBytes));
  const std::string_view text = stream.view();
  std::size_t counted = 0;
  int line = 1, event_line = 1;
  const auto current_line = [&] {
    const std::size_t read = text.size() - std::max<std::streamsize>(stream.rdbuf()->in_avail(), 0);
    line += static_cast<int>(std::ranges::count(text.substr(counted, read - counted), '\n'));
    counted = read;
    return line;
  };
  // Each event is dropped once it is read, so that a long trace is never in memory as JSON.
  EventReader reader;
  const auto on_parsed = [&](int depth, Json::parse_event_t kind, Json& json) {
    using enum Json::parse_event_t;
    if (depth > kMaxDepth) throw bad_input("values nest deeper than the limit of {}", kMaxDepth);
    if (depth != 1) return true;
    if (kind != object_end) event_line = current_line();
    if (kind != object_start) reader.add(json, event_line);
    return kind == object_start;
  };
  try {
    [[maybe_unused]] const Json emptied = Json::parse(stream, on_parsed);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw bad_input("not valid JSON: {}", cause.substr(cause.find(']') + 2, 300)).at({path, current_line()});
  } catch (const Error& error) {
    throw error.at({path, event_line});
  }
  if (reader.events.empty()) throw bad_input("the NoC trace has no events of a data-movement processor").at({path});
  return std::move(reader.events);
}

}  // namespace tilesim
