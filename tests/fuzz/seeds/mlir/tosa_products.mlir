!a = tensor<2x3x3xi8>
!w = tensor<4x3xi8>
!b = tensor<4xi32>
!z = tensor<1xi8>
!u = tensor<*xi32>
func.func @tosa_products(%a: !a, %w: !w, %b: !b) -> (!u, !u) {
  %z = tosa.const {value = dense<3> : !z} : () -> !z
  %u1 = tosa.matmul %a, %a, %z, %z : (!a, !a, !z, !z) -> !u
  %u2 = tosa.fully_connected %w, %w, %b {quantization_info = #tosa.conv_quant<input_zp = 1, weight_zp = -2>} : (!w, !w, !b) -> !u
  return %u1, %u2 : !u, !u
}
