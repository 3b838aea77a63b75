"""Chips that do not exist, and chips from tt-metal's SoC descriptors."""

import json

import numpy as np
import pytest
from harness import run, run_file, tilesim
from workloads import matmul, typecast

SOC = """\
grid: {x_size: 4, y_size: 5}
arc: [0-4]
dram: [[0-0, 0-1], [0-2, 0-3]]
dram_views:
  - {channel: 0, eth_endpoint: 0, worker_endpoint: 1, address_offset: 0}
  - {channel: 1, eth_endpoint: [0, 0], worker_endpoint: [0, 1], address_offset: 0}
  - {channel: 1, eth_endpoint: 0, worker_endpoint: 1, address_offset: 16777216}
dram_view_size: 16777216
functional_workers: [1-1, 3-1, 1-2, 3-2, 1-4, 3-4]
harvested_workers: [1-3, 3-3]
worker_l1_size: 1048576
dram_bank_size: 33554432
arch_name: BLACKHOLE
features: {unpacker: {version: 2}}
"""


def config(*args):
    return json.loads(tilesim("config", "--json", *args).stdout)


def step_of(path, *sets):
    options = [word for setting in sets for word in ("--set", setting)]
    return json.loads(tilesim("run", path, "--timing-only", "--json", *options).stdout)["steps"][0]


@pytest.mark.parametrize(
    "sets",
    [
        ["compute_grid=1x1"],
        ["compute_grid=3x5"],
        ["compute_grid=7x1"],
        ["grid=1x1", "dram.banks=1"],
        ["grid=1x7", "dram.banks=5", "noc.topology=mesh"],
        ["grid=11x13", "dram.banks=40", "noc.flit_bytes=128", "math.dst_tiles=32"],
        ["floorplan.fused_x=[3]", "floorplan.fused_y=[2, 8]", "l1.bytes=393216", "noc.topology=mesh"],
        ["grid=64x64", "dram.banks=128"],
    ],
    ids=" ".join,
)
def test_ops_give_right_values_on_any_chip(tmp_path, sets):
    rng = np.random.default_rng(1)
    a, b = (rng.integers(-2, 3, shape).astype(np.float32) for shape in ([200, 100], [100, 330]))
    image, filters = (rng.integers(-2, 3, shape).astype(np.float32) for shape in ([2, 13, 11, 24], [40, 3, 3, 24]))
    tensors = {
        name: {"dtype": "bf16", "data": data} for name, data in dict(a=a, b=b, image=image, filters=filters).items()
    }
    tensors |= {"whole": {"dtype": "i32"}, "turned": {"memory": "l1_block_sharded"}}
    steps = [
        {"op": "matmul", "inputs": ["a", "b"], "output": "c"},
        {"op": "typecast", "inputs": ["c"], "output": "whole"},
        {"op": "permute", "inputs": ["c"], "output": "turned", "permutation": [1, 0]},
        {"op": "softmax", "inputs": ["turned"], "output": "shares", "dim": -1},
        {"op": "conv2d", "inputs": ["image", "filters"], "output": "features", "padding": [1, 1, 1, 1]},
        {"op": "max_pool2d", "inputs": ["features"], "output": "pooled", "kernel_size": [2, 2]},
    ]
    result = run(tmp_path, tensors, steps, *(word for setting in sets for word in ("--set", setting)))
    assert np.array_equal(result["whole"], a @ b)
    assert np.array_equal(result["turned"], (a @ b).T)
    assert all(step["verify"]["pcc"] > 0.999 for step in result.steps)


def test_dram_bandwidth_helps_a_typecast_until_the_noc_takes_over(tmp_path):
    steps = {rate: step_of(typecast(tmp_path, 2048), f"dram.bank_gbps={rate}") for rate in (3, 6, 24, 48)}
    assert steps[3]["cycles"] / steps[6]["cycles"] > 1.85
    assert steps[24]["cycles"] / steps[48]["cycles"] < 1.5
    assert (steps[3]["bound"], steps[48]["bound"]) == ("dram", "noc")
    assert steps[3]["why"].startswith("The limit is the busiest DRAM bank")
    assert steps[48]["why"].startswith("The limit is NoC")


def test_a_math_bound_matmul_wants_cores_and_not_bandwidth(tmp_path):
    path = matmul(tmp_path, 4096)
    small = step_of(path, "compute_grid=4x4")
    assert small["bound"] == "math"
    large = step_of(path)
    assert step_of(path, "dram.bank_gbps=48")["cycles"] == pytest.approx(large["cycles"], rel=0.03)
    assert small["cycles"] / large["cycles"] > 3.5


def test_more_banks_than_free_routers_widen_the_floorplan():
    chip = config("--set", "dram.banks=96")
    assert len({tuple(bank) for bank in chip["floorplan"]["dram_banks"]}) == 96
    assert (chip["grid"], chip["compute_grid"], chip["floorplan"]["fused_y"]) == ("8x9", "8x8", [11])


@pytest.mark.parametrize(
    "sets", [[], ["--config", "wormhole_n300"], ["--set", "grid=5x3", "--set", "floorplan.fused_y=1"]]
)
def test_a_printed_config_reads_back_the_same(tmp_path, sets):
    path = tmp_path / "chip.yaml"
    path.write_text(tilesim("config", *sets).stdout)
    assert config(path) == config(*sets) | {"name": "chip"}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("grid=65x1", "from 1 to 64"),
        ("compute_grid=16x16", "set grid=16x16"),
        ("floorplan.fused_y=[6]", "where there are no cores"),
        ("floorplan.dram_banks=[[1, 1]]", "is a Tensix core's"),
        ("floorplan.routers=6x6", "floorplan.routers has only"),
        ("bank_gbps=3", "dram.bank_gbps"),
        ("dram=3", "is a section"),
    ],
)
def test_an_impossible_chip_is_refused(setting, message):
    assert message in tilesim("config", "--set", setting, status=2).stderr


def test_a_soc_descriptor_is_a_config(tmp_path):
    path = tmp_path / "soc.yaml"
    path.write_text(SOC)
    chip = config(path)
    places = {"routers": "4x5", "tensix_x": [1, 3], "tensix_y": [1, 2, 4], "fused_x": [], "fused_y": [3]}
    assert chip["floorplan"] == places | {"dram_banks": [[0, 1], [0, 2], [0, 3]]}
    assert (chip["compute_grid"], chip["l1"]["bytes"], chip["dram"]["bank_bytes"]) == ("2x3", 1 << 20, 1 << 24)
    assert chip["noc"] == config("blackhole_p150")["noc"]

    (tmp_path / "faster.yaml").write_text("extends: soc.yaml\nclock_mhz: 2000\n")
    assert run_file(tmp_path, matmul(tmp_path), "--config", tmp_path / "faster.yaml").steps[0]["cores"] <= 6


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("BLACKHOLE", "GRAYSKULL", 3, "soc.yaml:13: GRAYSKULL is not modelled"),
        ("1-4, 3-4]", "1-4]", 3, "none at 3-4"),
        ("channel: 0", "channel: 7", 2, "soc.yaml:5: 'channel' must be from 0 to 1"),
        ("worker_l1_size", "l1_size", 2, "'worker_l1_size' is missing"),
    ],
)
def test_a_faulty_soc_descriptor_is_refused(tmp_path, old, new, status, message):
    path = tmp_path / "soc.yaml"
    path.write_text(SOC.replace(old, new))
    assert message in tilesim("config", path, status=status).stderr
