!m = memref<3x3xf32>
!a = tensor<3x3xf32>
func.func @buffers(%m: !m, %a: !a) -> (!a) {
  %m1 = memref.alloc() : !m
  %m2 = bufferization.to_buffer %a : !a to !m
  linalg.add ins(%m, %m2 : !m, !m) outs(%m1 : !m)
  func.call @copy(%m1, %m) : (!m, !m) -> ()
  memref.dealloc %m1 : !m
  %a1 = bufferization.to_tensor %m : !m to !a
  %a2 = bufferization.alloc_tensor() copy(%a1) : !a
  return %a2 : !a
}
func.func private @copy(%m1: !m, %m2: !m) {
  memref.copy %m1, %m2 : !m to !m
  return
}
