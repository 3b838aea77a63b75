"""Users' kernels: the examples, the values that API calls give, printing, refusals, and the compiler's cache."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import ROOT, run, run_file, tilesim
from small_kernels import TILES, X, buffer, computed, kernel, reader, run_kernels

HALF, THREE = "0x3f000000", "0x40400000"
# What each makes of the tile in Dst 0, with another copy of it in Dst 1.
VECTOR_CALLS = {
    "exp_tile_init(), exp_tile<false, true>(0, VectorMode::RC, 0x3f00)": lambda x: np.exp(x / 2),
    f"binop_with_scalar_tile_init(), rsub_unary_tile(0, {THREE}), div_unary_tile(0, {HALF})": lambda x: (3 - x) / 2,
    f"power_tile_init(), power_tile(0, 2), power_tile(0, {THREE})": lambda x: x**6,
    "log_with_base_tile_init(), log_with_base_tile(0, 0x36f3)": np.log10,
    "unary_gt_tile_init(), unary_gt_tile(0, 0x3f800000), fill_tile(2, 7), where_tile(0, 1, 2, 0)": (
        lambda x: np.where(x > 1, x, 7)
    ),
    "sqrt_tile_init(), sqrt_tile(1), rsub_binary_tile(0, 1), relu_max_tile(0, 0x3e000000)": (
        lambda x: np.clip(np.sqrt(x) - x, 0, 0.125)
    ),
    "typecast_tile_init(), typecast_tile<0, 8>(0), add_unary_tile_int32(0, 5), typecast_tile<8, 0>(0)": (
        lambda x: np.trunc(x) + 5
    ),
}


def test_packer_takes_a_relu_config(tmp_path):
    body = """init_sfpu(0, 16), pack_init(16), binop_with_scalar_tile_init();
    FOR(i, TILES) {
      pack_relu_config(i < 4 ? ReluConfig::zero() : ReluConfig::none());
      TAKE(0), copy_tile(0, 0, 0), sub_unary_tile(0, 0x3f800000), tile_regs_commit(), cb_pop_front(0, 1);
      tile_regs_wait(), cb_reserve_back(16, 1), pack_block<false, 1>(0, 16, 1);
      cb_push_back(16, 1), tile_regs_release();
    }"""
    y = run_kernels(tmp_path, computed(body), status=0)["y"]
    np.testing.assert_array_equal(y, np.hstack([np.maximum(X[:, :128] - 1, 0), X[:, 128:] - 1]))


def test_vector_calls_follow_their_definitions(tmp_path):
    assert len(VECTOR_CALLS) <= TILES
    calls = "\n".join(f"if (i == {tile}) {call};" for tile, call in enumerate(VECTOR_CALLS))
    body = (
        f"init_sfpu(0, 16); FOR(i, TILES) {{ TAKE(0), copy_tile(0, 0, 0), copy_tile(0, 0, 1);\n{calls}\nGIVE(0, 16); }}"
    )
    y = run_kernels(tmp_path, computed(body, fp32_dest_acc_en=True), status=0)["y"]
    for tile, (call, function) in enumerate(VECTOR_CALLS.items()):
        columns = slice(32 * tile, 32 * tile + 32)
        np.testing.assert_allclose(y[:, columns], function(X[:, columns]), rtol=0.01, atol=0.002, err_msg=call)


@pytest.mark.parametrize("chip", ["wormhole_n150", "blackhole_p150"])
@pytest.mark.parametrize("example", ["add_tiles", "multicast_matmul"])
def test_example_is_right_and_clean(tmp_path, example, chip):
    done = run_file(tmp_path, ROOT / "programs" / example / "program.yaml", "--config", chip)
    assert done.report["findings"] == []
    assert done.steps[0]["verify"]["pcc"] > 0.9999


@pytest.mark.parametrize("memory", ["l1", "l1_height_sharded", "l1_width_sharded", "l1_block_sharded"])
def test_accessor_finds_every_page(tmp_path, memory):
    x = X.repeat(5, axis=0)[:, :224] * 2.0 ** np.arange(5).repeat(32)[:, None].astype(np.float32)
    (tmp_path / "copy.cpp").write_text("""void kernel_main() {
      constexpr auto from = TensorAccessorArgs<0>();
      const auto x = TensorAccessor(from, get_common_arg_val<uint32_t>(0));
      constexpr auto to = TensorAccessorArgs<from.next_compile_time_args_offset()>();
      const auto y = TensorAccessor(to, get_common_arg_val<uint32_t>(1));
      for (const auto& page : x.pages(0, 35)) {
        noc_async_read(page.noc_addr(), get_write_ptr(0), 2048), noc_async_read_barrier();
        noc_async_write_page(page.page_id(), y, get_write_ptr(0)), noc_async_write_barrier();
      }
    }""")
    shards = {} if memory == "l1" else {"shard_cores": 4}
    tensors = {
        "x": {"dtype": "bf16", "data": x, "memory": memory, **shards},
        "y": {"dtype": "bf16", "shape": [160, 224]},
    }
    spec = {
        "kernel_source": "copy.cpp",
        "config": {"type": "reader"},
        "core_ranges": [[0, 0, 0, 0]],
        "compile_time_args": [{"accessor": "x"}, {"accessor": "y"}],
        "common_runtime_args": [{"address": "x"}, {"address": "y"}],
    }
    np.testing.assert_array_equal(run(tmp_path, tensors, [{"kernels": [spec], "cbs": [buffer(0, 1)]}])["y"], x)


@pytest.mark.parametrize(("modes", "unpacked"), [({}, "Tf32"), ({"2": "fp32"}, "Float32")])
def test_the_generated_tables_describe_each_buffer(tmp_path, modes, unpacked):
    body = f"""
        #ifndef DST_SYNC_MODE
        #error
        #endif
        static_assert(unpack_src_format[0] == 5 && pack_dst_format[2] == 0 && pack_tile_size[2] == 4096);
        static_assert(DataFormat(unpack_dst_format[2]) == DataFormat::{unpacked} && unpack_tile_r_dim[0] == 32);
        ASSERT(unpack_tile_size[get_operand_id(1 + get_common_arg_val<uint32_t>(5))] == 4096);"""
    run_kernels(tmp_path, [kernel("compute", body, fp32_dest_acc_en=True, unpack_to_dest_mode=modes)], status=0)


def test_prints_of_both_generations_and_zones(tmp_path):
    body = """
        FOR(i, 3) { DeviceZoneScopedN("pause"); riscv_wait(1000); }
        DPRINT << "old " << -5 << ' ' << HEX() << SETW(4) << 255u << DEC() << ' ' << BF16(0x3fc0) << ENDL();
        DPRINT("new {} {:#06x} {:.2f} {{{}}}\\n", uint64_t{1} << 40, 171, 0.125f * 3, "text");
        FETCH(0, get_read_ptr(0));
        DPRINT << TSLICE(0, 0, SliceRange{17, 18, 1, 16, 17, 1});"""
    step = run_kernels(tmp_path, [reader(body)], status=0).steps[0]
    old, new, value = (line["text"] for line in step["prints"])
    assert (old, new) == ("old -5   ff 1.5", "new 1099511627776 0x00ab 0.38 {text}")
    assert np.float32(value) == X[17, 16]
    (zone,) = step["zones"]
    assert (zone["name"], zone["count"]) == ("pause", 3)
    assert 3000 <= zone["cycles"] < 3200


@pytest.mark.parametrize(
    ("line", "status", "named"),
    [
        ("rand_tile(0, 0, 0);", 3, "rand_tile"),
        ("MATH(sfpi::vFloat v = sfpi::dst_reg[0]);", 3, "inline SFPI"),
        ("reduce_init<PoolType::MIN, REDUCE_ROW>(0, 1, 16);", 3, "PoolType::MIN"),
        ("TTI_NOP;", 3, "raw Tensix instruction"),
        ("eth_send_bytes(0, 0, 0);", 3, "Ethernet"),
        ("copy_tiel(0, 0, 0);", 2, "'copy_tiel' was not declared"),
        ("get_compile_time_arg_val(2);", 2, "too few compile_time_args"),
    ],
)
def test_compile_names_what_it_refuses(tmp_path, line, status, named):
    path = tmp_path / "my kernel.cpp"
    path.write_text(f'#include "api/compute/reduce.h"\nvoid kernel_main() {{\n{line}\n}}\n')
    message = tilesim("compile", path, "--type", "compute", "--args", "1,0x10", status=status).stderr
    assert named in message and "my kernel.cpp:3" in message


def test_a_refused_call_stops_the_run_with_its_line(tmp_path):
    done = run_kernels(tmp_path, computed("init_sfpu(0, 16);\ntopk_tile_init();"), status=3)
    assert done.report["findings"][0]["source"] == "topk_tile_init();"
    assert "topk_tile_init" in done.report["message"]


def test_cache_follows_headers_and_survives_damage_and_company(tmp_path):
    environment = os.environ | {"TILESIM_CACHE_DIR": str(tmp_path / "cache")}
    (tmp_path / "in clude").mkdir()
    (tmp_path / "k.cpp").write_text(
        '#include "size.h"\nvolatile int words[SIZE];\nvoid kernel_main() { words[0] = 1; }\n'
    )

    def data_bytes(_=None):
        done = tilesim("compile", tmp_path / "k.cpp", "--type", "reader", "-I", tmp_path / "in clude", env=environment)
        return int(done.stdout.split()[-3])

    (tmp_path / "in clude/size.h").write_text("#define SIZE 10")
    with ThreadPoolExecutor(3) as pool:
        (small,) = set(pool.map(data_bytes, range(3)))
    (entry,) = (tmp_path / "cache/kernels").iterdir()
    stored = entry.stat().st_mtime_ns
    assert data_bytes() == small and entry.stat().st_mtime_ns == stored
    entry.write_bytes(entry.read_bytes()[:-100])
    assert data_bytes() == small
    (tmp_path / "in clude/size.h").write_text("#define SIZE 20")
    assert data_bytes() == small + 40
    (tmp_path / "size.h").write_text("#define SIZE 30")
    assert data_bytes() == small + 80


def test_the_tutorials_broken_reader(tmp_path):
    folder = shutil.copytree(ROOT / "programs/add_tiles", tmp_path / "add_tiles")
    source = folder / "reader.cpp"
    source.write_text(source.read_text().replace("    noc_async_read_barrier();\n", ""))
    first = run_file(tmp_path, folder / "program.yaml", status=1).report["findings"][0]
    assert (first["rule"], first["line"], first["cores"]) == ("read-before-barrier", 16, 2)
