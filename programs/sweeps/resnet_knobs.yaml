# Doubles five parts of Wormhole, in every combination. docs/study-resnet.md reads the results.
version: 1
workloads: [resnet_convs.yaml]
vary:
  - dram.bank_gbps: [default, 48]
  - math.product_cycles: [default, 9.3]
  - unpack.bytes_per_cycle: [default, 128]
    unpack.shared_bytes_per_cycle: [default, 160]
    unpack.values_per_cycle: [default, 128]
    unpack.matmul_bytes_per_cycle: [default, 82]
    unpack.tilize_cycles: [default, 26]
  - noc.flit_bytes: [default, 64]
    l1.noc_read_bytes_per_cycle: [default, 57.2]
  - noc.read_issue_cycles: [default, 11]
    noc.stateful_issue_cycles: [default, 6]
# An example of a cost, in which each doubling adds about one unit.
cost:
  cores: 0.1
  dram.bank_gbps: 0.04
  math.product_cycles: -0.11
  unpack.bytes_per_cycle: 0.016
  noc.flit_bytes: 0.03
  noc.read_issue_cycles: -0.1
