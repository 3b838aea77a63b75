// ASSERT, DPRINT and profiler zones. They are always on; printing and zones take no cycles of their own.
#pragma once

#include "kernels/abi/print.h"
#include "tilesim/circular_buffers.h"

// The finding quotes the source, so the condition's text need not take up private RAM.
#define ASSERT(condition, ...) ((condition) ? void() : ::tilesim::trap<::tilesim::Trap::AssertFail>())

// Marks for the vendor's watcher, which have no effect on a kernel.
#define WAYPOINT(name)
#define WATCHER_RING_BUFFER_PUSH(word)

namespace tilesim {

struct Printed {
  abi::PrintItem item;
  uint32_t word;
};

struct Printer {
  template <class T>
  TILESIM_API const Printer& operator<<(T value) const {
    using enum abi::PrintItem;
    if constexpr (__is_same(T, Printed)) {
      emit(value.item, value.word);
    } else if constexpr (__is_same(T, const char*) || __is_same(T, char*)) {
      emit(Text, word_of(value));
    } else if constexpr (__is_same(T, char) || __is_same(T, bool)) {
      emit(__is_same(T, char) ? Character : Boolean, value);
    } else if constexpr (__is_same(T, float) || __is_same(T, double)) {
      emit(Float, __builtin_bit_cast(uint32_t, static_cast<float>(value)));
    } else if constexpr (requires { value.print_to(*this); }) {
      value.print_to(*this);
    } else if constexpr (__is_enum(T) || requires { *value; }) {
      emit(Unsigned, word_of(value));
    } else {
      emit(T(-1) < T(1) ? Signed : Unsigned, static_cast<uint64_t>(value));
    }
    return *this;
  }

  template <class... Values>
  TILESIM_API void operator()(const char* format, const Values&... values) const {
    emit(abi::PrintItem::Format, word_of(format));
    static_cast<void>((*this << ... << values));
    emit(abi::PrintItem::FormatEnd, 0);
  }

 private:
  static TILESIM_API void emit(abi::PrintItem item, uint64_t value) {
    trap<Trap::Print>(word_of(item), value, value >> 32);
  }
};

// A template, so that it is not compiled for a statement that gives no text.
template <class Text>
TILESIM_API void print_text(Text text) {
  if constexpr (requires { Printer()(text()); }) Printer()(text());
}

class Zone {
 public:
  TILESIM_API explicit Zone(const char* name) : name_(name) { trap<Trap::Zone>(word_of(name_), true); }
  TILESIM_API ~Zone() { trap<Trap::Zone>(word_of(name_), false); }

 private:
  const char* name_;
};

}  // namespace tilesim

#define DPRINT ::tilesim::Printer()
#define DEVICE_PRINT ::tilesim::Printer()

// Each takes a statement in 0.59, and a format with its values today.
#define TILESIM_PRINT_IF(condition, first, ...)                           \
  if constexpr (condition) {                                              \
    TILESIM_PRINT_##__VA_OPT__(FORMAT)(first __VA_OPT__(, ) __VA_ARGS__); \
  }
#define TILESIM_PRINT_FORMAT(...) DPRINT(__VA_ARGS__)
#define TILESIM_PRINT_(statement)                            \
  if constexpr (#statement[0] == '"') {                      \
    ::tilesim::print_text([&] { return ({ statement; }); }); \
  } else {                                                   \
    statement;                                               \
  }
#define DPRINT_UNPACK(...) TILESIM_PRINT_IF(::tilesim::kIsUnpack, __VA_ARGS__)
#define DPRINT_MATH(...) TILESIM_PRINT_IF(::tilesim::kIsMath, __VA_ARGS__)
#define DPRINT_PACK(...) TILESIM_PRINT_IF(::tilesim::kIsPack, __VA_ARGS__)
#ifdef NOC_INDEX
#define DPRINT_DATA0(...) TILESIM_PRINT_IF(NOC_INDEX == 0, __VA_ARGS__)
#define DPRINT_DATA1(...) TILESIM_PRINT_IF(NOC_INDEX == 1, __VA_ARGS__)
#else
#define DPRINT_DATA0(...)
#define DPRINT_DATA1(...)
#endif
#define DEVICE_PRINT_UNPACK DPRINT_UNPACK
#define DEVICE_PRINT_MATH DPRINT_MATH
#define DEVICE_PRINT_PACK DPRINT_PACK
#define DEVICE_PRINT_DATA0 DPRINT_DATA0
#define DEVICE_PRINT_DATA1 DPRINT_DATA1

#define TILESIM_JOIN(a, b) a##b
#define TILESIM_ZONE(name, number) const ::tilesim::Zone TILESIM_JOIN(tilesim_zone_, number)(name);
#define DeviceZoneScopedN(name) TILESIM_ZONE(name, __COUNTER__)
#define DeviceZoneScopedMainN DeviceZoneScopedN
#define DeviceZoneScopedMainChildN DeviceZoneScopedN
#define DeviceZoneScopedSumN1 DeviceZoneScopedN
#define DeviceZoneScopedSumN2 DeviceZoneScopedN
// These two show as zones of no length.
#define DeviceTimestampedData(name, data) {DeviceZoneScopedN(name)}
#define DeviceRecordEvent(id) {DeviceZoneScopedN("event " #id)}
