"""max_pool2d and avg_pool2d against NumPy, on seeded random windows."""

import numpy as np
import pytest
from harness import run, to_bf16


def window_starts(size, reach, stride, before, after, ceil_mode):
    starts = list(range(-before, size + after - reach + 1, stride))
    if ceil_mode and starts[-1] + reach < size + after and starts[-1] + stride < size:
        starts.append(starts[-1] + stride)
    return starts


def pool(x, op, kernel_size, stride, padding, dilation, ceil_mode, count_include_pad=True):
    def taps(axis):
        """For each window, the taps inside the image and the number that an average counts."""
        size, after = x.shape[1 + axis], padding[2 * axis + 1]
        offsets = np.arange(kernel_size[axis]) * dilation[axis]
        for start in window_starts(size, offsets[-1] + 1, stride[axis], padding[2 * axis], after, ceil_mode):
            at = start + offsets
            inside = at[(at >= 0) & (at < size)]
            yield inside, (at < size + after).sum() if count_include_pad else len(inside)

    def fold(rows, columns):
        seen = x[:, rows[0]][:, :, columns[0]].astype(np.float64)
        return seen.max((1, 2)) if op == "max_pool2d" else seen.sum((1, 2)) / (rows[1] * columns[1])

    return np.array([[fold(rows, columns) for columns in taps(1)] for rows in taps(0)]).transpose(2, 0, 1, 3)


@pytest.mark.parametrize("seed", range(16))
def test_random_windows_match_numpy(tmp_path, seed):
    rng = np.random.default_rng(seed)
    op = ["max_pool2d", "avg_pool2d"][seed % 2]
    dtype = rng.choice(["bf16", "bf16", "f32", "i8" if op == "max_pool2d" else "f16"])
    kernel = rng.integers(1, 5, 2)
    keys = {
        "kernel_size": kernel.tolist(),
        "stride": rng.integers(1, 4, 2).tolist(),
        "padding": rng.integers(0, np.repeat(kernel, 2) // 2 + 1).tolist(),
        "dilation": rng.integers(1, 3, 2).tolist(),
        "ceil_mode": bool(rng.integers(2)),
    }
    if op == "avg_pool2d":
        keys["count_include_pad"] = bool(rng.integers(2))
    shape = [2, *rng.integers(7, 15, 2), rng.choice([1, 3, 40, 96, 1100])]
    x = to_bf16(rng.integers(-120, 20, shape) / (1 if dtype == "i8" else 8))
    tensors = {"x": {"data": x, "dtype": dtype, "layout": rng.choice(["tile", "row_major"])}}
    result = run(tmp_path, tensors, [{"op": op, "inputs": ["x"], "output": "y", **keys}], "--check")
    rounding = 0 if op == "max_pool2d" else {"bf16": 2**-8, "f16": 2**-11, "f32": 2**-22}[dtype]
    np.testing.assert_allclose(result["y"], pool(x, op, **keys), rtol=rounding)


def test_flattened_images_give_a_flattened_result(tmp_path):
    x = to_bf16(np.random.default_rng(0).standard_normal([2, 6, 10, 8]))
    keys = {"kernel_size": [2, 2], "batch_size": 2, "input_height": 6, "input_width": 10}
    tensors = {"x": {"data": x.reshape(1, 1, 120, 8), "dtype": "bf16"}}
    result = run(tmp_path, tensors, [{"op": "max_pool2d", "inputs": ["x"], "output": "y", **keys}])
    assert np.array_equal(result["y"], x.reshape(2, 3, 2, 5, 2, 8).max((2, 4)).reshape(1, 1, 30, 8))


def test_a_window_larger_than_the_image_is_refused(tmp_path):
    step = {"op": "max_pool2d", "inputs": ["x"], "output": "y", "kernel_size": [5, 2]}
    result = run(tmp_path, {"x": {"shape": [1, 4, 4, 8], "dtype": "bf16"}}, [step], status=2)
    assert "window spans 5x2" in str(result.report)
