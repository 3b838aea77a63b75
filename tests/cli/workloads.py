"""Small descriptors that several test files run."""

import json
from pathlib import Path

PROBES = Path(__file__).parent / "probes"


def write(path, tensors, steps):
    path.write_text(json.dumps({"tensors": tensors, "steps": steps}, indent=1))
    return path


def typecast(folder, side=256):
    tensors = {"x": {"shape": [side, side], "dtype": "bf16"}, "y": {"dtype": "f32"}}
    return write(folder / "typecast.json", tensors, [{"op": "typecast", "inputs": ["x"], "output": "y"}])


def matmul(folder, side=256, dtype="bf16"):
    tensors = {name: {"shape": [side, side], "dtype": dtype} for name in "ab"}
    return write(folder / "matmul.json", tensors, [{"op": "matmul", "inputs": ["a", "b"], "output": "c"}])


def kernel_step(source, kind, args=(), cores=(0, 0, 0, 0)):
    """One kernel, with one page in CB 0."""
    runtime_args = [{"core": [x, 0], "args": list(args)} for x in range(cores[2] + 1)]
    page = {"buffer_index": 0, "data_format": "bf16", "page_size": 2048}
    kernel = {
        "kernel_source": str(source),
        "config": {"type": kind},
        "core_ranges": [cores],
        "runtime_args": runtime_args,
    }
    return {"kernels": [kernel], "cbs": [{"total_size": 2048, "core_ranges": [cores], "format_descriptors": [page]}]}


def user_kernel(folder, hangs=False, source=PROBES / "lines.cpp"):
    step = kernel_step(source, "reader", [{"address": "x"}, int(hangs)], cores=(0, 0, 1, 0))
    return write(folder / "kernel.json", {"x": {"shape": [64, 64], "dtype": "bf16"}}, [step])


def line_marked(word):
    """The number of the line of lines.cpp whose comment is the word."""
    lines = (PROBES / "lines.cpp").read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"// {word}"))
