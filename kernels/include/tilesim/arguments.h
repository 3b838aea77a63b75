// A kernel's arguments, and where it runs.
#pragma once

#include "tilesim/constants.h"

#ifndef KERNEL_COMPILE_TIME_ARGS
#define KERNEL_COMPILE_TIME_ARGS
#endif
// {"name", value}, ...
#ifndef TILESIM_NAMED_ARGS
#define TILESIM_NAMED_ARGS
#endif

namespace tilesim {

template <uint32_t... kWords>
struct WordList {
  static constexpr uint32_t kValues[] = {kWords..., 0};
  static constexpr size_t size() { return sizeof...(kWords); }
  constexpr uint32_t operator[](size_t index) const { return kValues[index]; }
  constexpr const uint32_t* data() const { return kValues; }
  constexpr const uint32_t* begin() const { return kValues; }
  constexpr const uint32_t* end() const { return kValues + size(); }
};

struct NamedArgument {
  const char* name;
  uint32_t value;
};
inline constexpr NamedArgument kNamedArguments[] = {TILESIM_NAMED_ARGS{"", 0}};

// Never defined: its name is the compiler's message.
uint32_t no_such_name_in_named_compile_time_args();

}  // namespace tilesim

inline constexpr tilesim::WordList<KERNEL_COMPILE_TIME_ARGS> kernel_compile_time_args;

template <uint32_t kIndex>
constexpr uint32_t get_ct_arg() {
  static_assert(kIndex < kernel_compile_time_args.size(), "the kernel was given too few compile_time_args");
  return kernel_compile_time_args[kIndex < kernel_compile_time_args.size() ? kIndex : 0];
}
#define get_compile_time_arg_val(index) get_ct_arg<index>()

constexpr uint32_t get_named_ct_arg(const char* name) {
  for (const tilesim::NamedArgument& argument : tilesim::kNamedArguments) {
    size_t same = 0;
    while (name[same] != '\0' && name[same] == argument.name[same]) ++same;
    if (name[same] == argument.name[same]) return argument.value;
  }
  return tilesim::no_such_name_in_named_compile_time_args();
}
constexpr uint32_t get_named_compile_time_arg_val(const char* name) { return get_named_ct_arg(name); }

TILESIM_API uint32_t get_arg_addr(int index) { return tilesim::firmware().arguments + index * 4; }
TILESIM_API uint32_t get_common_arg_addr(int index) { return tilesim::firmware().common_arguments + index * 4; }

template <class T>
TILESIM_API T get_arg_val(int index) {
  static_assert(sizeof(T) <= 4, "a runtime argument is one 32-bit word");
  return *reinterpret_cast<T*>(get_arg_addr(index));
}

template <class T>
TILESIM_API T get_common_arg_val(int index) {
  static_assert(sizeof(T) <= 4, "a runtime argument is one 32-bit word");
  return *reinterpret_cast<T*>(get_common_arg_addr(index));
}

TILESIM_API uint8_t get_absolute_logical_x() { return tilesim::firmware().logical_x; }
TILESIM_API uint8_t get_absolute_logical_y() { return tilesim::firmware().logical_y; }
// There is one sub-device, the whole grid.
TILESIM_API uint8_t get_relative_logical_x() { return get_absolute_logical_x(); }
TILESIM_API uint8_t get_relative_logical_y() { return get_absolute_logical_y(); }

// On these chips a kernel is one thread.
constexpr uint32_t get_my_thread_id() { return 0; }
constexpr uint32_t get_num_threads() { return 1; }
