"""Effects that silicon shows and that no parameter states."""

import pytest
from harness import run


def exp_ns(folder, tiles):
    tensors = {"x": {"shape": [32 * tiles, 32], "dtype": "bf16"}}
    step = {"op": "exp", "inputs": ["x"], "output": "y", "compute": {"fp32_dest_acc_en": False}}
    return run(folder, tensors, [step], "--timing-only").steps[0]["ns"]


@pytest.mark.parametrize(("tiles", "measured_ns"), [(720, 25000), (768, 43900), (832, 26200)])
def test_cores_that_share_a_bank_in_step_slow_down(tmp_path, tiles, measured_ns):
    assert exp_ns(tmp_path, tiles) == pytest.approx(measured_ns, rel=0.12)
