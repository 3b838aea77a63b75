"""Why a step took that long: the report's statistics, --trace, --perf-csv and tilesim diff."""

import csv
import json
from collections import Counter, defaultdict
from itertools import pairwise

import pytest
from harness import run, run_file, tilesim
from workloads import PROBES, line_marked, matmul, typecast, user_kernel


def test_the_roofline_follows_from_the_chip_and_the_shapes(tmp_path):
    step = run_file(tmp_path, matmul(tmp_path, 512), "--timing-only", "--set", "math.product_cycles=16").steps[0]
    point = step["roofline"]
    assert point["operations"] == 2 * 512**3
    assert point["peak_gops"] == pytest.approx(64 * 4096 / {"HiFi3": 3, "HiFi4": 4}[step["math_fidelity"]])
    assert point["intensity"] == pytest.approx(2 * 512**3 / (3 * 512 * 512 * 2))
    assert point["share_of_roof"] == pytest.approx(
        point["operations"] / step["ns"] / (point["intensity"] * 288), abs=1e-3
    )


def test_traffic_adds_up_to_the_tensors(tmp_path):
    step = run_file(tmp_path, typecast(tmp_path), "--timing-only").steps[0]
    traffic, banks = step["traffic"], step["maps"]["banks"]
    assert traffic["dram_bytes_read"] == sum(banks["bytes_read"]) == 256 * 256 * 2
    assert traffic["dram_bytes_written"] == sum(banks["bytes_written"]) == 256 * 256 * 4
    link = traffic["busiest_link"]
    x, y = link["router"]
    assert step["maps"]["links"][link["noc"]][link["port"]][y * 10 + x] == link["busy"]
    assert link["busy"] == max(max(busy) for noc in step["maps"]["links"] for busy in noc.values())


def test_cycles_go_to_the_lines_that_spend_them(tmp_path):
    step = run_file(tmp_path, user_kernel(tmp_path)).steps[0]
    lines = {line["line"]: line for line in step["lines"]}
    processor = step["processors"]["riscv1"]
    divides, waits = lines[line_marked("divides")], lines[line_marked("waits")]
    assert 100 * 33 <= divides["cycles"] <= 100 * 45 and not divides["stalled"]
    assert waits["stalled"]["noc_read"] == pytest.approx(processor["stalled"]["noc_read"], abs=1)
    total = processor["busy"] + sum(processor["stalled"].values())
    assert sum(line["cycles"] for line in step["lines"]) == pytest.approx(total, abs=3)


def trace_of(folder, path, *args, status=0):
    """The report, the trace's metadata, and its slices by process and thread name."""
    report = run_file(folder, path, "--trace", folder / "trace.json", *args, status=status).report
    trace = json.loads((folder / "trace.json").read_text())
    events = trace["traceEvents"]
    processes = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    threads = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[processes[event["pid"]], threads[event["tid"]]].append(event)
    return report, trace["metadata"], tracks


def busy_cycles(slices):
    return sum(each["args"].get("busy_cycles", each["args"]["cycles"] * (each["cat"] == "work")) for each in slices)


@pytest.mark.parametrize("limit", [400_000, 2000])
def test_a_trace_agrees_with_the_report_at_any_resolution(tmp_path, limit):
    report, metadata, tracks = trace_of(tmp_path, matmul(tmp_path), "--timing-only", "--trace-slices", limit)
    assert report["cycles"] == run_file(tmp_path, matmul(tmp_path), "--timing-only").report["cycles"]
    assert (metadata["resolution_cycles"] > 0) == (limit == 2000)
    assert sum(len(slices) for (process, _), slices in tracks.items() if process != "chip") <= limit
    step = report["steps"][0]
    for name, busy in step["maps"]["processors"].items():
        assert [busy_cycles(tracks[f"core ({core % 8}, {core // 8})", name]) for core in range(64)] == busy
    for slices in tracks.values():
        assert all(round(1000 * (a["ts"] + a["dur"])) <= round(1000 * b["ts"]) for a, b in pairwise(slices))
        assert all(each["ts"] + each["dur"] <= step["ns"] / 1000 + 1e-6 for each in slices)


def test_a_trace_names_zones_and_the_lines_that_wait(tmp_path):
    _, _, tracks = trace_of(tmp_path, user_kernel(tmp_path, hangs=True), status=1)
    waits = Counter(
        (each["name"], each["args"]["at"]) for each in tracks["core (1, 0)", "riscv1"] if each["cat"] == "wait"
    )
    assert waits["wait: noc_read", f"lines.cpp:{line_marked('waits')}"] == 4
    assert waits["wait: cb_pages", f"lines.cpp:{line_marked('hangs')}"] == 1
    assert [zone["name"] for zone in tracks["core (1, 0)", "riscv1 zones"]] == ["work </script>"]


def test_a_run_that_starts_over_for_data_is_traced_once(tmp_path):
    report, _, tracks = trace_of(tmp_path, PROBES / "everything.yaml", "--timing-only", "--no-check")
    assert report["steps_run_with_data"]
    launches = [(launch["name"], launch["cycles"]) for step in report["steps"] for launch in step["launches"]]
    assert [(each["name"], each["args"]["cycles"]) for each in tracks["chip", "launches"]] == launches


def test_the_perf_csv_describes_products_as_the_profiler_does(tmp_path):
    shapes = {"a": [2, 50, 70], "b": [90, 70], "image": [2, 9, 9, 16], "filters": [24, 16, 3, 2]}
    tensors = {name: {"shape": shape, "dtype": "bf16"} for name, shape in shapes.items()}
    tensors["b"] |= {"dtype": "bfp8", "memory": "l1"}
    steps = [
        {
            "op": "matmul",
            "inputs": ["a", "b"],
            "output": "c",
            "transpose_b": True,
            "compute": {"math_fidelity": "HiFi2"},
        },
        {"op": "conv2d", "inputs": ["image", "filters"], "output": "y", "weight_layout": "fchw"},
    ]
    result = run(tmp_path, tensors, steps, "--timing-only", "--perf-csv", tmp_path / "perf.csv")
    with (tmp_path / "perf.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    launches = [launch for step in result.steps for launch in step["launches"]]
    assert [float(row["DEVICE KERNEL DURATION [ns]"]) for row in rows] == [launch["ns"] for launch in launches]
    (product,), (conv,) = ([row for row in rows if word in row["OP CODE"]] for word in ("Matmul", "Conv2d"))
    assert [product[f"INPUT_0_{axis}_PAD[LOGICAL]"] for axis in "WZYX"] == ["1[1]", "2[2]", "64[50]", "96[70]"]
    facts = ["INPUT_1_X_PAD[LOGICAL]", "INPUT_1_DATATYPE", "INPUT_1_MEMORY", "MATH FIDELITY"]
    assert [product[name] for name in facts] == ["96[90]", "BFLOAT8_B", "DEV_0_L1_INTERLEAVED", "HiFi2"]
    assert conv["ATTRIBUTES"].startswith("window_hw=(3;2); ")
    assert (conv["OUTPUT_0_Y_PAD[LOGICAL]"], conv["INPUT_1_X_PAD[LOGICAL]"]) == ("128[112]", "32[24]")


def saved_report(folder, name, ops, *args):
    steps = [{"op": op, "inputs": ["x"], "output": op} for op in ops]
    report = run(folder, {"x": {"shape": [256, 256], "dtype": "bf16"}}, steps, "--timing-only", *args).report
    (folder / name).write_text(json.dumps(report))
    return folder / name, report


def test_diff_pairs_steps_and_names_what_changed(tmp_path):
    a, before = saved_report(tmp_path, "a.json", ["exp", "neg"])
    b, after = saved_report(tmp_path, "b.json", ["abs", "exp"], "--set", "dram.bank_gbps=3")
    diff = json.loads(tilesim("diff", a, b, "--json").stdout)
    assert diff["config"] == {"dram.bank_gbps": {"a": 24, "b": 3}}
    assert [[pair[side] and pair[side]["op"] for side in "ab"] for pair in diff["steps"]] == [
        ["exp", "exp"],
        ["neg", None],
        [None, "abs"],
    ]
    change = after["steps"][1]["ns"] / before["steps"][0]["ns"] - 1
    assert diff["steps"][0]["change"] == pytest.approx(change, abs=1e-5)
    text = tilesim("diff", a, b).stdout
    assert all(
        part in text
        for part in ("dram.bank_gbps", f"{100 * change:+.1f}%", "removed", "added", after["steps"][1]["why"])
    )
    assert "2 of 2 steps are the same" in tilesim("diff", a, a, "--fail-above", 0).stdout
    assert "longer than A" in tilesim("diff", a, b, "--fail-above", 10, status=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[" * 100_000, "nest deeper"),
        ("[]", "name one report"),
        ('{"steps": []}', "not a report"),
        ('{"version": 9, "cycles": 1, "steps": []}', "has version 9"),
        ('{"version": 1, "status": "ok", "cycles": 1, "ns": 1, "steps": [3]}', "damaged"),
    ],
    ids=lambda text: text[:12],
)
def test_diff_refuses_what_is_no_report(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    assert message in tilesim("diff", tmp_path / "a.json", tmp_path / "a.json", status=2).stderr
