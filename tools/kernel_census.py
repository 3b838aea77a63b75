#!/usr/bin/python3
"""Counts the kernels of conda-forge's tt-metalium 0.59.0 that compile and link unmodified, with no call refused.

A kernel's host program is not at hand, so its compile-time arguments and macros are guessed: 96 equal arguments, and
for each macro that the compiler misses, a value from a small table or else 1.
"""

import argparse
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ARGUMENT_VALUES = (1, 2, 0, 32)
ARGUMENT_COUNT = 96
MOST_ROUNDS = 5
OUT_OF_SCOPE = re.compile(r"/impl/dispatch/|fabric|\beth_|erisc|ethernet", re.IGNORECASE)
ENTRY = re.compile(r"\bvoid\s+(kernel_main\s*\(|MAIN\b)")
MISSING_MACRO = re.compile(r"error: '([A-Z][A-Z0-9_]+)' (?:was not declared|has not been declared|does not name)")
MACROS = {
    "REDUCE_OP": "PoolType::SUM",
    "REDUCE_DIM": "ReduceDim::REDUCE_ROW",
    "BCAST_LLKOP": "ELWADD",
    "BCAST_DIM": "BroadcastType::ROW",
    "BCAST_OP": "add_tiles_bcast",
    "ELTWISE_OP": "add_tiles",
    "ELTWISE_OP_TYPE": "ELWADD",
    "BINARY_OP": "add_tiles",
    "BINARY_OP_TYPE": "ELWADD",
    "BINARY_SFPU_OP": "add_binary_tile",
    "BINARY_SFPU_INIT": "add_binary_tile_init();",
}


def find_kernels(package: Path) -> list[Path]:
    """One file for each distinct kernel, without those for Ethernet, fabric and dispatch."""
    by_text: dict[str, Path] = {}
    for path in sorted(package.rglob("*.cpp")):
        text = path.read_text(errors="replace")
        if ENTRY.search(text) and not OUT_OF_SCOPE.search(f"/{path.relative_to(package)} {text}"):
            by_text.setdefault(text, path)
    return list(by_text.values())


def guess_macros(messages: str) -> dict[str, str]:
    """Definitions for what the compiler misses. A macro that is called, and not in the table, does nothing."""
    names = MISSING_MACRO.findall(messages)
    if "call to 'reduce_" in messages:
        names += ["REDUCE_OP", "REDUCE_DIM"]
    guesses = {}
    for name in names:
        if name not in MACROS and re.search(rf"\b{name}\(", messages):
            guesses[f"{name}(...)"] = ""
        else:
            guesses[name] = MACROS.get(name, "1")
    return guesses


def first_error(messages: str) -> str:
    lines = messages.splitlines()
    return next((line for line in lines[1:] if "error" in line or "undefined" in line), lines[0])


def verdict(tilesim: Path, package: Path, kernel: Path) -> str | None:
    """None if the kernel passes, else why not."""
    kind = "compute" if re.search(r"\bMAIN\b", kernel.read_text(errors="replace")) else "reader"
    command = [str(tilesim), "compile", str(kernel), "--type", kind]
    for folder in ("", "..", "cpp", "api", "tt_metal", "tt_metal/api", "tt_metal/hostdevcommon/api"):
        command += ["-I", str(package / folder)]
    macros: dict[str, str] = {}
    reasons = []
    for value in ARGUMENT_VALUES:
        for _ in range(MOST_ROUNDS):
            options = ["--args", ",".join([str(value)] * ARGUMENT_COUNT)]
            options += [f"-D{name}={text}" for name, text in macros.items()]
            done = subprocess.run(command + options, capture_output=True, text=True, check=False)
            if done.returncode == 0:
                return None
            missing = guess_macros(done.stderr).items() - macros.items()
            if not missing:
                break
            macros.update(missing)
        reasons.append(first_error(done.stderr))
        # Other arguments could only hide a refused call, and cannot supply a header.
        if done.returncode == 3 or "No such file" in reasons[-1]:
            return reasons[-1]
    return reasons[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="the package's site-packages/ttnn folder")
    parser.add_argument("--tilesim", type=Path, default=Path(__file__).resolve().parents[1] / "build/tilesim")
    parser.add_argument("--only", default="", help="a pattern that a kernel's path must hold")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    package = options.package.resolve()
    kernels = [path for path in find_kernels(package) if re.search(options.only, str(path))]
    if not kernels:
        parser.error(f"{package} holds no such kernels")

    passed = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for kernel, reason in zip(kernels, pool.map(partial(verdict, options.tilesim, package), kernels), strict=True):
            passed += reason is None
            if reason:
                print(f"{kernel.relative_to(package)}: {reason.replace(f'{package}/', '')}", flush=True)
    print(f"{passed} of {len(kernels)} kernels ({passed / len(kernels):.1%}) compile and link with no call refused")


if __name__ == "__main__":
    main()
