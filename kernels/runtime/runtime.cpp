// What every kernel is linked with: its entry point, and the C library calls that the compiler may emit.
#include <stddef.h>

#include "tilesim/trap.h"

using Constructor = void (*)();

extern "C" {

extern const Constructor tilesim_constructors[], tilesim_constructors_end[];
void kernel_main();

[[gnu::used]] void tilesim_run() {
  for (const Constructor* construct = tilesim_constructors; construct < tilesim_constructors_end; ++construct)
    (*construct)();
  kernel_main();
  tilesim::trap<tilesim::Trap::Exit>();
  __builtin_unreachable();
}

[[gnu::naked, gnu::section(".text.start")]] void _start() {
  asm(".option push\n.option norelax\nla gp, __global_pointer$\n.option pop\nj tilesim_run");
}

[[gnu::weak]] void* memcpy(void* target, const void* source, size_t bytes) {
  auto* to = static_cast<uint8_t*>(target);
  auto* from = static_cast<const uint8_t*>(source);
  const uint8_t* end = from + bytes;
  if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % 4 == 0) {
    for (const uint8_t* words_end = end - bytes % 4; from != words_end; to += 4, from += 4) {
      *reinterpret_cast<uint32_t*>(to) = *reinterpret_cast<const uint32_t*>(from);
    }
  }
  while (from != end) *to++ = *from++;
  return target;
}

[[gnu::weak]] void* memmove(void* target, const void* source, size_t bytes) {
  if (reinterpret_cast<uintptr_t>(target) - reinterpret_cast<uintptr_t>(source) >= bytes) {
    return memcpy(target, source, bytes);
  }
  while (bytes-- != 0) static_cast<uint8_t*>(target)[bytes] = static_cast<const uint8_t*>(source)[bytes];
  return target;
}

[[gnu::weak]] void* memset(void* target, int value, size_t bytes) {
  auto* to = static_cast<uint8_t*>(target);
  uint8_t* end = to + bytes;
  if (reinterpret_cast<uintptr_t>(to) % 4 == 0) {
    const uint32_t word = static_cast<uint8_t>(value) * 0x01010101u;
    for (uint8_t* words_end = end - bytes % 4; to != words_end; to += 4) *reinterpret_cast<uint32_t*>(to) = word;
  }
  while (to != end) *to++ = value;
  return target;
}

[[gnu::weak]] int memcmp(const void* left, const void* right, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) {
    if (const int difference = static_cast<const uint8_t*>(left)[i] - static_cast<const uint8_t*>(right)[i]) {
      return difference;
    }
  }
  return 0;
}

[[gnu::weak]] size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name that newlib's assert() calls
[[gnu::weak]] void __assert_func(const char*, int, const char*, const char* condition) {
  for (;;) tilesim::trap<tilesim::Trap::AssertFail>(tilesim::word_of(condition));
}

[[gnu::weak]] void abort() { __assert_func(nullptr, 0, nullptr, "abort()"); }
}
