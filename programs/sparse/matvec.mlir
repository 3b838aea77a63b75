// A CSR matrix times a vector, with data from a file or from the seed:
//   tilesim run matvec.mlir --input arg0=poisson.mtx --shape arg1=144
//   tilesim run matvec.mlir --shape arg0=100000x100000 --shape arg1=100000 --density arg0=0.0001
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}>

func.func @matvec(%matrix: tensor<?x?xf32, #CSR>, %x: tensor<?xf32>) -> tensor<?xf32> {
  %first = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %matrix, %first : tensor<?x?xf32, #CSR>
  %zeros = tensor.splat %zero[%rows] : tensor<?xf32>
  %y = linalg.matvec ins(%matrix, %x : tensor<?x?xf32, #CSR>, tensor<?xf32>) outs(%zeros : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
