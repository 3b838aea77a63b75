"""A run that is cut short says so, and leaves no half-written file and no process."""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import TILESIM, tilesim
from workloads import typecast


def start_long_table(folder, rows):
    shapes = [f"tensor<[{8192 + 32 * i},8192,bf16]>" for i in range(rows)]
    table = folder / "table.md"
    table.write_text(
        "| Name | Input Shapes | Output Shapes |\n" + "".join(f"| ttnn.exp | {s} | {s} |\n" for s in shapes)
    )
    command = [TILESIM, "run", table, "--timing-only", "--jobs", "2", "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while len(workers := children.read_text().split()) < 2:
        assert process.poll() is None
        time.sleep(0.001)
    return process, [int(worker) for worker in workers]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def descendants(pid):
    children = [
        int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
    ]
    return children + [further for child in children for further in descendants(child)]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_an_interrupt_ends_the_workers_too(tmp_path):
    process, workers = start_long_table(tmp_path, 500)
    process.send_signal(signal.SIGINT)
    assert "interrupted" in process.communicate(timeout=60)[1]
    wait_until(lambda: not any(map(is_running, workers)))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_compiler_ends_too_and_leaves_nothing(tmp_path, ending):
    # The compiler waits for ever on a header that is a pipe.
    os.mkfifo(tmp_path / "slow.h")
    (tmp_path / "kernel.cpp").write_text('#include "slow.h"\nvoid kernel_main() {}\n')
    (scratch := tmp_path / "scratch").mkdir()
    command = [TILESIM, "compile", tmp_path / "kernel.cpp", "--type", "reader"]
    process = subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, stderr=subprocess.DEVNULL)
    wait_until(lambda: len(descendants(process.pid)) >= 3)
    compiler = descendants(process.pid)
    process.send_signal(ending)
    process.wait(60)
    wait_until(lambda: not any(map(is_running, compiler)))
    assert not list(scratch.iterdir())


def test_a_killed_worker_fails_its_row_alone(tmp_path):
    process, workers = start_long_table(tmp_path, 12)
    os.kill(workers[0], signal.SIGKILL)
    stdout, stderr = process.communicate(timeout=120)
    assert sorted(step["status"] for step in json.loads(stdout)["steps"]) == ["failed"] + ["ok"] * 11
    assert process.returncode == 1 and "worker process died" in stderr


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))


def test_a_full_disk_leaves_no_part_of_a_file(tmp_path):
    done = tilesim("run", typecast(tmp_path), "--out", tmp_path / "out", status=2, preexec_fn=small_disk)
    assert "y.npy: cannot write" in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["report.json"]


def test_a_full_disk_leaves_a_sweep_s_csv_with_whole_rows(tmp_path):
    csv = tmp_path / "rows.csv"
    args = [typecast(tmp_path, 32), "--vary", "clock_mhz=1000..1099", "--csv", csv]
    assert "rows.csv: cannot write" in tilesim("sweep", *args, status=2, preexec_fn=small_disk).stderr
    assert csv.read_text().endswith("\n") and csv.read_text().count("\n") > 2


def test_a_link_is_written_through_and_not_replaced(tmp_path):
    (tmp_path / "page.html").touch()
    (tmp_path / "link.html").symlink_to("page.html")
    tilesim("run", typecast(tmp_path), "--html", tmp_path / "link.html")
    assert (tmp_path / "link.html").is_symlink() and (tmp_path / "page.html").read_text().startswith("<!doctype")


@pytest.mark.parametrize("command", ["config", "run {}", "run {} --json", "sweep {} --vary grid=2x2 --json"])
def test_a_full_standard_output_is_named(tmp_path, command):
    words = [word.format(typecast(tmp_path)) for word in command.split()]
    with open("/dev/full", "w") as full:
        done = subprocess.run([TILESIM, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "standard output: No space left" in done.stderr
