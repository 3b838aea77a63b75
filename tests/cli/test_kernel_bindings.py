"""The newest parts of the API: Metal 2.0's names, accessors' ranges and tuples, and what is known only by its looks."""

import numpy as np
import pytest
from harness import run, run_file, tilesim
from small_kernels import TILES, X, buffer

READER = """
#include "api/dataflow/dataflow_buffer.h"
#include "api/dataflow/noc_semaphore.h"
#include "experimental/kernel_args.h"
// TT_KERNEL void decoy(uint32_t unused);
template <uint32_t tiles,  // in all
          uint32_t step>
TT_KERNEL void reader(uint32_t first, /* a common one */ uint32_t rotation) {
  const auto source = TensorAccessor(tensor::source);
  DataflowBuffer pages(dfb::in);
  Semaphore go(sem::go);
  Noc noc;
  ASSERT(get_vararg(0) == 11 && get_common_vararg(0) == 12 && pages.get_total_num_entries() == 2);
  go.down(1);
  for (uint32_t i = first; i < tiles; i += step) {
    pages.reserve_back(1);
    noc.async_read(source, pages, pages.get_entry_size(), {.page_id = (i + rotation) % tiles}, {});
    noc.async_read_barrier();  // awaited
    pages.push_back(1);
  }
}"""
COMPUTE = """
#include "api/dataflow/dataflow_buffer.h"
#include "experimental/kernel_args.h"
void kernel_main() {
  constexpr uint32_t tiles = get_arg(args::tiles);
  static_assert(get_dataformat(dfb::in) == DataFormat::Float16_b);
  DataflowBuffer in(dfb::in), out(dfb::out);
  compute_kernel_hw_startup(dfb::in, dfb::out);
  for (uint32_t i = 0; i < tiles; ++i) {
    in.wait_front(1), out.reserve_back(1), tile_regs_acquire();
    ASSERT(in.read_tile_value<uint16_t>(0, 1) == in.read_tile_value(0, 0) >> 16);
    add_init(dfb::in, dfb::in), add_tiles(dfb::in, dfb::in, 0, 0, 0);
    sub_reuse_dest_init<EltwiseBinaryReuseDestType::DEST_TO_SRCB>(dfb::in);
    sub_reuse_dest_tiles<EltwiseBinaryReuseDestType::DEST_TO_SRCB>(dfb::in, 0, 0);
    tile_regs_commit(), tile_regs_wait(), pack_tile(0, dfb::out), tile_regs_release();
    in.pop_front(1), out.push_back(1);
  }
}"""
WRITER = """
#include "api/dataflow/dataflow_buffer.h"
#include "api/tensor/local_tensor_accessor.h"
void kernel_main() {
  const auto target = TensorAccessor(tensor::target);
  const LocalTensorAccessor<uint32_t> order(tensor::order);
  DataflowBuffer pages(dfb::results);
  Noc noc;
  Semaphore(sem::start).up(1);
  for (uint32_t i = 0; i < get_arg(args::count); ++i) {
    pages.wait_front(1);
    ASSERT(pages.scoped_read_lock().get_ptr<uint16_t>()[0] >> 15);
    noc.async_write(pages, target, pages.get_tile_size(), {}, {.page_id = order[i]});
    pages.write_barrier(noc), pages.pop_front(1);
  }
  pages.finish();
}"""
ORDER = np.array([[3, 0, 7, 1, 6, 2, 5, 4]], np.uint32)


def kernel(folder, kind, text, **keys):
    (folder / f"{kind}.cpp").write_text(text)
    return {"kernel_source": f"{kind}.cpp", "config": {"type": kind}, "core_ranges": [[0, 0, 0, 0]], **keys}


def run_named(folder, *options, reader=READER, status=0, **changes):
    reader_keys = {
        "named_compile_time_args": {"tiles": TILES, "step": 1, "not a name": 0},
        "runtime_arg_names": ["first"],
        "runtime_args": [{"core": [0, 0], "args": [0, 11]}],
        "common_runtime_arg_names": ["rotation"],
        "common_runtime_args": [2, 12],
        "dfb_bindings": {"in": 3},
        "semaphore_bindings": {"go": 1},
        "tensor_bindings": {"source": "x"},
    }
    kernels = [
        kernel(folder, "reader", reader, **reader_keys | changes),
        kernel(folder, "compute", COMPUTE, named_compile_time_args={"tiles": TILES}, dfb_bindings={"in": 3, "out": 9}),
        kernel(
            folder,
            "writer",
            WRITER,
            common_runtime_arg_names=["count"],
            common_runtime_args=[TILES],
            dfb_bindings={"results": 9},
            semaphore_bindings={"start": 1},
            tensor_bindings={"target": "y", "order": "order"},
        ),
    ]
    tensors = {
        "x": {"dtype": "bf16", "data": X},
        "y": {"dtype": "bf16", "shape": list(X.shape)},
        "order": {"dtype": "u32", "data": ORDER, "layout": "row_major", "memory": "l1_height_sharded"},
    }
    step = {"kernels": kernels, "cbs": [buffer(3, 2), buffer(9, 2)], "semaphores": [{"id": 1, "core_ranges": [0, 0]}]}
    return run(folder, tensors, [step], *options, status=status)


def test_kernels_find_everything_by_name_and_still_do_once_lowered(tmp_path):
    expected = np.empty((32, TILES, 32), np.float32)
    expected[:, ORDER[0]] = -np.roll(X.reshape(expected.shape), -2, axis=1)
    done = run_named(tmp_path)
    assert done.report["findings"] == []
    np.testing.assert_array_equal(done["y"], expected.reshape(X.shape))
    tilesim("lower", tmp_path / "program.json", "--out", tmp_path / "lowered")
    np.testing.assert_array_equal(run_file(tmp_path / "lowered", tmp_path / "lowered/program.yaml")["y"], done["y"])


def test_a_finding_stands_at_its_line_in_a_named_entry_point(tmp_path):
    broken = READER.replace("noc.async_read_barrier();  // awaited", "")
    finding = run_named(tmp_path, reader=broken, status=1).report["findings"][0]
    assert (finding["rule"], finding["source"]) == ("read-before-barrier", "pages.push_back(1);")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"dfb_bindings": {"input": 3}}, "names in dfb:: come from the kernel's dfb_bindings"),
        ({"tensor_bindings": {}}, "tensor_bindings"),
        ({"tensor_bindings": {"source": "xx"}}, "'xx'"),
        ({"dfb_bindings": {"in;": 3}}, "'in;' cannot be a name"),
        ({"runtime_arg_names": ["first", "step"]}, "two arguments are named 'step'"),
        ({"common_runtime_args": []}, "'rotation' has no value"),
    ],
)
def test_a_bad_binding_is_named(tmp_path, changes, words):
    assert words in run_named(tmp_path, status=2, **changes).stderr


def test_compile_takes_the_names(tmp_path):
    (tmp_path / "k.cpp").write_text(READER)
    command = ["compile", tmp_path / "k.cpp", "--type", "reader", "--named", "tiles=8", "--named", "step=1", "--bind"]
    tilesim(*command, "args::first,args::rotation,dfb::in,sem::go,tensor::source")
    assert "'cb::in' is not" in tilesim(*command, "cb::in", status=2).stderr


WALKS = {
    "shard_pages": """for (uint32_t shard = 0; shard < x.dspec().num_shards(); ++shard)
        for (const auto& page : x.shard_pages(shard)) copy(page.noc_addr(), page.page_id());""",
    "iterators": """for (const auto shard : x.strided_shard_pages())
        for (auto at = shard.begin(); at != shard.end(); at++) copy(at->noc_addr(), at->page_id());""",
    "coordinates": """const auto shape = x.dspec().tensor_shape();
        for (uint32_t i = 0; i < x.dspec().tensor_volume(); ++i)
          copy(x.get_noc_addr(std::array{i / shape[1], i % shape[1]}), i);""",
    "wrappers": """const auto both = make_abstract_tensor_accessor_wrappers(tensors);
        for (const auto& page : y.pages(0, 35)) copy(both[0].get_noc_addr(page.page_id()), page.page_id());""",
}


@pytest.mark.parametrize("walk", WALKS)
def test_each_walk_meets_every_page_of_uneven_shards_once(tmp_path, walk):
    x = X.repeat(5, axis=0)[:, :224] * 2.0 ** np.arange(5).repeat(32)[:, None].astype(np.float32)
    text = f"""void kernel_main() {{
      constexpr auto arguments = make_tensor_accessor_args_tuple<2, 1>();
      const auto tensors = make_tensor_accessor_tuple(arguments, 1);
      const auto &x = std::get<0>(tensors);
      const auto &y = std::get<1>(tensors);
      uint32_t copied = 0;
      const auto copy = [&](uint64_t from, uint32_t page) {{
        noc_async_read(from, get_write_ptr(0), 2048), noc_async_read_barrier(), ++copied;
        noc_async_write_page(page, y, get_write_ptr(0)), noc_async_write_barrier();
      }};
      {WALKS[walk]}
      ASSERT(copied == 35);
    }}"""
    spec = kernel(
        tmp_path,
        "reader",
        text,
        compile_time_args=[0, {"accessor": "x"}, {"accessor": "y"}],
        runtime_args=[{"core": [0, 0], "args": [0, {"address": "x"}, {"address": "y"}]}],
    )
    tensors = {
        "x": {"dtype": "bf16", "data": x, "memory": "l1_block_sharded", "shard_cores": 4},
        "y": {"dtype": "bf16", "shape": [160, 224]},
    }
    np.testing.assert_array_equal(run(tmp_path, tensors, [{"kernels": [spec], "cbs": [buffer(0, 1)]}])["y"], x)


@pytest.mark.parametrize(
    ("kind", "include", "line", "status", "words"),
    [
        ("compute", "api/compute/sfpu_binary_bcast.h", "", 3, "sfpu_binary_bcast.h"),
        ("compute", "api/compute/matmull.h", "", 2, "did you mean 'api/compute/matmul.h'"),
        ("compute", "mine.h", "", 2, "mine.h: No such file"),
        ("compute", "api/compute/common.h", "hardsigmoid_tile_init_pack();", 3, "hardsigmoid_tile_init_pack"),
        ("compute", "api/compute/common.h", "add_tile(0, 1, 0, 0, 0);", 2, "did you mean 'add_tiles'"),
        ("reader", "api/dataflow/noc.h", "Noc().write_zeros_dram_barrier();", 3, "write_zeros_dram_barrier"),
        ("reader", "api/dataflow/noc.h", "Noc().async_read_barier();", 2, "did you mean"),
        ("reader", "api/dataflow/noc.h", "Scratchpad<int> pad;", 3, "Scratchpad"),
        ("reader", "api/dataflow/noc.h", "Semaphore<ProgrammableCoreType::TENSIX, SemScope::EXTERNAL>(0);", 3, "Scope"),
    ],
)
def test_what_the_api_lacks_is_told_from_a_slip(tmp_path, kind, include, line, status, words):
    (tmp_path / "k.cpp").write_text(f'#include "{include}"\nvoid kernel_main() {{ {line} }}\n')
    assert words in tilesim("compile", tmp_path / "k.cpp", "--type", kind, status=status).stderr
