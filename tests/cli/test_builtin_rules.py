"""The built-in kernels keep the rules that users' kernels are held to."""

import re

from harness import ROOT, run, tilesim


def tensor(shape, dtype="bf16", **more):
    return {"shape": shape, "dtype": dtype, **more}


CSR = "#sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>"
TENSORS = {
    "a": tensor([100, 200]),
    "b": tensor([200, 130]),
    "tall": tensor([1000, 200]),
    "row": tensor([200]),
    "wide": tensor([100, 200], "f32", memory="l1_block_sharded"),
    "image": tensor([1, 20, 20, 40]),
    "filters": tensor([48, 3, 3, 40]),
    "indices": tensor([2, 40], "u32", fill=3, layout="row_major"),
    "long": tensor([9, 9], "i64"),
    "sparse": tensor([100, 200], density=0.2, encoding=CSR),
    "sparse_long": tensor([9, 9], "i64", density=0.2, encoding=CSR),
    "pairs": tensor([1000, 2], layout="row_major"),
    "triples": {"dtype": "bf16", "layout": "row_major"},
    "rows": {"dtype": "bf16", "layout": "row_major"},
    "blocks": {"dtype": "bfp8"},
}
STEPS = [
    {"op": "typecast", "inputs": ["wide"], "output": "blocks"},
    {"op": "to_layout", "inputs": ["a"], "output": "rows"},
    {"op": "exp", "inputs": ["rows"]},
    {"op": "add", "inputs": ["a", "row"]},
    {"op": "divide", "inputs": ["wide", "wide"]},
    {"op": "sum", "inputs": ["a"], "dims": [0]},
    {"op": "argmax", "inputs": ["a"], "dim": 1},
    {"op": "softmax", "inputs": ["a"], "dim": 1},
    {"op": "layer_norm", "inputs": ["a", "row", "row"]},
    {"op": "matmul", "inputs": ["a", "b"], "activation": "gelu"},
    {"op": "matmul", "inputs": ["tall", "b"]},
    {"op": "conv2d", "inputs": ["image", "filters"], "padding": [1, 1, 1, 1]},
    {"op": "max_pool2d", "inputs": ["image"], "kernel_size": [3, 3]},
    {"op": "transpose", "inputs": ["a"], "dim0": 0, "dim1": 1},
    {"op": "reshape", "inputs": ["a"], "shape": [400, 50]},
    {"op": "pad", "inputs": ["a"], "padding": [[1, 2], [3, 4]]},
    {"op": "pad", "inputs": ["tall"], "padding": [[1, 2], [3, 4]]},
    {"op": "pad", "inputs": ["pairs"], "padding": [[0, 0], [0, 1]], "output": "triples"},
    {"op": "concat", "inputs": ["a", "tall"]},
    {"op": "embedding", "inputs": ["indices", "a"]},
    {"op": "arange", "start": 0, "end": 100, "output": "counted"},
    {"op": "add", "inputs": ["long", "long"]},
    {"op": "matmul", "inputs": ["long", "long"]},
    {"op": "matmul", "inputs": ["sparse", "b"]},
    {"op": "matmul", "inputs": ["sparse_long", "long"]},
]
# A trace's transfers are replayed as they were recorded, with no buffers.
REPLAYS_TRACES = {"replay_trace.cpp"}


def test_no_built_in_kernel_breaks_a_rule(tmp_path):
    steps = [{"output": f"result{index}"} | step for index, step in enumerate(STEPS)]
    done = run(tmp_path, TENSORS | {"counted": {"dtype": "i32"}}, steps, "--check")
    assert done.report["findings"] == [], done.stderr

    tilesim("lower", tmp_path / "program.json", "--out", tmp_path / "lowered")
    used = set(re.findall(r"\w+\.cpp", (tmp_path / "lowered/program.yaml").read_text()))
    assert {path.name for path in (ROOT / "kernels/builtin").glob("*/*.cpp")} - used <= REPLAYS_TRACES
