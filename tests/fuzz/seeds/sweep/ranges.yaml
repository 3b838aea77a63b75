version: 1
workloads: [a.yaml, b.mlir]
config: wormhole_n150
set: {noc.topology: mesh}
vary:
  - grid: [2x2, 4x4, default]
    dram.banks: 3..12:x2
  - dram.bank_gbps: ["1..2:0.5", "8:6:-1"]
  - steps.0.stride: [[1, 2], 2]
cost: {cores: 1, dram.banks: 4}
