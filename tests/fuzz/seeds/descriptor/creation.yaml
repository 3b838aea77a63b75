tensors:
  table: {shape: [9, 32], dtype: bf16, fill: 2}
steps:
  - {op: arange, output: i, start: 0, end: 8, step: 1}
  - {op: embedding, inputs: [i, table], output: e}
  - {op: full, output: f, shape: [8, 1], value: 3}
  - {op: add, inputs: [e, f], output: y}
  - {op: clamp, inputs: [y], output: z, min: 0, max: 6}
