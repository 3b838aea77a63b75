"""Op-trace tables: their quirks, the forms in which users save them, and broken ones."""

import re

import numpy as np
import pytest
from harness import ROOT, run_file, shared, tilesim

HEADER = "| Name | Input Shapes | Input Layouts | Attributes | Output Shapes | Output Layouts | PCC | ATOL |"
RULE = "|---|---|---|---|---|---|---|---|"


def tensors(*shapes):
    return " <br> ".join(f"tensor<[{shape}]>" for shape in shapes)


def layout(rows, columns, element, memory="dram"):
    return f"mapping_from: (d0, d1), mapping_to: (d0, d1), memory_config: ({rows}, {columns}, '{element}', '{memory}')"


def row(op, inputs, output, attributes="", input_layouts="", output_layout=""):
    return f"| ttnn.{op} | {inputs} | {input_layouts} | {attributes} | {output} | {output_layout} | nan | nan |"


def run_table(folder, rows, *args, status=0):
    """The first row is on line 3."""
    path = folder / "table.md"
    path.write_text("\n".join([HEADER, RULE, *rows]) + "\n")
    return run_file(folder, path, *args, status=status)


SLICE = row(
    "slice",
    tensors("3,11,40,f32", "3,5,20,f32"),
    tensors("3,5,20,f32"),
    "begins: [0 : i32, 2 : i32, 0 : i32] <br> ends: [3 : i32, 7 : i32, 40 : i32] <br> step: array<i32: 1, 1, 2>",
    layout(2, 2, "tile<32x32, f32>") + " <br> " + layout(1, 1, "tile<32x32, f32>"),
    layout(1, 1, "tile<32x32, f32>"),
)


def test_a_row_writes_its_tensors_and_drops_the_destination(tmp_path):
    result = run_table(tmp_path, [SLICE, "| ttnn.slice | nan | nan | |||||", HEADER, RULE, SLICE])
    assert [(step["line"], step["status"]) for step in result.steps] == [(3, "ok"), (4, "skipped"), (7, "ok")]
    assert sorted(path.name for path in (result.out / "line7").iterdir()) == ["input0.npy", "output.npy"]
    assert np.array_equal(result["line7/output"], result["line7/input0"][:, 2:7, ::2])


@pytest.mark.parametrize(("stated", "simulated"), [(3, 3), (2, 2), (1, 3)], ids=["padded", "collapsed", "stale"])
def test_the_stated_tile_grid_is_simulated_where_it_holds_the_tensor(tmp_path, stated, simulated):
    shape, tiles = tensors("3,11,40,bf16"), layout(stated, 2, "tile<32x32, bf16>")
    result = run_table(tmp_path, [row("neg", shape, shape, "", tiles, tiles)])
    assert result.steps[0]["outputs"][0]["tile_grid"] == [simulated, 2]


def test_the_shape_gives_the_sign_and_the_layout_the_width(tmp_path):
    words = layout(1, 2, "tile<32x32, u32>")
    cast = row("typecast", tensors("64,bf16"), tensors("64,i64"), "dtype: #tt.supportedDataTypes", "", words)
    output = run_table(tmp_path, [cast])["line3/output"]
    assert output.dtype == np.int32 and output.min() < 0


def test_ttnn_keys_become_the_ops_own(tmp_path):
    image = "batch_size: 2 : i32 input_height: 6 : i32 input_width: 4 : i32 channels: 8 : si32 "
    window = "kernel_height: 2 : i32 kernel_width: 1 : i32 stride_height: 2 : i32 stride_width: 1 : i32"
    pixels, pooled = tensors("1,1,48,8,bf16"), tensors("1,1,24,8,bf16")
    result = run_table(
        tmp_path,
        [
            row("max_pool2d", f"{pixels} {pooled} !tt.device<#device>", pooled, image + window),
            row("conv2d", f"{pixels} {tensors('8,8,2,1,bf16')} !ttnn.device", pooled, image + window),
            row("full", "!ttnn.device", tensors("3,f32"), "fillValue: 0xFF800000 : f32"),
            row("sum", tensors("2,3,4,f32"), tensors("2,f32"), "dim_arg: [1 : i32] <br> keep_dim: False"),
            row("sum", tensors("19,i32"), tensors("1,i32"), "dim_arg: [0 : i32] <br> keep_dim: False"),
            row("div", tensors(*["5,f32"] * 3), tensors("5,f32"), "operandSegmentSizes: array<i32: 2, 1>"),
        ],
    )
    windows = result["line3/input0"].reshape(6, 2, 4, 8)
    assert np.array_equal(result["line3/output"], windows.max(1).reshape(1, 1, 24, 8))
    convolved = np.einsum("ntwc,fct->nwf", result["line4/input0"].reshape(6, 2, 4, 8), result["line4/input1"][..., 0])
    np.testing.assert_allclose(result["line4/output"], convolved.reshape(1, 1, 24, 8), atol=0.05)
    assert np.array_equal(result["line5/output"], [-np.inf] * 3)
    np.testing.assert_allclose(result["line6/output"], result["line6/input0"].sum((1, 2)), atol=1e-5)
    assert result["line7/output"] == [result["line7/input0"].sum(dtype=np.int32)]
    np.testing.assert_allclose(result["line8/output"], result["line8/input0"] / result["line8/input1"], rtol=1e-6)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.upper(),
        lambda text: text.replace("|", "   |   "),
        lambda text: text.replace("<br>", " "),
        lambda text: re.sub(r"(?m)^\| | \|$", "", text).replace("|---", "---", 1),
        lambda text: text.replace("<br>", "<br/>").replace("tensor<[", r"tensor&lt;\[").replace("]>", r"\]&gt;"),
        lambda text: re.sub(r"(?m)^\| | \|$", "", text.replace(RULE, "")).replace(" | ", "\t"),
        lambda text: "# A | B\n\nRuns of last night\n" + text,
        lambda text: text.replace(HEADER, "").replace(RULE, ""),
        lambda text: re.sub(r"(?m)^\|", "| - |", text),
    ],
    ids=["crlf", "case", "aligned", "spaces", "no-edges", "escaped", "tabs", "title", "headless", "extra-column"],
)
def test_saved_forms_read_the_same(tmp_path, save):
    clean = run_table(tmp_path, [SLICE]).steps[0]
    path = tmp_path / "saved.txt"
    path.write_bytes(save((tmp_path / "table.md").read_text()).encode())
    (step,) = run_file(tmp_path, path).steps
    assert (step["cycles"], step["outputs"]) == (clean["cycles"], clean["outputs"])


@pytest.mark.parametrize(
    ("old", "new", "status", "cause"),
    [
        ("3,11,40,f32", "3,1x,40,f32", 2, "'1x'"),
        ("3,11,40,f32", "3,11,40,f33", 2, "f33"),
        ("3,11,40,f32]>", "3,11,40,f32", 2, "brackets"),
        ("3,11,40,f32", "99999999,99999999,40,f32", 2, "limit"),
        ("'dram'", "'dran'", 2, "did you mean 'dram'"),
        ("ttnn.slice", "ttnn.slise", 2, "did you mean 'slice'"),
        ("7 : i32", "8 : i32", 2, "3x6x20"),
        ("32x32", "16x32", 3, "16x32"),
        ("ttnn.slice", "ttnn.all_gather", 3, "all_gather"),
    ],
)
def test_a_bad_row_says_why_and_the_others_run(tmp_path, old, new, status, cause):
    bad, good = run_table(tmp_path, [SLICE.replace(old, new), SLICE], status=status).steps
    assert "table.md:3" in bad["message"] and cause in bad["message"]
    assert good["status"] == "ok"


def test_lines_and_inputs_apply_to_rows(tmp_path):
    x = np.arange(3 * 11 * 40, dtype=np.float32).reshape(3, 11, 40)
    np.save(tmp_path / "x.npy", x)
    result = run_table(tmp_path, [SLICE] * 4, "--lines", "4-5", "--input", f"input0={tmp_path / 'x.npy'}")
    assert [step["line"] for step in result.steps] == [4, 5]
    assert np.array_equal(result["line5/output"], x[:, 2:7, ::2])


@pytest.mark.parametrize(
    ("text", "cause"), [("Notes\n", "no row"), (HEADER.replace("Output Shapes", "Output Shaps"), "output shaps")]
)
def test_a_file_without_a_table_is_refused(tmp_path, text, cause):
    (tmp_path / "notes.md").write_text(text)
    assert cause in tilesim("run", tmp_path / "notes.md", status=2).stderr


def test_the_example_verifies(tmp_path):
    steps = run_file(tmp_path, ROOT / "programs/trace_table.md").steps
    assert len(steps) == 7 and all(step["verify"]["pcc"] > 0.999 for step in steps)


def test_the_published_gt_table_is_exact():
    done = tilesim("run", shared("traces/seed-gt.txt"), "--json")
    assert done.stdout.count('"exact":true') == 91


def test_a_real_op_is_not_taken_for_a_misspelling(tmp_path):
    rows = [f"| ttnn.{op} | tensor<[32,32,bf16]> | tensor<[32,32,bf16]> |" for op in ("sort", "conv3d", "gt_", "sqtr")]
    (tmp_path / "ops.md").write_text("\n".join(["| Name | Input Shapes | Output Shapes |", *rows]))
    steps = run_file(tmp_path, tmp_path / "ops.md", status=2).steps
    assert [step["status"] for step in steps] == ["not_modelled"] * 3 + ["bad_input"]
