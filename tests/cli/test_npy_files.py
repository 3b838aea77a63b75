""".npy files in and out, as NumPy writes them and broken."""

import io

import numpy as np
import pytest
from harness import run, tilesim, to_bf16

VALUES = np.arange(2 * 35 * 3).reshape(2, 35, 3) % 101


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def copy_of(folder, content, dtype):
    (folder / "x.npy").write_bytes(content)
    steps = [{"op": "to_layout", "inputs": ["x"], "output": "y"}]
    return run(folder, {"x": {"file": "x.npy", "dtype": dtype}}, steps)


@pytest.mark.parametrize(
    "content",
    [
        *(saved(VALUES.astype(code)) for code in ["f2", ">f4", ">f8", "i1", ">i2", "u4", "u8"]),
        *(saved(VALUES, version) for version in [(2, 0), (3, 0)]),
        saved(np.asfortranarray(VALUES)),
        saved((VALUES.astype("f4").view("u4") >> 16).astype("u2").view("V2")),
    ],
    ids=["f2", ">f4", ">f8", "i1", ">i2", "u4", "u8", "version2", "version3", "fortran", "bfloat16"],
)
def test_variants_read_the_same(tmp_path, content):
    y = copy_of(tmp_path, content, "i16")["y"]
    assert y.dtype == np.int16 and np.array_equal(y, VALUES)


@pytest.mark.parametrize("shape", [[7], [700, 333], [3, 5, 70, 301], [2, 140_001]])
def test_fortran_order_holds_from_window_to_window(tmp_path, shape):
    x = np.arange(np.prod(shape), dtype=">i4").reshape(shape)
    assert np.array_equal(copy_of(tmp_path, saved(np.asfortranarray(x)), "i32")["y"], x)


def test_floats_round_to_nearest_even(tmp_path):
    x = np.random.default_rng(0).standard_normal([3, 200_000], np.float32) * 1e-3
    assert np.array_equal(copy_of(tmp_path, saved(x), "bf16")["y"], to_bf16(x))
    assert np.array_equal(copy_of(tmp_path, saved(x), "f16")["y"], x.astype("f2"))


def test_a_scalar_stays_one(tmp_path):
    y = copy_of(tmp_path, saved(np.array(True)), "bool")["y"]
    assert y.shape == () and y.dtype == bool and y


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a .npy file"),
        (b"PK\3\4 and so on", ".npz"),
        (saved(VALUES)[:40], "ends inside"),
        (saved(VALUES)[:-1], "truncated"),
        (saved(VALUES).replace(b"NUMPY\1", b"NUMPY\7"), "version 7"),
        (saved(VALUES).replace(b"(2, 35", b"(2, -5"), "negative"),
        (saved(VALUES).replace(b"(2, 35", b"(x, 35"), "tuple of sizes"),
        (saved(VALUES.astype("c8")), "'<c8'"),
        (saved(np.zeros(3, [("a", "f4")])), "named fields"),
        (saved(VALUES[0]), "35x3"),
        (saved(VALUES * 2), "128"),
        (saved(VALUES / 2), "0.5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_files_are_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "x.npy").write_bytes(content)
    (tmp_path / "copy.yaml").write_text(
        "tensors: {x: {shape: [2, 35, 3], dtype: i8, file: x.npy}}\nsteps: [{op: to_layout, inputs: [x], output: y}]"
    )
    done = tilesim("run", tmp_path / "copy.yaml", status=2)
    assert "x.npy" in done.stderr + done.stdout and cause in done.stderr + done.stdout
