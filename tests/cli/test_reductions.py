"""Reductions, softmax and the norms against NumPy."""

import numpy as np
import pytest
from values import BLOCKS, DTYPES, INTEGERS, Batch, cast, random_placement, random_shape, refusal, sample

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

GRIDS = [(0, "8x8"), (1, "3x5"), (2, "7x1")]


def moderate(rng, dtype, shape):
    return sample(rng, dtype, shape) if dtype in BLOCKS else cast(np.asarray(rng.standard_normal(shape) * 3), dtype)


def log_softmax(x, dim):
    shifted = x.astype(np.float64) - x.max(dim, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(dim, keepdims=True))


def normalised(x, centres, epsilon=1e-5):
    x = x.astype(np.float64)
    x = x - x.mean(-1, keepdims=True) if centres else x
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon)


@pytest.mark.parametrize(("seed", "grid"), GRIDS)
def test_reductions_over_any_dims(tmp_path, seed, grid):
    rng, batch = np.random.default_rng(seed), Batch()
    for dtype in DTYPES * 3:
        shape = random_shape(rng, rng.integers(1, 6))
        dims = tuple(dim for dim in range(-len(shape), 0) if rng.random() < 0.5) or (0,)
        keep = bool(rng.random() < 0.5)
        x = sample(rng, dtype, shape) if dtype in INTEGERS else moderate(rng, dtype, shape)
        name, wide = batch.tensor(x, dtype, **random_placement(rng, dtype)), x.astype(np.float64)
        keys, axes = {"dims": dims, "keep_dim": keep}, {"axis": dims, "keepdims": keep}
        for op in ["max", "min", "any", "all"]:
            batch.op(op, [name], dtype, getattr(x, op)(**axes), placement=random_placement(rng, dtype), **keys)
        batch.op("mean", [name], "f32", wide.mean(**axes), slack=2e-6 * np.abs(wide).mean(**axes), **keys)
        if dtype in INTEGERS:
            batch.op("sum", [name], "i32", x.sum(dtype=np.int64, **axes), **keys)
            batch.op("prod", [name], "i32", x.prod(dtype=np.int64, **axes), **keys)
        else:
            batch.op("sum", [name], dtype, wide.sum(**axes), ulps=0.501, slack=2e-6 * np.abs(wide).sum(**axes), **keys)
    batch.check(tmp_path, "--set", f"compute_grid={grid}")


def test_special_values_reach_only_their_own_results(tmp_path):
    rng, batch = np.random.default_rng(3), Batch()
    x = rng.uniform(-2, -0.5, (40, 45)).astype(np.float32)
    x[1, 44], x[2, 3], x[2, 40], x[39, 7], x[5] = np.nan, np.inf, -np.inf, np.inf, -np.inf
    name, wide = batch.tensor(x, "f32"), x.astype(np.float64)
    for dim in (0, 1):
        for op in ["sum", "mean", "prod", "max", "min"]:
            batch.op(op, [name], "f32", getattr(wide, op)(dim), ulps=20, dims=[dim])
        batch.op("argmax", [name], "i32", x.argmax(dim), dim=dim)
        batch.op("cumsum", [name], "f32", wide.cumsum(dim), ulps=20, dim=dim)
        batch.op("softmax", [name], "f32", np.exp(log_softmax(x, dim)), ulps=20, dim=dim)
    batch.op("layer_norm", [name], "f32", normalised(x, True), slack=1e-5)
    batch.check(tmp_path)


def test_a_large_tensor_is_reduced_by_many_cores(tmp_path):
    rng, batch = np.random.default_rng(4), Batch()
    x = rng.integers(-1000, 1000, (3, 700, 500)).astype(np.int32)
    name = batch.tensor(x, "i32")
    batch.op("sum", [name], "i32", x.sum())
    batch.op("mean", [name], "f32", x.mean(), slack=1e-5)
    batch.op("all", [name], "bool", x.all())
    assert all(step["cores"] == 64 for step in batch.check(tmp_path).steps)


@pytest.mark.parametrize(("seed", "grid"), GRIDS)
def test_argmax_and_scans_along_any_dim(tmp_path, seed, grid):
    rng, batch = np.random.default_rng(seed), Batch()
    for dtype in DTYPES * 2:
        shape = random_shape(rng, rng.integers(1, 5))
        dim = int(rng.integers(-len(shape), len(shape)))
        x = sample(rng, dtype, shape)
        name = batch.tensor(x, dtype, **random_placement(rng, dtype))
        batch.op("argmax", [name], "i32", x.argmax(dim), dim=dim)
        batch.op("argmax", [name], "u32", x.argmax(keepdims=True), keep_dim=True)
        if dtype in INTEGERS:
            batch.op("cumsum", [name], "i32", x.cumsum(dim, np.int64), dim=dim)
            batch.op("cumprod", [name], "i32", x.cumprod(dim, np.int64), dim=dim)
        else:
            slack = 2e-6 * np.abs(x).cumsum(dim, np.float64)
            batch.op("cumsum", [name], dtype, x.cumsum(dim, np.float64), ulps=0.501, slack=slack, dim=dim)
    batch.check(tmp_path, "--set", f"compute_grid={grid}")


@pytest.mark.parametrize(("seed", "grid"), GRIDS)
def test_softmax_and_norms(tmp_path, seed, grid):
    rng, batch = np.random.default_rng(seed), Batch()
    for dtype in ["bf16", "f32", "f16", "bfp8"] * 4:
        shape = random_shape(rng, rng.integers(1, 5))
        dim = int(rng.integers(0, len(shape)))
        x = moderate(rng, dtype, shape)
        name = batch.tensor(x, dtype, **random_placement(rng, dtype))
        near = {"ulps": 0.501, "slack": 1e-5, "placement": random_placement(rng, dtype)}
        batch.op("softmax", [name], dtype, np.exp(log_softmax(x, dim)), dim=dim, **near | {"slack": 5e-7})
        batch.op("log_softmax", [name], dtype, log_softmax(x, dim), dim=dim, **near | {"slack": 2e-5})

        weight, bias = (moderate(rng, "bf16", shape[-1]) for _ in range(2))
        names = [name, batch.tensor(weight, "bf16"), batch.tensor(bias.reshape(-1, 1), "f32")]
        batch.op("layer_norm", names, dtype, normalised(x, True, 0.5) * weight + bias, epsilon=0.5, **near)
        batch.op("rms_norm", names[:2], dtype, normalised(x, False) * weight, **near)

        parameters = [rng.uniform(0.5, 2, shape[dim]).astype(np.float32) for _ in range(4)]
        scale, offset, mean, variance = (
            p.astype(np.float64).reshape(-1, *[1] * (len(shape) - 1 - dim)) for p in parameters
        )
        names = [name, *(batch.tensor(p, "f32") for p in parameters)]
        batch.op(
            "batch_norm",
            names,
            dtype,
            (x - mean) / np.sqrt(variance + 1e-5) * scale + offset,
            dim=dim,
            **near | {"slack": 5e-5},
        )
    batch.check(tmp_path, "--set", f"compute_grid={grid}")


def test_64_bit_reductions_keep_every_bit(tmp_path):
    rng, batch = np.random.default_rng(6), Batch()
    whole, real = rng.integers(-(2**62), 2**62, (3, 7, 37)), rng.uniform(0.5, 1.5, (3, 7, 37))
    small = rng.integers(0, 2**31, whole.shape).astype(np.int32)
    wholes, reals, smalls = batch.tensor(whole, "i64"), batch.tensor(real, "f64"), batch.tensor(small, "i32")
    for dims in [(2,), (0, 1)]:
        for op in ["sum", "prod", "max", "min"]:
            batch.op(op, [wholes], "i64", getattr(whole, op)(dims), dims=dims)
            batch.op(op, [smalls], "i64", getattr(small.astype(np.int64), op)(dims), dims=dims)
        for op in ["sum", "mean", "prod", "max", "all"]:
            batch.op(op, [reals], "f64", getattr(real, op)(dims), ulps=16, dims=dims)
        batch.op("cumsum", [wholes], "i64", whole.cumsum(dims[-1]), dim=dims[-1])
        batch.op("cumprod", [reals], "f64", real.cumprod(dims[-1]), ulps=16, dim=dims[-1])
        batch.op("argmax", [smalls], "i64", small.argmax(dims[-1]), dim=dims[-1])
    batch.check(tmp_path)


def test_rows_wider_than_l1(tmp_path):
    rng, batch = np.random.default_rng(5), Batch()
    x, weight = moderate(rng, "f32", (3, 15001)) + 100, moderate(rng, "f32", 15001)
    names = [batch.tensor(x, "f32"), batch.tensor(weight, "f32")]
    batch.op("softmax", names[:1], "f32", np.exp(log_softmax(x, -1)), ulps=32)
    batch.op("layer_norm", names, "f32", normalised(x, True) * weight, slack=2e-4)
    assert all(len(step["launches"]) == 1 for step in batch.check(tmp_path).steps)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"op": "sum", "inputs": ["x"], "dims": [3]}, "'dims' names dimension 3 of a tensor that has 3; use -3 to 2"),
        ({"op": "sum", "inputs": ["x"], "dims": [2, -1]}, "dimension 2 twice"),
        ({"op": "argmax", "inputs": ["x"], "dims": [0, 1]}, "argmax takes one dimension"),
        ({"op": "cumsum", "inputs": ["x"]}, "'dim' is missing"),
        ({"op": "layer_norm", "inputs": ["x", "x"]}, "must hold 6 values"),
        ({"op": "rms_norm", "inputs": ["x"], "epsilon": -1}, "must not be negative"),
    ],
)
def test_refusals_say_why(tmp_path, step, message):
    assert message in refusal(tmp_path, {"x": {"shape": [2, 4, 6], "dtype": "f32"}}, step, 2)
