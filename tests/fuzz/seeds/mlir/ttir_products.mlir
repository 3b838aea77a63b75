!a = tensor<2x3x4xbf16>
!w = tensor<4x4xbf16>
!v = tensor<4xbf16>
!c = tensor<2x3x3xbf16>
!r = tensor<2x3xbf16>
func.func @ttir_products(%a: !a, %w: !w, %v: !v) -> (!r) {
  %a0 = ttir.empty() : !a
  %a1 = "ttir.linear"(%a, %w, %v, %a0) <{transpose_b = true}> : (!a, !w, !v, !a) -> !a
  %a2 = "ttir.layer_norm"(%a1, %v, %v) <{epsilon = 0.001, normalized_shape = [4]}> : (!a, !v, !v) -> !a
  %a3 = "ttir.clamp_tensor"(%a2, %a, %a1) : (!a, !a, !a) -> !a
  %c1 = "ttir.dot_general"(%a3, %a) <{batch_dims_lhs = [0], batch_dims_rhs = [0], contract_dims_lhs = [2], contract_dims_rhs = [2]}> : (!a, !a) -> !c
  %c2 = "ttir.softmax"(%c1) <{dimension = -1}> : (!c) -> !c
  %c3 = "ttir.cumsum"(%c2) <{dim = 1}> : (!c) -> !c
  %r = "ttir.mean"(%c3) <{dim_arg = [2], keep_dim = false}> : (!c) -> !r
  return %r : !r
}
