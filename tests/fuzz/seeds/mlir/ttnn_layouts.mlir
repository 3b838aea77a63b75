#l1 = #ttnn.buffer_type<l1>
#rows = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<64x64xbf16, #ttnn.buffer_type<dram>>, <interleaved>>
#tiles = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <2x1>, memref<1x2x!ttcore.tile<32x32, bf16>, #l1>, <height_sharded>>
#blocks = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <2x2>, memref<1x1x!ttcore.tile<32x32, bfp_bf8>, #l1>, <block_sharded>,
                            core_ranges = <[#ttnn.core_range<(0, 0), (1, 1)>]>>
!a = tensor<64x64xbf16, #rows>
!b = tensor<64x64xbf16, #tiles>
!c = tensor<64x64xbf16, #blocks>
!d = !ttnn.device
func.func @ttnn_layouts(%a: !a) -> (!c) {
  %d = "ttnn.get_device"() : () -> !d
  %a1 = "ttnn.to_device"(%a, %d) : (!a, !d) -> !a
  %b1 = "ttnn.to_layout"(%a1) <{layout = #ttnn.layout<tile>}> : (!a) -> !b
  "ttnn.deallocate"(%a) <{force = false}> : (!a) -> ()
  %b2 = ttcore.load_cached(@ones, []) : () -> !b
  %c1 = "ttnn.matmul"(%b1, %b2) <{compute_config = #ttnn.device_compute_kernel_config<math_fidelity = hifi2>}> : (!b, !b) -> !c
  return %c1 : !c
}
func.func @ones() -> !b attributes {const_eval} {
  %b = "ttnn.ones"() : () -> !b
  return %b : !b
}
