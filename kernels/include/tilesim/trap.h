// The one way from a kernel into the models.
#pragma once

#include <stdint.h>

#include "kernels/abi/memory_map.h"
#include "kernels/abi/traps.h"

// Every API function is inlined, so that the debug information leads from a trap to the line that called it.
#define TILESIM_API inline __attribute__((always_inline))

namespace tilesim {

using abi::Trap;

template <class T>
TILESIM_API constexpr uint32_t word_of(T value) {
  return static_cast<uint32_t>(value);
}
template <class T>
TILESIM_API uint32_t word_of(T* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

TILESIM_API constexpr uint64_t join_words(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

template <Trap kTrap>
TILESIM_API void trap(uint32_t a = 0, uint32_t b = 0, uint32_t c = 0, uint32_t d = 0, uint32_t e = 0, uint32_t f = 0,
                      uint32_t g = 0, uint32_t h = 0) {
  asm volatile(
      ".insn i %0, 0, x0, x0, %2\n.insn r4 %1, 0, 0, %z3, %z4, %z5, %z6\n.insn r4 %1, 0, 0, %z7, %z8, %z9, %z10"
      :
      : "i"(abi::kTrapOpcode), "i"(abi::kTrapOperandsOpcode), "i"(kTrap), "rJ"(a), "rJ"(b), "rJ"(c), "rJ"(d), "rJ"(e),
        "rJ"(f), "rJ"(g), "rJ"(h)
      : "memory");
}

struct TrapResults {
  uint32_t first, second;
};

#define TILESIM_QUERY(qualifier, ...)                                                                                  \
  TrapResults results;                                                                                                 \
  asm qualifier(".insn i %2, 0, %0, %1, %4\n.insn r4 %3, 0, 0, %z5, %z6, %z7, %z8\n.insn r4 %3, 0, 0, x0, x0, x0, x0"  \
                : "=r"(results.first), "=r"(results.second)                                                            \
                : "i"(abi::kTrapOpcode), "i"(abi::kTrapOperandsOpcode), "i"(kTrap), "rJ"(a), "rJ"(b), "rJ"(c), "rJ"(d) \
                : __VA_ARGS__);                                                                                        \
  return results

template <Trap kTrap>
TILESIM_API TrapResults query(uint32_t a = 0, uint32_t b = 0, uint32_t c = 0, uint32_t d = 0) {
  TILESIM_QUERY(volatile, "memory");
}

// A query whose results depend on its operands alone, so that the compiler may move or drop it.
template <Trap kTrap>
TILESIM_API TrapResults pure_query(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  TILESIM_QUERY();
}

#undef TILESIM_QUERY

TILESIM_API abi::Firmware& firmware() { return *reinterpret_cast<abi::Firmware*>(abi::kLocalBase); }

}  // namespace tilesim

// Stops the run, naming what is not modelled. The note in the ELF file lets `tilesim compile` say so beforehand; it
// passes for debug information so that it keeps no dead function alive.
#define TILESIM_REFUSE(what)                                                                                        \
  do {                                                                                                              \
    asm volatile("1:\n.pushsection .debug_refusals, \"\", @progbits\n.4byte 1b\n.asciz \"" what "\"\n.popsection"); \
    ::tilesim::trap<::tilesim::Trap::NotModelled>(::tilesim::word_of(+(what)));                                     \
  } while (false)

// Leaves the note only where the condition is certain to hold.
#define TILESIM_REFUSE_IF(condition, what)                                        \
  do {                                                                            \
    if (const bool refused = (condition); __builtin_constant_p(refused)) {        \
      if (refused) TILESIM_REFUSE(what);                                          \
    } else if (refused) {                                                         \
      ::tilesim::trap<::tilesim::Trap::NotModelled>(::tilesim::word_of(+(what))); \
    }                                                                             \
  } while (false)

// Declares a call that is refused whatever its arguments.
#define TILESIM_REFUSED_CALL(name)            \
  template <auto... kOptions, class... Args>  \
  TILESIM_API uint32_t name(const Args&...) { \
    TILESIM_REFUSE(#name);                    \
    return 0;                                 \
  }
