"""TTIR and TTNN: the ops that the reader composes against NumPy, its folds, placements and whole networks."""

import numpy as np
import pytest
from harness import ROOT, run_file, shared, tilesim
from mlir_cases import Case, array, assert_results, needs_mlir, on_tilesim, random, run_text, tensor

pytestmark = needs_mlir


def ttir(name, inputs, attributes, expected, dtype, atol=0, variant=""):
    """A case of one op, and what it should give."""
    operands, kinds = (", ".join(f"{sign}{i}" for i in range(len(inputs))) for sign in "%$")
    body = f'%r = "ttir.{name}"({operands}) <{{{attributes}}}> : ({kinds}) -> $r'
    return Case(name + variant, inputs, body, expected.shape, dtype, atol), expected


def check(folder, *pairs):
    cases, expected = zip(*pairs, strict=True)
    run = on_tilesim(folder, cases)
    assert_results(run, cases, expected)
    return run


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def gelu_tanh(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def test_composed_ops(tmp_path):
    rng = np.random.default_rng(30)
    a, b = (array(rng.integers(-9, 9, shape), "i32") for shape in ((5, 2, 34, 3), (3, 7, 2, 5)))
    image, table = random(rng, (2, 3, 5, 40), "bf16"), random(rng, (6, 50), "f32")
    picks, places = array(rng.integers(0, 50, (4, 9, 1)), "i64"), array(rng.integers(0, 50, (5, 70)), "i32")
    dims = "batch_dims_lhs = [1], batch_dims_rhs = [2], contract_dims_lhs = [3, 0], contract_dims_rhs = [0, 3]"
    slices = "index_vector_dim = 2, offset_dims = [1], slice_sizes = [6, 1], start_index_map = [1]"
    groups = image.values.reshape(2, 15, 4, 10)
    normed = (groups - groups.mean((1, 3), keepdims=True)) / groups.std((1, 3), keepdims=True)
    check(
        tmp_path,
        ttir("dot_general", [a, b], dims, np.einsum("lbmk,knbl->bmn", a.values, b.values), "i32"),
        ttir("gather", [table, picks], slices, table.values[:, picks.values[..., 0]].transpose(1, 0, 2), "f32"),
        ttir(
            "gather", [table, places], "dim = 1", np.take_along_axis(table.values[:5], places.values, 1), "f32", 0, "2"
        ),
        ttir("upsample2d", [image], "scale_factor = array<i32: 2, 3>", image.values.repeat(2, 1).repeat(3, 2), "bf16"),
        ttir("repeat_interleave", [image], "dim = -1, repeats = 3", image.values.repeat(3, -1), "bf16"),
        ttir("index", [image], "dim = 3, begin = 4, end = 39, step = 2", image.values[..., 4:39:2], "bf16"),
        ttir("gelu", [table], 'approximate = "tanh"', gelu_tanh(table.values), "f32", 1e-6),
        ttir("global_avg_pool2d", [image], "", image.values.mean((1, 2), keepdims=True), "bf16", 0.01),
        ttir("group_norm", [image], "num_groups = 4", normed.reshape(2, 3, 5, 40), "bf16", 0.03),
    )


def test_other_convolutions_and_bilinear_upsampling(tmp_path):
    rng = np.random.default_rng(34)
    x, w, line = random(rng, (2, 4, 5, 6), "f32"), random(rng, (6, 4, 3, 2), "f32"), random(rng, (2, 9, 6), "f32")
    scattered = np.zeros((2, 10, 15, 2, 4))
    for row, column in np.ndindex(3, 2):
        taps = w.values[..., row, column].reshape(2, 3, 4)
        sums = np.einsum("nhwgc,gcf->nhwgf", x.values.reshape(2, 4, 5, 2, 3), taps)
        scattered[:, row : row + 7 : 2, 2 * column : 2 * column + 13 : 3] += sums
    transposed = "stride = [2, 3], dilation = [1, 2], padding = [1, 3], output_padding = [1, 0], groups = 2"
    kernel = random(rng, (5, 6, 3), "f32")
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(line.values, [(0, 0), (2, 1), (0, 0)]), 3, 1)[:, ::2]
    smooth = x.values
    for axis, size, scale in ((1, 4, 2), (2, 5, 3)):
        centres = (np.arange(size * scale) + 0.5) / scale - 0.5
        smooth = np.apply_along_axis(lambda v, at=centres: np.interp(at, np.arange(len(v)), v), axis, smooth)
    check(
        tmp_path,
        ttir("conv_transpose2d", [x, w], transposed, scattered.reshape(2, 10, 15, 8)[:, 1:-1, 3:-3], "f32", 0.01),
        ttir(
            "conv1d",
            [line, kernel],
            "stride = 2, padding = [2, 1]",
            np.einsum("nlck,fck->nlf", windows, kernel.values),
            "f32",
            0.01,
        ),
        ttir("upsample2d", [x], 'mode = "bilinear", scale_factor = [2, 3]', smooth, "f32", 0.01),
    )


def test_attention(tmp_path):
    rng = np.random.default_rng(31)
    q, k, v = (random(rng, (2, heads, 40, 32), "f32") for heads in (4, 2, 2))
    keys, values = k.values.repeat(2, 1), v.values.repeat(2, 1)
    scores = q.values @ keys.swapaxes(2, 3) / 32**0.5
    causal = softmax(np.where(np.tri(40, dtype=bool), scores, -np.inf)) @ values
    last = array([3, 39], "i32")
    latest = np.stack([q.values[0, :, 3], q.values[1, :, 39]])[None]
    segments = "operandSegmentSizes = array<i32: 1, 1, 1, 0, 1, 0>"
    decoded = np.stack([causal[0, :, 3], causal[1, :, 39]])[None]
    cos, sin = (random(rng, (1, 1, 40, 32), "f32") for _ in range(2))
    turned = np.concatenate([-q.values[..., 16:], q.values[..., :16]], -1)
    check(
        tmp_path,
        ttir("scaled_dot_product_attention", [q, k, v], "", causal, "f32", 0.01),
        ttir("scaled_dot_product_attention_decode", [array(latest, "f32"), k, v, last], segments, decoded, "f32", 0.01),
        ttir("concatenate_heads", [q], "", q.values.swapaxes(1, 2).reshape(2, 40, 128), "f32"),
        ttir("rotary_embedding", [q, cos, sin], "", q.values * cos.values + turned * sin.values, "f32", 1e-6),
    )


def test_caches_are_written_in_place(tmp_path):
    rng = np.random.default_rng(32)
    cache, prompt, token = (random(rng, shape, "bf16") for shape in ((3, 2, 64, 40), (1, 2, 17, 40), (1, 2, 3, 40)))
    body = "".join(f'"ttir.fill_cache"(%0, %1) <{{batch_offset = {i} : i32}}> : ($0, $1) -> ()\n' for i in (0, 2))
    body += '"ttir.update_cache"(%0, %2, %3) <{batch_offset = 0 : i32}> : ($0, $2, $3) -> ()\n'
    body += '%r = "ttir.neg"(%0) : ($0) -> $r'
    expected = cache.values.copy()
    expected[[0, 2], :, :17] = prompt.values
    expected[:, :, 33] = token.values[0].swapaxes(0, 1)
    run = check(
        tmp_path, (Case("caches", [cache, prompt, token, array([33], "i64")], body, expected.shape, "bf16"), -expected)
    )
    np.testing.assert_array_equal(run["result1"], expected)


def test_nchw_network_changes_layout_only_at_its_ends(tmp_path):
    rng = np.random.default_rng(33)
    x, w = random(rng, (2, 8, 5, 6), "f32"), random(rng, (8, 8, 1, 1), "f32")
    gain, shift = array(rng.uniform(1, 2, 8), "f32"), random(rng, (1, 8, 1, 1), "f32")
    conv = "<{batch_dim = 0, channel_dim = 1, height_dim = 2, width_dim = 3}>"
    body = f"""%a = "ttir.conv2d"(%0, %1) {conv} : ($0, $1) -> $0
        %b = "ttir.batch_norm_inference"(%a, %2, %3, %3, %2) <{{dimension = 1, epsilon = 0.0}}>
            : ($0, $2, $3, $3, $2) -> $0
        %zero = "ttir.constant"() <{{value = dense<0.0> : $0}}> : () -> $0
        %c = "ttir.maximum"(%b, %zero) : ($0, $0) -> $0
        %wide = "ttir.broadcast"(%3) <{{broadcast_dimensions = array<i64: 2, 1, 5, 6>}}> : ($3) -> $0
        %d = "ttir.subtract"(%wide, %c) : ($0, $0) -> $0
        %e = "ttir.add"(%d, %a) : ($0, $0) -> $0
        %f = "ttir.pad"(%e) <{{padding = array<i32: 0, 0, 0, 0, 1, 0, 0, 2>, value = 1.0 : f32}}> : ($0) -> $r
        %r = "ttir.conv2d"(%f, %1) {conv} : ($r, $1) -> $r"""

    def mix(image):
        return np.einsum("nchw,fc->nfhw", image, w.values[..., 0, 0])

    normed = (mix(x.values) - shift.values) * np.sqrt(gain.values).reshape(8, 1, 1) + shift.values
    padded = np.pad(
        shift.values - np.maximum(normed, 0) + mix(x.values), [(0, 0), (0, 0), (1, 0), (0, 2)], constant_values=1
    )
    run = check(tmp_path, (Case("network", [x, w, gain, shift], body, padded.shape, "f32", 0.05), mix(padded)))
    moves = [
        step for step in run.steps if step["op"] in ("permute", "broadcast_to") and step["outputs"][0]["shape"][0] == 2
    ]
    assert len(moves) == 2


def test_ttnn_layouts_place_each_tensor(tmp_path):
    def layout(grid, memref, memory):
        return f"tensor<64x128xbf16, #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <{grid}>, memref<{memref}>, {memory}>>"

    cores = "core_ranges = <[#ttnn.core_range<(2, 1), (5, 2)>]>"
    kinds = [
        layout("1x1", "64x128xbf16, #dram", "<interleaved>"),
        layout("8x8", "1x1x!ttcore.tile<32x32, bf16>, #l1", "<interleaved>"),
        layout("2x4", "1x1x!ttcore.tile<32x32, bf16>, #l1", f"<block_sharded>, {cores}"),
        layout("2x1", "1x4x!ttcore.tile<32x32, bfp_bf8>, #l1", "<height_sharded>"),
    ]
    text = f"""#dram = #ttnn.buffer_type<dram>
        #l1 = #ttnn.buffer_type<l1>
        ttcore.device_module {{ builtin.module {{
          ttcore.device @default_device = <workerGrid = #ttcore.grid<8x8, (d0, d1) -> (0, d0, d1)>, chipIds = [0]>
          func.func @placed(%x: {kinds[0]}) -> {kinds[3]} {{
            %0 = "ttnn.to_layout"(%x) <{{layout = #ttnn.layout<tile>}}> : ({kinds[0]}) -> {kinds[1]}
            "ttnn.deallocate"(%x) <{{force = false}}> : ({kinds[0]}) -> ()
            %1 = "ttnn.relu"(%0) : ({kinds[1]}) -> {kinds[2]}
            %2 = "ttnn.typecast"(%1) : ({kinds[2]}) -> {kinds[3]}
            return %2 : {kinds[3]}
          }}
        }} }}"""
    steps = run_text(tmp_path, text).steps
    placed = [steps[0]["inputs"][0], *(step["outputs"][0] for step in steps)]
    assert [(each["layout"], each["memory"], each["dtype"]) for each in placed] == [
        ("row_major", "dram", "bf16"),
        ("tile", "l1", "bf16"),
        ("tile", "l1_block_sharded", "bf16"),
        ("tile", "l1_height_sharded", "bfp8"),
    ]


def test_fused_activation_is_applied_and_an_unknown_attribute_is_refused(tmp_path):
    def product(op, attributes):
        x = tensor((32, 32), "bf16")
        body = f'%r = "ttnn.{op}"(%x, %x) <{{{attributes}}}> : ({x}, {x}) -> {x}'
        return f"func.func @f(%x: {x}) -> {x} {{\n{body}\nreturn %r : {x}\n}}"

    config = (
        "#ttnn.matmul_multi_core_reuse_multi_cast_program_config<in0_block_w = 1, fused_activation = <op_type = relu>>"
    )
    assert run_text(tmp_path, product("matmul", f"matmul_program_config = {config}"))["result0"].min() == 0
    refused = run_text(tmp_path, product("add", "activations = [#ttnn.unary_with_param<op_type = relu>]"), status=3)
    assert "attribute 'activations' is not modelled" in refused.report["message"]


def test_seeded_weights_keep_a_deep_network_in_range(tmp_path):
    x, w, layers = tensor((32, 256), "f16"), tensor((256, 256), "f16"), 24
    text = f"func.func @deep(%0: {x}, {', '.join(f'%w{i}: {w}' for i in range(layers))}) -> {x} {{\n"
    text += "".join(f'%{i + 1} = "ttir.matmul"(%{i}, %w{i}) : ({x}, {w}) -> {x}\n' for i in range(layers))
    run = run_text(tmp_path, text + f"return %{layers} : {x}\n}}")
    assert 0.2 < run["result0"].astype(np.float32).std() < 2
    # Roundings pile up, so the whole is further from the host's than any one step.
    assert run.report["end_to_end"]["pcc"] > 0.999
    assert run.report["end_to_end"]["atol"] > max(step["verify"]["atol"] for step in run.steps)


def test_end_to_end_is_the_same_on_any_number_of_threads_and_ranked_in_the_summary(tmp_path):
    example = ROOT / "programs/attention_ttir.mlir"
    alone, together = (run_file(tmp_path, example, "--jobs", jobs).report for jobs in (1, 2))
    assert alone == together
    summary = tilesim("run", example).stdout
    slowest = max(alone["steps"], key=lambda step: step["cycles"])
    assert summary.split("slowest steps")[1].splitlines()[1].split()[:2] == [slowest["op"], str(slowest["line"])]
    assert "op kinds" in summary and f"PCC {alone['end_to_end']['pcc']:.6f}" in summary


@pytest.mark.parametrize("model", ["mnist", "mnist_sharded", "llama_attention"])
def test_small_models_of_tt_mlir_verify(tmp_path, model):
    assert run_file(tmp_path, shared(f"models/{model}.mlir")).report["end_to_end"]["pcc"] > 0.999
