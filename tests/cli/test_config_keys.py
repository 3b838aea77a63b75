"""Every config key has an effect, in the direction that its meaning promises.

A key's unit says which way is slower, and probes/everything.yaml must then show it. Any other key needs a test of
its own in this file, marked with `pins`.
"""

import json
import re

import pytest
from harness import run, run_file, tilesim
from workloads import PROBES, kernel_step, matmul, typecast, write

DELAYS = {"cycles", "ns"}
RATES = {"bytes a cycle", "values a cycle", "GB/s", "fraction", "lanes", "flits", "packets"}
WORSE = {"noc.flit_bytes": 8, "noc.max_packet_bytes": 64, "dram.burst_bytes": 4096, "dram.write_buffer_bytes": 0}
PINNED = set()


def pins(*keys):
    PINNED.update(keys)
    return lambda test: test


def read_keys():
    """Each key's value, unit and lowest value, as `tilesim config` prints them."""
    keys = {}
    for line in tilesim("config").stdout.splitlines():
        if match := re.fullmatch(r"(\S+): (.*?) +# .*\((?:(.*), (\S+) to \S+|.*)\)", line):
            keys[match[1]] = match.groups()[1:]
    return keys


KEYS = read_keys()
ROUTINES = [key.split(".")[2] for key in KEYS if key.startswith("sfpu.cycles.")]


def pytest_generate_tests(metafunc):
    if "timing_key" in metafunc.fixturenames:
        metafunc.parametrize("timing_key", [key for key in KEYS if key not in PINNED])


def report_of(path, *sets, status=0):
    options = [word for setting in sets for word in ("--set", setting)]
    return json.loads(tilesim("run", path, "--timing-only", "--no-check", "--json", *options, status=status).stdout)


def launch_cycles(report):
    return [launch["cycles"] for step in report["steps"] for launch in step["launches"]]


@pytest.fixture(scope="module")
def baseline():
    return launch_cycles(report_of(PROBES / "everything.yaml"))


def worse_value(key):
    value, unit, lowest = KEYS[key]
    if key in WORSE:
        return WORSE[key]
    if unit in DELAYS:
        return round(4 * float(value) + 1000)
    assert unit in RATES, f"nothing says what {key} does; give it a test marked with `pins`"
    return max(float(lowest), float(value) / 16 if unit == "fraction" else float(value) // 16)


def test_a_worse_value_slows_the_probe(timing_key, baseline):
    slowed = launch_cycles(report_of(PROBES / "everything.yaml", f"{timing_key}={worse_value(timing_key)}"))
    changes = [after / before - 1 for before, after in zip(baseline, slowed, strict=True)]
    assert max(changes, key=abs) > 0.01, changes


@pins(*(f"sfpu.{table}.{routine}" for table in ("cycles", "approx_cycles") for routine in ROUTINES))
def test_each_routine_takes_its_own_cycles(tmp_path):
    calls = [(table, index) for table in ("cycles", "approx_cycles") for index in range(len(ROUTINES))]
    steps = [kernel_step(PROBES / "routine.cpp", "compute", [index, int(table != "cycles")]) for table, index in calls]
    costs = [f"sfpu.{table}.{ROUTINES[index]}={1000 + number}" for number, (table, index) in enumerate(calls)]
    report = report_of(write(tmp_path / "routines.json", {}, steps), *costs)
    assert [step["units"]["sfpu"]["busy"] for step in report["steps"]] == [1000 + n for n in range(len(calls))]


@pins("clock_mhz")
def test_the_clock_speeds_up_the_cores_and_not_dram(tmp_path):
    product, cast = matmul(tmp_path, 512), typecast(tmp_path, 1024)
    in_math, in_dram = "compute_grid=2x2", "dram.bank_gbps=3"
    assert report_of(product, in_math, "clock_mhz=2000")["ns"] / report_of(product, in_math)["ns"] < 0.55
    assert report_of(cast, in_dram, "clock_mhz=2000")["ns"] / report_of(cast, in_dram)["ns"] > 0.95


@pins("launch.overhead_ns")
def test_launch_overhead_adds_to_the_total_alone(tmp_path):
    free, dear = (report_of(typecast(tmp_path), f"launch.overhead_ns={ns}") for ns in (0, 5000))
    assert (dear["ns"] - free["ns"], launch_cycles(dear)) == (5000, launch_cycles(free))


@pins("grid", "compute_grid")
@pytest.mark.parametrize(("setting", "cores", "rows"), [("grid=16x12", 192, 12), ("compute_grid=3x2", 6, 9)])
def test_grid_makes_a_chip_and_compute_grid_picks_a_part(tmp_path, setting, cores, rows):
    report = report_of(typecast(tmp_path, 1024), setting)
    assert (report["steps"][0]["cores"], len(report["config"]["floorplan"]["tensix_y"])) == (cores, rows)


def read_cycles(folder, *sets):
    """Of four reads by core (0, 0) from a lone bank, on a mesh, where distance counts both ways."""
    step = kernel_step(PROBES / "lines.cpp", "reader", [{"address": "x"}, 0])
    path = write(folder / "reads.json", {"x": {"shape": [64, 64], "dtype": "bf16"}}, [step])
    return report_of(path, "noc.topology=mesh", "floorplan.dram_banks=[[0, 0]]", "compute_grid=1x1", *sets)["cycles"]


@pins(*(key for key in KEYS if key.startswith("floorplan.")), "noc.topology")
@pytest.mark.parametrize(
    ("sets", "more_hops"),
    [
        (["floorplan.dram_banks=[[5, 0]]"], 2 * 3),
        (["floorplan.tensix_x=[4]"], 2 * 3),
        (["floorplan.tensix_y=[7]"], 2 * 6),
        (["floorplan.fused_x=[1, 2]"], 2 * 2),
        (["floorplan.fused_y=[1]"], 2 * 1),
        # On a torus a request and its answer go once round each ring.
        (["noc.topology=torus"], 10 + 12 - 4),
        (["noc.topology=torus", "floorplan.routers=20x12"], 20 + 12 - 4),
    ],
)
def test_each_further_hop_takes_hop_cycles(tmp_path, sets, more_hops):
    hop = int(KEYS["noc.hop_cycles"][0])
    assert read_cycles(tmp_path, *sets) - read_cycles(tmp_path) == 4 * more_hops * hop


@pins("dram.banks")
def test_more_banks_share_the_traffic(tmp_path):
    cast = typecast(tmp_path, 1024)
    few, many = (report_of(cast, "dram.bank_gbps=1", f"dram.banks={banks}")["steps"][0] for banks in (1, 3))
    assert few["cycles"] / many["cycles"] == pytest.approx(3, rel=0.1)
    assert many["maps"]["banks"]["bytes_read"] == [342 * 2048, 341 * 2048, 341 * 2048]


@pins("dram.bank_bytes", "l1.bytes", "l1.reserved_bytes")
@pytest.mark.parametrize(
    ("memory", "setting"),
    [("dram", "dram.bank_bytes=1048576"), ("l1", "l1.bytes=262144"), ("l1", "l1.reserved_bytes=1400000")],
)
def test_capacities_decide_what_fits(tmp_path, memory, setting):
    tensors = {"x": {"shape": [4096, 2048], "dtype": "bf16", "memory": memory}}
    path = write(tmp_path / "big.json", tensors, [{"op": "neg", "inputs": ["x"], "output": "y"}])
    assert report_of(path)["status"] == "ok"
    assert "does not fit" in report_of(path, setting, status=1)["message"]


@pins("dram.read_alignment")
def test_alignment_pads_pages(tmp_path):
    tensors = {"x": {"shape": [24000, 8], "dtype": "bf16", "layout": "row_major"}, "y": {"layout": "row_major"}}
    path = write(tmp_path / "rows.json", tensors, [{"op": "to_layout", "inputs": ["x"], "output": "y"}])
    assert report_of(path, "dram.bank_bytes=100000", "dram.read_alignment=16")["status"] == "ok"
    assert "does not fit" in report_of(path, "dram.bank_bytes=100000", "dram.read_alignment=64", status=1)["message"]


def run_source(folder, kind, body, *sets, status=0):
    header = "api/compute/compute_kernel_api.h" if kind == "compute" else "api/dataflow/dataflow_api.h"
    source = folder / "kernel.cpp"
    source.write_text(f'#include "{header}"\nvoid kernel_main() {{\n{body}\n}}\n')
    return report_of(write(folder / "kernel.json", {}, [kernel_step(source, kind)]), *sets, status=status)


@pins("riscv.mover_ram_bytes", "riscv.compute_ram_bytes")
@pytest.mark.parametrize(("kind", "key"), [("reader", "riscv.mover_ram_bytes"), ("compute", "riscv.compute_ram_bytes")])
def test_private_ram_holds_the_stack(tmp_path, kind, key):
    body = "volatile char large[6000]; large[0] = 1;"
    assert run_source(tmp_path, kind, body, status=1)["findings"][0]["rule"] == "stack-overflow"
    assert run_source(tmp_path, kind, body, f"{key}=8192")["status"] == "ok"


@pins("math.dst_tiles")
def test_a_larger_dst_takes_larger_subblocks(tmp_path):
    tensors = {name: {"shape": [128, 128], "dtype": "bf16"} for name in "ab"}
    step = {"op": "matmul", "inputs": ["a", "b"], "output": "c", "compute": {"fp32_dest_acc_en": False}}
    step["program_config"] = {"out_block_h": 4, "out_block_w": 4, "out_subblock_h": 4, "out_subblock_w": 4}
    assert run(tmp_path, tensors, [step], "--set", "compute_grid=1x1", status=None).report["status"] != "ok"
    assert run(tmp_path, tensors, [step], "--set", "compute_grid=1x1", "--set", "math.dst_tiles=32").steps[0]["verify"]


@pins("arch")
def test_arch_sets_the_kernels_macros(tmp_path):
    body = "#ifndef ARCH_BLACKHOLE\n#error other\n#endif"
    assert run_source(tmp_path, "reader", body, status=2)["status"] == "bad_input"
    assert run_source(tmp_path, "reader", body, "arch=blackhole")["status"] == "ok"


@pins("noc.trace_call_cycles", "noc.trace_lookup_cycles")
@pytest.mark.parametrize("key", ["noc.trace_call_cycles", "noc.trace_lookup_cycles"])
def test_each_call_of_a_trace_pays_its_overheads(tmp_path, key):
    read = {
        "proc": "NCRISC",
        "sx": 1,
        "sy": 1,
        "dx": 2,
        "dy": 1,
        "noc": "NOC_0",
        "type": "READ",
        "num_bytes": 32,
        "vc": -1,
    }
    path = tmp_path / "trace.json"
    path.write_text(json.dumps([read | {"timestamp": index} for index in range(50)]))
    quick, slow = (run_file(tmp_path, path, "--set", f"{key}={n}").report["cycles"] for n in (100, 300))
    assert slow - quick == pytest.approx(50 * 200, rel=0.05)


@pins("math.structured_sparsity")
def test_structured_sparsity_halves_the_math_of_2_4_tiles(tmp_path):
    tensors = {
        "a": {"shape": [128, 256], "dtype": "bf16", "encoding": "2:4"},
        "b": {"shape": [256, 128], "dtype": "bf16"},
    }
    path = write(tmp_path / "pruned.json", tensors, [{"op": "matmul", "inputs": ["a", "b"], "output": "c"}])
    reports = (report_of(path, "compute_grid=1x1", f"math.structured_sparsity={value}") for value in ("off", "on"))
    plain, halved = (report["steps"][0]["units"]["math"]["busy"] for report in reports)
    assert halved == pytest.approx(plain / 2, rel=0.01)


@pins("noc.queued_responses")
def test_a_node_that_may_owe_more_answers_holds_up_fewer_requests(tmp_path):
    body = """const uint32_t page = get_write_ptr(0);
        for (int i = 0; i < 400; ++i) noc_async_read(get_noc_addr(2, 1, page), page, 2048);
        noc_async_read_barrier();"""
    few, many = (
        run_source(tmp_path, "reader", body, f"noc.queued_responses={packets}")["steps"][0]["processors"]["riscv1"]
        for packets in (1, 4096)
    )
    assert many["stalled"].get("noc_issue", 0) < few["stalled"]["noc_issue"] / 2
