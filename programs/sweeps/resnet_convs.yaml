# One convolution of each kind in ResNet-50's four stages, at batch 16, with bfp8 weights at LoFi as on the chip.
tensors:
  x56: {shape: [16, 56, 56, 64], dtype: bf16}
  x28: {shape: [16, 28, 28, 128], dtype: bf16}
  x14: {shape: [16, 14, 14, 256], dtype: bf16}
  x7: {shape: [16, 7, 7, 512], dtype: bf16}
  w56: {shape: [64, 3, 3, 64], dtype: bfp8}
  w28: {shape: [128, 3, 3, 128], dtype: bfp8}
  w14: {shape: [256, 3, 3, 256], dtype: bfp8}
  w7: {shape: [512, 3, 3, 512], dtype: bfp8}
  e56: {shape: [256, 1, 1, 64], dtype: bfp8}
  e28: {shape: [512, 1, 1, 128], dtype: bfp8}
  e14: {shape: [1024, 1, 1, 256], dtype: bfp8}
  e7: {shape: [2048, 1, 1, 512], dtype: bfp8}
steps:
  - {op: conv2d, inputs: [x56, w56], output: y56, padding: [1, 1, 1, 1], compute: &fast {math_fidelity: LoFi, fp32_dest_acc_en: false, packer_l1_acc: true}}
  - {op: conv2d, inputs: [y56, e56], output: z56, compute: *fast}
  - {op: conv2d, inputs: [x28, w28], output: y28, padding: [1, 1, 1, 1], compute: *fast}
  - {op: conv2d, inputs: [y28, e28], output: z28, compute: *fast}
  - {op: conv2d, inputs: [x14, w14], output: y14, padding: [1, 1, 1, 1], compute: *fast}
  - {op: conv2d, inputs: [y14, e14], output: z14, compute: *fast}
  - {op: conv2d, inputs: [x7, w7], output: y7, padding: [1, 1, 1, 1], compute: *fast}
  - {op: conv2d, inputs: [y7, e7], output: z7, compute: *fast}
