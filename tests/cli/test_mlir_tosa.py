"""TOSA: 1.0 against mlir-runner, the syntax before it against 1.0, and the specification's error conditions."""

import numpy as np
from mlir_cases import Case, array, assert_results, assert_same_as_mlir, needs_mlir, on_tilesim, random, run_text

pytestmark = needs_mlir

TYPES = ["i1", "i8", "i16", "i32", "f16", "bf16", "f32"]


def shape_constant(name, values):
    count = len(values)
    values = f"dense<{[int(value) for value in values]}> : tensor<{count}xindex>"
    return f"%{name} = tosa.const_shape {{values = {values}}} : () -> !tosa.shape<{count}>\n"


def dense_array(values, dtype="i64"):
    return f"array<{dtype}: {', '.join(map(str, values))}>"


def layout_cases(rng, dtype):
    """Each op on a random shape: (the case, its body before 1.0)."""
    rank = rng.integers(1, 6)
    shape = np.concatenate([rng.integers(1, 4, rank), rng.integers(2, 45, 2)])[-rank:]
    x, axis, order = random(rng, shape, dtype), rng.integers(rank), rng.permutation(rank)
    kind, along = f"!tosa.shape<{rank}>", np.arange(rank) == axis
    padding, multiples = rng.integers(0, 3, (rank, 2)), rng.integers(1, 3, rank)
    start = rng.integers(0, shape)
    size = rng.integers(1, shape - start + 1)

    def both(op, inputs, result, new, old):
        return Case(f"{op}_{dtype}", inputs, new, result, dtype), old

    def same(op, inputs, result, operands, types):
        signature = f"{{axis = {axis} : i32}} : ({types}) -> $r"
        return both(
            op, inputs, result, f"%r = tosa.{op} {operands} {signature}", f'%r = "tosa.{op}"({operands}) {signature}'
        )

    yield same(
        "concat",
        [x, random(rng, shape + 3 * along, dtype)],
        shape + along * (2 * shape + 3),
        "%0, %1, %0",
        "$0, $1, $0",
    )
    yield same("reverse", [x], shape, "%0", "$0")
    fill, pairs = random(rng, (1,), dtype), f"tensor<{rank}x2xi32>"
    yield both(
        "pad",
        [x],
        shape + padding.sum(1),
        shape_constant("p", padding.flatten())
        + f'%v = "tosa.const"() {{values = {fill.literal()} : {fill}}} : () -> {fill}\n'
        + f"%r = tosa.pad %0, %p, %v : ($0, !tosa.shape<{2 * rank}>, {fill}) -> $r",
        f'%p = "tosa.const"() {{value = dense<{padding.tolist()}> : {pairs}}} : () -> {pairs}\n'
        + f'%v = "tosa.const"() <{{value = {fill.literal()} : {fill}}}> : () -> {fill}\n'
        + f"%r = tosa.pad %0, %p, %v : ($0, {pairs}, {fill}) -> $r",
    )
    yield both(
        "reshape",
        [x],
        shape[::-1],
        shape_constant("s", shape[::-1]) + f"%r = tosa.reshape %0, %s : ($0, {kind}) -> $r",
        f"%r = tosa.reshape %0 {{new_shape = {dense_array([-1, *shape[::-1][1:]])}}} : ($0) -> $r",
    )
    yield both(
        "slice",
        [x],
        size,
        shape_constant("a", start)
        + shape_constant("n", size)
        + f"%r = tosa.slice %0, %a, %n : ($0, {kind}, {kind}) -> $r",
        f'%r = "tosa.slice"(%0) {{start = {start.tolist()}, size = {size.tolist()}}} : ($0) -> $r',
    )
    yield both(
        "tile",
        [x],
        shape * multiples,
        shape_constant("m", multiples) + f"%r = tosa.tile %0, %m : ($0, {kind}) -> $r",
        f"%r = tosa.tile %0 {{multiples = {dense_array(multiples)}}} : ($0) -> $r",
    )
    yield both(
        "transpose",
        [x],
        shape[order],
        f"%r = tosa.transpose %0 {{perms = {dense_array(order, 'i32')}}} : ($0) -> $r",
        f"%p = arith.constant dense<{order.tolist()}> : tensor<{rank}xi32>\n"
        + f"%r = tosa.transpose %0, %p : ($0, tensor<{rank}xi32>) -> $r",
    )


def test_layout_ops_in_every_type_and_both_syntaxes(tmp_path):
    rng = np.random.default_rng(20)
    cases, old_bodies = zip(*(pair for dtype in TYPES for pair in layout_cases(rng, dtype)), strict=True)
    run = assert_same_as_mlir(tmp_path, cases)
    expected = [run[f"{case.name}/result0"] for case in cases]
    for case, body in zip(cases, old_bodies, strict=True):
        case.name, case.body = f"old_{case.name}", body
    assert_results(on_tilesim(tmp_path, cases), cases, expected)


def test_casts_and_compares(tmp_path):
    rng = np.random.default_rng(21)
    cases = []
    for source in TYPES:
        halves = array(rng.integers(-600, 600, (3, 40)) / 2, source)
        x = halves if source[0] != "i" else random(rng, (3, 40), source)
        # The specification has no casts between bool and floats, or between the two 16-bit floats.
        for target in TYPES:
            if source != target and {source, target} not in ({"f16", "bf16"}, *({"i1", t} for t in TYPES[4:])):
                cases.append(Case(f"cast_{source}_{target}", [x], "%r = tosa.cast %0 : ($0) -> $r", (3, 40), target))
    for dtype in TYPES[3:]:
        inputs = [array(rng.integers(-2, 3, shape), dtype) for shape in ((2, 35, 1), (1, 35, 9))]
        for op in ("equal", "greater", "greater_equal"):
            cases.append(Case(f"{op}_{dtype}", inputs, f"%r = tosa.{op} %0, %1 : ($0, $1) -> $r", (2, 35, 9), "i1"))
    assert_same_as_mlir(tmp_path, cases)


def zero_points(dtype, first, second):
    kind = f"tensor<1x{dtype}>"
    text = "".join(
        f'%{name} = "tosa.const"() {{values = {array([value], dtype).literal()} : {kind}}} : () -> {kind}\n'
        for name, value in (("za", first), ("zb", second))
    )
    return text, f"{kind}, {kind}"


def test_conv2d_and_matmul(tmp_path):
    rng = np.random.default_rng(22)
    window = "pad = array<i64: 1, 2, 0, 1>, stride = array<i64: 2, 1>, dilation = array<i64: 1, 2>"
    cases = []
    for source, target, shift, atol in (
        ("i8", "i32", 0, 0),
        ("i8", "i32", 7, 0),
        ("f16", "f16", 0, 0.05),
        ("f32", "f32", 0, 0.02),
    ):
        constants, kinds = zero_points(source, -shift, 3 * shift)
        c, f, m = rng.integers(1, 40, 3)
        for op, weight, filters in (("conv2d", (f, 3, 2, c), f), ("depthwise_conv2d", (3, 2, c, 2), 2 * c)):
            inputs = [random(rng, (2, 8, 7, c), source), random(rng, weight, source), random(rng, (filters,), target)]
            body = (
                f"%r = tosa.{op} %0, %1, %2, %za, %zb {{acc_type = {target}, {window}}} : ($0, $1, $2, {kinds}) -> $r"
            )
            cases.append(Case(f"{op}_{source}_{shift}", inputs, constants + body, (2, 5, 6, filters), target, atol))
        inputs = [random(rng, (3, m, c), source), random(rng, (3, c, f), source)]
        body = f"%r = tosa.matmul %0, %1, %za, %zb : ($0, $1, {kinds}) -> $r"
        cases.append(Case(f"matmul_{source}_{shift}", inputs, constants + body, (3, m, f), target, atol))
    run = assert_same_as_mlir(tmp_path, cases)

    old = [case for case in cases if case.name in ("conv2d_i8_7", "matmul_i8_7")]
    expected = [run[f"{case.name}/result0"] for case in old]
    quantization = "quantization_info = #tosa.conv_quant<input_zp = -7, weight_zp = 21>"
    old[0].body = f"%r = tosa.conv2d %0, %1, %2 {{{window}, {quantization}}} : ($0, $1, $2) -> $r"
    old[
        1
    ].body = "%r = tosa.matmul %0, %1 {quantization_info = #tosa.matmul_quant<a_zp = -7, b_zp = 21>} : ($0, $1) -> $r"
    assert_results(on_tilesim(tmp_path, old), old, expected)


CONV = (
    "%w, %b {{pad = array<i64: 0, 0, 0, 0>, stride = array<i64: {}>, dilation = array<i64: 1, 1>{}}} : (X, W, B) -> {}"
)
ERRORS = {
    "concat %x, %x {axis = 4 : i32} : (X, X) -> X": "axis 4",
    "concat %x, %b {axis = 0 : i32} : (X, B) -> X": "same rank",
    "concat %x, %w {axis = 1 : i32} : (X, W) -> X": "3x2x2x4",
    "concat %x, %x {axis = 1 : i32} : (X, X) -> X": "give 1x10x5x4",
    "reverse %x {axis = -1 : i32} : (X) -> X": "axis -1",
    "reshape %x {new_shape = array<i64: 7, 7>} : (X) -> tensor<7x7xf32>": "7x7",
    "slice %b {start = array<i64: 2>, size = array<i64: 2>} : (B) -> tensor<2xf32>": "do not lie within 3",
    "slice %b {start = array<i64: 0>, size = array<i64: 0>} : (B) -> tensor<0xf32>": "do not lie within 3",
    "tile %x {multiples = array<i64: 2>} : (X) -> X": "one value for each dimension",
    "tile %b {multiples = array<i64: 0>} : (B) -> B": "at least 1",
    "transpose %x {perms = array<i32: 0, 1, 1, 3>} : (X) -> X": "not a permutation",
    "pad %b, %negative : (B, tensor<2xi32>) -> B": "negative",
    "identity %b : (B) -> tensor<3xi32>": "declared as tensor<3xi32>",
    "greater %x, %b : (X, B) -> tensor<1x5x5x4xi1>": "same rank",
    "conv2d %x, " + CONV.format("2, 2", "", "tensor<1x2x2x3xf32>"): "multiple of stride 2",
    "conv2d %x, " + CONV.format("0, 1", "", "tensor<1x4x4x3xf32>"): "stride [0, 1]",
    "conv2d %x, " + CONV.format("1, 1", ", input_zp = 3 : i32", "tensor<1x4x4x3xf32>"): "input_zp must be 0",
    "matmul %x, %x : (X, X) -> X": "rank 3",
}


def test_error_conditions_name_the_line_and_the_cause(tmp_path):
    text = "".join(
        f"func.func @f{i}(%x: X, %w: W, %b: B) {{ %negative = arith.constant dense<[1, -1]> : tensor<2xi32>\n"
        f"%r = tosa.{op}\nreturn }}\n"
        for i, op in enumerate(ERRORS)
    )
    for letter, shape in (("X", "1x5x5x4"), ("W", "3x2x2x4"), ("B", "3")):
        text = text.replace(letter, f"tensor<{shape}xf32>")
    steps = run_text(tmp_path, text, status=2).steps
    for i, (step, cause) in enumerate(zip(steps, ERRORS.values(), strict=True)):
        assert step["status"] == "bad_input" and cause in step["message"], step["message"]
        assert f"program.mlir:{3 * i + 2}:" in step["message"]
