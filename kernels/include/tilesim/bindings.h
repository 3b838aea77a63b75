// Metal 2.0's names for a kernel's arguments, buffers, semaphores and tensors. The kernel compiler declares them, in
// the namespaces args, dfb, sem and tensor, through TILESIM_BINDINGS.
#pragma once

#include "tilesim/common.h"
#include "tilesim/tokens.h"

#ifdef COMPILE_FOR_TRISC
#include "tilesim/compute.h"
#endif

// Marks an entry point whose template parameters and parameters are named arguments.
#define TT_KERNEL TILESIM_API

namespace experimental {

template <class T>
struct RtaArg {
  uint32_t byte_offset;
};
template <class T>
struct CrtaArg {
  uint32_t byte_offset;
};
template <class T>
struct CtaVal {
  T value;
};

template <class T>
TILESIM_API T get_arg(RtaArg<T> argument) {
  return get_arg_val<T>(argument.byte_offset / sizeof(uint32_t));
}
template <class T>
TILESIM_API T get_arg(CrtaArg<T> argument) {
  return get_common_arg_val<T>(argument.byte_offset / sizeof(uint32_t));
}
template <class T>
TILESIM_API constexpr T get_arg(CtaVal<T> argument) {
  return argument.value;
}

}  // namespace experimental

// The unnamed arguments follow the named ones and, among the common ones, the tensors' addresses.
TILESIM_API uint32_t get_vararg(uint32_t index) { return get_arg_val<uint32_t>(TILESIM_FIRST_VARARG + index); }
TILESIM_API uint32_t get_common_vararg(uint32_t index) {
  return get_common_arg_val<uint32_t>(TILESIM_FIRST_COMMON_VARARG + index);
}

TILESIM_BINDINGS
