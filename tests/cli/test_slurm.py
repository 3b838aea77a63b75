"""tilesim sweep --slurm, against a real Slurm."""

import contextlib
import json
import subprocess

import pytest
from harness import TILESIM, tilesim
from slurm_cluster import running_cluster, wait_for
from workloads import typecast


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@contextlib.contextmanager
def held_sweep(cluster, args):
    """A sweep whose job is in the queue and cannot start, and the job's number."""
    command = [TILESIM, "sweep", *args, "--slurm", "--sbatch=--hold", "--json"]
    with subprocess.Popen(
        command, env=cluster.environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            yield process, process.stderr.readline().split()[-1]
        finally:
            process.kill()


def test_slurm_gives_the_results_of_a_local_sweep(cluster, tmp_path):
    folder = tmp_path / "it's a $folder"
    folder.mkdir()
    args = ["sweep", typecast(folder).name, "--vary", "dram.bank_gbps=0,3..24:x2", "--set", "grid=3x3", "--json"]
    remote = tilesim(*args, "--slurm", "--slurm-tasks", 3, status=2, cwd=folder, env=cluster.environment)
    assert json.loads(remote.stdout) == json.loads(tilesim(*args, status=2, cwd=folder).stdout)
    assert [point["status"] for point in json.loads(remote.stdout)] == ["bad_input"] + ["ok"] * 4
    assert len(list((folder / "tilesim-sweep/slurm").glob("task-*.log"))) == 3


def test_a_killed_sweep_waits_for_its_job_and_submits_no_other(cluster, tmp_path):
    args = [typecast(tmp_path), "--vary", "clock_mhz=500,1000", "--out", tmp_path / "out"]
    with held_sweep(cluster, args) as (_, job):
        pass
    with held_sweep(cluster, args) as (resumed, _):
        cluster.command("scontrol", "release", job)
        output, notes = resumed.communicate(timeout=120)
    assert "submitted" not in notes
    assert [point["status"] for point in json.loads(output)] == ["ok", "ok"]


def test_the_points_of_a_cancelled_job_are_failed_rows(cluster, tmp_path):
    with held_sweep(cluster, [typecast(tmp_path), "--vary", "clock_mhz=500", "--out", tmp_path / "out"]) as (
        process,
        job,
    ):
        cluster.command("scancel", job)
        wait_for(lambda: process.poll() is not None, "the sweep to end")
        assert process.returncode == 1
        assert "ended without a result" in json.load(process.stdout)[0]["message"]


def test_a_refused_job_is_reported(cluster, tmp_path):
    args = [typecast(tmp_path), "--vary", "clock_mhz=500", "--slurm", "--sbatch=--partition=none", "--out", tmp_path]
    assert "invalid partition" in tilesim("sweep", *args, status=2, env=cluster.environment).stderr


def test_without_slurm_the_message_says_what_is_missing(tmp_path):
    args = [typecast(tmp_path), "--vary", "clock_mhz=500", "--slurm", "--out", tmp_path]
    assert "needs Slurm's commands" in tilesim("sweep", *args, status=2, env={"PATH": str(tmp_path)}).stderr
