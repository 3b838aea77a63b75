"""Layout ops against NumPy, bit for bit, on seeded random shapes, types, layouts and memories."""

import numpy as np
import pytest
from harness import run

STORED = {"bf16": "u2", "f16": "f2", "f32": "f4", "f64": "f8", "i8": "i1", "u16": "u2", "i32": "i4", "i64": "i8"}
MEMORIES = ["dram", "dram", "l1", "l1_height_sharded", "l1_width_sharded", "l1_block_sharded"]
CASES_PER_OP = 24


def any_bits(rng, shape, dtype):
    """Every pattern is as likely as the next, so NaNs with payloads and denormals turn up."""
    if dtype == "bool":
        return rng.random(shape) < 0.5
    stored = np.dtype(STORED[dtype])
    values = rng.integers(0, 256, [*shape, stored.itemsize], np.uint8).view(stored).reshape(shape)
    return (values.astype(np.uint32) << 16).view(np.float32) if dtype == "bf16" else values


def any_shape(rng):
    rank = rng.choice([1, 2, 2, 3, 3, 4, 4, 6, 8])
    leading = [int(rng.integers(1, 6 if rank < 5 else 3)) for _ in range(rank - 2)]
    sizes = [1, 2, 7, 16, 31, 32, 33, 64, 70, 96, 161]
    return [*leading, *rng.choice(sizes, 2).tolist()][-rank:]


def any_place(rng):
    place = {"layout": "tile" if rng.random() < 0.6 else "row_major", "memory": rng.choice(MEMORIES)}
    if place["layout"] == "row_major" and "sharded" not in place["memory"] and rng.random() < 0.2:
        place["page_size"] = int(rng.choice([24, 256, 4096]))
    return place


# Each gives the op's keys, the shapes of any further inputs, and NumPy's version of it.
def concat(rng, shape):
    dim = int(rng.integers(-len(shape), len(shape)))
    others = [list(shape) for _ in range(rng.integers(0, 4))]
    for other in others:
        other[dim] = int(rng.choice([1, 3, shape[dim], 32]))
    return {"dim": dim}, others, lambda *parts: np.concatenate(parts, dim)


def pad(rng, shape):
    amounts = [[0, 0, 1] if i < len(shape) - 2 else [0, 0, 3, 16, 32, 45] for i in range(len(shape))]
    padding = [rng.choice(choices, 2).tolist() for choices in amounts]
    return {"padding": padding, "value": 1}, [], lambda x: np.pad(x, padding, constant_values=1)


def reshape(rng, shape):
    rest, target = int(np.prod(shape)), []
    for _ in range(rng.integers(0, 4)):
        target.append(int(rng.choice([size for size in range(1, min(rest, 400) + 1) if rest % size == 0])))
        rest //= target[-1]
    target = rng.permutation([*target, -1]).tolist()
    return {"shape": target}, [], lambda x: x.reshape(target)


def reverse(rng, shape):
    dims = [dim for dim in range(len(shape)) if rng.random() < 0.5]
    return {"dims": dims}, [], lambda x: np.flip(x, dims)


def slice_(rng, shape):
    begins = [int(rng.choice([0, rng.integers(size), (size - 1) // 32 * 32])) for size in shape]
    ends = [int(rng.choice([size, rng.integers(begin, size) + 1])) for begin, size in zip(begins, shape, strict=True)]
    steps = rng.choice([1, 1, 1, 2, 3, 40], len(shape)).tolist()
    return {"begins": begins, "ends": ends, "step": steps}, [], lambda x: x[tuple(map(slice, begins, ends, steps))]


def repeat(rng, shape):
    repeats = [
        int(rng.choice([1, 1, 2, 35 if size < 3 and i >= len(shape) - 2 else 2])) for i, size in enumerate(shape)
    ]
    return {"repeats": repeats}, [], lambda x: np.tile(x, repeats)


def broadcast_to(rng, shape):
    grown = [int(rng.choice([2, 37 if i >= len(shape) - 2 else 2])) for i in range(len(shape))]
    target = [2] * (len(shape) < 8) + [size if size > 1 else other for size, other in zip(shape, grown, strict=True)]
    return {"shape": target}, [], lambda x: np.broadcast_to(x, target)


def permute(rng, shape):
    order = rng.permutation(len(shape)).tolist() if len(shape) < 6 else [*range(len(shape) - 3), -1, -3, -2]
    return {"permutation": order}, [], lambda x: x.transpose(order)


def transpose(rng, shape):
    first, second = rng.integers(-min(len(shape), 4), 0, 2).tolist()
    return {"dim0": first, "dim1": second}, [], lambda x: x.swapaxes(first, second)


def to_layout(rng, shape):
    return {}, [], lambda x: x


def same_bits(got, expected):
    return got.shape == expected.shape and got.tobytes() == np.ascontiguousarray(expected).tobytes()


def run_one(folder, op, arrays, *args, dtype="bf16", status=0, **keys):
    tensors = {f"x{i}": {"data": array, "dtype": dtype} for i, array in enumerate(arrays)}
    step = {"op": op, "inputs": list(tensors), "output": "y", **keys}
    return run(folder, tensors, [step], *args, status=status)


@pytest.mark.parametrize(
    "draw", [concat, pad, reshape, reverse, slice_, repeat, broadcast_to, permute, transpose, to_layout]
)
@pytest.mark.parametrize("chip", [[], ["--config", "blackhole_p150", "--set", "compute_grid=4x3"]], ids=["wh", "bh"])
def test_random_cases_match_numpy(tmp_path, draw, chip):
    rng = np.random.default_rng(list(f"{draw.__name__}{chip}".encode()))
    for _ in range(CASES_PER_OP // (1 + bool(chip))):
        shape, dtype = any_shape(rng), rng.choice([*STORED, "bf16", "bool"])
        keys, others, with_numpy = draw(rng, shape)
        arrays = [any_bits(rng, each, dtype) for each in [shape, *others]]
        expected = with_numpy(*arrays)
        tensors = {f"x{i}": {"data": array, "dtype": dtype, **any_place(rng)} for i, array in enumerate(arrays)}
        step = {"op": draw.__name__.rstrip("_"), "inputs": list(tensors), "output": "y", **keys}
        tensors["y"] = {"dtype": dtype, **any_place(rng)}
        result = run(tmp_path, tensors, [step], "--check", *chip, status=None)
        case = (tmp_path / "program.json").read_text().replace("\n", "").replace(" ", "")
        if result.steps[0]["status"] == "failed" and "does not fit" in result.steps[0]["message"]:
            continue
        assert result.report["status"] == "ok" and not result.report["findings"], (case, result.steps)
        assert same_bits(result["y"], expected), case


@pytest.mark.parametrize(
    ("shape", "op", "keys", "with_numpy"),
    [
        ([2, 70, 45, 200], "permute", {"permutation": [0, 2, 3, 1]}, lambda x: x.transpose(0, 2, 3, 1)),
        ([2, 45, 70, 200], "permute", {"permutation": [0, 3, 1, 2]}, lambda x: x.transpose(0, 3, 1, 2)),
        ([1000, 1100], "reshape", {"shape": [1100, 1000]}, lambda x: x.reshape(1100, 1000)),
        ([2048, 512], "reshape", {"shape": [64, 16384]}, lambda x: x.reshape(64, 16384)),
        ([9, 1001, 1], "reshape", {"shape": [63, 143]}, lambda x: x.reshape(63, 143)),
        ([63, 143], "reshape", {"shape": [9, 1001, 1]}, lambda x: x.reshape(9, 1001, 1)),
        ([3, 3001, 3], "reshape", {"shape": [-1]}, lambda x: x.reshape(-1)),
        ([7, 3000], "reshape", {"shape": [7, 500, 6]}, lambda x: x.reshape(7, 500, 6)),
        ([70, 16000], "reshape", {"shape": [70, 160, 100]}, lambda x: x.reshape(70, 160, 100)),
        (
            [600, 1500],
            "slice",
            {"begins": [599, 1400], "ends": [2, 7], "step": [-1, -3]},
            lambda x: x[599:2:-1, 1400:7:-3],
        ),
    ],
)
def test_tensors_whose_tiles_serve_many_blocks(tmp_path, shape, op, keys, with_numpy):
    x = any_bits(np.random.default_rng(0), shape, "bf16")
    result = run_one(tmp_path, op, [x], "--set", "compute_grid=2x2", **keys)
    assert same_bits(result["y"], with_numpy(x))
    timed = run_one(tmp_path, op, [x], "--set", "compute_grid=2x2", "--timing-only", **keys)
    assert timed.report["cycles"] == result.report["cycles"]


def any_large_case(rng):
    """Large enough for the compute units to move it, and of a shape and an op that they can."""
    shape = [*rng.choice([1, 2, 3], rng.integers(0, 3)).tolist(), *rng.choice([96, 128, 150, 192, 257], 2).tolist()]
    draw = rng.choice([pad, reverse, slice_, reshape, to_layout])
    if draw == slice_:
        cuts = [slice(int(rng.integers(size // 3 + 1)), size - int(rng.integers(size // 3 + 1))) for size in shape]
        cuts = [
            slice(cut.stop - 1, cut.start, -1) if cut.start < cut.stop - 1 and rng.random() < 0.3 else cut
            for cut in cuts
        ]
        keys = {"begins": [c.start for c in cuts], "ends": [c.stop for c in cuts], "step": [c.step or 1 for c in cuts]}
        return shape, "slice", keys, lambda x: x[tuple(cuts)]
    if draw == reshape:
        shape[-2:] = [int(rng.choice([96, 120, 192])), int(rng.choice([64, 192, 384]))]
        target = [-1, int(rng.choice([32, 96, 128, 768]))]
        return shape, "reshape", {"shape": target}, lambda x: x.reshape(target)
    keys, _, with_numpy = draw(rng, shape)
    return shape, draw.__name__, keys, with_numpy


@pytest.mark.parametrize("chip", ["wormhole_n150", "blackhole_p150"])
def test_the_compute_units_move_values_across_tiles_bit_for_bit(tmp_path, chip):
    rng = np.random.default_rng(list(chip.encode()))
    on_compute_units = set()
    for _ in range(40):
        shape, op, keys, with_numpy = any_large_case(rng)
        dtype = rng.choice(["bf16", "bf16", "f32", "i8"])
        x = any_bits(rng, shape, dtype)
        tensors = {"x": {"data": x, "dtype": dtype, **any_place(rng)}, "y": {"dtype": dtype, **any_place(rng)}}
        steps = [{"op": op, "inputs": ["x"], "output": "y", **keys}]
        result = run(tmp_path, tensors, steps, "--check", "--config", chip, "--set", "compute_grid=3x2", status=None)
        case = (tmp_path / "program.json").read_text().replace("\n", "").replace(" ", "")
        if result.steps[0]["status"] == "failed" and "does not fit" in result.steps[0]["message"]:
            continue
        assert result.report["status"] == "ok" and not result.report["findings"], (case, result.steps)
        assert same_bits(result["y"], with_numpy(x)), case
        if result.steps[0].get("units", {}).get("pack", {}).get("busy"):
            on_compute_units.add(op)
    assert on_compute_units == {"pad", "reverse", "slice", "reshape", "to_layout"}


@pytest.mark.parametrize("dtype", ["bf16", "f32", "i8"])
@pytest.mark.parametrize("dim", [1, 2])
def test_large_inputs_are_joined_within_tiles_a_launch_at_a_time(tmp_path, dim, dtype):
    rng = np.random.default_rng(5)
    arrays = [any_bits(rng, [2, size, 500] if dim == 1 else [2, 150, size], dtype) for size in (45, 3, 700, 20, 401)]
    result = run_one(tmp_path, "concat", arrays, "--check", "--set", "compute_grid=2x1", dtype=dtype, dim=dim)
    assert same_bits(result["y"], np.concatenate(arrays, dim)) and not result.report["findings"]
    assert len(result.steps[0]["launches"]) == len(arrays)


@pytest.mark.parametrize("memory", ["dram", "l1"])
@pytest.mark.parametrize(
    ("op", "dtype", "keys", "with_numpy"),
    [
        ("slice", "f32", {"begins": [0, 0, 1], "step": [1, 1, 2]}, lambda x, _: x[..., 1::2]),
        ("pad", "i64", {"padding": [0, 0, 0, 0, 2, 1], "value": -7}, lambda x, _: np.insert(x, [0, 0, 5], -7, 2)),
        ("reverse", "bf16", {"dims": [2]}, lambda x, _: x[..., ::-1]),
        ("concat", "i8", {"dim": 2}, lambda *parts: np.concatenate(parts, 2)),
    ],
)
def test_short_rows_travel_many_to_a_packet(tmp_path, memory, op, dtype, keys, with_numpy):
    rng = np.random.default_rng(4)
    arrays = [any_bits(rng, [3, 2501, width], dtype) for width in (5, 2)]
    place = {"dtype": dtype, "layout": "row_major", "memory": memory}
    tensors = {"a": place | {"data": arrays[0]}, "b": place | {"data": arrays[1]}, "y": place}
    steps = [{"op": op, "inputs": ["a", "b"] if op == "concat" else ["a"], "output": "y", **keys}]
    result = run(tmp_path, tensors, steps, "--check", "--set", "compute_grid=2x2")
    assert same_bits(result["y"], with_numpy(*arrays)) and not result.report["findings"]
    # A read and a write for each row would take each of the eight movers 60 cycles for their issue alone.
    assert result.report["cycles"] < 3 * 2501 / 8 * (60 + 15 * result["y"].shape[2])


def test_concat_of_more_inputs_than_one_launch_takes(tmp_path):
    parts = [np.full([3, 1 + i % 4], i, np.int32) for i in range(150)]
    assert same_bits(run_one(tmp_path, "concat", parts, dtype="i32", dim=1)["y"], np.concatenate(parts, 1))


@pytest.mark.parametrize("dtype", ["bfp8", "bfp4"])
def test_block_floats_keep_their_values_while_their_groups_stay_whole(tmp_path, dtype):
    x = np.random.default_rng(1).standard_normal([70, 96], np.float32)
    steps = [
        {"op": "to_layout", "inputs": ["x"], "output": "stored"},
        {"op": "slice", "inputs": ["x"], "output": "y", "begins": [5, 16], "ends": [70, 90]},
    ]
    result = run(tmp_path, {"x": {"data": x, "dtype": dtype}, "stored": {"memory": "l1_block_sharded"}}, steps)
    assert np.abs(result["stored"] - x).max() <= (2**-5 if dtype == "bfp8" else 1)
    assert np.array_equal(result["y"], result["stored"][5:, 16:90])


@pytest.mark.parametrize(("source", "target"), [("f64", "f16"), ("f32", "f64")])
def test_a_change_of_float_type_rounds_once(tmp_path, source, target):
    # The last would round to a tie in f32, and from there down.
    x = np.array([[0.1, -3, 1 + 2**-11 + 2**-40]], STORED[source])
    step = {"op": "pad", "inputs": ["x"], "output": "y", "padding": [[1, 0], [0, 0]], "value": 0.1}
    result = run(tmp_path, {"x": {"data": x, "dtype": source}, "y": {"dtype": target}}, [step])
    assert same_bits(result["y"], np.pad(x.astype(STORED[target]), [[1, 0], [0, 0]], constant_values=0.1))


def test_a_reshape_that_moves_nothing_costs_nothing(tmp_path):
    x = any_bits(np.random.default_rng(2), [4, 64, 50], "bf16")
    result = run_one(tmp_path, "reshape", [x], shape=[2, 1, 128, 50])
    assert result.report["cycles"] == 0
    assert same_bits(result["y"], x.reshape(2, 1, 128, 50))


@pytest.mark.parametrize(
    ("op", "keys"),
    [
        ("slice", {"begins": [32, 64], "ends": [2048, 2048]}),
        ("pad", {"padding": [[32, 0], [0, 32]]}),
        ("transpose", {}),
        ("to_layout", {}),
        ("slice", {"begins": [3, 7], "ends": [2040, 2040]}),
        ("reverse", {"dims": [0, 1]}),
        ("reshape", {"shape": [512, 8192]}),
    ],
)
def test_ops_that_move_tiles_take_about_as_long_as_a_typecast(tmp_path, op, keys):
    steps = [
        {"op": "typecast", "inputs": ["x"], "output": "cast"},
        {"op": op, "inputs": ["x"], "output": "y", **keys},
    ]
    tensors = {"x": {"shape": [2048, 2048], "dtype": "bf16"}}
    cast, moved = run(tmp_path, tensors, steps, "--timing-only").steps
    assert moved["cycles"] <= 1.5 * cast["cycles"]


@pytest.mark.parametrize(
    ("step", "dtype", "expected"),
    [
        ({"op": "full", "shape": [3, 40, 70], "value": -2.5}, "bf16", np.full([3, 40, 70], -2.5)),
        ({"op": "full", "shape": [5], "value": 2**60 + 1}, "i64", np.full([5], 2**60 + 1)),
        ({"op": "arange", "start": 500, "end": -300, "step": -7}, "i16", np.arange(500, -300, -7)),
        ({"op": "arange", "start": 0.5, "end": 20, "step": 0.25}, "f32", np.arange(0.5, 20, 0.25)),
        ({"op": "arange", "end": 40, "shape": [2, 40, 3], "dim": 1}, "f32", np.indices([2, 40, 3])[1]),
    ],
)
def test_tensors_made_from_nothing(tmp_path, step, dtype, expected):
    assert np.array_equal(run(tmp_path, {"y": {"dtype": dtype}}, [{**step, "output": "y"}])["y"], expected)


@pytest.mark.parametrize("layout", ["tile", "row_major"])
@pytest.mark.parametrize("index_type", ["u32", "i64"])
def test_embedding_takes_rows_and_clamps_indices(tmp_path, layout, index_type):
    rng = np.random.default_rng(3)
    table, indices = any_bits(rng, [300, 75], "bf16"), rng.integers(0, 310, [3, 45])
    tensors = {
        "indices": {"data": indices, "dtype": index_type},
        "table": {"data": table, "dtype": "bf16", "layout": layout},
        "y": {"dtype": "bf16", "layout": layout},
    }
    result = run(tmp_path, tensors, [{"op": "embedding", "inputs": ["indices", "table"], "output": "y"}], "--check")
    assert same_bits(result["y"], table[np.minimum(indices, 299)])


@pytest.mark.parametrize("dtype", ["bf16", "f32", "i8"])
def test_a_large_embedding_gathers_whole_rows(tmp_path, dtype):
    rng = np.random.default_rng(4)
    table, indices = any_bits(rng, [300, 75], dtype), rng.integers(0, 300, [7, 270])
    tensors = {"indices": {"data": indices, "dtype": "i32"}, "table": {"data": table, "dtype": dtype}}
    result = run(tmp_path, tensors, [{"op": "embedding", "inputs": ["indices", "table"], "output": "y"}], "--check")
    assert [launch["name"] for launch in result.steps[0]["launches"]][-3:] == ["to_layout", "embedding", "to_layout"]
    assert same_bits(result["y"], table[indices])


@pytest.mark.parametrize(
    ("op", "keys", "cause"),
    [
        ("reshape", {"shape": [5, 5]}, "cannot hold the 24 elements"),
        ("slice", {"begins": [0, 0], "ends": [4, 7]}, "'ends' 7"),
        ("slice", {"begins": [2, 0], "ends": [2, 6]}, "select nothing"),
        ("pad", {"padding": [[1, 1]]}, "'padding' has 2 numbers"),
        ("permute", {"permutation": [1, -1]}, "twice"),
        ("reverse", {"dims": [2]}, "'dims' names dimension 2"),
        ("repeat", {"repeats": [2**40, 2**40]}, "limit"),
        ("broadcast_to", {"shape": [8, 6]}, "does not broadcast"),
    ],
)
def test_keys_that_do_not_suit_the_input_are_refused(tmp_path, op, keys, cause):
    result = run_one(tmp_path, op, [np.zeros([4, 6], np.float32)], status=2, **keys)
    assert cause in str(result.report)
