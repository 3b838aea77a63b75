ttcore.device_module {
  ttcore.device @default = <grid = #ttcore.grid<8x8>, chips = [0,
    1]>
  func.func @broken(%a: f32)
      -> f32 {
    other.op %a {note = "}\""}  // (
  }
  func.func @located(%a: f32) -> f32 {
    %a1 = arith.negf %a : f32 loc("model.py":9:1)
    return %a1 : f32
  }
}
// -----
module attributes {transform.with_named_sequence} {
  transform.named_sequence @main(%root: !transform.any_op) {
    transform.yield
  }
}
