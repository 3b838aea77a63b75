!a = tensor<3x4xf32>
!b = tensor<1x4xf32>
!u = tensor<*xf32>
!m = tensor<*xi1>
!n = tensor<*xi32>
func.func @tosa_values(%a: !a, %b: !b) -> (!n, !u, !n) {
  %u1 = tosa.sub %a, %b : (!a, !b) -> !u
  %m = tosa.greater %u1, %a : (!u, !a) -> !m
  %u2 = tosa.select %m, %a, %b : (!m, !a, !b) -> !u
  %u3 = tosa.clamp %u2 {min_val = -1.0, max_val = 2.0, nan_mode = PROPAGATE} : (!u) -> !u
  %n1 = tosa.cast %u3 : (!u) -> !n
  %n2 = tosa.mul %n1, %n1 {shift = 0} : (!n, !n) -> !n
  %n3 = tosa.negate %n2 : (!n) -> !n
  %u4 = tosa.reduce_sum %u1 {axis = 1} : (!u) -> !u
  %n4 = tosa.argmax %a {axis = 0} : (!a) -> !n
  return %n3, %u4, %n4 : !n, !u, !n
}
