# The end of a classifier: normalise each token, pool the tokens, and pick the likeliest class.
tensors:
  tokens: {shape: [16, 197, 1000], dtype: bf16}
  weight: {shape: [1000], dtype: bf16}
  bias: {shape: [1000], dtype: bf16}
  probabilities: {dtype: f32}
steps:
  - {op: layer_norm, inputs: [tokens, weight, bias], epsilon: 1.0e-6, output: normalised}
  - {op: mean, inputs: [normalised], dims: [1], output: pooled}
  - {op: softmax, inputs: [pooled], dim: -1, output: probabilities}
  - {op: argmax, inputs: [probabilities], dim: -1, output: classes}
