// Accessors of several tensors at once.
#pragma once

#include <array>
#include <tuple>

#include "tilesim/dataflow/tensor_accessor.h"

template <uint32_t kTensors, uint32_t kFirst>
constexpr auto make_tensor_accessor_args_tuple() {
  if constexpr (kTensors == 0) {
    return std::tuple<>();
  } else {
    using First = TensorAccessorArgs<kFirst>;
    return std::tuple_cat(std::tuple<First>(),
                          make_tensor_accessor_args_tuple<kTensors - 1, First::next_compile_time_args_offset()>());
  }
}

// The addresses are runtime arguments, from `address_index` on.
template <class... Args>
TILESIM_API auto make_tensor_accessor_tuple(const std::tuple<Args...>&, uint32_t address_index) {
  return std::tuple<TensorAccessor<Args>...>{TensorAccessor(Args(), get_arg_val<uint32_t>(address_index++))...};
}

// Earlier releases took the page sizes from the compile-time arguments, from `size_index` on.
template <class... Args>
TILESIM_API auto make_tensor_accessor_tuple(const std::tuple<Args...>&, uint32_t address_index, uint32_t size_index) {
  return std::tuple<TensorAccessor<Args>...>{
      TensorAccessor(Args(), get_arg_val<uint32_t>(address_index++), kernel_compile_time_args[size_index++])...};
}

// Any accessor, which must outlive it.
class AbstractTensorAccessorWrapper {
 public:
  AbstractTensorAccessorWrapper() = default;
  template <tilesim::FindsPages Tensor>
  AbstractTensorAccessorWrapper(const Tensor& tensor) : tensor_(&tensor), find_(find_in<Tensor>) {}

  TILESIM_API uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t = noc_index) const {
    return find_(tensor_, page, offset);
  }

 private:
  template <class Tensor>
  static uint64_t find_in(const void* tensor, uint32_t page, uint32_t offset) {
    return static_cast<const Tensor*>(tensor)->get_noc_addr(page, offset);
  }

  const void* tensor_ = nullptr;
  uint64_t (*find_)(const void*, uint32_t, uint32_t) = nullptr;
};

template <class... Tensors>
TILESIM_API auto make_abstract_tensor_accessor_wrappers(const std::tuple<Tensors...>& tensors) {
  return std::apply(
      [](const auto&... each) { return std::array<AbstractTensorAccessorWrapper, sizeof...(Tensors)>{each...}; },
      tensors);
}
