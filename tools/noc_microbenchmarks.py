"""Runs programs/microbenchmarks/noc_calls.cpp as each row of the NoC and DRAM measurements describes."""

import csv
import json
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

KERNEL = Path(__file__).resolve().parent.parent / "programs/microbenchmarks/noc_calls.cpp"
PRESETS = {"wormhole": "wormhole_n150", "blackhole": "blackhole_p150"}
LARGEST_CALL = 65536

Row = dict[str, str]
Core = tuple[int, int]


@dataclass
class Result:
    family: str
    name: str
    simulated: float
    measured: float

    @property
    def error(self) -> float:
        return 100 * (self.simulated / self.measured - 1)


@dataclass
class Benchmark:
    family: str
    name: str
    measured: float
    call: str
    noc: int
    bytes: int
    calls: int
    # For each sender, the kernel's arguments from the number of targets on.
    senders: dict[Core, list[Any]]
    summary: Callable[[list[int]], float] = max
    defines: dict[str, int] = field(default_factory=dict)
    remote: Any = 0


def block(columns: int, rows: int) -> list[Core]:
    return [(x, y) for y in range(rows) for x in range(columns)]


def places(cores: list[Core]) -> list[Any]:
    return [{axis: core} for core in cores for axis in ("noc_x", "noc_y")]


def each_to_all(senders: list[Core], targets: list[Core]) -> dict[Core, list[Any]]:
    return {sender: [len(targets), *places(targets)] for sender in senders}


def microbenchmark(row: Row, banks: list[Core]) -> Benchmark:
    pattern, variant, count = row["pattern"], row["variant"], int(row["targets"])
    columns, rows = map(int, row["grid"].split("x"))
    side = round(count**0.5)
    square = block(side, side) if side * side == count else block(columns, rows)
    name = " ".join(row[key] for key in ("arch", "pattern", "variant", "noc", "targets", "calls", "bytes"))
    call = "MULTICAST" if "multicast" in pattern else "READ" if "read" in pattern else "WRITE"
    case = Benchmark(
        "one sender", name, float(row["cycles"]), call, int(row["noc"]), int(row["bytes"]), int(row["calls"]), {}
    )
    if call == "MULTICAST":
        case.family = "multicast"
        sender = (0, 0) if variant == "loopback" else (side, 0)
        case.senders = {
            sender: [1, *places([square[0], square[-1]]), count, "linked" in pattern, variant == "loopback"]
        }
    elif pattern.startswith("dram"):
        case.remote = {"address": "dram"}
        case.defines = {"BANKS": 1} if variant == "interleaved" else {}
        case.senders = {(0, 0): [1, 0, 1] if case.defines else [1, *banks[0]]}
    elif pattern.endswith("_one"):
        case.senders = each_to_all([(0, 0)], [(1, 1) if variant == "diagonal" else (0, 1)])
    elif pattern in ("read_from_all", "write_to_all"):
        case.calls //= count
        case.senders = each_to_all([(0, 0)], square[-count:])
    else:
        cores = {"row_to_row": block(count, 1), "column_to_column": block(1, count)}.get(pattern, square)
        # tt-metal lists the cores of a range down its columns.
        case.family, case.summary, case.senders = "contended", statistics.median, each_to_all(cores, sorted(cores))
        case.calls //= count
    return case


def dram_stream(row: Row, banks: list[Core]) -> Benchmark:
    columns, rows = map(int, row["grid"].split("x"))
    size = int(row["call_bytes"])
    spread = len(banks) if row["banks"] != "bank 0" else 1
    senders = {core: [1, *banks[i % spread]] for i, core in enumerate(block(columns, rows)[: int(row["cores"])])}
    name = " ".join(row[key] for key in ("arch", "direction", "banks", "cores"))
    return Benchmark(
        "DRAM streams",
        name,
        float(row["cycles"]),
        row["direction"].upper(),
        int(row["noc"]),
        size,
        (1 << 20) // size,
        senders,
        remote={"address": "dram"},
    )


def step_of(case: Benchmark, result: str, grid: list[int]) -> dict[str, Any]:
    arguments = [{"address": result}, case.remote, case.bytes, case.calls]
    buffer = {"buffer_index": 0, "data_format": "u32", "page_size": LARGEST_CALL}
    kernel = {
        "kernel_source": str(KERNEL),
        "config": {"type": "reader", "noc": case.noc},
        "defines": {"CALL": case.call} | case.defines,
        "core_ranges": list(case.senders),
        "runtime_args": [{"core": core, "args": arguments + own} for core, own in case.senders.items()],
    }
    return {
        "kernels": [kernel],
        "cbs": [{"total_size": LARGEST_CALL, "core_ranges": grid, "format_descriptors": [buffer]}],
    }


def run_on_one_chip(command: list[str], cases: list[Benchmark], grid: str) -> Iterator[Result]:
    columns, rows = map(int, grid.split("x"))
    tensors: dict[str, Any] = {"dram": {"shape": [1024, 1024], "dtype": "u32"}}
    for i, case in enumerate(cases):
        tensors[f"cycles{i}"] = {
            "shape": [len(case.senders), 1],
            "dtype": "u32",
            "layout": "row_major",
            "fill": 0,
            "memory": "l1_height_sharded",
            "shard_cores": list(case.senders),
        }
    steps = [step_of(case, f"cycles{i}", [0, 0, columns - 1, rows - 1]) for i, case in enumerate(cases)]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.json"
        program.write_text(json.dumps({"tensors": tensors, "steps": steps}))
        subprocess.run(
            [*command, str(program), "--set", f"compute_grid={grid}", "--no-check", "--out", folder],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        for i, case in enumerate(cases):
            cycles = np.load(Path(folder) / f"cycles{i}.npy").ravel().tolist()
            yield Result(case.family, case.name, case.summary(cycles), case.measured)


def run_microbenchmarks(
    tilesim: str, silicon: Path, options: list[str], wanted: Callable[[Benchmark], bool] = bool
) -> Iterator[Result]:
    """Leaves out the DRAM streams whose source gives no placement of the cores."""
    chips: dict[tuple[str, str], list[Benchmark]] = defaultdict(list)
    banks = {}
    for arch, preset in PRESETS.items():
        config = subprocess.check_output([tilesim, "config", preset, "--json", *options])
        banks[arch] = json.loads(config)["floorplan"]["dram_banks"]
    for name, make in (("noc_microbench.csv", microbenchmark), ("dram_bandwidth.csv", dram_stream)):
        for row in csv.DictReader((silicon / name).read_text().splitlines()):
            if row["grid"] and wanted(case := make(row, banks[row["arch"]])):
                chips[row["arch"], row["grid"]].append(case)
    for (arch, grid), cases in chips.items():
        yield from run_on_one_chip([tilesim, "run", "--config", PRESETS[arch], *options], cases, grid)
