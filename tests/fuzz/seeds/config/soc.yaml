arch_name: WORMHOLE_B0
grid: {x_size: 4, y_size: 3}
dram: [[0-0, 0-1], [3-2]]
functional_workers: [1-1, 2-1, 1-2, 2-2]
worker_l1_size: 1499136
dram_bank_size: 1073741824
