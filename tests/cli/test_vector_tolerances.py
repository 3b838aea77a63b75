"""Verification of the vector unit's ops must notice a result that is only slightly off."""

import numpy as np
import pytest
from harness import run, to_bf16

CASES = [
    ("typecast", "f32", 2e-7, {}),
    ("exp", "f32", 1e-6, {}),
    ("gelu", "bf16", 0.02, {}),
    ("add", "bf16", 0.04, {}),
    ("multiply", "bf16", 0.02, {}),
    ("multiply", "f32", 3e-7, {}),
    ("max", "f32", 2e-7, {"dims": [0]}),
    ("sum", "f32", 2e-4, {"dims": [1]}),
    ("mean", "f32", 2e-4, {"dims": [0]}),
    ("prod", "f32", 1e-4, {"dims": [0]}),
    ("cumsum", "f32", 1e-4, {"dim": 1}),
    ("softmax", "f32", 1e-5, {}),
    ("softmax", "bf16", 0.02, {}),
    ("layer_norm", "f32", 2e-5, {}),
    ("rms_norm", "bf16", 0.02, {}),
]


@pytest.mark.parametrize(("op", "dtype", "change", "keys"), CASES)
def test_one_changed_input_fails(tmp_path, op, dtype, change, keys):
    x = to_bf16(np.random.default_rng(0).uniform(0.5, 1.5, (40, 70)))
    x[33, 3] = 1.5
    other = x.copy()
    other[33, 3] *= np.float32(1 + change)
    rest = ["x"] if op in ("add", "multiply") else []
    for source, status in [("x", 0), ("other", 1)]:
        tensors = {"x": {"data": x, "dtype": dtype}, "other": {"data": other, "dtype": dtype}}
        tensors["y"] = {"dtype": dtype, "expect": {"op": op, "inputs": [source, *rest], **keys}}
        result = run(tmp_path, tensors, [{"op": op, "inputs": ["x", *rest], "output": "y", **keys}], status=status)
    assert "wrong" in result.steps[0]["message"]
