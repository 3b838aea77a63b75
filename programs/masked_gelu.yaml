# A bias, an activation and a mask, on shards that stay in L1. Only the broadcast operands cross the NoC.
tensors:
  x: {shape: [8, 256, 512], dtype: bf16, memory: l1_height_sharded}
  bias: {shape: [512], dtype: bf16}
  keep: {shape: [8, 256, 1], dtype: bool}
  zero: {shape: [1], dtype: bf16, fill: 0}
  biased: {memory: l1_height_sharded}
  activated: {memory: l1_height_sharded}
  y: {dtype: bf16, memory: l1_height_sharded}
steps:
  - {op: add, inputs: [x, bias], output: biased}
  - {op: gelu, inputs: [biased], output: activated}
  - {op: where, inputs: [keep, activated, zero], output: y}
