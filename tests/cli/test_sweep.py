"""tilesim sweep, on this machine."""

import csv
import json
import shutil
import subprocess
import time

import pytest
from harness import ROOT, TILESIM, tilesim
from workloads import PROBES, matmul, typecast, user_kernel


def sweep(*args, status=0):
    return json.loads(tilesim("sweep", "--json", *args, status=status).stdout)


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_each_point_is_the_run_that_its_settings_give(tmp_path):
    path = matmul(tmp_path)
    fidelity = "steps.0.compute.math_fidelity"
    points = sweep(path, "--vary", "compute_grid=1x1,2x2", "--vary", f"{fidelity}=LoFi,HiFi4", "--set", "clock_mhz=500")
    assert [point["point"] for point in points] == [
        {"compute_grid": grid, fidelity: name} for grid in ("1x1", "2x2") for name in ("LoFi", "HiFi4")
    ]
    assert points[0]["cycles"] < points[1]["cycles"]
    assert points[0]["steps"][0]["verify"]["pcc"] < points[1]["steps"][0]["verify"]["pcc"]
    descriptor = json.loads(path.read_text())
    descriptor["steps"][0]["compute"] = {"math_fidelity": "HiFi4"}
    path.write_text(json.dumps(descriptor))
    alone = json.loads(tilesim("run", path, "--json", "--set", "compute_grid=2x2", "--set", "clock_mhz=500").stdout)
    assert (points[3]["cycles"], points[3]["config"]) == (alone["cycles"], alone["config"])


def test_results_are_the_same_at_any_jobs(tmp_path):
    args = [typecast(tmp_path), "--vary", "dram.bank_gbps=3..48:x2", "--vary", "grid=2x3,9x9"]
    assert sweep(*args, "--jobs", 1) == sweep(*args, "--jobs", 3) == sweep(*args, "--jobs", 32)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1..3", [1, 2, 3]),
        ("10:30:10", [10, 20, 30]),
        ("0.1..0.3:0.1", [0.1, 0.2, 0.3]),
        ("48..6:x0.5", [48, 24, 12, 6]),
        ("1..9:*3, 20, 7..5:-2", [1, 3, 9, 20, 7, 5]),
    ],
)
def test_ranges(tmp_path, text, values):
    points = sweep(typecast(tmp_path, 32), "--timing-only", "--vary", f"dram.bank_gbps={text}")
    assert [point["point"]["dram.bank_gbps"] for point in points] == values
    assert [point["config"]["dram"]["bank_gbps"] for point in points] == values


def test_default_leaves_a_key_alone(tmp_path):
    points = sweep(typecast(tmp_path, 32), "--timing-only", "--vary", "dram.bank_gbps=5,default")
    assert [point["config"]["dram"]["bank_gbps"] for point in points] == [5, 24]


def test_a_value_may_be_a_list(tmp_path):
    points = sweep(typecast(tmp_path), "--timing-only", "--vary", "tensors.x.shape=[32,64],[96, 32]")
    assert [point["steps"][0]["outputs"][0]["shape"] for point in points] == [[32, 64], [96, 32]]


def test_a_sweep_file_ties_keys_and_lists_workloads(tmp_path):
    cast, product = typecast(tmp_path), matmul(tmp_path)
    (tmp_path / "slow.yaml").write_text("clock_mhz: 100\n")
    (tmp_path / "sweep.yaml").write_text(
        "version: 1\nworkloads: [typecast.json, matmul.json]\nset: {noc.topology: mesh}\nvary:\n"
        "  - {grid: [2x2, 4x4], dram.banks: 2..4:x2}\n  - config: [slow.yaml, blackhole_p150]\n"
    )
    points = sweep(tmp_path / "sweep.yaml", "--timing-only")
    chips = [
        (p["workload"], p["config"]["grid"], p["config"]["dram"]["banks"], p["config"]["clock_mhz"]) for p in points
    ]
    tied = [("2x2", 2), ("4x4", 4)]
    assert chips == [(str(path), *pair, clock) for path in (cast, product) for pair in tied for clock in (100, 1350)]
    assert {point["config"]["noc"]["topology"] for point in points} == {"mesh"}


def test_a_failed_point_is_a_row(tmp_path):
    out = tmp_path / "out"
    sizes = "dram.bank_bytes=65536,0,1073741824"
    done = tilesim("sweep", typecast(tmp_path, 1024), "--timing-only", "--vary", sizes, "--out", out, status=1)
    rows = rows_of(out / "results.csv")
    assert [row["status"] for row in rows] == ["failed", "bad_input", "ok"]
    assert "does not fit" in rows[0]["message"] and "does not fit" in done.stdout
    assert [row["config.dram.bank_bytes"] for row in rows] == ["65536", "", "1073741824"]
    reports = json.loads((out / "results.json").read_text())
    assert [rows[0]["cycles"], rows[2]["cycles"]] == ["", str(reports[2]["cycles"])]
    assert json.loads((out / rows[2]["report"]).read_text())["steps"] == reports[2]["steps"]


def test_a_value_is_no_formula_in_the_csv(tmp_path):
    tilesim("sweep", typecast(tmp_path), "--vary", "arch='=1+\"1,2\"'", "--csv", tmp_path / "a.csv", status=2)
    assert rows_of(tmp_path / "a.csv")[0]["arch"] == '\'=1+"1,2"'


def stored(out):
    return {path.name: path.stat().st_mtime_ns for path in (out / "points").glob("*.json")}


def test_a_killed_sweep_resumes(tmp_path):
    out = tmp_path / "out"
    args = [str(matmul(tmp_path, 512)), "--timing-only", "--vary", "clock_mhz=1000..1039", "--jobs", "1"]
    with subprocess.Popen([TILESIM, "sweep", *args, "--out", out], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (
            (out / "results.csv").exists() and len(rows_of(out / "results.csv")) >= 2
        ):
            time.sleep(0.002)
        process.kill()
    before = stored(out)
    assert 2 <= len(before) < 40

    resumed = tilesim("sweep", *args, "--out", out, "--json")
    assert f"{len(before)} of 40 points are already" in resumed.stderr
    assert before.items() <= stored(out).items()
    assert json.loads(resumed.stdout) == sweep(*args)
    assert [row["index"] for row in rows_of(out / "results.csv")] == [str(index) for index in range(40)]


def test_only_points_whose_inputs_changed_run_again(tmp_path):
    for name in ("lines.cpp", "rounds.h"):
        shutil.copy(PROBES / name, tmp_path)
    chip = tmp_path / "chip.yaml"
    chip.write_text("clock_mhz: 1000\n")
    args = [user_kernel(tmp_path, source=tmp_path / "lines.cpp"), "--config", chip, "--out", tmp_path / "out", "--vary"]
    first = sweep(*args, "noc.hop_cycles=5")[0]
    assert "1 of 2 points are already" in tilesim("sweep", *args, "noc.hop_cycles=4,5").stderr
    assert "already" not in tilesim("sweep", *args, "noc.hop_cycles=5", "--fresh").stderr
    assert "already" not in tilesim("sweep", *args, "noc.hop_cycles=5", "--seed", 1).stderr
    assert "already" not in tilesim("sweep", *args, "noc.hop_cycles=5", "--density", "x=0.5").stderr
    assert "already" not in tilesim("sweep", *args, "noc.hop_cycles=5", "--rule", "data-race=off").stderr

    (tmp_path / "rounds.h").write_text("constexpr unsigned kRounds = 1000;\n")
    assert sweep(*args, "noc.hop_cycles=5")[0]["cycles"] > 3 * first["cycles"]
    chip.write_text("clock_mhz: 2000\n")
    assert sweep(*args, "noc.hop_cycles=5")[0]["config"]["clock_mhz"] == 2000


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "nothing to vary"),
        (["--vary", "dram.bank_gps=1,2"], "did you mean 'dram.bank_gbps'"),
        (["--vary", "clock_mhz="], "has no values"),
        (["--vary", "clock_mhz=1,,2"], "blank value"),
        (["--vary", "clock_mhz=9..1"], "never reaches its end"),
        (["--vary", "clock_mhz=1..9:x1"], "never reaches its end"),
        (["--vary", "clock_mhz=1..z"], "is not a range"),
        (["--vary", "clock_mhz=1..1e18"], "limit of 100000"),
        (["--vary", "clock_mhz=1..999", "--vary", "dram.banks=1..999"], "limit is 100000"),
        (["--vary", "grid=1x1", "--vary", "grid=2x2"], "varied twice"),
        (["--vary", "grid=1x1", "--cost", "arch=1"], "is not a number"),
        (["--vary", "grid=1x1", "--config", "wormhole"], "neither a preset nor a file"),
        (["--vary", "grid=1x1", "missing.mlir"], "missing.mlir: there is no such workload"),
    ],
)
def test_a_faulty_sweep_is_refused_before_it_starts(tmp_path, args, message):
    done = tilesim("sweep", typecast(tmp_path), *args, status=2)
    assert message in done.stderr and done.stdout == ""


def test_tied_keys_need_as_many_values(tmp_path):
    path = tmp_path / "sweep.yaml"
    path.write_text("workloads: [a.yaml]\nvary:\n  - grid: [2x2, 4x4]\n    dram.banks: [2]\n")
    assert "sweep.yaml:4: 'dram.banks' has 1 values" in tilesim("sweep", path, status=2).stderr


def test_the_studys_sweep_finds_that_the_noc_helps_most():
    points = sweep(ROOT / "programs/sweeps/resnet_knobs.yaml", "--timing-only")
    gains = {}
    for key in ("dram.bank_gbps", "math.product_cycles", "unpack.bytes_per_cycle", "noc.flit_bytes"):
        alone = next(point for point in points if point["point"][key] != "default")
        gains[key] = points[0]["ns"] / alone["ns"]
    assert gains.pop("noc.flit_bytes") > 1.1 > max(gains.values())
