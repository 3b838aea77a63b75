"""Products with a sparse operand, against NumPy's dense ones."""

import json

import numpy as np
import pytest
from harness import ROOT, run, run_file, tilesim
from sparse_cases import (
    BATCHED_ENCODINGS,
    BSR32,
    CSR,
    ELL,
    MATRIX_ENCODINGS,
    encoding,
    random_dense,
    random_sparse,
    sliced,
    structured,
)

STRUCTURED = ("--set", "math.structured_sparsity=on")


class Cases:
    """Many products in one run. The operands are small whole numbers, so the results are exact."""

    def __init__(self):
        self.tensors, self.steps, self.expected = {}, [], {}

    def add(self, name, operands, expected, dtype="bf16", result="f32", op="matmul", path=None, **keys):
        """Each operand is its data, or its data and its encoding."""
        inputs = [f"{name}_{i}" for i in range(len(operands))]
        for tensor, operand in zip(inputs, operands, strict=True):
            data = {"data": operand[0], "encoding": operand[1]} if isinstance(operand, tuple) else {"data": operand}
            self.tensors[tensor] = data | {"dtype": dtype}
        self.tensors[name] = {"dtype": result}
        keys |= {"program_config": {"sparse_path": path}} if path else {}
        self.steps.append({"op": op, "inputs": inputs, "output": name} | keys)
        self.expected[name] = expected

    def check(self, folder, *args):
        # Blackhole has no renormalisation fault to spoil a value now and then.
        result = run(folder, self.tensors, self.steps, "--config", "blackhole_p150", "--set", "compute_grid=3x2", *args)
        for name, expected in self.expected.items():
            np.testing.assert_array_equal(result[name], expected, name)
        assert result.report["findings"] == []
        return {step["name"]: step for step in result.steps}


@pytest.mark.parametrize("path", ["tiles", "direct"])
def test_every_encoding_on_either_side(tmp_path, path):
    rng, cases = np.random.default_rng(3), Cases()
    width = 70 if path == "tiles" else 3
    for name, text in (MATRIX_ENCODINGS | {"ell": ELL}).items():
        a, b, c = random_sparse(rng, (75, 104), name), random_dense(rng, (104, width)), random_dense(rng, (width, 75))
        cases.add(name, [(a, text), b], a @ b, path=path)
        cases.add(f"{name}_right", [c, (a, text)], c @ a, path=path)
    assert {step["details"]["sparse_path"] for step in cases.check(tmp_path, "--check").values()} == {path}


@pytest.mark.parametrize("path", ["tiles", "direct"])
def test_batches_vectors_and_transposes(tmp_path, path):
    rng, cases = np.random.default_rng(4), Cases()
    batch = {
        "batch": encoding("b : batch, i : dense, j : compressed", "(b, i, j)"),
        "batch32": BATCHED_ENCODINGS["bbsr32"].replace("b : dense", "b : batch"),
    }
    for name, text in (BATCHED_ENCODINGS | batch).items():
        a, b = random_sparse(rng, (3, 40, 70)), random_dense(rng, (3, 70, 5))
        cases.add(name, [(a, text), b], a @ b, path=path)
    cases.add("one_dense", [(a, text), b[0]], a @ b[0], path=path)
    cases.add("one_sparse", [(a[0], CSR), b], a[0] @ b, path=path)
    a, x, y = a[0], random_dense(rng, 70), random_dense(rng, 40)
    cases.add("matvec", [(a, CSR), x], a @ x, path=path)
    cases.add("vecmat", [y, (a, CSR)], y @ a, path=path)
    cases.add("vector", [(a[0], encoding("i : compressed", "(i)")), b[0]], a[0] @ b[0], path=path)
    for name, text in ("csr", CSR), ("bsr", BSR32):
        both = {"transpose_a": True, "transpose_b": True}
        cases.add(f"{name}_t", [(a.T.copy(), text), b[0].T.copy()], a @ b[0], path=path, **both)
        cases.add(f"{name}_right_t", [b[0], (a, text)], b[0].T @ a.T, path=path, **both)
    cases.add("slice", [(a, sliced("1, 13, 3", "0, 35, 2")), b[0, :35]], a[1::3, ::2] @ b[0, :35], path=path)
    cases.add("empty", [(0 * a, CSR), b[0]], 0 * a @ b[0], path=path)
    cases.check(tmp_path, "--check")


def test_dtypes_bias_and_other_ops(tmp_path):
    rng, cases = np.random.default_rng(5), Cases()
    a, b, bias = random_sparse(rng, (64, 96), density=0.3), random_dense(rng, (96, 40)), random_dense(rng, 40)
    for dtype, result in ("f32", "f32"), ("f16", "f16"), ("i8", "i32"):
        for path in "tiles", "direct":
            cases.add(f"{dtype}_{path}", [(a, CSR), b], a @ b, dtype, result, path=path)
    cases.add("f64", [(a * (1 + 2.0**-30 * np.ones(1)), CSR), b], (a @ b) * (1 + 2.0**-30 * np.ones(1)), "f64", "f64")
    big = a.astype(np.int64) << 40
    cases.add("i64", [(big, BSR32), b], big @ b.astype(np.int64), "i64", "i64")
    cases.add("bfp8", [(a, BSR32), b], a @ b, "bfp8")
    cases.add("bias", [(a, BSR32), b, bias], np.maximum(a @ b + bias, 0), activation="relu")
    cases.add("both", [(a, CSR), (b, CSR)], a @ b)
    cases.add("sum", [(a, CSR), (a, BSR32)], a + a, op="add")
    cases.add("reshaped", [(a, CSR)], a.reshape(2, 32, 96), result="bf16", op="reshape", shape=[2, 32, 96])
    steps = cases.check(tmp_path)
    assert [steps[name]["engine"] for name in ("f32_tiles", "f32_direct", "f64")] == ["matrix (tf32)", "riscv", "riscv"]


def test_operands_too_large_for_l1(tmp_path):
    rng, cases = np.random.default_rng(6), Cases()
    a, b = random_sparse(rng, (70, 4000), density=0.01), random_dense(rng, (4000, 230))
    cases.add("streamed", [(a, BSR32), b], a @ b, path="tiles")
    cases.add("streamed_right", [b.T.copy(), (a.T.copy(), CSR)], b.T @ a.T, path="tiles")
    cases.add("panels", [(a[:, :500], CSR), np.tile(b[:500], 5)], np.tile(a[:, :500] @ b[:500], 5), path="tiles")
    cases.add("cached", [(a, CSR), b[:, :30]], a @ b[:, :30], path="direct")
    cases.check(tmp_path, "--set", "l1.bytes=300000")


def convolve(x, w, stride, dilation, padding):
    x = np.pad(x, [(0, 0), padding[:2], padding[2:], (0, 0)])
    reach = [(taps - 1) * dilation + 1 for taps in w.shape[1:3]]
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, (1, 2))[
        :, ::stride, ::stride, :, ::dilation, ::dilation
    ]
    return np.einsum("nyxchw,fhwc->nyxf", windows, w)


def test_conv2d_with_sparse_weights(tmp_path):
    rng, cases = np.random.default_rng(7), Cases()
    taps = "h : dense, w : dense"
    csf = encoding("f : dense, h : compressed, w : compressed, c : compressed", "(f, h, w, c)")
    tiled = encoding(
        f"f floordiv 32 : dense, {taps}, c floordiv 32 : compressed, f mod 32 : dense, c mod 32 : dense", "(f, h, w, c)"
    )
    for name, text, channels, stride, dilation in (
        ("csf", csf, 32, 1, 1),
        ("tiled", tiled, 64, 2, 2),
        ("thin", csf, 3, 1, 1),
    ):
        x, w = random_dense(rng, (2, 5, 29, channels)), random_sparse(rng, (40, 3, 3, channels))
        w[:, 1] = 0
        keys = {"op": "conv2d", "stride": [stride] * 2, "dilation": [dilation] * 2, "padding": [1, 2, 2, 1]}
        cases.add(name, [x, (w, text)], convolve(x, w, stride, dilation, keys["padding"]), **keys)
        hwcf = np.ascontiguousarray(w.transpose(1, 2, 3, 0))
        cases.add(f"{name}_hwcf", [x, (hwcf, csf)], cases.expected[name], weight_layout="hwcf", **keys)
    steps = cases.check(tmp_path, "--check")
    assert steps["tiled"]["details"]["tiles_skipped"] >= steps["tiled"]["details"]["tiles"] // 3
    assert [steps[name]["details"]["sparse_path"] for name in ("csf", "csf_hwcf", "thin")] == [
        "tiles",
        "tiles",
        "dense",
    ]


def test_structured_matrix_unit(tmp_path):
    rng, cases = np.random.default_rng(8), Cases()
    for n, m, dtype in (2, 4, "bf16"), (5, 8, "f32"), (1, 2, "f16"):
        a, b = random_sparse(rng, (50, 104), f"nm{n}_{m}"), random_dense(rng, (104, 40))
        cases.add(f"left{m}", [(a, structured(n, m)), b], a @ b, dtype)
        cases.add(f"right{m}", [b.T.copy(), (a, structured(n, m))], b.T @ a.T, dtype, transpose_b=True)
    for step in cases.check(tmp_path, *STRUCTURED, "--check").values():
        assert "decode" not in [launch["name"] for launch in step["launches"]]


def product_step(folder, shape, columns, *args, **sparse):
    tensors = {"a": {"shape": shape, "dtype": "bf16"} | sparse, "b": {"shape": [shape[1], columns], "dtype": "bf16"}}
    return run(folder, tensors, [{"op": "matmul", "inputs": ["a", "b"], "output": "c"}], *args).steps[0]


def test_a_tenth_of_the_blocks_takes_under_half_the_cycles(tmp_path):
    sparse = product_step(tmp_path, [2048, 2048], 1024, encoding="bsr32", density=0.1)
    dense = product_step(tmp_path, [2048, 2048], 1024, "--timing-only")
    assert (sparse["details"]["tiles"], sparse["details"]["tiles_skipped"]) == (4096, 4096 - 410)
    assert [launch["name"] for launch in sparse["launches"]] == ["matmul"]
    assert sparse["cycles"] <= dense["cycles"] / 2


def test_density_decides_the_path_and_timing_only_keeps_the_cycles(tmp_path):
    for size, density, path in (100_000, 2e-6, "direct"), (512, 0.1, "tiles"):
        full, timed = (
            product_step(tmp_path, [size] * 2, 1, *args, encoding="csr", density=density)
            for args in ((), ["--timing-only"])
        )
        assert (full["details"]["sparse_path"], full["cycles"]) == (path, timed["cycles"])
        assert timed["ran_with_data"]


MLIR = f"""
#CSR = {CSR}
#Window = {sliced("1, 2, 1", "0, 2, 2")}
func.func @main(%a: tensor<?x?xf32, #CSR>, %x: tensor<4xf32>)
    -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x2xf32>) {{
  %zero = arith.constant dense<0.0> : tensor<3xf32>
  %named = linalg.matvec ins(%a, %x : tensor<?x?xf32, #CSR>, tensor<4xf32>) outs(%zero : tensor<3xf32>) -> tensor<3xf32>
  %listed = arith.constant sparse<[[3, 0], [1, 2]], [5.0, 7.0]> : tensor<4x3xf32, #CSR>
  %generic = linalg.generic {{
      indexing_maps = [affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}}
      ins(%listed, %x : tensor<4x3xf32, #CSR>, tensor<4xf32>) outs(%zero : tensor<3xf32>) {{
    ^bb0(%p: f32, %q: f32, %sum: f32):
      %product = arith.mulf %p, %q : f32
      %next = arith.addf %sum, %product : f32
      linalg.yield %next : f32
  }} -> tensor<3xf32>
  %plain = arith.constant dense<[[0.0, 1.0, 0.0, 0.0], [2.0, 0.0, 3.0, 0.0], [0.0, 0.0, 4.0, 5.0]]> : tensor<3x4xf32>
  %converted = sparse_tensor.convert %plain : tensor<3x4xf32> to tensor<3x4xf32, #CSR>
  %third = linalg.matvec ins(%converted, %x : tensor<3x4xf32, #CSR>, tensor<4xf32>)
      outs(%zero : tensor<3xf32>) -> tensor<3xf32>
  %window = tensor.extract_slice %converted[1, 0][2, 2][1, 2] : tensor<3x4xf32, #CSR> to tensor<2x2xf32, #Window>
  %dense = sparse_tensor.convert %window : tensor<2x2xf32, #Window> to tensor<2x2xf32>
  return %named, %generic, %third, %dense : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x2xf32>
}}
"""


def test_mlir_arguments_and_constants(tmp_path):
    (tmp_path / "f.mlir").write_text(MLIR)
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n3 4 2\n1 2 2\n3 4 -1\n")
    (tmp_path / "x.mtx").write_text("%%MatrixMarket matrix array real general\n4 1\n1\n2\n3\n4\n")
    inputs = "--input", f"arg0={tmp_path}/a.mtx", "--input", f"arg1={tmp_path}/x.mtx"
    result = run_file(tmp_path, tmp_path / "f.mlir", *inputs)
    assert [result[f"result{i}"].tolist() for i in range(4)] == [[4, 0, -4], [20, 0, 14], [2, 11, 32], [[2, 3], [0, 4]]]
    assert [step["op"] for step in result.steps if "sparse_path" in step.get("details", {})] == [
        *["matmul"] * 3,
        "to_dense",
    ]


def test_mlir_sparse_vector_stays_sparse(tmp_path):
    types = f"tensor<500xf32, {encoding('i : compressed', '(i)')}>", "tensor<500xf32>"
    (tmp_path / "dot.mlir").write_text(f"""func.func @dot(%a: {types[0]}, %b: {types[1]}) -> tensor<f32> {{
      %zero = arith.constant dense<0.0> : tensor<f32>
      %sum = linalg.dot ins(%a, %b : {", ".join(types)}) outs(%zero : tensor<f32>) -> tensor<f32>
      return %sum : tensor<f32>
    }}""")
    [step] = run_file(tmp_path, tmp_path / "dot.mlir", "--density", "arg0=0.02").steps
    assert (step["op"], step["details"]["nonzeros"], step["verify"]["atol"] < 0.01) == ("matmul", 10, True)


def test_formats_compares_encodings(tmp_path):
    arguments = "formats", ROOT / "programs/sparse/poisson.mtx", "--columns", 32
    steps = {step["format"]: step for step in json.loads(tilesim(*arguments, "--json").stdout)["steps"]}
    assert steps["csr"]["details"]["stored_bytes"] == 145 * 4 + 672 * (4 + 2)
    assert "element [1, 2] makes 3" in steps.pop("2:4")["message"]
    assert all(step["status"] == "ok" and "verify" in step for step in steps.values())
    rows = {line.split()[0]: line for line in tilesim(*arguments).stdout.splitlines() if line}
    assert all(f"{step['cycles']:,}" in rows[name] for name, step in steps.items())
