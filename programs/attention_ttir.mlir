// Self-attention with a residual connection, in tt-mlir's TTIR: 128 tokens and 4 heads of 64.
//   tilesim run programs/attention_ttir.mlir

!tokens = tensor<128x256xbf16>
!packed = tensor<3x4x128x64xbf16>
!heads = tensor<1x4x128x64xbf16>
!scores = tensor<1x4x128x128xbf16>

func.func @attention(%x: !tokens, %gain: tensor<256xbf16>, %w_in: tensor<256x768xbf16>,
                     %w_out: tensor<256x256xbf16>) -> !tokens {
  %normed = "ttir.rms_norm"(%x, %gain) <{epsilon = 1.0e-5 : f32, normalized_shape = array<i64: 256>}>
      : (!tokens, tensor<256xbf16>) -> !tokens
  %flat = "ttir.matmul"(%normed, %w_in) : (!tokens, tensor<256x768xbf16>) -> tensor<128x768xbf16>
  %split = "ttir.reshape"(%flat) <{shape = [128, 3, 4, 64]}> : (tensor<128x768xbf16>) -> tensor<128x3x4x64xbf16>
  %qkv = "ttir.permute"(%split) <{permutation = array<i64: 1, 2, 0, 3>}> : (tensor<128x3x4x64xbf16>) -> !packed
  %q = "ttir.index"(%qkv) <{dim = 0, begin = 0, end = 1, step = 1}> : (!packed) -> !heads
  %k = "ttir.index"(%qkv) <{dim = 0, begin = 1, end = 2, step = 1}> : (!packed) -> !heads
  %v = "ttir.index"(%qkv) <{dim = 0, begin = 2, end = 3, step = 1}> : (!packed) -> !heads

  %products = "ttir.matmul"(%q, %k) <{transpose_b = true}> : (!heads, !heads) -> !scores
  %scale = "ttir.constant"() <{value = dense<0.125> : !scores}> : () -> !scores
  %scaled = "ttir.multiply"(%products, %scale) : (!scores, !scores) -> !scores
  %weights = "ttir.softmax"(%scaled) <{dimension = -1 : si32}> : (!scores) -> !scores
  %mixed = "ttir.matmul"(%weights, %v) : (!scores, !heads) -> !heads

  %joined = "ttir.concatenate_heads"(%mixed) : (!heads) -> !tokens
  %projected = "ttir.matmul"(%joined, %w_out) : (!tokens, tensor<256x256xbf16>) -> !tokens
  %sum = "ttir.add"(%x, %projected) : (!tokens, !tokens) -> !tokens
  return %sum : !tokens
}
