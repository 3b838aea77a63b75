memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
!a = tensor<2x2xf32>
!b = tensor<3xi1>
!c = tensor<2xi32>
!g = memref<2xi32>
func.func @constants() -> (!a, !a, !a, !a, !b, !c, !g) {
  %a1 = tosa.const {values = sparse<[[0, 1], [1, 0]], [7.0, 0.5]> : tensor<2x2xf32>} : () -> !a
  %a2 = "ttir.constant"() <{value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>}> : () -> !a
  %a3 = "ttir.full"() <{fill_value = 2.5, shape = [2, 2]}> : () -> !a
  %a4 = "ttir.arange"() <{start = 0, end = 2, step = 1, arange_dimension = 1}> : () -> !a
  %b = arith.constant dense<[true, false, true]> : !b
  %c = arith.constant dense_resource<blob> : !c
  %g = memref.get_global @table : !g
  return %a1, %a2, %a3, %a4, %b, %c, %g : !a, !a, !a, !a, !b, !c, !g
}
{-# dialect_resources: {builtin: {blob: "0x0400000001000000FEFFFFFF"}} #-}
