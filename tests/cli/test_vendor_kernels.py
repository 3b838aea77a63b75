"""Kernels of conda-forge's tt-metalium 0.59.0, unmodified. TILESIM_METALIUM names its site-packages/ttnn folder."""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import run
from small_kernels import TILE, buffer
from small_kernels import X as ROW_OF_TILES

PACKAGE = Path(os.environ.get("TILESIM_METALIUM", "absent"))
pytestmark = pytest.mark.skipif(not PACKAGE.is_dir(), reason="TILESIM_METALIUM does not name the tt-metalium package")

X = ROW_OF_TILES.reshape(64, 128)
TILES = 8
UNARY_READER = "eltwise/unary/device/kernels/dataflow/reader_unary_interleaved_start_id.cpp"
UNARY_WRITER = "eltwise/unary/device/kernels/dataflow/writer_unary_interleaved_start_id.cpp"


def vendor(kind, path, compile_time_args=(), args=(), defines=None, **config):
    return {
        "kernel_source": str(PACKAGE / "cpp/ttnn/operations" / path),
        "config": {"type": kind, **config},
        "core_ranges": [[0, 0, 0, 0]],
        "include_paths": [str(PACKAGE / folder) for folder in (".", "..", "cpp")],
        "compile_time_args": list(compile_time_args),
        "runtime_args": [{"core": [0, 0], "args": list(args)}],
        "defines": defines or {},
    }


def result(folder, compute, output_cb, reader=None, x=None, y=None, cbs=(), output_tiles=TILES, **tensors):
    reader = reader or vendor("reader", UNARY_READER, [1], [{"address": "x"}, TILES, 0])
    writer = vendor("writer", UNARY_WRITER, [output_cb, 1], [{"address": "y"}, output_tiles, 0])
    y = {"dtype": "bf16", "shape": list(X.shape)} | (y or {})
    output = buffer(output_cb, 4, TILE if y["dtype"] == "bf16" else 2 * TILE, y["dtype"])
    tensors |= {"x": {"dtype": "bf16", "data": X} | (x or {}), "y": y}
    done = run(folder, tensors, [{"kernels": [reader, compute, writer], "cbs": [buffer(0, 4), *cbs, output]}])
    assert done.report["findings"] == []
    return done["y"]


def test_unary(tmp_path):
    chain = {"SFPU_OP_EXP_INCLUDE": 1, "SFPU_OP_CHAIN_0": "exp_tile_init<0u>(); exp_tile<0u>(0);"}
    compute = vendor("compute", "eltwise/unary/device/kernels/compute/eltwise_sfpu.cpp", [TILES, 1], defines=chain)
    np.testing.assert_allclose(result(tmp_path, compute, 2), np.exp(X), rtol=2**-7)


def test_typecast(tmp_path):
    path, cast = "copy/typecast/device/kernels/compute/eltwise_typecast.cpp", {"TYPECAST_LLK": "typecast_tile<5u, 8u>"}
    compute = vendor("compute", path, [TILES, 1, 0, 2], defines=cast, fp32_dest_acc_en=True)
    x = (X - 1) * 64
    np.testing.assert_array_equal(result(tmp_path, compute, 2, x={"data": x}, y={"dtype": "i32"}), x.astype(np.int32))


def test_broadcast(tmp_path):
    folder = "data_movement/bcast/device/kernels/"
    args = [{"address": "x"}, 0, 0, TILES, {"address": "row"}, 0, 0, 0, TILES, 1, 2, 4, 1, 0, TILES]
    reader = vendor("reader", folder + "dataflow/reader_bcast_h_interleaved_input_rows_partitioned.cpp", [1, 1], args)
    defines = {"BCAST_OP": "sub_tiles_bcast", "BCAST_LLKOP": "ELWSUB", "BCAST_DIM": "BroadcastType::ROW"}
    compute = vendor("compute", folder + "compute/bcast_h.cpp", args=[1, 2, 4], defines=defines)
    y = result(tmp_path, compute, 16, reader, cbs=[buffer(1, 2)], row={"dtype": "bf16", "data": X[5:6]})
    np.testing.assert_allclose(y, X - X[5], rtol=2**-7)


def test_transpose(tmp_path):
    compute = vendor("compute", "data_movement/transpose/device/kernels/compute/transpose_wh.cpp", args=[TILES])
    each_tile_transposed = X.reshape(2, 32, 4, 32).transpose(0, 3, 2, 1).reshape(X.shape)
    np.testing.assert_array_equal(result(tmp_path, compute, 16), each_tile_transposed)


ROWS_IN_PAGES = {"layout": "row_major", "page_size": TILE}


def test_tilize(tmp_path):
    compute = vendor("compute", "data_movement/tilize/device/kernels/compute/tilize.cpp", [0, 16, 2, 4])
    np.testing.assert_array_equal(result(tmp_path, compute, 16, x=ROWS_IN_PAGES), X)


@pytest.mark.parametrize("name", ["untilize", "pack_untilize"])
def test_untilize(tmp_path, name):
    compute = vendor("compute", f"data_movement/untilize/device/kernels/compute/{name}.cpp", [2, 4, 0, 16])
    np.testing.assert_array_equal(result(tmp_path, compute, 16, y=ROWS_IN_PAGES), X)


@pytest.mark.parametrize(("op", "function"), [("SUM", np.sum), ("MAX", np.max)])
def test_reduce(tmp_path, op, function):
    folder, ones = "reduction/generic/device/kernels/", 0x3F803F80
    path = folder + "dataflow/reader_unary_reduce_interleaved_start_id.cpp"
    reader = vendor("reader", path, [1, ones], [{"address": "x"}, TILES, 0])
    defines = {"REDUCE_OP": f"PoolType::{op}", "REDUCE_DIM": "ReduceDim::REDUCE_ROW"}
    compute = vendor("compute", folder + "compute/reduce_w.cpp", [2, 4, 1], defines=defines)
    y = result(tmp_path, compute, 3, reader, y={"shape": [64, 1]}, cbs=[buffer(2, 1)], output_tiles=2)
    np.testing.assert_allclose(y, function(X, axis=1, keepdims=True), rtol=2**-5)
