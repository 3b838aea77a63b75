tensors:
  x: {shape: [2, 5, 40], dtype: bf16, layout: row_major, page_size: 80}
  p: {memory: l1_block_sharded, shard_shape: [32, 32], shard_cores: [0, 0, 1, 1]}
steps:
  - {op: pad, inputs: [x], output: p, padding: [[0, 0], [1, 2], [3, 4]], value: 1.5}
  - {op: slice, inputs: [p], output: s, begins: [0, 1, 2], ends: [2, 7, 40], step: [1, 2, 3]}
  - {op: repeat, inputs: [s], output: r, repeats: [1, 2, 3]}
