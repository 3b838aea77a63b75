"""Element-wise ops against NumPy."""

import math

import numpy as np
import pytest
from harness import run, to_bf16
from values import BLOCKS, DTYPES, INTEGERS, SPECIALS, Batch, cast, random_placement, random_shape, refusal, sample

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

COMPARES = {
    "gt": np.greater,
    "ge": np.greater_equal,
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


FUNCTIONS = {
    **{
        name: getattr(np, name)
        for name in "abs sign square floor ceil trunc signbit isnan isinf isposinf isneginf".split()
    },
    **{name: getattr(np, name) for name in "isfinite reciprocal sqrt cbrt exp exp2 expm1 log log1p log2 log10".split()},
    **{name: getattr(np, name) for name in "sin cos tan sinh cosh tanh".split()},
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "neg": np.negative,
    "round": np.rint,
    "erf": erf,
    "erfc": erfc,
    "frac": lambda x: x - np.trunc(x),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "logit": lambda x: np.log(x / (1 - x)),
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "sigmoid": sigmoid,
    "silu": lambda x: np.maximum(x, -1e4) * sigmoid(x),
    "gelu": lambda x: np.maximum(x, -1e4) * erfc(-x / math.sqrt(2)) / 2,
    "gelu_tanh": lambda x: np.maximum(x, -1e4) * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)),
    "mish": lambda x: np.maximum(x, -1e4) * np.tanh(np.logaddexp(0, x)),
    "hardsigmoid": lambda x: np.clip(x + 3, 0, 6) / 6,
    "hardswish": lambda x: np.maximum(x, -3) * np.clip(x + 3, 0, 6) / 6,
    "leaky_relu": lambda x: np.where(x < 0, x * np.float32(0.01), x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "heaviside": lambda x: np.heaviside(x, 0),
    "softplus": lambda x: np.where(x > 20, x, np.logaddexp(0, x)),
}


def real(values):
    return values.astype(np.float64)


def test_typecast_between_every_pair(tmp_path):
    rng, batch = np.random.default_rng(1), Batch()
    for source in DTYPES:
        finite, special = (sample(rng, source, (2, 33, 37), specials) for specials in (False, True))
        names = [batch.tensor(values, source) for values in (finite, special)]
        for target in DTYPES:
            batch.op("typecast", [names[target not in BLOCKS]], target, finite if target in BLOCKS else special)
    batch.check(tmp_path)


def test_typecast_rounds_an_integer_to_bf16_once(tmp_path):
    tensors = {
        "x": {"data": np.array([0x40400001, 0x40400000, -0x40C00000], np.int32), "dtype": "i32"},
        "y": {"dtype": "bf16"},
    }
    result = run(tmp_path, tensors, [{"op": "typecast", "inputs": ["x"], "output": "y"}])
    assert result["y"].tolist() == [0x40800000, 0x40000000, -0x41000000]


def test_compares_between_every_pair(tmp_path):
    rng, batch = np.random.default_rng(2), Batch()
    for left in DTYPES:
        a = sample(rng, left, (35, 40), specials=True)
        first = batch.tensor(a, left)
        for right in DTYPES:
            b = sample(rng, right, a.shape, specials=True)
            if right not in BLOCKS:
                b = np.where(rng.random(a.shape) < 0.4, cast(a, right), b)
                b = np.where(np.abs(real(b)) < 2.0**-126, b.dtype.type(0), b) if right == "bf16" else b
            second = batch.tensor(b, right)
            for op in COMPARES if left == right else rng.choice(list(COMPARES), 1):
                batch.op(op, [first, second], rng.choice(DTYPES), COMPARES[op](real(a), real(b)))
    batch.check(tmp_path)


def test_compares_with_scalars_and_zero(tmp_path):
    rng, batch = np.random.default_rng(3), Batch()
    for dtype in DTYPES:
        x = sample(rng, dtype, (33, 33), specials=True)
        name = batch.tensor(x, dtype)
        for op, test in COMPARES.items():
            batch.op(op + "z", [name], rng.choice(DTYPES), test(real(x), 0))
            for scalar in [1, -2.5, 300, -1, 2**31 - 1, 2**31 - 1.5, 2**32 - 1, -(2**40)]:
                held = scalar if dtype in INTEGERS else float(np.float32(scalar))
                batch.op(op, [name], rng.choice(["bf16", "bool"]), test(real(x), held), scalar=scalar)
    batch.check(tmp_path)


@pytest.mark.parametrize("dtype", ["f32", "bf16", "f16"])
def test_functions_stay_within_an_ulp(tmp_path, dtype):
    rng, batch = np.random.default_rng(4), Batch()
    moderate = cast(rng.standard_normal(2000) * rng.choice([0.3, 3, 30], 2000), dtype)
    x = np.concatenate([moderate, sample(rng, dtype, 500, specials=True)]).reshape(50, 50)
    name = batch.tensor(x, dtype)
    for op, function in FUNCTIONS.items():
        batch.op(op, [name], dtype, function(real(x)), ulps=1 if dtype == "f32" else 0.501)
    batch.op("leaky_relu", [name], dtype, np.where(x < 0, real(x) / 4, x), ulps=0.501, negative_slope=0.25)
    batch.op("clamp", [name], dtype, np.clip(x, -0.5, 3), min=-0.5, max=3)
    batch.op("pow", [name], dtype, real(x) ** 3, ulps=1, scalar=3)
    batch.check(tmp_path)


@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_float_arithmetic_is_ieee(tmp_path, dtype):
    rng, batch = np.random.default_rng(5), Batch()
    a, b = (sample(rng, dtype, (64, 65), specials=True) for _ in range(2))
    names = [batch.tensor(a, dtype), batch.tensor(b, dtype)]
    for op in ["add", "subtract", "multiply", "divide", "maximum", "minimum", "fmod", "remainder"]:
        batch.op(op, names, dtype, getattr(np, op)(a, b), compute={"fp32_dest_acc_en": False})
        batch.op(op, names[:1], dtype, getattr(np, op)(a, a.dtype.type(-1.5)), scalar=-1.5)
    batch.op("pow", names, dtype, real(a) ** real(b), ulps=1)
    batch.op("atan2", names, dtype, np.arctan2(real(a), real(b)), ulps=1)
    assert {step["engine"] for step in batch.check(tmp_path).steps} == {"vector"}


def test_integer_arithmetic_wraps(tmp_path):
    rng, batch = np.random.default_rng(6), Batch()
    for dtype in INTEGERS:
        a, b = (sample(rng, dtype, (33, 40)) for _ in range(2))
        names = [batch.tensor(a, dtype), batch.tensor(b, dtype)]
        x, y = a.astype(np.int64), b.astype(np.int64)
        for op in [
            "add",
            "subtract",
            "multiply",
            "maximum",
            "minimum",
            "fmod",
            "remainder",
            "bitwise_and",
            "bitwise_or",
            "bitwise_xor",
        ]:
            batch.op(op, names, dtype, getattr(np, op)(x, y))
            batch.op(op, names[:1], dtype, getattr(np, op)(x, 77), scalar=77)
        for op in ["abs", "neg", "sign", "square", "relu", "floor"]:
            batch.op(op, names[:1], dtype, FUNCTIONS[op](x).astype(np.int64))
        batch.op("bitwise_not", names[:1], dtype, ~a)
        batch.op("pow", names[:1], dtype, x**3, scalar=3)
        batch.op("clamp", names[:1], dtype, np.clip(x, -5, 2**24 + 1), min=-5, max=2**24 + 1)
        batch.op("bitwise_left_shift", names[:1], dtype, x << 5, scalar=5)
        batch.op("bitwise_right_shift", names[:1], dtype, x >> 5, scalar=5)
        batch.op("logical_right_shift", names[:1], dtype, (x & (256**a.itemsize - 1)) >> 5, scalar=5)
        batch.op("multiply", names[:1], "f32", a.astype(np.float32) / 2, scalar=0.5)
        if dtype in ("i32", "u32"):
            batch.op("divide", names, dtype, x / y)
    batch.check(tmp_path)


def test_where_and_logic_take_any_condition(tmp_path):
    rng, batch = np.random.default_rng(7), Batch()
    plain = [dtype for dtype in DTYPES if dtype not in BLOCKS]
    for dtype in DTYPES:
        condition = sample(rng, dtype, (2, 1, 40), specials=True)
        name = batch.tensor(condition, dtype)
        batch.op("logical_not", [name], "bool", condition == 0)
        for _ in range(4):
            yes, no, out = rng.choice(plain, 3)
            a, b = sample(rng, yes, (33, 1), specials=True), sample(rng, no, (2, 33, 40), specials=True)
            branches = [batch.tensor(a, yes), batch.tensor(b, no)]
            batch.op("where", [name, *branches], out, np.where(condition != 0, cast(a, out), cast(b, out)))
            op = rng.choice(["logical_and", "logical_or", "logical_xor"])
            batch.op(op, [name, branches[0]], out, getattr(np, op)(condition, a))
    batch.check(tmp_path)


@pytest.mark.parametrize(("seed", "grid"), [(0, "8x8"), (1, "3x5"), (2, "1x1"), (3, "7x2")])
def test_broadcasts_in_any_memory(tmp_path, seed, grid):
    rng, batch = np.random.default_rng(seed), Batch()
    for _ in range(40):
        full = random_shape(rng, rng.integers(0, 6))
        op, dtype = (
            rng.choice(["add", "subtract", "multiply", "maximum", "gt"]),
            rng.choice(["bf16", "f32", "i32", "bfp8", "i8"]),
        )
        shapes = [
            tuple(1 if rng.random() < 0.25 else size for size in full[rng.choice([0, 0, 1, 3]) :]) for _ in range(2)
        ]
        # Small whole numbers, whose results even the matrix unit gives exactly.
        a, b = (np.asarray(rng.integers(-11, 12, shape)) for shape in shapes)
        placements = [random_placement(rng, dtype) if grid != "1x1" else {} for _ in range(3)]
        if rng.random() < 0.4:
            placements = placements[:1] * 3
        names = [batch.tensor(x, dtype, **placement) for x, placement in zip((a, b), placements[:2], strict=True)]
        function = COMPARES.get(op) or getattr(np, op)
        batch.op(op, names, dtype, function(a, b), placement=placements[2], slack=1e-9)
    batch.check(tmp_path, "--set", f"compute_grid={grid}")


def test_bf16_arithmetic_runs_on_the_matrix_unit(tmp_path):
    rng, batch = np.random.default_rng(8), Batch()
    a, b = (to_bf16(rng.standard_normal((200, 200))) for _ in range(2))
    names = [batch.tensor(a, "bf16"), batch.tensor(b, "bf16")]
    batch.op("add", names, "bf16", real(a) + b, ulps=0.7)
    batch.op("subtract", names, "bf16", real(a) - b, ulps=0.7)
    batch.op("multiply", names, "bf16", real(a) * b, ulps=0.501)
    for fidelity, lost in [("LoFi", 0.08), ("HiFi2", 0.025), ("HiFi3", 0.015), ("HiFi4", 0.015)]:
        for wide in (False, True):
            compute = {"math_fidelity": fidelity, "fp32_dest_acc_en": wide}
            batch.op("multiply", names, "bf16", real(a) * b, slack=lost * np.abs(a * b), compute=compute)
    assert {step["engine"] for step in batch.check(tmp_path).steps} == {"matrix"}


@pytest.mark.parametrize("memory", ["l1_height_sharded", "l1_width_sharded", "l1_block_sharded"])
def test_equal_shards_need_no_noc(tmp_path, memory):
    rng, batch = np.random.default_rng(9), Batch()
    shards = {"memory": memory, "shard_cores": 6}
    x = sample(rng, "bfp8", (210, 210))
    name = batch.tensor(x, "bfp8", **shards)
    batch.op("neg", [name], "bfp8", -x, placement=shards)
    batch.op("add", [name, name], "bfp8", 2 * x, placement=shards)
    usual = batch.check(tmp_path)
    assert np.array_equal(usual["y0"], -x)
    assert batch.check(tmp_path, "--set", "noc.hop_cycles=100").report["cycles"] == usual.report["cycles"]


def test_a_broadcast_operand_is_read_once_a_core(tmp_path):
    def cycles(shape):
        tensors = {"x": {"shape": [4096, 96], "dtype": "bf16", "memory": "l1_height_sharded", "shard_cores": 2}}
        tensors |= {"y": {"shape": shape, "dtype": "bf16"}, "z": {"memory": "l1_height_sharded", "shard_cores": 2}}
        return run(tmp_path, tensors, [{"op": "add", "inputs": ["x", "y"], "output": "z"}]).steps[0]["cycles"]

    assert max(cycles([96]), cycles([1])) < cycles([4096, 96]) / 2


def test_special_values_of_bf16_follow_the_hardware(tmp_path):
    x = to_bf16(SPECIALS[:6])
    tensors = {"x": {"data": x, "dtype": "bf16"}, "wide": {"dtype": "f32"}}
    steps = [{"op": "typecast", "inputs": ["x"], "output": "wide"}, {"op": "neg", "inputs": ["x"], "output": "negated"}]
    steps.append({"op": "nez", "inputs": ["x"], "output": "truth"})
    result = run(tmp_path, tensors, steps)
    assert result["wide"].tobytes() == x.tobytes()
    assert result["negated"].tobytes() == np.array([0, 0, -np.inf, np.inf, np.inf, 0], np.float32).tobytes()
    assert result["truth"].tolist() == [0, 0, 1, 1, 1, 0]


@pytest.mark.parametrize(
    ("step", "status", "message"),
    [
        ({"op": "add", "inputs": ["f", "odd"]}, 2, "shapes 4x6 and 5 do not broadcast"),
        ({"op": "add", "inputs": ["f"]}, 2, "one input and a 'scalar'"),
        ({"op": "gt", "inputs": ["f", "f"], "scalar": 1}, 2, "one input and a 'scalar'"),
        ({"op": "gt", "inputs": ["f"], "scalar": "one"}, 2, "'scalar' must be a number"),
        ({"op": "clamp", "inputs": ["f"]}, 2, "'min' or 'max'"),
        ({"op": "elu", "inputs": ["f"], "alfa": 2}, 2, "did you mean 'alpha'"),
        ({"op": "bitwise_and", "inputs": ["f", "i"]}, 2, "takes integers"),
        ({"op": "maximum", "inputs": ["u", "i"]}, 3, "typecast one of them"),
    ],
)
def test_refusals_say_why(tmp_path, step, status, message):
    tensors = {name: {"shape": [4, 6], "dtype": dtype} for name, dtype in [("f", "f32"), ("i", "i32"), ("u", "u32")]}
    tensors["odd"] = {"shape": [5], "dtype": "f32"}
    assert message in refusal(tmp_path, tensors, step, status)
