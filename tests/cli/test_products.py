"""matmul and conv2d against NumPy.

Small whole numbers make every step of the matrix unit exact, so any blocking must give NumPy's result to the bit.
"""

import random

import numpy as np
import pytest
from harness import run, to_bf16

MEMORIES = ["dram", "dram", "l1", "l1_height_sharded", "l1_width_sharded", "l1_block_sharded"]
CHIPS = [
    [],
    ["--config", "blackhole_p150"],
    ["--set", "compute_grid=1x1"],
    ["--set", "compute_grid=3x5"],
    ["--set", "compute_grid=2x2", "--set", "math.dst_tiles=32"],
    ["--set", "compute_grid=4x3", "--set", "l1.bytes=700000"],
]


def whole_numbers(pick, shape, largest=3):
    return np.random.default_rng(pick.getrandbits(32)).integers(-largest, largest + 1, shape).astype(np.float32)


def placed(pick, dtypes):
    dtype = pick.choice(dtypes)
    layout = "tile" if dtype.startswith("bfp") else pick.choice(["tile", "tile", "row_major"])
    return {"dtype": dtype, "layout": layout, "memory": pick.choice(MEMORIES)}


def operand(pick, shape, dtypes=("bf16", "bf16", "bfp8", "f32", "f16")):
    return placed(pick, dtypes) | {"data": whole_numbers(pick, shape)}


def finish(pick, tensors, step, sums):
    """Adds a bias, an activation and settings at random, and returns what the step should give."""
    if pick.random() < 0.5:
        tensors["bias"] = {"dtype": pick.choice(["bf16", "f32"]), "data": whole_numbers(pick, sums.shape[-1:], 9)}
        step["inputs"].append("bias")
        sums = sums + tensors["bias"]["data"]
    if pick.random() < 0.3:
        step["activation"] = "relu"
        sums = np.maximum(sums, 0)
    step["compute"] = {"math_fidelity": pick.choice(["LoFi", "HiFi2", "HiFi4"]), "packer_l1_acc": pick.random() < 0.5}
    tensors["y"] = placed(pick, ["f32"])
    return sums


def convolve(x, w, stride=(1, 1), padding=(0, 0, 0, 0), dilation=(1, 1), groups=1):
    x = np.pad(x.astype(np.float64), [(0, 0), padding[:2], padding[2:], (0, 0)])
    reach = [(taps - 1) * step + 1 for taps, step in zip(w.shape[1:3], dilation, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, axis=(1, 2))
    windows = windows[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    parts = zip(np.split(windows, groups, axis=3), np.split(w, groups), strict=True)
    return np.concatenate([np.einsum("nhwcij,fijc->nhwf", *part, optimize=True) for part in parts], axis=3)


@pytest.mark.parametrize("seed", range(40))
def test_any_matmul(tmp_path, seed):
    pick = random.Random(seed)
    m, k, n = (pick.choice([1, 31, 32, 33, 64, pick.randint(1, 200)]) for _ in range(3))
    batch = pick.choice([(), (), (3,), (2, 3)])
    a_batch, b_batch = (tuple(pick.choice([1, size]) for size in batch[pick.randint(0, 1) :]) for _ in range(2))
    flip_a, flip_b = pick.random() < 0.2, pick.random() < 0.3
    tensors = {
        "a": operand(pick, (*a_batch, k, m) if flip_a else (*a_batch, m, k)),
        "b": operand(pick, (*b_batch, n, k) if flip_b else (*b_batch, k, n)),
    }
    step = {"op": "matmul", "inputs": ["a", "b"], "output": "y", "transpose_a": flip_a, "transpose_b": flip_b}
    choices = {"mcast": ["2d", "1d_in0", "1d_in1"], "in0_block_w": [1, 2, 3], "out_block_h": [1, 2, 3]}
    choices |= {"out_block_w": [1, 2, 3], "out_subblock_h": [1], "out_subblock_w": [1]}
    step["program_config"] = {key: pick.choice(values) for key, values in choices.items() if pick.random() < 0.4}
    a, b = tensors["a"]["data"], tensors["b"]["data"]
    expected = finish(
        pick, tensors, step, (a.swapaxes(-1, -2) if flip_a else a) @ (b.swapaxes(-1, -2) if flip_b else b)
    )
    np.testing.assert_array_equal(run(tmp_path, tensors, [step], "--check", *pick.choice(CHIPS))["y"], expected)


@pytest.mark.parametrize("seed", range(40))
def test_any_conv2d(tmp_path, seed):
    pick = random.Random(seed)
    groups = pick.choice([1, 1, 1, 2, 3, 40])
    channels, filters = (pick.choice([1, 2] if groups == 40 else [1, 3, 16, 24, 32, 33, 64]) for _ in range(2))
    window = [pick.choice([1, 1, 2, 3, 3, 5]) for _ in range(2)]
    keys = {key: [pick.choice([1, 1, 2, 3]) for _ in range(2)] for key in ("stride", "dilation")}
    keys |= {"padding": [pick.randint(0, 3) for _ in range(4)], "groups": groups}
    size = [(taps - 1) * step + pick.choice([1, 5, 14]) for taps, step in zip(window, keys["dilation"], strict=True)]
    tensors = {
        "x": operand(pick, (pick.randint(1, 2), *size, groups * channels)),
        "w": operand(pick, (groups * filters, *window, channels)) | {"memory": "dram"},
    }
    step = {"op": "conv2d", "inputs": ["x", "w"], "output": "y", **keys}
    if pick.random() < 0.3:
        step["program_config"] = {"act_block_h": pick.randint(1, 2)}
    expected = finish(pick, tensors, step, convolve(tensors["x"]["data"], tensors["w"]["data"], **keys))
    chip = pick.choice(CHIPS)
    if chip not in CHIPS[:2]:
        tensors["x"]["memory"] = tensors["y"]["memory"] = "dram"
    np.testing.assert_array_equal(run(tmp_path, tensors, [step], "--check", *chip)["y"], expected)
