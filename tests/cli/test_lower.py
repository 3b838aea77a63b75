"""tilesim lower: the program that it writes runs to the same values and cycles."""

import json
import shutil

import numpy as np
import pytest
from harness import run, run_file, tilesim
from workloads import PROBES, kernel_step, typecast, user_kernel, write


def launches(report):
    return [(launch["name"], launch["cycles"]) for step in report["steps"] for launch in step["launches"]]


def check_lowering(folder, path, *chip):
    """Lowers the workload and moves the result, which must stand by itself. Returns its descriptor."""
    original = run_file(folder / "original", path, *chip)
    tilesim("lower", path, "--out", folder / "written", *chip)
    lowered = (folder / "written").rename(folder / "moved")
    again = run_file(folder / "again", lowered / "program.yaml", "--config", lowered / "chip.yaml")
    assert launches(again.report) == launches(original.report)
    assert again.report["cycles"] == original.report["cycles"]
    for file in original.out.rglob("*.npy"):
        if not file.name.startswith("input"):
            assert (again.out / file.name).read_bytes() == file.read_bytes(), file.name
    return lowered / "program.yaml"


def test_ops_with_views_prepared_weights_and_tensors_in_l1(tmp_path):
    tensors = {
        "image": {"shape": [1, 10, 10, 20], "dtype": "bf16", "memory": "l1"},
        "filters": {"shape": [48, 3, 3, 20], "dtype": "bfp8"},
        "features": {"memory": "l1_height_sharded"},
        "w": {"shape": [48, 70], "dtype": "bf16"},
    }
    steps = [
        {"op": "conv2d", "inputs": ["image", "filters"], "output": "features", "padding": [1, 1, 1, 1]},
        {"op": "matmul", "inputs": ["features", "w"], "output": "y", "compute": {"math_fidelity": "HiFi2"}},
        {"op": "exp", "inputs": ["y"], "output": "y"},
        {"op": "reshape", "inputs": ["y"], "output": "a: view", "shape": [10, 10, 70]},
    ]
    check_lowering(tmp_path, write(tmp_path / "ops.json", tensors, steps), "--set", "grid=3x2")


def test_a_tables_rows_get_a_folder_each(tmp_path):
    row = "| ttnn.neg | tensor<[{0},32,bf16]> | | | tensor<[{0},32,bf16]> | |\n"
    table = tmp_path / "table.md"
    table.write_text(
        "| Name | Input Shapes | Input Layouts | Attributes | Output Shapes | Output Layouts |\n|-|-|-|-|-|-|\n"
        + row.format(32)
        + row.format(64)
    )
    tilesim("lower", table, "--out", tmp_path / "lowered")
    original = run_file(tmp_path / "original", table)
    again = run_file(tmp_path, tmp_path / "lowered/line4/program.yaml")
    assert np.array_equal(again["output"], original["line4/output"])
    assert again.steps[0]["cycles"] == original.steps[1]["cycles"]


def test_a_users_kernel_is_copied_with_its_headers(tmp_path):
    sources = shutil.copytree(PROBES, tmp_path / "sources")
    program = check_lowering(tmp_path, user_kernel(tmp_path, source=sources / "lines.cpp"))
    shutil.rmtree(sources)
    tilesim("run", program)


def test_edits_to_a_kernel_and_to_its_headers_count(tmp_path):
    program = check_lowering(tmp_path, typecast(tmp_path))
    header = program.parent / "kernels/common/any_tensor.h"
    header.write_text(header.read_text() + "\n#error edited\n")
    assert "edited" in tilesim("run", program, status=2).stderr
    header.write_text(header.read_text().replace("#error edited", ""))

    np.save(program.parent / "data/x.npy", np.ones([256, 256], np.float32))
    edited = run_file(tmp_path, program, status=1)
    assert "'y' is wrong" in edited.report["message"] and np.all(edited["y"] == 1)


def test_the_workload_is_never_overwritten(tmp_path):
    path = typecast(tmp_path).rename(tmp_path / "program.yaml")
    assert "might overwrite" in tilesim("lower", path, "--out", tmp_path, status=2).stderr
    assert json.loads(path.read_text())["steps"][0]["op"] == "typecast"


def test_the_workloads_data_is_never_overwritten(tmp_path):
    (tmp_path / "data").mkdir()
    np.save(tmp_path / "data/x.npy", np.full([256, 256], 0.1, np.float32))
    done = tilesim("lower", typecast(tmp_path), "--input", f"x={tmp_path}/data/x.npy", "--out", tmp_path, status=2)
    assert "x.npy: --out might overwrite" in done.stderr


@pytest.mark.parametrize(
    ("tensor", "status", "message"),
    [
        ({"view_of": "x"}, 2, "no view itself"),
        ({"view_of": "base", "fill": 1}, 2, "no 'fill' of its own"),
        ({"view_of": "base", "dtype": "f32"}, 2, "reaches outside"),
        ({"address": 8}, 1, "remove 'address'"),
        ({"padding": "zero"}, 2, "has a 'file'"),
    ],
)
def test_faulty_placements_are_refused(tmp_path, tensor, status, message):
    plain = {"shape": [64, 64], "dtype": "bf16"}
    step = kernel_step(PROBES / "lines.cpp", "reader", [{"address": "x"}, 0])
    assert message in run(tmp_path, {"base": plain, "x": plain | tensor}, [step], status=status).stderr
