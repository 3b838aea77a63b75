# A block-sharded matmul with a blocking of its own. Try: --vary steps.0.program_config.in0_block_w=1,2,4 with `sweep`.
tensors:
  a: {shape: [1024, 1024], dtype: bf16, memory: l1_block_sharded}
  b: {shape: [1024, 1024], dtype: bf16}
  y: {dtype: bf16, memory: l1_block_sharded}
steps:
  - op: matmul
    inputs: [a, b]
    output: y
    compute: {math_fidelity: HiFi2, fp32_dest_acc_en: false, packer_l1_acc: true}
    program_config: {mcast: 2d, in0_block_w: 4, out_block_h: 4, out_block_w: 4, out_subblock_h: 1, out_subblock_w: 4}
