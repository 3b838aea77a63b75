// The types of the names that bindings.h declares.
#pragma once

#include <stdint.h>

struct DFBBindingToken {
  uint16_t id;
  constexpr explicit DFBBindingToken(uint16_t id) : id(id) {}
  constexpr operator uint32_t() const { return id; }
};
using DFBAccessor = DFBBindingToken;

// Only later chips have the second and third.
enum class SemScope : uint8_t { LOCAL_NONATOMIC, DM_LOCAL_CACHED, EXTERNAL };

template <uint32_t kId, SemScope kScope = SemScope::LOCAL_NONATOMIC>
struct SemaphoreBindingToken {
  static constexpr uint32_t id = kId;
  static constexpr SemScope scope = kScope;
  constexpr operator uint32_t() const { return id; }
};

namespace tensor_accessor {
// Where the tensor's TensorAccessorArgs start, and its address among the common arguments, in bytes.
template <uint32_t kFirstArgument, uint32_t kAddressOffset>
struct TensorBindingToken {
  static constexpr uint32_t addr_crta_offset = kAddressOffset;
};
}  // namespace tensor_accessor
