extends: blackhole_p150
compute_grid: [2, 1]
floorplan: {routers: 5x4, tensix_x: [1, 2, 3], tensix_y: [1, 2], fused_x: [3], dram_banks: [[0, 0], [4, 3]]}
