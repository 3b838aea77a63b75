"""linalg, tensor and arith against mlir-runner, on seeded random shapes."""

import numpy as np
import pytest
from mlir_cases import Case, array, assert_same_as_mlir, needs_mlir, on_tilesim, random, run_text, tensor

pytestmark = needs_mlir

TYPES = ["i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"]
WIDENING = [
    ("i8", "i32"),
    ("i16", "i32"),
    ("i32", "i64"),
    ("i8", "f32"),
    ("f16", "f32"),
    ("bf16", "f32"),
    ("f32", "f64"),
]
# Of one rounding. MLIR rounds 16-bit floats at every step, and the matrix unit multiplies f32 as TF32.
STEP = {"f16": 2**-10, "bf16": 2**-7, "f32": 2**-10, "f64": 2**-48}

# The letters of the input, the filter and the output; g counts groups.
CONVOLUTIONS = {
    "conv_2d_nhwc_fhwc": ("nhwc", "fhwc", "nhwf"),
    "conv_2d_nhwc_hwcf": ("nhwc", "hwcf", "nhwf"),
    "conv_2d_nchw_fchw": ("nchw", "fchw", "nfhw"),
    "depthwise_conv_2d_nhwc_hwc": ("nhwg", "hwg", "nhwg"),
    "depthwise_conv_2d_nhwc_hwcm": ("nhwg", "hwgf", "nhwgf"),
    "depthwise_conv_2d_nchw_chw": ("nghw", "ghw", "nghw"),
    "conv_2d_nhwgc_gfhwc": ("nhwgc", "gfhwc", "nhwgf"),
    "conv_2d_ngchw_gfchw": ("ngchw", "gfchw", "ngfhw"),
}
QUANTIZED = [name for name in CONVOLUTIONS if name != "depthwise_conv_2d_nchw_chw"]


def product(rng, name, op, shapes, source, target, terms, zero_points=False):
    inputs = [random(rng, shapes[0], source), random(rng, shapes[1], source), random(rng, shapes[2], target)]
    body, operands, scale = "", "%0, %1 : $0, $1", 2**14 if source[0] == "i" else 1
    if zero_points:
        inputs += [array(rng.integers(-3, 4), "i32"), array(2, "i32")]
        body = "%a = tensor.extract %3[] : $3\n%b = tensor.extract %4[] : $4\n"
        operands, scale = "%0, %1, %a, %b : $0, $1, i32, i32", 12 * scale * terms**0.5
    body += f"%r = linalg.{op} ins({operands}) outs(%2 : $2) -> $r"
    return Case(name, inputs, body, shapes[2], target, STEP.get(target, 0) * scale * (2 + terms / 2))


def convolution(rng, op, source, target, zero_points=False):
    image, kernel, result = CONVOLUTIONS[op]
    sizes = {"n": rng.integers(1, 3), "g": rng.integers(2, 6), "c": rng.integers(1, 40), "f": rng.integers(1, 40)}
    outputs, taps, strides, dilations = (rng.integers(1, most + 1, 2) for most in (5, 3, 2, 2))
    # Some inputs are larger than their windows need.
    extent = (outputs - 1) * strides + (taps - 1) * dilations + 1 + rng.integers(0, 3, 2)
    shapes = [
        [(sizes | {"h": h, "w": w})[letter] for letter in letters]
        for letters, (h, w) in ((image, extent), (kernel, taps), (result, outputs))
    ]
    name = op + "_q" * zero_points
    steps = ", ".join(
        f"{key} = dense<{value.tolist()}> : tensor<2xi64>"
        for key, value in (("strides", strides), ("dilations", dilations))
    )
    terms = taps.prod() * (sizes["c"] if "c" in image else 1)
    return product(rng, f"{name}_{source}_{target}", f"{name} {{{steps}}}", shapes, source, target, terms, zero_points)


def matmul(rng, op, formula, source, target):
    sizes = {"b": rng.integers(2, 4)} | dict(zip("mkn", rng.integers(1, 70, 3), strict=True))
    shapes = [[sizes[letter] for letter in letters] for letters in formula.split(",")]
    name = f"{op.split()[0]}_{formula.replace(',', '_')}_{source}_{target}"
    return product(rng, name, op, shapes, source, target, sizes["k"], op.startswith("quantized"))


@pytest.mark.parametrize("dtype", TYPES)
def test_products_in_every_type(tmp_path, dtype):
    rng = np.random.default_rng(TYPES.index(dtype))
    cases = [convolution(rng, op, dtype, dtype) for op in CONVOLUTIONS]
    cases += [convolution(rng, op, dtype, dtype, zero_points=True) for op in QUANTIZED[:5]]
    cases += [matmul(rng, "matmul", "mk,kn,mn", dtype, dtype), matmul(rng, "batch_matmul", "bmk,bkn,bmn", dtype, dtype)]
    run = assert_same_as_mlir(tmp_path, cases)
    engines = {step["engine"] for step in run.steps if step["op"] in ("conv2d", "matmul")}
    allowed = {"f32": {"matrix (tf32)"}, "f16": {"matrix (tf32)"}, "bf16": {"matrix"}, "i8": {"matrix", "riscv"}}
    assert engines <= allowed.get(dtype, {"riscv"})


def test_results_wider_than_operands(tmp_path):
    rng = np.random.default_rng(10)
    cases = [convolution(rng, op, "i8", "i32", zero_points=True) for op in QUANTIZED]
    cases += [matmul(rng, "quantized_matmul", "mk,kn,mn", "i8", "i32")]
    for source, target in WIDENING:
        cases += [
            convolution(rng, "conv_2d_nhwc_fhwc", source, target),
            matmul(rng, "matmul", "mk,kn,mn", source, target),
        ]
    assert_same_as_mlir(tmp_path, cases)


def test_other_contractions(tmp_path):
    rng = np.random.default_rng(11)
    maps = ", ".join(f"affine_map<(m, n, k) -> ({dims})>" for dims in ("k, m", "n, k", "m, n"))
    forms = {
        f"matmul indexing_maps = [{maps}]": "km,nk,mn",
        "matvec": "mk,k,m",
        "vecmat": "k,kn,n",
        "dot": "k,k,",
        "batch_matvec": "bmk,bk,bm",
        "batch_reduce_matmul": "bmk,bkn,mn",
    }
    assert_same_as_mlir(
        tmp_path, [matmul(rng, *form, dtype, dtype) for form in forms.items() for dtype in ("i32", "f32")]
    )


def test_transposes_slices_and_pads_in_every_type(tmp_path):
    rng = np.random.default_rng(12)
    cases = []
    for dtype in TYPES:
        shape, order = rng.integers(3, 40, 3), rng.permutation(3)
        x, part = random(rng, shape, dtype), random(rng, shape - 2, dtype)
        transpose = (
            f"%e = tensor.empty() : $r\n%r = linalg.transpose ins(%0 : $0) outs(%e : $r) permutation = {order.tolist()}"
        )
        take = f"%r = tensor.extract_slice %0[1, 0, 2] {(shape // 3).tolist()} [2, 3, 1] : $0 to $r"
        put = f"%r = tensor.insert_slice %1 into %0[1, 0, 2] {(shape - 2).tolist()} [1, 1, 1] : $1 into $0"
        pad = f"""%v = tensor.extract %1[] : $1
            %r = tensor.pad %0 low[0, 1, 2] high[3, 0, 33] {{
              ^bb0(%i: index, %j: index, %k: index): tensor.yield %v : {dtype}
            }} : $0 to $r"""
        cases += [
            Case(f"transpose_{dtype}", [x], transpose, shape[order], dtype),
            Case(f"take_{dtype}", [x], take, shape // 3, dtype),
            Case(f"put_{dtype}", [x, part], put, shape, dtype),
            Case(f"pad_{dtype}", [x, random(rng, (), dtype)], pad, shape + [3, 1, 35], dtype),
        ]
    assert_same_as_mlir(tmp_path, cases)


def test_generic_bodies(tmp_path):
    rng = np.random.default_rng(13)

    def generic(name, shapes, maps, body, dtype):
        loops = sorted(set("".join(maps)))
        kinds = ", ".join('"parallel"' if loop in maps[-1] else '"reduction"' for loop in loops)
        indexing = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(dims)})>" for dims in maps)
        text = f"""%r = linalg.generic {{indexing_maps = [{indexing}], iterator_types = [{kinds}]}}
            ins(%0, %1 : $0, $1) outs(%2 : $2) {{
              ^bb0(%a: T, %b: T, %c: T): {body}
              linalg.yield %y : T
            }} -> $r""".replace("T", dtype)
        return Case(f"{name}_{dtype}", [random(rng, shape, dtype) for shape in shapes], text, shapes[-1], dtype)

    cases = []
    for dtype in ("i16", "i32", "i64"):
        dot = "%p = arith.muli %a, %b : T\n%y = arith.addi %c, %p : T"
        pick = "%t = arith.cmpi slt, %a, %b : T\n%d = arith.subi %a, %c : T\n%y = arith.select %t, %d, %b : T"
        cases += [
            generic("contraction", [(9, 35), (40, 35), (40, 9)], ["ik", "jk", "ji"], dot, dtype),
            generic("broadcast", [(7, 5, 34), (5,), (34, 7, 5)], ["ijk", "j", "kij"], pick, dtype),
        ]
    largest = "%s = arith.addf %a, %b : T\n%y = arith.maximumf %s, %c : T"
    cases.append(generic("largest", [(6, 45), (45,), (6,)], ["ik", "k", "i"], largest, "f32"))
    assert_same_as_mlir(tmp_path, cases)


def test_compares_integer_ops_and_casts_of_arith(tmp_path):
    rng = np.random.default_rng(14)
    cases = []
    for dtype in ("f32", "f64"):
        inputs = [array(rng.choice([np.nan, -1, 0, 2, np.inf], (5, 33)), dtype) for _ in range(2)]
        for test in "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split():
            cases.append(Case(f"{test}_{dtype}", inputs, f"%r = arith.cmpf {test}, %0, %1 : $0", (5, 33), "i1"))
    for dtype in ("i1", "i8", "i32"):
        inputs = [random(rng, (40,), dtype) for _ in range(2)]
        for test in "eq ne slt sle sgt sge ult ule ugt uge".split():
            cases.append(Case(f"{test}_{dtype}", inputs, f"%r = arith.cmpi {test}, %0, %1 : $0", (40,), "i1"))
        for op in "addi subi muli maxsi minsi andi ori xori".split():
            cases.append(Case(f"{op}_{dtype}", inputs, f"%r = arith.{op} %0, %1 : $0", (40,), dtype))
    casts = "extsi i1 i32, extui i8 i64, extsi i16 i64, trunci i64 i8, trunci i32 i1, sitofp i64 f32, uitofp i32 f64, "
    casts += "sitofp i64 f64, fptosi f64 i32, extf f16 f64, extf bf16 f64, truncf f64 f32, truncf f64 f16"
    for op, source, target in map(str.split, casts.split(",")):
        x = random(rng, (3, 50), source, scale=1000)
        cases.append(Case(f"{op}_{source}_{target}", [x], f"%r = arith.{op} %0 : $0 to $r", (3, 50), target))
    assert_same_as_mlir(tmp_path, cases)


@pytest.mark.parametrize("dtype", ["bf16", "f32", "i32"])
def test_fhwc_filter_is_transposed_on_the_chip_like_an_explicit_transpose(tmp_path, dtype):
    rng = np.random.default_rng(15)
    inputs = [random(rng, shape, dtype) for shape in ((1, 6, 6, 10), (12, 3, 3, 10), (1, 4, 4, 12))]
    hwcf = tensor((3, 3, 10, 12), dtype)
    direct = "%r = linalg.conv_2d_nhwc_fhwc ins(%0, %1 : $0, $1) outs(%2 : $2) -> $r"
    explicit = f"""%e = tensor.empty() : {hwcf}
        %w = linalg.transpose ins(%1 : $1) outs(%e : {hwcf}) permutation = [1, 2, 3, 0]
        %r = linalg.conv_2d_nhwc_hwcf ins(%0, %w : $0, {hwcf}) outs(%2 : $2) -> $r"""
    bodies = {"direct": direct, "explicit": explicit}
    run = on_tilesim(tmp_path, [Case(name, inputs, body, (1, 4, 4, 12), dtype) for name, body in bodies.items()])
    np.testing.assert_array_equal(run["direct/result0"], run["explicit/result0"])
    assert [step["op"] for step in run.steps if step["cycles"] > 0] == ["permute", "conv2d", "add"] * 2


def test_scalar_arguments_are_seeded_zero_points(tmp_path):
    image, kernel, sums = (tensor(shape, "f32") for shape in ((1, 5, 5, 3), (7, 2, 2, 3), (1, 4, 4, 7)))
    text = f"""func.func @shifted(%x: {image}, %w: {kernel}, %y: {sums}, %a: i32, %b: i32) -> {sums} {{
      %r = linalg.conv_2d_nhwc_fhwc_q ins(%x, %w, %a, %b : {image}, {kernel}, i32, i32) outs(%y : {sums}) -> {sums}
      return %r : {sums}
    }}"""
    run = run_text(tmp_path, text)
    # Zero points that dwarfed the values would leave nothing of them in TF32.
    assert run["result0"].std() > 0.5 and run.report["end_to_end"]["pcc"] > 0.9999


def test_written_memref_argument_is_the_result(tmp_path):
    a, c = np.arange(12, dtype=np.int32).reshape(3, 4), np.ones((3, 3), np.int32)
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "c.npy", c)
    text = """func.func private @gram(%a: memref<3x4xi32>, %c: memref<3x3xi32>) {
          %t = memref.alloc() : memref<4x3xi32>
          linalg.transpose ins(%a : memref<3x4xi32>) outs(%t : memref<4x3xi32>) permutation = [1, 0]
          linalg.matmul ins(%a, %t : memref<3x4xi32>, memref<4x3xi32>) outs(%c : memref<3x3xi32>)
          memref.dealloc %t : memref<4x3xi32>
          return
        }
        func.func @twice(%a: memref<3x4xi32>, %c: memref<3x3xi32>) {
          call @gram(%a, %c) : (memref<3x4xi32>, memref<3x3xi32>) -> ()
          call @gram(%a, %c) : (memref<3x4xi32>, memref<3x3xi32>) -> ()
          return
        }"""
    run = run_text(tmp_path, text, f"--input=arg0={tmp_path}/a.npy", f"--input=arg1={tmp_path}/c.npy")
    np.testing.assert_array_equal(run["result0"], c + 2 * a @ a.T)
