"""The unpacker, matrix unit and packer against the vendor's bit-exact simulator."""

import json

import numpy as np
import pytest
from harness import ROOT, run, shared


def cases_in(folder):
    return [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]


def check(tmp_path, folder, case):
    arrays = np.load(folder / "arrays.npz")
    tensors = {
        name: tensor | {"data": arrays[tensor["file"].removesuffix(".npy")]} if "file" in tensor else tensor
        for name, tensor in case["program"]["tensors"].items()
    }
    result, expected = run(tmp_path, tensors, case["program"]["steps"], "--no-verify")["out"], arrays[case["id"]]
    np.testing.assert_array_equal(np.where(np.isnan(expected), np.nan, result), expected, case["id"])


@pytest.mark.parametrize("case", cases_in(ROOT / "tests/vectors"), ids=lambda case: case["id"])
def test_own_vectors(tmp_path, case):
    check(tmp_path, ROOT / "tests/vectors", case)


def test_all_vectors(tmp_path):
    folder = shared("vectors")
    for case in cases_in(folder):
        check(tmp_path, folder, case)
