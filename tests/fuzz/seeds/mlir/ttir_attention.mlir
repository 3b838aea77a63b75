!x = tensor<1x4x16xbf16>
!q = tensor<1x2x4x4xbf16>
!k = tensor<1x1x4x4xbf16>
!o = tensor<1x4x8xbf16>
func.func @ttir_attention(%x: !x, %k: !k) -> (!o) {
  %q, %k1, %k2 = "ttir.split_query_key_value_and_split_heads"(%x) <{num_heads = 2, num_kv_heads = 1, transpose_key = false}> : (!x) -> (!q, !k, !k)
  %q1 = "ttir.rotary_embedding"(%q, %k, %k) <{token_index = 1}> : (!q, !k, !k) -> !q
  %q2 = "ttir.scaled_dot_product_attention"(%q1, %k1, %k2, %k) <{is_causal = true, scale = 0.5}> : (!q, !k, !k, !k) -> !q
  %o = "ttir.concatenate_heads"(%q2) : (!q) -> !o
  return %o : !o
}
