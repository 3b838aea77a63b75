"""Slips of the pen and sizes past all reason, in each kind of file. What the fuzzer finds is kept here too."""

import pytest
from harness import run_file, tilesim

TABLE = "| Name | Input Shapes | Attributes | Output Shapes |\n|---|---|---|---|\n"
FUNCTION = """func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.abs %a : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""


def descriptor(step, x="shape: [1, 4, 4, 8], dtype: bf16"):
    return f"tensors:\n  x: {{{x}}}\nsteps:\n  - {{inputs: [x], output: y, {step}}}\n"


def saved(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


RELU = descriptor("op: relu")
ROW = "| ttnn.relu | tensor<[64,64,bf16]> | {} | {} | tensor<[64,64,bf16]> |"
WIDE_TABLE = "| Name | Input Shapes | Input Layouts | Attributes | Output Shapes |\n"
IMAGE = "tensor<1x1x4x4xf32>"


def applying(op, result=IMAGE):
    """A function whose line 2 is the op, where %a is an image and !a its type."""
    return f"!a = {IMAGE} func.func @f(%a: !a) -> {result} {{\n%r = {op}\nreturn %r : {result}\n}}\n"


MISTAKES = {
    "op key": ("p.yaml", descriptor("opp: relu"), [":4:", "'opp'", "did you mean 'op'"]),
    "inputs key": ("p.yaml", RELU.replace("inputs", "inptus"), [":4:", "'inptus'", "did you mean 'inputs'"]),
    "output key": ("p.yaml", RELU.replace("output", "ouput"), [":4:", "'ouput'", "did you mean 'output'"]),
    "swapped letters": ("p.yaml", descriptor("op: rleu"), ["did you mean 'relu'"]),
    "kind of value": ("p.yaml", descriptor("op: softmax, dim: last"), [":4:", "'dim'", "not 'last'"]),
    "empty path": ("p.yaml", descriptor("op: relu", "shape: [4], dtype: f32, file: ''"), [":2:", "'file'"]),
    "second document": ("p.yaml", RELU + "---\n" + RELU, [":6:", "second document"]),
    "stray comma": ("p.yaml", ",", ["'steps' is missing"]),
    "many values": ("p.yaml", "steps: [" + "1," * 5_000_000 + "]", ["limit of 4000000 values"]),
    "long key": ("p.yaml", "? " + "k" * 100_000 + "\n: [" + "1," * 100_000 + "]", ["limit of 1024 bytes"]),
    "pool window": ("p.yaml", descriptor("op: max_pool2d, kernel_size: 65536, padding: 32768"), ["'kernel_size'"]),
    "table key": (
        "t.md",
        TABLE + "| ttnn.softmax | tensor<[4,4,bf16]> | dimesion: 0 : si32 | tensor<[4,4,bf16]> |",
        [":3:", "'dimesion'", "did you mean 'dimension'"],
    ),
    "table title": ("t.md", TABLE.replace("Input Shapes", "Input Shape"), [":1:", "'input shape' is meant"]),
    "trace key": (
        "t.json",
        '[{"proc": "BRISC", "sx": 1, "sy": 1, "type": "READ", "dx": 0, "dy": 0, "num_byts": 4}]',
        [":1:", "'num_byts'", "did you mean 'num_bytes'"],
    ),
    "table shards": (
        "t.md",
        WIDE_TABLE + ROW.format("memory_config: (2, 2, 'tile<32x32, bf16>', 'l1', 'hieght_sharded')", ""),
        [":2:", "did you mean 'height_sharded'"],
    ),
    "table fidelity": (
        "t.md",
        WIDE_TABLE + ROW.format("", "compute_config: #ttnn.config<math_fidelity = hifi5>"),
        [":2:", "unknown math_fidelity 'hifi5'"],
    ),
    "mlir parser dies": (
        "f.mlir",
        applying("linalg.broadcast ins(%a : !a) outs(%a : !a) dimensions = 1"),
        [":2:", "parser stopped"],
    ),
    "mlir aliases": (
        "f.mlir",
        "#a0 = [1]\n" + "".join(f"#a{i + 1} = [#a{i}, #a{i}]\n" for i in range(60)) + FUNCTION,
        [":20:", "'a19'", "limit of 1048576"],
    ),
    "mlir constant's shape": (
        "f.mlir",
        applying("tosa.const {values = sparse<[[9, 9]], [1.0]> : tensor<10x10xf32>} : () -> !a"),
        [":2:", "10x10"],
    ),
    "mlir token": (
        "f.mlir",
        applying(f'"ttir.rotary_embedding"(%a, %a, %a) <{{token_index = {2**63 - 1}}}> : (!a, !a, !a) -> !a'),
        [":2:", "token_index"],
    ),
    "mlir head size": (
        "f.mlir",
        applying('"ttir.rotary_embedding_llama"(%a, %a, %a, %a) : (!a, !a, !a, !a) -> !a').replace(
            "4x4", f"32x{2**31}"
        ),
        [":2:", "limit of 65536"],
    ),
    "mlir padding": (
        "f.mlir",
        applying(f'"ttir.conv_transpose2d"(%a, %a) <{{output_padding = {2**63 - 1}}}> : (!a, !a) -> !a'),
        [":2:", "from 0 to 2147483647"],
    ),
    "mlir nesting": ("f.mlir", "\nmodule attributes {a.b = " + "[" * 200_000 + "} {}", [":2:", "limit of 256"]),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(tmp_path, mistake):
    name, text, words = MISTAKES[mistake]
    stderr = tilesim("run", saved(tmp_path, name, text), status=2).stderr
    assert all(word in stderr for word in [name, *words]), stderr


@pytest.mark.parametrize(("text", "meant"), [("extend: blackhole_p150", "extends"), ("drams: {}", "unknown")])
def test_a_misspelt_config_section_is_named(tmp_path, text, meant):
    assert meant in tilesim("config", saved(tmp_path, "chip.yaml", text), status=2).stderr


def test_a_misspelt_mlir_op_gets_a_suggestion(tmp_path):
    stderr = tilesim("run", saved(tmp_path, "f.mlir", FUNCTION.replace("abs", "abz")), status=3).stderr
    assert "f.mlir:2: op 'tosa.abz' is not modelled; did you mean 'tosa.abs'?" in stderr


@pytest.mark.parametrize(("cycles", "line", "key"), [("1e308", "1", "'cycles'"), ("9", "1e308", "'line'")])
def test_a_report_with_a_number_past_all_integers_is_refused(tmp_path, cycles, line, key):
    outcome = f'"status": "ok", "cycles": {cycles}, "ns": 9'
    path = saved(tmp_path, "report.json", f'{{"version": 1, {outcome}, "steps": [{{{outcome}, "line": {line}}}]}}')
    assert f"report.json: {key} must be a whole number" in tilesim("diff", path, path, status=2).stderr


def test_names_in_an_op_may_have_any_case_and_the_file_may_end_in_a_marker(tmp_path):
    step = "op: matmul, transpose_b: true, activation: ReLU, program_config: {mcast: 2D}"
    untidy = descriptor(step).replace("[x]", "[x, x]")
    clean = run_file(tmp_path / "a", saved(tmp_path, "p.yaml", untidy.lower()))
    variant = run_file(tmp_path / "b", saved(tmp_path, "p.yaml", untidy + "---\n"))
    assert variant.report["cycles"] == clean.report["cycles"]
    assert (variant["y"] == clean["y"]).all()


def test_a_run_longer_than_the_clock_can_count_is_refused(tmp_path):
    crawl = "dram: {banks: 1, bank_gbps: 0.01, efficiency: 0.01, burst_bytes: 65536}"
    path = saved(tmp_path, "p.yaml", descriptor("op: relu", "shape: [4096, 4096], dtype: bf16"))
    done = tilesim("run", path, "--timing-only", "--config", saved(tmp_path, "chip.yaml", crawl), status=3)
    assert "limit of one hour" in done.stderr


def test_a_misspelt_ttir_op_gets_a_suggestion(tmp_path):
    path = saved(tmp_path, "f.mlir", applying('"ttir.mulitply"(%a, %a) : (!a, !a) -> !a'))
    assert "did you mean 'multiply'?" in tilesim("run", path, status=3).stderr


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("rnu p.yaml", "did you mean 'run'"),
        ("run p.yaml --timing-onyl", "did you mean '--timing-only'"),
        ("run p.yaml --confg=chip.yaml", "did you mean '--config'"),
        ("run p.yaml --input x=", "must name a file"),
        ("run p.yaml --shape x=8x8", "--shape is for MLIR files"),
        ("run t.json --input events=a.npy", "no tensors for --input"),
        ("sweep p.yaml --vary confg=a,b", "did you mean 'config'"),
        ("sweep p.yaml --vary grid=2x2 --cost core=1", "did you mean 'cores'"),
        ("sweep S.YAML", "S.YAML:3: unknown config key 'dram.bnaks'"),
    ],
)
def test_a_slip_in_a_command_is_named(tmp_path, words, remedy):
    saved(tmp_path, "p.yaml", RELU)
    saved(tmp_path, "t.json", "[]")
    saved(tmp_path, "S.YAML", "workload: p.yaml\nvary: {grid: 2x2}\nset: {dram.bnaks: 3}")
    assert remedy in tilesim(*words.split(), status=2, cwd=tmp_path).stderr
