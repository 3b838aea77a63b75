// TOSA's seven layout ops, one after another, on images of any height.
//   tilesim run programs/layout_tosa.mlir --shape arg0=2x50x40

func.func @mirror_and_frame(%images: tensor<2x?x40xbf16>) -> tensor<?x?xbf16> {
  %start = tosa.const_shape {values = dense<[0, 0, 5]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[2, -1, 30]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %cropped = tosa.slice %images, %start, %size
      : (tensor<2x?x40xbf16>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<2x?x30xbf16>

  %mirrored = tosa.reverse %cropped {axis = 2 : i32} : (tensor<2x?x30xbf16>) -> tensor<2x?x30xbf16>
  %both = tosa.concat %cropped, %mirrored {axis = 2 : i32}
      : (tensor<2x?x30xbf16>, tensor<2x?x30xbf16>) -> tensor<2x?x60xbf16>

  %border = tosa.const_shape {values = dense<[0, 0, 2, 2, 2, 2]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %white = "tosa.const"() {values = dense<1.0> : tensor<1xbf16>} : () -> tensor<1xbf16>
  %framed = tosa.pad %both, %border, %white
      : (tensor<2x?x60xbf16>, !tosa.shape<6>, tensor<1xbf16>) -> tensor<2x?x64xbf16>

  %turned = tosa.transpose %framed {perms = array<i32: 0, 2, 1>} : (tensor<2x?x64xbf16>) -> tensor<2x64x?xbf16>
  %twice = tosa.const_shape {values = dense<[1, 1, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %tiled = tosa.tile %turned, %twice : (tensor<2x64x?xbf16>, !tosa.shape<3>) -> tensor<2x64x?xbf16>

  // Whole tiles stay where they are, so this costs no cycles.
  %rows = tosa.const_shape {values = dense<[128, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %sheet = tosa.reshape %tiled, %rows : (tensor<2x64x?xbf16>, !tosa.shape<2>) -> tensor<?x?xbf16>
  return %sheet : tensor<?x?xbf16>
}
