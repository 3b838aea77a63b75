"""Runs kernels of a few lines on a fixed stage: three cores in a row, two tensors, some buffers and semaphores."""

import textwrap

import numpy as np
from harness import run, to_bf16

TILE = 2048
TILES = 8
ALL_CORES = [[0, 0, 2, 0]]
X = to_bf16(np.random.default_rng(1).uniform(0.5, 2, (32, 32 * TILES)))

MOVER_HEAD = """\
#include "api/dataflow/noc.h"
#include "api/debug/dprint.h"
constexpr uint32_t TILE = 2048, TILES = 8;
#define X TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0), TILE)
#define Y TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(1), TILE)
#define NOC_XY(core) get_common_arg_val<uint32_t>(2 + core), get_common_arg_val<uint32_t>(5)
#define AT(core, address) get_noc_addr(NOC_XY(core), address)
#define CORES(first, last, address) get_noc_multicast_addr(NOC_XY(first), NOC_XY(last), address)
#define WORDS(address) reinterpret_cast<volatile uint32_t*>(address)
#define SEM(id) WORDS(get_semaphore(id))
#define FOR(i, count) for (uint32_t i = 0; i < count; ++i)
#define FETCH(page, address) (noc_async_read_page(page, X, address), noc_async_read_barrier())
#define STORE(page, address) (noc_async_write_page(page, Y, address), noc_async_write_barrier())
"""
COMPUTE_HEAD = """\
#include "api/compute/compute_kernel_api.h"
#include "api/compute/reduce.h"
#include "api/debug/dprint.h"
constexpr uint32_t TILES = 8;
#define FOR(i, count) for (uint32_t i = 0; i < count; ++i)
#define TAKE(cb) (cb_wait_front(cb, 1), tile_regs_acquire())
#define PACK_TO(cb) (cb_reserve_back(cb, 1), pack_tile(0, cb), cb_push_back(cb, 1))
#define GIVE(in, out) (tile_regs_commit(), cb_pop_front(in, 1), tile_regs_wait(), PACK_TO(out), tile_regs_release())
"""

# x into CB 0, and CB 16 into y.
READER = "FOR(i, TILES) { cb_reserve_back(0, 1); FETCH(i, get_write_ptr(0)); cb_push_back(0, 1); }"
WRITER = "FOR(i, TILES) { cb_wait_front(16, 1); STORE(i, get_read_ptr(16)); cb_pop_front(16, 1); }"
PASS_ON = WRITER.replace("16", "0")
COPIER = "init_sfpu(0, 16); FOR(i, TILES) { TAKE(0); copy_tile(0, 0, 0); GIVE(0, 16); }"


def kernel(kind, body, cores=(0, 0), **config):
    """`cores` are the first and last x."""
    return {"type": kind, "body": body, "cores": cores, "config": config}


def reader(body=READER, core=0, **config):
    return kernel("reader", body, (core, core), **config)


def writer(body=WRITER, core=0, **config):
    return kernel("writer", body, (core, core), **config)


def computed(body, **config):
    """The compute kernel between the usual reader and writer."""
    return [reader(), kernel("compute", body, **config), writer()]


def buffer(index, pages, page_size=TILE, data_format="bf16", aliases=(), **more):
    formats = [{"buffer_index": i, "data_format": data_format, "page_size": page_size} for i in (index, *aliases)]
    return {"total_size": pages * page_size, "core_ranges": ALL_CORES, "format_descriptors": formats, **more}


BUFFERS = [
    buffer(0, 4),
    buffer(1, 2),
    buffer(2, 2, 4096, "f32"),
    buffer(3, 2, 8),
    buffer(24, 2, aliases=[25]),
    buffer(16, 4),
]


def write_source(folder, index, spec):
    head = COMPUTE_HEAD if spec["type"] == "compute" else MOVER_HEAD
    path = folder / f"{spec['type']}{index}.cpp"
    path.write_text(f"{head}void kernel_main() {{\n{textwrap.dedent(spec['body'])}\n}}\n")
    return path


def run_kernels(folder, kernels, *options, defines=None, tensors=None, buffers=BUFFERS, status=None):
    specs = []
    for index, spec in enumerate(kernels):
        specs.append(
            {
                "kernel_source": write_source(folder, index, spec).name,
                "config": {"type": spec["type"], **spec["config"]},
                "core_ranges": [[spec["cores"][0], 0, spec["cores"][1], 0]],
                "compile_time_args": [{"accessor": "x"}],
                "defines": {name: value for name, value in (defines or {}).items() if name in spec["body"]},
                "common_runtime_args": [
                    {"address": "x"},
                    {"address": "y"},
                    *({"noc_x": [x, 0]} for x in range(3)),
                    {"noc_y": [0, 0]},
                ],
            }
        )
    semaphores = [{"id": i, "core_ranges": ALL_CORES, "initial_value": 0} for i in range(3)]
    declared = {"x": {"dtype": "bf16", "data": X}, "y": {"dtype": "bf16", "shape": list(X.shape)}} | (tensors or {})
    step = {"kernels": specs, "cbs": buffers, "semaphores": semaphores}
    return run(folder, declared, [step], *options, status=status)
