!a = tensor<1x2x3x4xbf16>
!w = tensor<4x2x2x2xbf16>
!v = tensor<4xbf16>
!b = tensor<1x4x6x4xbf16>
!g = tensor<1x1x1x4xbf16>
func.func @ttir_images(%a: !a, %w: !w, %v: !v) -> (!b, !b, !g) {
  %b1 = "ttir.conv_transpose2d"(%a, %w) <{stride = [2, 2], dilation = 1, padding = [0, 0], output_padding = 0, groups = 2}> : (!a, !w) -> !b
  %b2 = "ttir.upsample2d"(%a) <{scale_factor = [2, 2], mode = "bilinear"}> : (!a) -> !b
  %b3 = "ttir.upsample2d"(%a) <{scale_factor = 2, mode = "nearest"}> : (!a) -> !b
  %a1 = "ttir.max_pool2d"(%b3) <{kernel = [2, 2], stride = 2, padding = [0, 0, 0, 0], ceil_mode = false}> : (!b) -> !a
  %a2 = "ttir.group_norm"(%a1, %v, %v) <{num_groups = 2, epsilon = 0.001, operandSegmentSizes = [1, 0, 1, 1]}> : (!a, !v, !v) -> !a
  %g = "ttir.global_avg_pool2d"(%a2) : (!a) -> !g
  return %b1, %b2, %g : !b, !b, !g
}
