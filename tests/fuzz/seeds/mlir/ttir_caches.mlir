!c = tensor<1x1x4x32xbf16>
!p = tensor<1x1x2x32xbf16>
!t = tensor<1x1x1x32xbf16>
!m = tensor<32x32xbf16>
!n = tensor<1xi32>
func.func @ttir_caches(%c: !c, %p: !p, %t: !t, %m: !m, %n: !n) -> (!t) {
  "ttir.fill_cache"(%c, %p) <{batch_offset = 0}> : (!c, !p) -> ()
  %t1 = "ttir.rotary_embedding_llama"(%t, %t, %t, %m) : (!t, !t, !t, !m) -> !t
  "ttir.update_cache"(%c, %t1, %n) <{batch_offset = 0}> : (!c, !t, !n) -> ()
  %t2 = "ttir.scaled_dot_product_attention_decode"(%t, %c, %c, %n) <{operandSegmentSizes = [1, 1, 1, 0, 1, 0]}> : (!t, !c, !c, !n) -> !t
  return %t2 : !t
}
