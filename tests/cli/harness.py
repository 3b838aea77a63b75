"""Runs the tilesim program as a user would. TILESIM names it; the default is the checkout's build/tilesim."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
TILESIM = Path(os.environ.get("TILESIM", ROOT / "build/tilesim"))


def is_sanitized():
    return b"__asan_init" in TILESIM.read_bytes()


def shared(name):
    """A file of the reference material beside the checkout, which users do not have."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is absent")
    return path


def tilesim(*args, status=0, **options):
    """Runs a command and checks its exit status, unless that is None."""
    done = subprocess.run([TILESIM, *map(str, args)], capture_output=True, text=True, timeout=600, **options)
    assert status is None or done.returncode == status, f"exit {done.returncode}\n{done.stderr}{done.stdout[:2000]}"
    return done


@dataclass
class Run:
    report: dict
    stderr: str
    out: Path

    @property
    def steps(self):
        return self.report["steps"]

    def __getitem__(self, name):
        return np.load(self.out / f"{name}.npy")


def run_file(folder, path, *args, status=0):
    """`tilesim run` with --json, and --out in the folder."""
    done = tilesim("run", path, "--json", "--out", folder / "out", *args, status=status)
    return Run(json.loads(done.stdout), done.stderr, folder / "out")


def run(folder, tensors, steps, *args, status=0):
    """Runs a descriptor. A tensor's `data`, a NumPy array, becomes its file and gives its shape."""
    declared = {}
    for name, tensor in tensors.items():
        declared[name] = {key: value for key, value in tensor.items() if key != "data"}
        if "data" in tensor:
            np.save(folder / f"{name}.npy", tensor["data"])
            declared[name] |= {"file": f"{name}.npy", "shape": list(tensor["data"].shape)}
    path = folder / "program.json"
    path.write_text(json.dumps({"tensors": declared, "steps": steps}, indent=1))
    return run_file(folder, path, *args, status=status)


def to_bf16(values):
    """Float32 values rounded to bfloat16, to nearest with ties to even."""
    bits = np.asarray(values, np.float32).view(np.uint32)
    return ((bits + np.uint32(0x7FFF) + (bits >> 16 & 1)) & np.uint32(0xFFFF0000)).astype(np.uint32).view(np.float32)
