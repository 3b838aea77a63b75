"""The ops that run on the RISC-V cores, against NumPy: f64, i64 and products that wrap."""

import numpy as np
import pytest
from harness import run

SPECIALS = [0.0, -0.0, np.inf, -np.inf, np.nan, 0.5, -1.5, 2.5, 5e-324, 1e308, 2.0**52 + 1, 1 + 2.0**-11 + 2.0**-40]
FLOAT_OPS = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "gt": np.greater,
    "le": np.less_equal,
    "ne": np.not_equal,
    "logical_xor": np.logical_xor,
    "abs": np.abs,
    "neg": np.negative,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": np.rint,
    "reciprocal": np.reciprocal,
    "square": np.square,
    "sign": np.sign,
    "logical_not": np.logical_not,
}
INTEGER_OPS = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "remainder": np.remainder,
    "fmod": np.fmod,
    "ge": np.greater_equal,
    "lt": np.less,
    "eq": np.equal,
    "bitwise_xor": np.bitwise_xor,
    "bitwise_not": np.invert,
    "abs": np.abs,
    "neg": np.negative,
    "sign": np.sign,
}


def doubles(rng, shape):
    values = rng.standard_normal(shape) * 10.0 ** rng.integers(-9, 9, shape)
    return np.where(rng.random(shape) < 0.3, rng.choice(SPECIALS, shape), values)


def longs(rng, shape):
    return rng.integers(-(2**63), 2**63, shape) >> rng.integers(0, 63, shape)


@pytest.mark.parametrize(("dtype", "make", "ops"), [("f64", doubles, FLOAT_OPS), ("i64", longs, INTEGER_OPS)])
def test_elementwise_ops_broadcast_and_are_exact(tmp_path, dtype, make, ops):
    rng = np.random.default_rng(1)
    a, b = make(rng, (2, 1, 37, 50)), make(rng, (3, 37, 1))
    steps = [{"op": name, "inputs": ["a", "b"][: op.nin], "output": name} for name, op in ops.items()]
    steps += [
        {"op": "where", "inputs": ["b", "a", "neg"], "output": "where"},
        {"op": "clamp", "inputs": ["a"], "output": "clamp", "min": -3, "max": 2**40},
        {"op": "subtract", "inputs": ["a"], "output": "scalar", "scalar": 2**40 + 1},
    ]
    result = run(tmp_path, {"a": {"data": a, "dtype": dtype}, "b": {"data": b, "dtype": dtype}}, steps)
    assert {step["engine"] for step in result.steps} == {"riscv"}
    with np.errstate(all="ignore"):
        expected = {name: op(*(a, b)[: op.nin]) for name, op in ops.items()}
    expected |= {"where": np.where(b != 0, a, -a), "clamp": np.clip(a, -3, 2**40), "scalar": a - (2**40 + 1)}
    for name, values in expected.items():
        np.testing.assert_array_equal(result[name], values, err_msg=name)


def test_typecasts_round_once_wrap_and_saturate(tmp_path):
    rng = np.random.default_rng(2)
    data = {"f64": doubles(rng, (40, 70)), "i64": longs(rng, (40, 70))}
    targets = {"f16": np.float16, "f32": np.float32, "i8": np.int8, "u16": np.uint16, "i32": np.int32, "bool": np.bool_}
    tensors = {name: {"data": values, "dtype": name} for name, values in data.items()}
    steps = []
    for source in data:
        for target in [*targets, "bf16" if source == "f64" else "bfp8"]:
            tensors |= {f"{source}_{target}": {"dtype": target}, f"{source}_{target}_back": {"dtype": source}}
            steps += [
                {"op": "typecast", "inputs": [source], "output": f"{source}_{target}"},
                {"op": "typecast", "inputs": [f"{source}_{target}"], "output": f"{source}_{target}_back"},
            ]
    result = run(tmp_path, tensors, steps)
    for source, values in data.items():
        for target, kind in targets.items():
            saturates = source == "f64" and np.issubdtype(kind, np.integer)
            with np.errstate(all="ignore"):
                expected = (
                    np.clip(np.nan_to_num(values), np.iinfo(kind).min, np.iinfo(kind).max) if saturates else values
                ).astype(kind)
            np.testing.assert_array_equal(result[f"{source}_{target}"], expected, err_msg=f"{source} to {target}")
            if source == "f64":
                np.testing.assert_array_equal(result[f"f64_{target}_back"], expected.astype(np.float64))


@pytest.mark.parametrize(
    ("left", "right", "keys"),
    [
        ((3, 1, 35, 70), (2, 70, 33), {}),
        ((70, 5), (4, 33, 70), {"transpose_a": True, "transpose_b": True}),
        ((2, 9, 40), (40,), {}),
        ((40,), (2, 40, 9), {}),
    ],
)
def test_integer_matmul_wraps_and_needs_no_data_for_its_cycles(tmp_path, left, right, keys):
    rng = np.random.default_rng(3)
    a, b = (rng.integers(-(2**31), 2**31, shape, np.int32) for shape in (left, right))
    tensors = {"a": {"data": a, "dtype": "i32"}, "b": {"data": b, "dtype": "i32", "memory": "l1"}}
    steps = [{"op": "matmul", "inputs": ["a", "b"], "output": "c", **keys}]
    result = run(tmp_path, tensors, steps, "--check")
    np.testing.assert_array_equal(result["c"], a.T @ b.swapaxes(1, 2) if keys else a @ b)
    timed = run(tmp_path, tensors, steps, "--timing-only").report
    assert timed["cycles"] == result.report["cycles"] and timed["steps_run_with_data"] == []


def test_f64_matmul_has_the_bits_of_one_multiplication_and_addition_for_each_term(tmp_path):
    rng = np.random.default_rng(8)

    def operand(lines):
        """A line for each kind: plain, few bits (ties, cancellation), all ones, far apart, extreme and special."""
        plain = rng.standard_normal([lines, 70])
        kinds = [
            plain,
            np.round(plain),
            np.sign(plain) * (1 + rng.integers(0, 4, plain.shape) * 2.0 ** -rng.choice([26, 27, 52], plain.shape)),
            np.sign(plain) * (2 - rng.integers(1, 3, plain.shape) * 2.0**-52),
            np.ldexp(plain, rng.integers(-40, 40, plain.shape)),
            np.ldexp(plain, rng.integers(-560, 510, [lines, 1])),
            np.where(rng.random(plain.shape) < 0.02, rng.choice([np.inf, np.nan, 5e-324, -0.0], plain.shape), plain),
        ]
        return np.stack([kinds[line % len(kinds)][line] for line in range(lines)])

    a, b = operand(70), operand(70).T.copy()
    expected = np.zeros([70, 70])
    with np.errstate(all="ignore"):
        for k in range(70):
            expected += np.outer(a[:, k], b[k])
    tensors = {"a": {"data": a, "dtype": "f64"}, "b": {"data": b, "dtype": "f64"}}
    result = run(tmp_path, tensors, [{"op": "matmul", "inputs": ["a", "b"], "output": "y"}])
    np.testing.assert_array_equal(result["y"], expected)


def test_f64_conv2d_keeps_double_precision(tmp_path):
    rng = np.random.default_rng(4)
    x, w, bias = rng.standard_normal((2, 7, 6, 6)), rng.standard_normal((4, 3, 2, 3)), rng.standard_normal(4)
    tensors = {name: {"data": data, "dtype": "f64"} for name, data in (("x", x), ("w", w), ("bias", bias))}
    step = {
        "op": "conv2d",
        "inputs": ["x", "w", "bias"],
        "output": "y",
        "padding": [1, 2, 0, 1],
        "stride": [2, 1],
        "groups": 2,
    }
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (1, 2), (0, 1), (0, 0)]), (3, 2), (1, 2))[
        :, ::2
    ]
    sums = np.einsum("nhwgcij,gfijc->nhwgf", windows.reshape(2, 4, 6, 2, 3, 3, 2), w.reshape(2, 2, 3, 2, 3))
    np.testing.assert_allclose(
        run(tmp_path, tensors, [step], "--check")["y"], sums.reshape(2, 4, 6, 4) + bias, rtol=0, atol=1e-13
    )


def test_f64_function_without_a_routine_is_refused_by_name(tmp_path):
    result = run(
        tmp_path, {"x": {"shape": [4], "dtype": "f64"}}, [{"op": "erf", "inputs": ["x"], "output": "y"}], status=3
    )
    assert "erf in f64" in result.report["message"]


@pytest.mark.parametrize(("dtype", "make"), [("f64", lambda rng, shape: rng.uniform(0.5, 1.5, shape)), ("i64", longs)])
def test_reductions_and_scans(tmp_path, dtype, make):
    x = make(np.random.default_rng(5), (3, 5, 37))
    expected = {name: getattr(x, name)((0, 2)) for name in ("sum", "prod", "max", "min", "any")}
    steps = [{"op": name, "inputs": ["x"], "output": name, "dims": [0, 2]} for name in expected]
    steps.append({"op": "cumsum", "inputs": ["x"], "output": "cumsum", "dim": -1})
    result = run(tmp_path, {"x": {"data": x, "dtype": dtype}}, steps)
    for name, values in (expected | {"cumsum": x.cumsum(-1)}).items():
        if dtype == "i64":
            np.testing.assert_array_equal(result[name], values, err_msg=name)
        else:
            np.testing.assert_allclose(result[name], values, rtol=1e-14, err_msg=name)
