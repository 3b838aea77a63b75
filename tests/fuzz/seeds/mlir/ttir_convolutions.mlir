!a = tensor<1x2x4x4xbf16>
!w = tensor<2x2x3x3xbf16>
!v = tensor<2xbf16>
!r = tensor<1x2xbf16>
!l = tensor<1x6x2xbf16>
!k = tensor<2x2x3xbf16>
!p = tensor<1x2x6x4xbf16>
func.func @ttir_convolutions(%a: !a, %w: !w, %v: !v, %l: !l, %k: !k) -> (!r, !l) {
  %a1 = "ttir.conv2d"(%a, %w, %v) <{padding = 1, groups = 1, channel_dim = 1, height_dim = 2, width_dim = 3}> : (!a, !w, !v) -> !a
  %a2 = "ttir.batch_norm_inference"(%a1, %v, %v, %v, %v) <{dimension = 1, epsilon = 0.5}> : (!a, !v, !v, !v, !v) -> !a
  %a3 = "ttir.relu"(%a2) : (!a) -> !a
  %p = "ttir.pad"(%a3) <{padding = [0, 0, 0, 0, 1, 1, 0, 0], value = 0.0}> : (!a) -> !p
  %r = "ttir.sum"(%p) <{dim_arg = [2, 3], keep_dim = false}> : (!p) -> !r
  %l1 = "ttir.conv1d"(%l, %k) <{stride = 1, dilation = 1, padding = [2, 0]}> : (!l, !k) -> !l
  return %r, %l1 : !r, !l
}
