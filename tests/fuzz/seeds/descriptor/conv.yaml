tensors:
  x: {shape: [1, 6, 6, 16], dtype: bf16, layout: row_major, memory: l1_height_sharded, shard_cores: 2}
  w: {shape: [8, 3, 3, 16], dtype: bfp8}
steps:
  - {op: conv2d, inputs: [x, w], output: y, stride: [2, 1], dilation: 1, padding: [1, 1, 1, 1], groups: 1,
     program_config: {act_block_h: 1}}
