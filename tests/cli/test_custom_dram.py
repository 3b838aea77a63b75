"""programs/custom_dram, built as a user would build it: as a project of its own."""

import json
import subprocess

import pytest
from harness import ROOT, TILESIM, is_sanitized
from workloads import typecast, user_kernel


@pytest.mark.skipif(is_sanitized(), reason="a plain project cannot link sanitized libraries")
def test_a_users_dram_model_sets_the_time_and_keeps_the_values(tmp_path):
    build = tmp_path / "build"
    configure = [
        "cmake",
        "-S",
        ROOT / "programs/custom_dram",
        "-B",
        build,
        "-G",
        "Ninja",
        f"-Dtilesim_DIR={TILESIM.parent}",
    ]
    subprocess.run(configure, check=True)
    subprocess.run(["cmake", "--build", build], check=True)

    def step(row_miss_ns):
        command = [build / "custom_dram", typecast(tmp_path, 512), str(row_miss_ns)]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["steps"][0]

    quick, slow = step(0), step(10_000)
    assert quick["verify"]["exact"] and slow["verify"]["exact"]
    # Each of the 12 banks opens each 8 KiB row of the two tensors at least once.
    rows = 512 * 512 * (2 + 4) / 12 / 8192
    assert slow["ns"] > rows * 10_000 > 5 * quick["ns"]

    # These need files of tilesim's, which do not lie beside this program.
    for workload in (user_kernel(tmp_path), ROOT / "programs/attention_ttir.mlir"):
        subprocess.run([build / "custom_dram", workload, "0"], check=True, stdout=subprocess.DEVNULL)
