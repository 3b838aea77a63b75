"""Descriptors and configs: what users may write, and what they are told when it is wrong."""

import json
import resource

import numpy as np
import pytest
from harness import ROOT, is_sanitized, run, run_file, tilesim

GOOD = """\
tensors:
  x: {shape: [40, 64], dtype: f32}
  y: {dtype: bf16}
steps:
  - op: typecast
    inputs: [x]
    output: y
"""


def saved(folder, text, name="program.yaml"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def limit_memory():
    # AddressSanitizer reserves terabytes before the program starts.
    if not is_sanitized():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("shape", "shpae", 2, ["'shpae'", "did you mean 'shape'"]),
        ("f32", "f33", 2, ["'f33'", "did you mean"]),
        ("[40, 64]", "[40, -1]", 2, ["'shape'", "-1"]),
        ("[40, 64]", "[4294967296, 4294967296]", 2, ["limit"]),
        ("[40, 64]", str([1] * 40), 2, ["40 dimensions"]),
        ("{dtype: bf16}", "{dtype: bf16, memory: l2}", 3, ["'l2'", "'l1'"]),
        ("{dtype: bf16}", "{dtype: bf16, shape: [3]}", 5, ["40x64", "'y'"]),
        ("  y:", "  x:", 3, ["'x'", "twice"]),
        ("op: typecast", "op: typcast", 5, ["'typcast'", "did you mean 'typecast'"]),
        ("[x]", "[xx]", 5, ["'xx'", "did you mean 'x'"]),
        ("[x]", "[x, x]", 5, ["takes 1"]),
        ("output: y", "output: y\n    stride: 2", 8, ["'stride'"]),
        ("output: y", "output: y\n    compute: {math_fidelity: HiFi5}", 8, ["'HiFi5'"]),
        ("    output: y\n", "", 5, ["'output'", "missing"]),
        ("inputs: [x]", "inputs: [x", 7, ["not valid YAML"]),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, line, words):
    path = saved(tmp_path, GOOD.replace(old, new))
    done = tilesim("run", path, "--json", status=2)
    assert json.loads(done.stdout)["status"] == "bad_input"
    for word in [f"{path}:{line}:", *words]:
        assert word in done.stderr


def test_an_op_that_is_not_modelled_is_refused_by_name(tmp_path):
    assert (
        "'fourier_transform'"
        in tilesim("run", saved(tmp_path, GOOD.replace("typecast", "fourier_transform")), status=3).stderr
    )


@pytest.mark.parametrize(
    "text",
    [
        "a: &a0 [x, x]\n" + "".join(f"k{i}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(40)),
        "steps: " + "[" * 100000,
        "steps: &loop [*loop]",
    ],
    ids=["alias bomb", "nesting", "alias loop"],
)
def test_a_file_past_the_limits_is_refused_in_little_memory(tmp_path, text):
    assert "limit" in tilesim("run", saved(tmp_path, text), status=2, preexec_fn=limit_memory).stderr


@pytest.mark.parametrize(
    "text",
    [
        GOOD.replace("\n", "\r\n"),
        "\ufeff" + GOOD,
        GOOD.replace("f32", "FLOAT32")
        .replace("bf16", "ttnn.bfloat16, layout: TILE")
        .replace("typecast", "ttnn.Typecast"),
        GOOD.replace("x: {", "x: &x {").replace("y: {", "y: {<<: *x, "),
        GOOD.replace("40", "40.0"),
    ],
    ids=["crlf", "bom", "spelling", "merge key", "computed size"],
)
def test_variants_read_as_the_clean_file(tmp_path, text):
    clean = run_file(tmp_path / "a", saved(tmp_path, GOOD))
    variant = run_file(tmp_path / "b", saved(tmp_path, text))
    assert variant.steps == clean.steps
    assert np.array_equal(variant["y"], clean["y"])


@pytest.mark.parametrize(
    ("memory", "side", "sizes"), [("dram", 65536, ["1.333 GiB", "1024 MiB"]), ("l1", 8192, ["4 MiB", "1.335 MiB"])]
)
def test_a_tensor_too_large_is_refused_with_both_sizes(tmp_path, memory, side, sizes):
    tensors = {"x": {"shape": [side, side], "dtype": "f32", "memory": memory}}
    done = run(tmp_path, tensors, [{"op": "relu", "inputs": ["x"], "output": "y"}], status=1)
    assert all(size in done.stderr for size in sizes)


def test_names_never_lead_outside_the_output_folder(tmp_path):
    run(tmp_path, {"x": {"shape": [4], "dtype": "f32"}}, [{"op": "neg", "inputs": ["x"], "output": "../escaped"}])
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["%2E.%2Fescaped.npy", "report.json"]


def test_a_step_may_overwrite_its_input(tmp_path):
    x = np.arange(50, dtype=np.float32)
    done = run(tmp_path, {"x": {"data": x, "dtype": "f32"}}, [{"op": "add", "inputs": ["x", "x"], "output": "x"}] * 2)
    assert np.array_equal(done["x"], 4 * x)


def test_a_wrong_expectation_fails_the_run(tmp_path):
    tensors = {"x": {"shape": [64], "dtype": "f32"}, "y": {"expect": {"op": "abs", "inputs": ["x"]}}}
    assert "'y' is wrong" in run(tmp_path, tensors, [{"op": "neg", "inputs": ["x"], "output": "y"}], status=1).stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dram:\n  bank_gbs: 48\n", [":2:", "'dram.bank_gbs'", "'dram.bank_gbps'"]),
        ("extends: blackhole_p150\nclock_mhz: 0\n", [":2:", "'clock_mhz'", "from 10"]),
        ("compute_grid: 20x20\n", [":1:", "'compute_grid'", "grid=20x20"]),
        ("extends: wormhole_n151\n", [":1:", "did you mean 'wormhole_n150'"]),
        ("extends: chip.yaml\n", ["circle"]),
    ],
)
def test_a_mistake_in_a_config_is_named(tmp_path, text, words):
    stderr = tilesim("config", saved(tmp_path, text, "chip.yaml"), status=2).stderr
    assert all(word in stderr for word in words), stderr


@pytest.mark.parametrize("preset", ["wormhole_n150", "wormhole_n300", "blackhole_p150"])
def test_a_printed_config_reads_back(tmp_path, preset):
    printed = tilesim("config", preset).stdout
    assert tilesim("config", saved(tmp_path, printed, "chip.yaml")).stdout == printed
    assert tilesim("config", saved(tmp_path, tilesim("config", preset, "--json").stdout, "chip.json")).stdout == printed
    assert tilesim("config", ROOT / f"configs/{preset}.yaml").stdout == printed
