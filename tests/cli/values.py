"""Test values of each dtype, and NumPy's account of casts and rounding errors."""

import json

import numpy as np
from harness import run, tilesim, to_bf16

INTEGERS = {
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "u8": np.uint8,
    "u16": np.uint16,
    "u32": np.uint32,
    "bool": np.bool_,
}
FLOATS = ["bf16", "f16", "f32"]
BLOCKS = {"bfp8": 7, "bfp4": 3}  # bits of magnitude
DTYPES = [*FLOATS, *BLOCKS, *INTEGERS]
PRECISION = {"bf16": 8, "f16": 11, "f32": 24, "f64": 53}
SPECIALS = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-40, 1, -1, 0.5, -2.5, 127.5, 255.5, 65520, 2**31, -(2**31), 2**32]


def sample(rng, dtype, shape, specials=False):
    """Values that the dtype holds exactly, of all sizes."""
    if dtype == "bool":
        return rng.random(shape) < 0.5
    if dtype in INTEGERS:
        info = np.iinfo(INTEGERS[dtype])
        values = rng.integers(info.min, info.max + 1, shape) >> rng.integers(0, info.bits, shape)
        edges = rng.choice([info.min, info.max, info.max - 1, 0], shape)
        return np.where(rng.random(shape) < 0.2, edges, values).astype(INTEGERS[dtype])
    if dtype in BLOCKS:
        top = 2 ** BLOCKS[dtype]
        return (rng.integers(1 - top, top, shape) / 2).astype(np.float32)
    values = rng.standard_normal(shape) * 2.0 ** rng.integers(-4, 14 if dtype == "f16" else 34, shape)
    if specials:
        values = np.where(rng.random(shape) < 0.3, rng.choice(SPECIALS, shape), values)
    values = cast(np.asarray(values), dtype)
    # The hardware flushes bf16's denormals.
    return np.where(np.abs(values) < 2.0**-126, np.float32(0), values) if dtype == "bf16" else values


def cast(values, dtype):
    """As typecast defines it, for all but block floats."""
    with np.errstate(all="ignore"):
        if dtype == "bool":
            return values != 0
        if dtype in INTEGERS and values.dtype.kind == "f":
            info = np.iinfo(INTEGERS[dtype])
            values = np.clip(np.trunc(np.nan_to_num(values.astype(np.float64))), info.min, info.max)
        if dtype == "bf16":
            mantissa, exponent = np.frexp(values.astype(np.float64))
            return to_bf16(np.ldexp(np.rint(mantissa * 256), exponent - 8))
        return values.astype(
            {"f16": np.float16, "f32": np.float32, "f64": np.float64, "i64": np.int64, **INTEGERS}[dtype]
        )


def assert_close(got, exact, dtype, ulps=0.0, slack=0.0, label=""):
    """`got` is `exact` cast to the dtype, or else within `ulps` of its steps plus `slack`."""
    exact = np.asarray(exact)
    assert got.shape == exact.shape, label
    with np.errstate(all="ignore"):
        if dtype in BLOCKS:
            rounded, step = exact, block_steps(exact, BLOCKS[dtype])
            ulps = 1
        else:
            rounded = cast(exact, dtype)
            floor = 2.0**-14 if dtype == "f16" else 2.0**-126
            step = 2.0 ** (np.frexp(np.maximum(np.abs(exact.astype(np.float64)), floor))[1] - PRECISION.get(dtype, 0))
        right = got == rounded
        got, exact = got.astype(np.float64), exact.astype(np.float64)
        right = right | (np.isnan(got) & np.isnan(exact)) | (np.abs(got - exact) < ulps * step + slack)
        if dtype == "bf16":
            right |= (np.isnan(exact) & np.isinf(got)) | ((got == 0) & (np.abs(exact) < 2.0**-126))
    assert right.all(), f"{label}: got {got[~right][:4]} for {exact[~right][:4]} at {np.argwhere(~right)[:1]}"


def block_steps(values, bits):
    """One step of the exponent that each value shares with its 15 neighbours, allowing for it to round up."""
    sizes = np.abs(np.atleast_1d(values).astype(np.float64))
    starts = np.arange(0, sizes.shape[-1], 16)
    largest = np.maximum.reduceat(sizes, starts, axis=-1).repeat(16, axis=-1)[..., : sizes.shape[-1]]
    return (2.0 ** (np.frexp(largest * 1.01)[1] - bits) * 1.1).reshape(values.shape)


class Batch:
    """Many ops in one descriptor, each checked against NumPy as well as by the simulator's own verification."""

    def __init__(self):
        self.tensors, self.steps, self.checks = {}, [], []

    def tensor(self, data, dtype, **placement):
        name = f"x{len(self.tensors)}"
        self.tensors[name] = {"data": np.asarray(data), "dtype": dtype, **placement}
        return name

    def op(self, op, inputs, dtype, exact, ulps=0.0, slack=0.0, placement=None, **keys):
        name = f"y{len(self.steps)}"
        self.tensors[name] = {"dtype": dtype, **(placement or {})}
        self.steps.append({"op": op, "inputs": inputs, "output": name, **keys})
        operands = [self.tensors[x] | {"data": self.tensors[x]["data"].shape} for x in inputs]
        self.checks.append((name, exact, dtype, ulps, slack, f"{op} {keys} of {operands} to {self.tensors[name]}"))

    def check(self, folder, *args):
        """Also runs under the kernel rules, and again without data."""
        full = run(folder, self.tensors, self.steps, "--check", *args, status=None)
        assert len(full.steps) == len(self.steps), full.report
        for step, (*_, label) in zip(full.steps, self.checks, strict=True):
            assert step["status"] == "ok" and "verify" in step, f"{label}: {step.get('message')}"
        assert full.report["findings"] == []
        for name, *check in self.checks:
            assert_close(full[name], *check)
        timed = tilesim("run", folder / "program.json", "--json", "--timing-only", *args)
        assert [step["cycles"] for step in json.loads(timed.stdout)["steps"]] == [step["cycles"] for step in full.steps]
        return full


def random_placement(rng, dtype):
    """Any memory and layout, with shards few enough to be uneven."""
    memory = rng.choice(["dram", "l1", "l1_height_sharded", "l1_width_sharded", "l1_block_sharded"])
    placement = {"memory": str(memory)}
    if "sharded" in memory:
        placement |= {"shard_cores": int(rng.integers(1, 7))}
    if dtype not in BLOCKS and rng.random() < 0.15:
        placement["layout"] = "row_major"
    return placement


def random_shape(rng, rank):
    sizes = [1, 2, 31, 32, 33, 70, 100]
    return tuple(int(rng.choice(sizes) if dim >= rank - 2 else rng.integers(1, 4)) for dim in range(rank))


def refusal(folder, tensors, step, status):
    """All that is printed for a descriptor of one step, which must end with the status."""
    path = folder / "refused.json"
    path.write_text(json.dumps({"tensors": tensors, "steps": [step | {"output": "out"}]}))
    done = tilesim("run", path, status=status)
    return done.stdout + done.stderr
