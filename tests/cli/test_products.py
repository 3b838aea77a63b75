"""matmul and conv2d against NumPy.

Small whole numbers make every step of the matrix unit exact, so any blocking must give NumPy's result to the bit.
"""

import json
import random

import numpy as np
import pytest
from harness import run, tilesim, to_bf16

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


def matmul(tmp_path, a, b, *args, y=None, status=0, **keys):
    tensors = {"a": a, "b": b} | ({"y": y} if y else {})
    return run(tmp_path, tensors, [{"op": "matmul", "inputs": ["a", "b"], "output": "y", **keys}], *args, status=status)


def seeded(*shape, dtype="bf16"):
    return {"shape": shape, "dtype": dtype}


def normal(seed, *shape):
    return {"dtype": "bf16", "data": to_bf16(np.random.default_rng(seed).normal(size=shape))}


@pytest.mark.parametrize("layout", ["tile", "row_major"])
def test_conv2d_in_slices(tmp_path, layout):
    pick = random.Random(1)
    x, w = whole_numbers(pick, (1, 64, 64, 64)), whole_numbers(pick, (32, 3, 3, 64))
    tensors = {"x": {"dtype": "f32", "data": x}, "w": {"dtype": "bf16", "data": w}}
    tensors["y"] = {"dtype": "f32", "layout": layout, "memory": "l1_height_sharded"}
    step = {"op": "conv2d", "inputs": ["x", "w"], "output": "y", "padding": 1}
    result = run(tmp_path, tensors, [step], "--check", "--set", "compute_grid=2x1", "--set", "l1.bytes=800000")
    assert [launch["name"] for launch in result.steps[0]["launches"]].count("halo") > 1
    np.testing.assert_array_equal(result["y"], convolve(x, w, padding=(1, 1, 1, 1)))


@pytest.mark.parametrize(
    ("image", "filters", "keys"),
    [
        ((1, 1, 3000, 1), (5, 1, 701, 1), {"stride": (1, 100), "padding": (0, 0, 300, 2)}),
        ((2, 70, 3, 320), (7, 61, 2, 320), {"padding": (4, 1, 1, 0)}),
        ((1, 2, 900, 64), (8, 2, 3, 32), {"dilation": (1, 400), "groups": 2}),
        ((1, 9, 9, 2000), (3, 1, 1, 2000), {"stride": (2, 2)}),
    ],
)
def test_conv2d_whose_windows_outgrow_l1(tmp_path, image, filters, keys):
    pick = random.Random(2)
    x, w = whole_numbers(pick, image), whole_numbers(pick, filters)
    tensors = {"x": {"dtype": "f32", "data": x}, "w": {"dtype": "bfp8", "data": w}}
    tensors["bias"] = {"dtype": "f32", "data": whole_numbers(pick, filters[:1])}
    step = {"op": "conv2d", "inputs": list(tensors), "output": "y", "activation": "relu", **keys}
    result = run(tmp_path, tensors, [step], "--set", "compute_grid=1x2", "--set", "l1.bytes=400000")
    assert "add" in [launch["name"] for launch in result.steps[0]["launches"]]
    np.testing.assert_array_equal(result["y"], np.maximum(convolve(x, w, **keys) + tensors["bias"]["data"], 0))


@pytest.mark.parametrize(("left", "right"), [("int8", "int8"), ("uint8", "int8"), ("uint8", "uint8")])
def test_8_bit_integers_are_exact(tmp_path, left, right):
    def full_range(dtype, *shape):
        limits = np.iinfo(dtype)
        return {"dtype": dtype, "data": np.random.default_rng(2).integers(limits.min, limits.max + 1, shape, dtype)}

    a, b = full_range(left, 40, 100), full_range(right, 100, 33)
    result = matmul(tmp_path, a, b, y={"dtype": "i32"}, program_config={"in0_block_w": 1})
    assert result.steps[0]["engine"] == "matrix"
    np.testing.assert_array_equal(result["y"], a["data"].astype(np.int32) @ b["data"])

    tensors = {"x": full_range(left, 1, 9, 9, 5), "w": full_range(right, 7, 3, 3, 5), "y": {"dtype": "i32"}}
    result = run(tmp_path, tensors, [{"op": "conv2d", "inputs": ["x", "w"], "output": "y", "activation": "relu"}])
    np.testing.assert_array_equal(result["y"], np.maximum(convolve(tensors["x"]["data"], tensors["w"]["data"]), 0))


def test_f16_denormals_count(tmp_path):
    a = {"dtype": "f16", "data": np.full((1, 1), 2.0**-20, np.float16)}
    b = {"dtype": "f16", "data": np.full((1, 1), 1024, np.float16)}
    assert matmul(tmp_path, a, b)["y"] == 2.0**-10


@pytest.mark.parametrize(("a", "b"), [((33,), (33, 5)), ((2, 5, 64), (64,)), ((3, 5, 33), (33,)), ((7,), (7,))])
def test_vectors_behave_as_in_numpy(tmp_path, a, b):
    a, b = ({"dtype": "f32", "data": whole_numbers(random.Random(3), shape)} for shape in (a, b))
    np.testing.assert_array_equal(matmul(tmp_path, a, b)["y"], a["data"] @ b["data"])


@pytest.mark.parametrize("bias_shape", [(40,), (33, 1), (33, 40)])
def test_bias_and_activation(tmp_path, bias_shape):
    tensors = {"a": normal(1, 33, 8), "b": normal(2, 8, 40), "bias": normal(3, *bias_shape), "y": {"dtype": "f32"}}
    step = {"op": "matmul", "inputs": ["a", "b", "bias"], "output": "y", "activation": "tanh"}
    expected = np.tanh(tensors["a"]["data"] @ tensors["b"]["data"] + tensors["bias"]["data"])
    np.testing.assert_allclose(run(tmp_path, tensors, [step])["y"], expected, atol=0.01)


def test_padding_stays_out_of_a_block_floats_exponents(tmp_path):
    a, b = ({"dtype": "bf16", "data": whole_numbers(random.Random(4), shape, 1)} for shape in ((5, 7), (7, 33)))
    np.testing.assert_array_equal(matmul(tmp_path, a, b, y={"dtype": "bfp8"})["y"], a["data"] @ b["data"])


def test_partial_sums_lose_nothing_between_k_blocks(tmp_path):
    a, b = normal(1, 32, 1024), normal(2, 1024, 32)
    whole, in_blocks = (
        matmul(tmp_path, a, b, y={"dtype": "f32"}, program_config={"in0_block_w": depth})["y"] for depth in (32, 1)
    )
    np.testing.assert_allclose(in_blocks, whole, atol=2e-4)


@pytest.mark.parametrize("fidelity", ["LoFi", "HiFi2", "HiFi3", "HiFi4"])
@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("lowest", [-1, 0])
def test_the_tolerance_admits_every_setting(tmp_path, fidelity, wide, lowest):
    values = np.random.default_rng(5).uniform(lowest, 1, (2, 64, 2048)).astype(np.float32)
    a, b = {"dtype": "f32", "data": values[0]}, {"dtype": "bf16", "data": values[1].T}
    compute = {"math_fidelity": fidelity, "fp32_dest_acc_en": wide, "packer_l1_acc": False}
    assert matmul(tmp_path, a, b, compute=compute).steps[0]["status"] == "ok"


@pytest.mark.parametrize(
    ("compute", "depth", "dropped"),
    [
        ({}, 1024, 32),
        ({"math_fidelity": "LoFi"}, 4096, 4096),
        ({"math_fidelity": "HiFi4", "fp32_dest_acc_en": False}, 2048, 2048),
    ],
)
def test_one_wrong_tile_fails_verification(tmp_path, compute, depth, dropped):
    """The step leaves out some of one output tile's products, which the expected result has."""
    a, b = normal(1, 64, depth), normal(2, depth, 32)
    faulty = a["data"].copy()
    faulty[32:, :dropped] = 0
    expect = {"op": "matmul", "inputs": ["a", "b"], "compute": compute}
    tensors = {"a": a, "b": b, "faulty": a | {"data": faulty}, "y": {"dtype": "bf16", "expect": expect}}
    step = {"op": "matmul", "output": "y", "compute": compute}
    run(tmp_path, tensors, [step | {"inputs": ["a", "b"]}])
    assert "the first, at [3" in run(tmp_path, tensors, [step | {"inputs": ["faulty", "b"]}], status=1).stderr


def test_wormholes_fault_is_reproduced_and_reported(tmp_path):
    """The first tile leaves -1 - 2^-23 in Dst, and the second adds 1."""
    a, b = np.zeros((1, 64), np.float32), np.ones((64, 1), np.float32)
    a[0, [0, 8, 32]] = -1, -(2.0**-23), 1
    a, b = {"dtype": "f32", "data": a}, {"dtype": "f32", "data": b}
    keys = {"program_config": {"in0_block_w": 2}}
    result = matmul(tmp_path, a, b, **keys)
    assert result["y"] == -16
    assert [finding["rule"] for finding in result.report["findings"]] == ["wormhole-renormalisation"]
    assert matmul(tmp_path, a, b, "--config", "blackhole_p150", **keys)["y"] == -(2.0**-23)


def test_worker_threads_change_no_bit(tmp_path):
    a, b = seeded(512, 512), seeded(512, 512)
    alone = matmul(tmp_path, a, b, "--jobs", "1")
    values = alone["y"]
    shared_out = matmul(tmp_path, a, b, "--jobs", "3")
    np.testing.assert_array_equal(shared_out["y"], values)
    assert shared_out.report["cycles"] == alone.report["cycles"]


def test_a_large_matmul_keeps_the_matrix_units_busy(tmp_path):
    square = seeded(4096, 4096)
    cycles = matmul(tmp_path, square, square, "--timing-only", compute={"math_fidelity": "HiFi4"}).steps[0]["cycles"]
    assert 0.75 <= 128**3 * 4 * 16 / 64 / cycles <= 1


@pytest.mark.parametrize(
    ("keys", "status", "message"),
    [
        ({"program_config": {"out_block_h": 32, "out_block_w": 32, "in0_block_w": 8}}, 1, "blocks of 32x32 tiles"),
        ({"program_config": {"out_subblock_h": 2, "out_subblock_w": 4}}, 1, "takes 8 tiles of Dst, which holds 4"),
        ({"program_config": {"out_block_h": 1, "out_subblock_h": 2}}, 2, "more than out_block_h"),
        ({"program_config": {"in0_block_w": 0}}, 2, "program_config.in0_block_w"),
        ({"program_config": {"mcast": "2dd"}}, 2, "did you mean '2d'"),
        ({"transpose_b": True}, 2, "2048 columns and the second 1024 rows"),
        ({"activation": "gleu"}, 2, "unknown activation"),
    ],
)
def test_matmul_refusals(tmp_path, keys, status, message):
    tensors = {"a": seeded(1024, 2048), "b": seeded(2048, 1024)}
    assert message in refusal(tmp_path, tensors, {"op": "matmul", **keys}, status)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"groups": 3}, "must divide"),
        ({"groups": 2}, "filters have 8 channels"),
        ({"stride": [0, 1]}, "'stride' holds 0"),
        ({"padding": [1, 1, 1]}, "[top, bottom, left, right]"),
        ({"dilation": 4}, "window spans 9x9"),
    ],
)
def test_conv2d_refusals(tmp_path, keys, message):
    assert message in refusal(tmp_path, {"x": seeded(1, 8, 8, 8), "w": seeded(4, 3, 3, 8)}, {"op": "conv2d", **keys}, 2)


def refusal(tmp_path, tensors, step, status):
    path = tmp_path / "program.json"
    path.write_text(json.dumps({"tensors": tensors, "steps": [step | {"inputs": list(tensors), "output": "y"}]}))
    return tilesim("run", path, "--timing-only", status=status).stderr
