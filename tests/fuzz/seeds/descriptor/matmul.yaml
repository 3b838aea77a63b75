tensors:
  a: {shape: [2, 64, 64], dtype: bf16}
  b: {shape: [64, 40], dtype: bf16, memory: l1_width_sharded, shard_shape: [64, 32]}
steps:
  - op: matmul
    inputs: [a, b]
    output: y
    compute: {math_fidelity: HiFi2, fp32_dest_acc_en: false}
    program_config: {mcast: 2d, in0_block_w: 2, out_block_h: 1, out_block_w: 1, out_subblock_h: 1, out_subblock_w: 1}
