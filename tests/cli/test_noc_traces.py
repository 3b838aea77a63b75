"""NoC traces, replayed."""

import json

import pytest
from harness import run_file, tilesim


def event(kind, **keys):
    return {"proc": "NCRISC", "noc": "NOC_0", "sx": 1, "sy": 1, "type": kind, "timestamp": 0} | keys


def save(folder, events):
    path = folder / "trace.json"
    path.write_text("[\n" + ",\n".join(map(json.dumps, events)) + "\n]")
    return path


def replay(folder, events, *options):
    (step,) = run_file(folder, save(folder, events), "--timing-only", *options).steps
    return step


READS = [event("READ", dx=0, dy=11, num_bytes=8192)] * 40 + [event("READ_BARRIER_START"), event("READ_BARRIER_END")]


def test_reads_take_the_banks_time_whatever_the_timestamps(tmp_path):
    step = replay(tmp_path, READS)
    assert step["dram_bytes"] == 40 * 8192
    assert step["cycles"] == pytest.approx(40 * 8192 / 22.2, rel=0.06)
    assert (
        replay(tmp_path, [each | {"timestamp": 10**6 * i} for i, each in enumerate(READS)])["cycles"] == step["cycles"]
    )


def test_the_tracer_costs_each_call(tmp_path):
    small = [event("WRITE_", dx=2, dy=1, num_bytes=32)] * 50 + [event("WRITE_BARRIER_START")]
    cycles = [replay(tmp_path, small, "--set", f"noc.trace_call_cycles={cost}")["cycles"] for cost in (100, 200)]
    assert cycles[1] - cycles[0] == pytest.approx(50 * 100, abs=100)


@pytest.mark.parametrize("noc", ["NOC_0", "NOC_1"])
def test_a_multicast_reaches_its_rectangle(tmp_path, noc):
    corners = [(2, 2), (4, 3)][:: 1 if noc == "NOC_0" else -1]
    keys = dict(zip(["mcast_start_x", "mcast_start_y", "mcast_end_x", "mcast_end_y"], sum(corners, ()), strict=True))
    step = replay(tmp_path, [event("WRITE_MULTICAST", noc=noc, num_bytes=4096, **keys)])
    arrivals = step["maps"]["links"][int(noc[-1])]["eject"]
    assert {(i % 10, i // 10) for i, busy in enumerate(arrivals) if busy > 128} == {
        (x, y) for x in (2, 3, 4) for y in (2, 3)
    }


@pytest.mark.parametrize(
    ("bad", "status", "words"),
    [
        (event("RAED", dx=0, dy=1, num_bytes=4), 2, "did you mean 'READ'"),
        (event("READ", dx=0, dy=1), 2, "'num_bytes'"),
        (event("READ", dx="a", dy=1, num_bytes=4), 2, "'dx'"),
        (7, 2, "only events"),
        (event("READ", dx=1, dy=6, num_bytes=4), 1, "(1, 6)"),
        (event("FABRIC_UNICAST_WRITE"), 3, "FABRIC_UNICAST_WRITE"),
    ],
)
def test_a_bad_event_is_named_with_its_line(tmp_path, bad, status, words):
    stderr = tilesim("run", save(tmp_path, [READS[0], bad, READS[0]]), status=status).stderr
    assert "trace.json:3:" in stderr and words in stderr


def test_a_core_with_more_events_than_its_l1_holds_is_named(tmp_path):
    path = save(tmp_path, [event("READ_BARRIER_START")] * 20_000)
    stderr = tilesim("run", path, "--set", "l1.bytes=262144", status=1).stderr
    assert "core at NoC (1, 1) has more than" in stderr and "split the trace" in stderr


def test_made_up_addresses_break_no_rule(tmp_path):
    path = save(tmp_path, [event("READ", dx=0, dy=1, num_bytes=2048)] * 2)
    assert [finding["rule"] for finding in run_file(tmp_path, path, "--check").report["findings"]] == ["not-checked"]
    tilesim("lower", path, "--out", tmp_path / "lowered")
    assert run_file(tmp_path, tmp_path / "lowered/program.yaml").report["findings"] == []
