"""Which functions of an MLIR file run, where their arguments come from, and what a faulty file is told."""

import shutil
import subprocess

import numpy as np
import pytest
from harness import ROOT, TILESIM, run_file, tilesim
from mlir_cases import needs_mlir, run_text

pytestmark = needs_mlir


def negation(name, kind="tensor<4x4xf32>", visibility=""):
    body = f"%r = arith.negf %x : {kind}\nreturn %r : {kind}"
    return f"func.func {visibility} @{name}(%x: {kind}) -> {kind} {{\n{body}\n}}\n"


def refusal(folder, text, *options):
    (folder / "program.mlir").write_text(text)
    return tilesim("run", folder / "program.mlir", *options, status=2).stderr


def test_public_functions_run_and_a_private_one_only_by_name(tmp_path):
    text = negation("first") + negation("hidden", visibility="private") + "// -----\n" + negation("first")
    run = run_text(tmp_path, text)
    assert [step["line"] for step in run.steps] == [2, 11]
    assert run["first-line1/result0"].shape == run["first-line10/result0"].shape == (4, 4)
    assert [step["line"] for step in run_text(tmp_path, text, "--function", "hidden").steps] == [6]
    assert "did you mean 'hidden'" in refusal(tmp_path, text, "--function", "hiden")


@pytest.mark.parametrize("text", ["", "// only a comment\n", "func.func private @declared(tensor<4xf32>)"])
def test_nothing_to_run_is_bad_input(tmp_path, text):
    assert "nothing to run" in refusal(tmp_path, text)


@pytest.mark.parametrize(
    ("op", "status", "cause"),
    [
        ("math.ctpop %x : tensor<4xi32>", 3, "'math.ctpop' is not modelled"),
        ("stablehlo.abs %x : tensor<4xi32>", 3, "'stablehlo.abs' is not modelled"),
        ('"ttir.sort"(%x) : (tensor<4xi32>) -> tensor<4xi32>', 3, "ttir.sort"),
        ("nonsense %x", 2, "'nonsense' is unknown"),
        ("arith.addi %x, %y : tensor<4xi32>", 2, "undeclared SSA value"),
        ("linalg.transpose ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) permutation = [1]", 2, "permutation"),
    ],
)
def test_a_faulty_function_is_named_by_line_and_the_others_run(tmp_path, op, status, cause):
    faulty = f"func.func @faulty(%x: tensor<4xi32>) -> tensor<4xi32> {{\n%r = {op}\nreturn %r : tensor<4xi32>\n}}\n"
    before, step, after = run_text(tmp_path, negation("before") + faulty + negation("after"), status=status).steps
    assert before["status"] == after["status"] == "ok"
    assert step["line"] == 6 and "program.mlir:6:" in step["message"] and cause in step["message"]


def test_lines_are_the_file_s_whatever_its_locations_and_line_endings(tmp_path):
    script = """module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        transform.of_another_release %root {note = "}"}
      }
    }\n"""
    text = script + negation("located").replace("\nreturn", ' loc("model.py":99:1)\nreturn')
    (tmp_path / "windows.mlir").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert [step["line"] for step in run_file(tmp_path, tmp_path / "windows.mlir").steps] == [7]


def test_dynamic_sizes_come_from_data_or_the_command_line(tmp_path):
    text = """func.func @gram(%x: tensor<?x3xi32>) -> tensor<?x?xi32> {
      %first = arith.constant 0 : index
      %zero = arith.constant 0 : i32
      %n = tensor.dim %x, %first : tensor<?x3xi32>
      %e = tensor.empty(%n) : tensor<3x?xi32>
      %t = linalg.transpose ins(%x : tensor<?x3xi32>) outs(%e : tensor<3x?xi32>) permutation = [1, 0]
      %z = tensor.splat %zero[%n, %n] : tensor<?x?xi32>
      %r = linalg.matmul ins(%x, %t : tensor<?x3xi32>, tensor<3x?xi32>) outs(%z : tensor<?x?xi32>) -> tensor<?x?xi32>
      return %r : tensor<?x?xi32>
    }"""
    x = np.arange(15).reshape(5, 3)
    np.save(tmp_path / "x.npy", x)
    np.testing.assert_array_equal(run_text(tmp_path, text, f"--input=arg0={tmp_path}/x.npy")["result0"], x @ x.T)
    assert run_text(tmp_path, text, "--shape=arg0=7x3")["result0"].shape == (7, 7)
    assert "--shape arg0=" in refusal(tmp_path, text)
    assert "cannot have shape 7x4" in refusal(tmp_path, text, "--shape=arg0=7x4")
    assert "arg0 to arg0" in refusal(tmp_path, text, f"--input=x={tmp_path}/x.npy")


def test_every_spelling_of_a_constant(tmp_path):
    constants = {
        "dense<[[1.5, -2.0], [0.0, 3.0]]> : tensor<2x2xf16>": [[1.5, -2], [0, 3]],
        "dense<[true, false, true]> : tensor<3xi1>": [True, False, True],
        'dense<"0xFF7F80"> : tensor<3xi8>': [-1, 127, -128],
        "dense<9007199254740993> : tensor<2xi64>": [2**53 + 1] * 2,
        "dense<0xFF80> : tensor<2xbf16>": [-np.inf] * 2,
        "sparse<[[0, 1], [1, 0]], [7.0, 0.1]> : tensor<2x2xf64>": [[0, 7], [0.1, 0]],
        "dense_resource<weights> : tensor<2xi32>": [1, -2],
    }
    kinds = ", ".join(constant.split(" : ")[1] for constant in constants)
    text = f"func.func @constants() -> ({kinds}) {{\n"
    text += "".join(f"%{i} = arith.constant {constant}\n" for i, constant in enumerate(constants))
    text += f"return {', '.join(f'%{i}' for i in range(len(constants)))} : {kinds}\n}}\n"
    text += '{-# dialect_resources: {builtin: {weights: "0x0400000001000000FEFFFFFF"}} #-}'
    run = run_text(tmp_path, text)
    for i, values in enumerate(constants.values()):
        assert run[f"result{i}"].tolist() == values


def test_dead_values_and_splats_cost_nothing(tmp_path):
    text = """func.func @lean(%x: tensor<64x64xf32>, %unused: tensor<100000x100000xf32>) -> tensor<64x64xf32> {
      %dead = math.exp %unused : tensor<100000x100000xf32>
      %two = arith.constant dense<2.0> : tensor<64x64xf32>
      %r = arith.mulf %two, %x : tensor<64x64xf32>
      return %r : tensor<64x64xf32>
    }"""
    (step,) = run_text(tmp_path, text).steps
    assert step["op"] == "multiply" and [each["name"] for each in step["inputs"]] == ["arg0"]


def test_recursion_is_refused(tmp_path):
    text = "func.func @again(%x: f32) -> f32 {\n%r = call @again(%x) : (f32) -> f32\nreturn %r : f32\n}"
    assert "recursive" in run_text(tmp_path, text, status=3).report["message"]


def test_a_call_finds_the_function_of_its_own_module(tmp_path):
    def module(number):
        return f"""module {{
          func.func private @number() -> i32 {{ %r = arith.constant {number} : i32  return %r : i32 }}
          func.func @gives{number}() -> i32 {{ %r = call @number() : () -> i32  return %r : i32 }}
        }}\n"""

    run = run_text(tmp_path, module(1) + module(2))
    assert (run["gives1/result0"], run["gives2/result0"]) == (1, 2)


def test_without_the_parser_tilesim_says_what_to_install(tmp_path):
    alone = shutil.copy(TILESIM, tmp_path)
    done = subprocess.run([alone, "run", ROOT / "programs/conv2d_linalg.mlir"], capture_output=True, text=True)
    assert done.returncode == 2 and "libmlir-22-dev" in done.stderr


@pytest.mark.parametrize(
    "example", ["conv2d_linalg.mlir", "attention_ttir.mlir", "layout_tosa.mlir --shape=arg0=2x50x40"]
)
def test_examples_verify(tmp_path, example):
    name, *options = example.split()
    assert all("verify" in step for step in run_file(tmp_path, ROOT / "programs" / name, *options).steps)


@pytest.mark.parametrize("seed", sorted((ROOT / "tests/fuzz/seeds/mlir").iterdir()), ids=lambda path: path.stem)
def test_the_fuzzer_s_seeds_verify(tmp_path, seed):
    steps = run_file(tmp_path, seed, "--set=grid=2x2", status=3 if seed.stem == "sections" else 0).steps
    assert any("verify" in step for step in steps)
