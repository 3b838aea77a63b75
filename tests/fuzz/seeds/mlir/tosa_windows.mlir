!a = tensor<1x5x5x2xf32>
!w = tensor<4x3x3x2xf32>
!d = tensor<2x2x4x1xf32>
!b = tensor<4xf32>
!u = tensor<*xf32>
func.func @tosa_windows(%a: !a, %w: !w, %d: !d, %b: !b) -> (!u, !u, !u) {
  %u1 = tosa.conv2d %a, %w, %b {pad = [1, 1, 1, 1], stride = [1, 2], dilation = [1, 1]} : (!a, !w, !b) -> !u
  %u2 = tosa.depthwise_conv2d %u1, %d, %b {pad = [0, 0, 0, 1], stride = [1, 1], dilation = [2, 1]} : (!u, !d, !b) -> !u
  %u3 = tosa.max_pool2d %a {kernel = [3, 3], pad = [1, 1, 0, 0], stride = [2, 2]} : (!a) -> !u
  %u4 = tosa.avg_pool2d %a {kernel = [2, 2], pad = [0, 0, 0, 0], stride = [1, 1]} : (!a) -> !u
  return %u2, %u3, %u4 : !u, !u, !u
}
