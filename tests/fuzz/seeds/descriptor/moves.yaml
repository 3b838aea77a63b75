tensors:
  x: &small {shape: [2, 3, 4], dtype: i32, memory: l1}
  w: {<<: *small, collapsed: true, address: 524288}
steps:
  - {op: concat, inputs: [x, w], output: c, dim: 1}
  - {op: permute, inputs: [c], output: p, permutation: [2, 0, 1]}
  - {op: reshape, inputs: [p], output: r, shape: [6, -1]}
  - {op: broadcast_to, inputs: [r], output: b, shape: [2, 6, 8]}
