# One of the two Wormhole B0 chips of an n300 card.
extends: wormhole_n150

compute_grid: 8x7                   # tt-metal's core descriptor: one row runs dispatch
floorplan:
  fused_y: [10, 11]                 # two rows; which ones differs from chip to chip
