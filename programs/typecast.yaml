# Narrows seeded f32 values to bf16 and to bfp8, and tests what the first cast changed.
tensors:
  x: {shape: [4, 250, 1000], dtype: f32}
  half: {dtype: bf16}
  blocks: {dtype: bfp8, memory: l1}
  rounded_up: {dtype: bool}
steps:
  - {op: typecast, inputs: [x], output: half}
  - {op: typecast, inputs: [x], output: blocks}
  - {op: gt, inputs: [half, x], output: rounded_up}
