# The vendor's include paths. Each becomes a one-line header that leads to ours, which holds both generations' names.

function(forward target)
  foreach(name IN LISTS ARGN)
    # Some kernels spell out the path from the root of the vendor's repository.
    set(home tt_metal/hw/inc)
    if(name MATCHES "^compute_kernel_api")
      set(home tt_metal/include)
    elseif(name MATCHES "^(tools|hostdevcommon)/")
      set(home tt_metal)
    endif()
    foreach(path ${name} ${home}/${name})
      file(CONFIGURE OUTPUT ${resources}/forwarding/${path} CONTENT "#include \"tilesim/${target}\"\n")
    endforeach()
  endforeach()
endfunction()

forward(common.h
  api/alignment.h api/compile_time_args.h circular_buffer.h circular_buffer_constants.h compile_time_args.h
  dev_mem_map.h hostdevcommon/common_values.hpp hostdevcommon/kernel_structs.h internal/circular_buffer_interface.h
  internal/mod_div_lib.h internal/risc_attribs.h mod_div_lib.h risc_attribs.h risc_common.h tensix_types.h
  tt-metalium/circular_buffer_constants.h tt-metalium/constants.hpp utils/utils.h
  api/debug/assert.h api/debug/ring_buffer.h api/debug/waypoint.h debug/assert.h debug/ring_buffer.h debug/waypoint.h
  api/kernel_thread_globals.h
  api/circular_buffer_constants.h api/debug/kernel_profiler.hpp firmware_common.h tools/profiler/kernel_profiler.hpp)

foreach(name dprint dprint_pages dprint_tensix dprint_tile device_print)
  forward(print.h api/debug/${name}.h debug/${name}.h ${name}.h)
endforeach()

forward(float_bits.h api/numeric/bfloat16.h api/numeric/float32.h utils/bfloat16.h utils/float32.h)

foreach(name circular_buffer dataflow_buffer endpoints noc noc_semaphore)
  forward(objects.h api/dataflow/${name}.h experimental/${name}.h)
endforeach()
forward(objects.h api/core_local_mem.h api/lock.h api/tensor/noc_traits.h experimental/core_local_mem.h
  experimental/lock.h experimental/tensor.h api/tensor/local_tensor_accessor.h)
forward(bindings.h experimental/kernel_args.h)
forward(tokens.h api/dataflow/dfb_binding_token.h api/dataflow/semaphore_binding_token.h
  api/tensor/tensor_binding_token.h hostdevcommon/sem_scope.h)

forward(dataflow.h
  api/dataflow/dataflow_api.h dataflow_api.h dataflow_api_addrgen.h internal/dataflow/dataflow_api_addrgen.h
  hw/inc/dataflow_api.h hw/inc/dataflow_api_addrgen.h noc/noc_parameters.h noc_nonblocking_api.h noc_parameters.h
  accessor/tensor_accessor.h api/tensor/page.h api/tensor/tensor_accessor.h api/tensor/tensor_accessor_args.h
  api/tensor/pages_address_iterator.h api/tensor/shard_pages_address_iterator.h)

set(compute_headers
  add_int_sfpu atan2 bcast binary_bitwise_sfpu binary_comp binary_fmod binary_max_min binary_remainder binary_shift blank
  cb_api common common_globals compute_kernel_api compute_kernel_hw_startup copy_dest_values cumsum div_int32_floor
  div_int32_sfpu eltwise_binary eltwise_binary_sfpu gcd layernorm lcm mask matmul mul_int_sfpu mul_int32_sfpu
  mul_uint16_sfpu pack pack_untilize quantization reconfig_data_format reg_api reshuffle softmax sub_int_sfpu
  sub_int32_sfpu sub_uint16_sfpu tile_move_copy tilize transpose transpose_dest transpose_wh transpose_wh_dest untilize
  xlogy logsigmoid compute_kernel_api_debug sentinel/compute_kernel_sentinel)
set(unary_headers
  activations binop_with_scalar bitwise bitwise_and bitwise_not bitwise_or bitwise_xor cbrt clamp comp dropout
  eltwise_unary elu erf_erfc erfinv exp fill fmod gelu hardtanh i0 i1 identity isinf_isnan left_shift log1p logical_not
  logical_not_noti mish negative prelu rand rdiv recip relu remainder reverseops right_shift rounding rpow rsqrt rsub selu
  sfpu_int_sum sfpu_split_includes shift softplus sqrt threshold trigonometry typecast where
  addcdiv addcmul digamma hardmish lerp lgamma logit polygamma xielu cosh frac hardsigmoid hardswish)
list(TRANSFORM unary_headers PREPEND eltwise_unary/)
foreach(name IN LISTS compute_headers unary_headers)
  forward(compute.h api/compute/${name}.h compute_kernel_api/${name}.h)
endforeach()
forward(compute/reduce.h api/compute/reduce.h compute_kernel_api/reduce.h)
forward(compute.h compute_kernel_api.h ckernel.h ckernel_defs.h llk_defs.h)
