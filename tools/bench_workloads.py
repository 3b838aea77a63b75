"""The workloads that tools/bench times: one for each family of ops, at any scale, in each format that can say it."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
TILES = 13_000  # of a streaming op at scale 1

Shape = list[int]
# Writes a workload's files into a folder, and returns the arguments of `tilesim run`.
Writer = Callable[[Path], list[str]]


@dataclass
class Workload:
    """Its work counts in `unit`s: tile products are held against product_ns, and all others against stream_ns."""

    work: float
    unit: str
    formats: dict[str, Writer]


def saved(name: str, text: Callable[[], str]) -> Writer:
    def write(folder: Path) -> list[str]:
        (folder / name).write_text(text())
        return [str(folder / name)]

    return write


@dataclass
class Call:
    """One op, under the names that descriptors use. `ttnn_keys` replace `keys` in tables and MLIR."""

    op: str
    inputs: list[tuple[Shape, str]]
    output: tuple[Shape, str]
    keys: dict[str, Any] = field(default_factory=dict)
    ttnn_keys: dict[str, Any] | None = None

    def descriptor(self) -> str:
        tensors = {f"in{i}": {"shape": shape, "dtype": dtype} for i, (shape, dtype) in enumerate(self.inputs)}
        step = {"op": self.op, "inputs": list(tensors), "output": "out"} | self.keys
        return json.dumps({"tensors": tensors | {"out": {"dtype": self.output[1]}}, "steps": [step]})

    def attributes(self) -> list[tuple[str, str]]:
        keys = self.keys if self.ttnn_keys is None else self.ttnn_keys
        return [(key, json.dumps(value)) for key, value in keys.items()]

    def table(self) -> str:
        def cell(tensors: list[tuple[Shape, str]]) -> str:
            return " <br> ".join(f"tensor<[{','.join(map(str, shape))},{dtype}]>" for shape, dtype in tensors)

        keys = " <br> ".join(f"{key}: {value}" for key, value in self.attributes())
        return (
            "| Name | Input Shapes | Attributes | Output Shapes |\n"
            f"| ttnn.{self.op} | {cell(self.inputs)} | {keys} | {cell([self.output])} |\n"
        )

    def mlir(self) -> str:
        *types, result = [
            f"tensor<{'x'.join(map(str, shape))}x{dtype}>" for shape, dtype in [*self.inputs, self.output]
        ]
        keys = ", ".join(f"{key} = {value}" for key, value in self.attributes())
        return (
            f"func.func @main({', '.join(f'%a{i}: {kind}' for i, kind in enumerate(types))}) -> {result} {{\n"
            f'  %0 = "ttir.{self.op}"({", ".join(f"%a{i}" for i in range(len(types)))}) {{{keys}}}'
            f" : ({', '.join(types)}) -> {result}\n  return %0 : {result}\n}}\n"
        )

    def with_files(self, folder: Path) -> list[str]:
        """The descriptor, with its inputs read from .npy files and its output written to one."""
        arguments = [*saved("op.json", self.descriptor)(folder), "--out", str(folder / "out")]
        random = np.random.default_rng(0)
        for i, (shape, dtype) in enumerate(self.inputs):
            is_integer = dtype[0] in "iu"
            values = random.integers(0, 32, shape, np.int32) if is_integer else random.random(shape, np.float32) - 0.5
            np.save(folder / f"in{i}.npy", values)
            arguments += ["--input", f"in{i}={folder}/in{i}.npy"]
        return arguments

    def workload(self, work: float, unit: str = "tile", descriptors_only: bool = False) -> Workload:
        formats = {"json": saved("op.json", self.descriptor), "npy": self.with_files}
        if not descriptors_only:
            formats |= {"md": saved("op.md", self.table), "mlir": saved("op.mlir", self.mlir)}
        return Workload(work, unit, formats)


def side(tiles: float, dimensions: int = 2) -> int:
    return 32 * max(1, round(math.pow(tiles, 1 / dimensions)))


def on_square(call: Callable[[int], Call], tiles: int = TILES) -> Callable[[float], Workload]:
    def make(scale: float) -> Workload:
        n = side(tiles * scale)
        return call(n).workload(n * n / 1024)

    return make


def keeping_shape(op: str, count: int = 1, dtype: str = "bf16", **keys: Any) -> Callable[[int], Call]:
    return lambda n: Call(op, [([n, n], dtype)] * count, ([n, n], "bf16" if op == "typecast" else dtype), keys)


def moving(op: str, n: int, output: Shape, keys: dict[str, Any], ttnn_keys: dict[str, Any] | None = None) -> Call:
    return Call(op, [([n, n], "bf16")], (output, "bf16"), keys, ttnn_keys)


def unaligned_pad(n: int) -> Call:
    return moving("pad", n, [n + 8, n + 8], {"padding": [[3, 5], [7, 1]]}, {"padding": [3, 5, 7, 1]})


def matmul(dtype: str, products: int = 10_000, **compute: bool) -> Callable[[float], Workload]:
    def make(scale: float) -> Workload:
        n = side(products * scale, 3)
        call = Call("matmul", [([n, n], dtype)] * 2, ([n, n], dtype), {"compute": compute} if compute else {})
        return call.workload((n / 32) ** 3, "product", descriptors_only=bool(compute))

    return make


def images(scale: float) -> Shape:
    return [max(1, round(1.6 * scale)), 56, 56, 64] if scale else [1, 4, 4, 64]


def conv2d(scale: float) -> Workload:
    image, padding = (images(scale), "bf16"), {"padding": [1, 1, 1, 1]}
    call = Call("conv2d", [image, ([64, 64, 3, 3], "bf16")], image, padding | {"weight_layout": "fchw"}, padding)
    return call.workload(math.prod(image[0]) * 9 * 64 / 32**3, "product")


def max_pool2d(scale: float) -> Workload:
    count, height, width, channels = image = images(10 * scale)
    keys = {"kernel_size": [3, 3], "stride": [2, 2], "padding": [1, 1, 1, 1]}
    call = Call("max_pool2d", [(image, "bf16")], ([count, height // 2, width // 2, channels], "bf16"), keys)
    return call.workload(math.prod(image) / 1024)


def embedding(n: int) -> Call:
    return Call("embedding", [([1, n], "i32"), ([1024, n], "bf16")], ([1, n, n], "bf16"))


def sparse_product(shape: Shape, encoding: str, density: float, columns: int, dtype: str) -> str:
    left = {"shape": shape, "dtype": dtype, "encoding": encoding, "density": density}
    right = {"shape": [shape[1], columns] if columns > 1 else [shape[1]], "dtype": dtype}
    return json.dumps(
        {"tensors": {"a": left, "x": right}, "steps": [{"op": "matmul", "inputs": ["a", "x"], "output": "y"}]}
    )


def block_sparse_matmul(scale: float) -> Workload:
    n = side(100_000 * scale, 3)
    text = sparse_product([n, n], "bsr32", 0.1 if scale else 1, n, "bf16")
    return Workload((n / 32) ** 3 / 10, "product", {"json": saved("op.json", lambda: text)})


def csr_matvec(scale: float) -> Workload:
    n, per_row = max(32, round(10_000 * scale)), 10
    mlir = [str(ROOT / "programs/sparse/matvec.mlir"), "--shape", f"arg1={n}"]

    def from_matrix_market(folder: Path) -> list[str]:
        random = np.random.default_rng(0)
        rows = np.repeat(np.arange(1, n + 1), per_row)
        entries = np.column_stack([rows, random.integers(1, n + 1, rows.size), random.random(rows.size)])
        header = f"%%MatrixMarket matrix coordinate real general\n{n} {n} {rows.size}"
        np.savetxt(folder / "a.mtx", entries, "%d %d %.6f", header=header, comments="")
        return [*mlir, "--input", f"arg0={folder}/a.mtx"]

    formats: dict[str, Writer] = {
        "json": saved("op.json", lambda: sparse_product([n, n], "csr", per_row / n, 1, "f32")),
        "mlir": lambda _: [*mlir, "--shape", f"arg0={n}x{n}", "--density", f"arg0={per_row / n}"],
        "mtx": from_matrix_market,
    }
    return Workload(n * per_row, "non-zero", formats)


def noc_trace(scale: float) -> Workload:
    cores = [(x, y) for x in (1, 2, 3, 4, 6, 7, 8, 9) for y in (1, 2, 3, 4)]
    reads = max(1, round(TILES * scale / len(cores)))

    def text() -> str:
        events = []
        for x, y in cores:
            caller = {"proc": "NCRISC", "noc": "NOC_0", "sx": x, "sy": y}
            for i in range(reads):
                to_x, to_y = cores[(7 * i + x + y) % len(cores)]
                events.append(caller | {"type": "READ", "dx": to_x, "dy": to_y, "num_bytes": 2048})
                events.append(caller | {"type": "READ_BARRIER_START"})
        return json.dumps(events)

    return Workload(reads * len(cores), "read", {"json": saved("trace.json", text)})


def users_kernels(scale: float) -> Workload:
    """programs/add_tiles on the whole grid, with checking on as it is by default."""
    each = max(1, round(TILES * scale / 64))
    shares = [{"core": [core % 8, core // 8], "args": [core * each, each]} for core in range(64)]
    everywhere = {"core_ranges": [[0, 0, 7, 7]]}

    def kernel(kind: str, tensors: str) -> dict[str, Any]:
        return everywhere | {
            "kernel_source": str(ROOT / f"programs/add_tiles/{kind}.cpp"),
            "config": {"type": kind},
            "compile_time_args": [{"accessor": name} for name in tensors],
            "common_runtime_args": [{"address": name} for name in tensors],
            "runtime_args": shares,
        }

    def buffer(index: int) -> dict[str, Any]:
        page = {"buffer_index": index, "data_format": "bf16", "page_size": 2048}
        return everywhere | {"total_size": 4096, "format_descriptors": [page]}

    tensor = {"shape": [32 * each, 32 * 64], "dtype": "bf16"}
    tensors = {"a": tensor, "b": tensor, "y": tensor | {"expect": {"op": "add", "inputs": ["a", "b"]}}}
    kernels = [kernel("reader", "ab"), kernel("compute", ""), kernel("writer", "y")]
    text = json.dumps({"tensors": tensors, "steps": [{"kernels": kernels, "cbs": [buffer(i) for i in (0, 1, 16)]}]})
    return Workload(64 * each, "tile", {"json": saved("kernels.json", lambda: text)})


# Each is made at a scale: 0 is the smallest, 1 is usual, and 10 is the size of the headline figures.
FAMILIES: dict[str, Callable[[float], Workload]] = {
    "typecast": on_square(keeping_shape("typecast", dtype="f32")),
    "add": on_square(keeping_shape("add", 2)),
    "gt": on_square(keeping_shape("gt", 2)),
    "gelu": on_square(keeping_shape("gelu")),
    "add, i64": on_square(keeping_shape("add", 2, "i64"), TILES // 10),
    "softmax": on_square(keeping_shape("softmax", dim=1)),
    "layer_norm": on_square(keeping_shape("layer_norm")),
    "sum": on_square(lambda n: moving("sum", n, [n, 1], {"dim": 1, "keep_dim": True})),
    "cumsum": on_square(keeping_shape("cumsum", dim=1)),
    "full": on_square(lambda n: Call("full", [], ([n, n], "bf16"), {"shape": [n, n], "value": 2})),
    "transpose": on_square(keeping_shape("transpose", dim0=0, dim1=1)),
    "concat": on_square(lambda n: Call("concat", [([n, n], "bf16")] * 2, ([n, 2 * n], "bf16"), {"dim": 1})),
    "reshape": on_square(lambda n: moving("reshape", n, [2 * n, n // 2], {"shape": [2 * n, n // 2]})),
    "reverse": on_square(lambda n: moving("reverse", n, [n, n], {"dims": [0, 1]}, {"dimensions": [0, 1]})),
    "pad, unaligned": on_square(unaligned_pad),
    "embedding": on_square(embedding),
    "max_pool2d": max_pool2d,
    "matmul": matmul("bf16"),
    "matmul, 16-bit Dst": matmul("bf16", fp32_dest_acc_en=False),
    "matmul, bfp8": matmul("bfp8", fp32_dest_acc_en=True),
    "matmul, bfp8, 16-bit Dst": matmul("bfp8", fp32_dest_acc_en=False),
    "matmul, f64": matmul("f64", products=6),
    "conv2d": conv2d,
    "matmul, BSR": block_sparse_matmul,
    "matvec, CSR": csr_matvec,
    "NoC trace": noc_trace,
    "user's kernels": users_kernels,
}
