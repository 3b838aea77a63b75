"""The installed tree and the .deb work from wherever they are put, and every example runs."""

import re
import subprocess

import pytest
from harness import ROOT, TILESIM, tilesim
from workloads import user_kernel

BUILD = TILESIM.parent
EXAMPLES = sorted(path for path in (ROOT / "programs").iterdir() if path.suffix in (".yaml", ".mlir", ".md", ".json"))


def runs_everything(prefix, folder):
    examples = prefix / "share/tilesim/programs"
    for workload in (examples / "trace_table.md", examples / "conv2d_linalg.mlir", user_kernel(folder)):
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder)}
        done = subprocess.run(
            [prefix / "bin/tilesim", "run", workload], capture_output=True, text=True, env=environment, cwd=folder
        )
        assert done.returncode == 0 and " ok" in done.stdout, done.stderr


def test_an_installed_tree_can_be_moved(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "first"], check=True, capture_output=True)
    moved = (tmp_path / "first").rename(tmp_path / "somewhere else")
    assert not [path for path in moved.rglob("*") if path.is_symlink()]
    runs_everything(moved, tmp_path)


def test_the_deb_names_its_dependencies_and_runs(tmp_path):
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path], check=True, capture_output=True)
    (package,) = tmp_path.glob("*.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert all(name in depends for name in ("libsystemc", "libmlir", "gcc-riscv64-unknown-elf"))
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path / "root"], check=True)
    runs_everything(tmp_path / "root/usr", tmp_path)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_runs(example):
    options = re.search(rf"tilesim run programs/{example.name}( --shape \S+)|$", example.read_text())[1] or ""
    assert "\x1b" not in tilesim("run", example, *options.split()).stdout
