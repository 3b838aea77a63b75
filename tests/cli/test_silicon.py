"""Effects that silicon shows and that no parameter states."""

import pytest
from harness import run


def exp_ns(folder, tiles):
    tensors = {"x": {"shape": [32 * tiles, 32], "dtype": "bf16"}}
    step = {"op": "exp", "inputs": ["x"], "output": "y", "compute": {"fp32_dest_acc_en": False}}
    return run(folder, tensors, [step], "--timing-only").steps[0]["ns"]


def test_cores_that_go_round_the_banks_in_step_slow_down(tmp_path):
    fewer, in_step, more = (exp_ns(tmp_path, tiles) for tiles in (720, 768, 832))
    assert (fewer, more) == pytest.approx((25000, 26200), rel=0.03)
    assert in_step > 1.2 * more
