!a = tensor<2x3xf32>
!n = tensor<2x3xi32>
!m = tensor<2x3xi1>
!b = tensor<2x3xi8>
func.func @arith(%a: !a, %n: !n) -> (!a) {
  %a1 = math.exp %a : !a
  %a2 = arith.maximumf %a1, %a : !a
  %m1 = arith.cmpf ult, %a1, %a2 : !a
  %m2 = arith.cmpi ugt, %n, %n : !n
  %m3 = arith.addi %m1, %m2 : !m
  %n1 = arith.extsi %m3 : !m to !n
  %b = arith.trunci %n1 : !n to !b
  %a3 = arith.uitofp %b : !b to !a
  %a4 = arith.select %m1, %a3, %a : !m, !a
  return %a4 : !a
}
