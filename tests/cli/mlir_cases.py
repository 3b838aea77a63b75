"""Many small MLIR functions, run together by tilesim and by MLIR's own runner."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from harness import TILESIM, run_file, to_bf16

needs_mlir = pytest.mark.skipif(not TILESIM.with_name("tilesim-mlir").exists(), reason="tilesim-mlir is not built")

NUMPY = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "bf16": np.float32,
    "f32": np.float32,
    "f64": np.float64,
}
TO_LLVM = (
    "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith),tosa-to-tensor,"
    "convert-elementwise-to-linalg,canonicalize,convert-tensor-to-linalg,"
    "one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops,expand-strided-metadata,lower-affine,"
    "convert-scf-to-cf,arith-expand,convert-to-llvm,reconcile-unrealized-casts)"
)


def bits_in(dtype):
    return int(dtype.lstrip("bfi"))


def tensor(shape, dtype):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{dtype}>"


@dataclass
class Array:
    values: np.ndarray
    dtype: str

    def __str__(self):
        return tensor(self.values.shape, self.dtype)

    def literal(self):
        if self.dtype == "i1":
            return f"dense<{str(self.values.tolist()).lower()}>"
        stored = (self.values.view(np.uint32) >> 16).astype(np.uint16) if self.dtype == "bf16" else self.values
        return f'dense<"0x{stored.tobytes().hex()}">'


def array(values, dtype):
    values = np.asarray(values).astype(NUMPY[dtype])
    return Array(to_bf16(values).reshape(values.shape) if dtype == "bf16" else values, dtype)


def random(rng, shape, dtype, scale=1):
    """Integers span their whole type, so that sums wrap."""
    if dtype[0] != "i":
        return array(rng.uniform(-scale, scale, shape), dtype)
    half = 1 << bits_in(dtype) - 1
    return array(rng.integers(-half, half, shape), dtype)


@dataclass
class Case:
    """`body` makes %r of %0, %1, ...; in it $0, $1, ... stand for their types, and $r for the result's."""

    name: str
    inputs: list
    body: str
    shape: tuple
    dtype: str
    atol: float = 0

    def function(self, unused=0):
        result = tensor(self.shape, self.dtype)
        arguments = [f"%unused{i}: i1" for i in range(unused)] + [f"%{i}: {x}" for i, x in enumerate(self.inputs)]
        body = re.sub(r"\$(\d)", lambda match: str(self.inputs[int(match[1])]), self.body.replace("$r", result))
        return f"func.func @{self.name}({', '.join(arguments)}) -> {result} {{\n{body}\nreturn %r : {result}\n}}\n"

    def printer(self):
        """A function that calls this one and prints the bits of its result."""
        result, words = tensor(self.shape, self.dtype), tensor(self.shape, "i64")
        bits = f"i{bits_in(self.dtype)}"
        widen = f"arith.extsi %b : {bits} to i64" if bits != "i64" else "arith.bitcast %b : i64 to i64"
        constants = "\n".join(f"%{i} = arith.constant {x.literal()} : {x}" for i, x in enumerate(self.inputs))
        operands = ", ".join(f"%{i}" for i in range(len(self.inputs)))
        return f"""func.func @print_{self.name}() {{
            {constants}
            %r = call @{self.name}({operands}) : ({", ".join(map(str, self.inputs))}) -> {result}
            %e = tensor.empty() : {words}
            %w = linalg.map ins(%r : {result}) outs(%e : {words}) (%x: {self.dtype}, %o: i64) {{
              %b = arith.bitcast %x : {self.dtype} to {bits}
              %y = {widen}
              linalg.yield %y : i64
            }}
            %u = tensor.cast %w : {words} to tensor<*xi64>
            call @printMemrefI64(%u) : (tensor<*xi64>) -> ()
            return
          }}\n"""

    def decode(self, printed):
        words = np.array(re.findall(r"-?\d+", printed), np.int64).reshape(self.shape)
        if self.dtype == "bf16":
            return (words << 16).astype(np.int32).view(np.float32)
        return words != 0 if self.dtype == "i1" else words.astype(f"int{bits_in(self.dtype)}").view(NUMPY[self.dtype])


def on_tilesim(folder, cases, *options):
    """--input names an argument of every function, so each case's own come after as many unused ones as are taken."""
    text, inputs = "", []
    for case in cases:
        text += case.function(unused=len(inputs))
        for each in case.inputs:
            np.save(folder / f"{len(inputs)}.npy", each.values)
            inputs.append(f"--input=arg{len(inputs)}={folder}/{len(inputs)}.npy")
    (folder / "cases.mlir").write_text(text)
    return run_file(folder, folder / "cases.mlir", *inputs, *options)


def on_mlir_runner(cases):
    runner = shutil.which("mlir-runner-22")
    if runner is None:
        pytest.skip("mlir-runner-22 is not installed")
    text = "func.func private @printMemrefI64(tensor<*xi64>)\n" + "".join(c.function() + c.printer() for c in cases)
    text += "func.func @main() {\n" + "".join(f"call @print_{case.name}() : () -> ()\n" for case in cases) + "return\n}"
    libraries = [Path(runner).resolve().parents[1] / f"lib/libmlir_{name}_utils.so" for name in ("runner", "c_runner")]
    for command in (
        ["mlir-opt-22", f"--pass-pipeline={TO_LLVM}"],
        [runner, "--entry-point-result=void", f"--shared-libs={','.join(map(str, libraries))}"],
    ):
        done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr[:2000]
        text = done.stdout
    printed = [part.split("data =")[1] for part in text.split("Unranked Memref")[1:]]
    return [case.decode(part) for case, part in zip(cases, printed, strict=True)]


def assert_results(run, cases, expected):
    for case, values in zip(cases, expected, strict=True):
        result = run[f"{case.name}/result0" if len(cases) > 1 else "result0"]
        assert result.shape == tuple(case.shape) and result.dtype == NUMPY[case.dtype], case.name
        if case.atol == 0:
            np.testing.assert_array_equal(result, values, err_msg=case.name)
        else:
            np.testing.assert_allclose(result, values, rtol=0, atol=case.atol, err_msg=case.name)


def assert_same_as_mlir(folder, cases):
    run = on_tilesim(folder, cases)
    assert_results(run, cases, on_mlir_runner(cases))
    return run


def run_text(folder, text, *options, status=0):
    path = folder / "program.mlir"
    path.write_text(text)
    return run_file(folder, path, *options, status=status)
