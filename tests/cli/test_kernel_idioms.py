"""What working kernels do that looks like a bug. None of it may raise an error."""

import numpy as np
import pytest
from small_kernels import (
    BUFFERS,
    COPIER,
    PASS_ON,
    READER,
    TILES,
    X,
    buffer,
    computed,
    kernel,
    reader,
    run_kernels,
    writer,
)

SHARDED = {"dtype": "bf16", "memory": "l1_height_sharded", "shard_cores": 1}
ON_SHARDS = {
    "tensors": {"s": SHARDED | {"data": X}, "t": SHARDED | {"shape": list(X.shape)}},
    "buffers": [buffer(0, TILES, buffer="s"), buffer(16, TILES, buffer="t")],
}
MULTICAST_SENDER = """
    noc_semaphore_set(SEM(0), VALID);
    FOR(i, TILES) {
      FETCH(i, get_write_ptr(0));
      noc_semaphore_wait(SEM(1), 2), *SEM(1) = 0;
      noc_async_write_multicast(get_write_ptr(0), CORES(FIRST, 2, get_write_ptr(0)), TILE, 2, true);
      noc_semaphore_set_multicast(get_semaphore(0), CORES(FIRST, 2, get_semaphore(0)), 2);
      cb_push_back(0, 1), cb_wait_front(0, 1), cb_pop_front(0, 1);
    }
    noc_async_write_barrier();"""
MULTICAST_RECEIVER = """
    FOR(i, TILES) {
      cb_reserve_back(0, 1), noc_semaphore_set(SEM(0), INVALID);
      noc_semaphore_inc(AT(0, get_semaphore(1)), 1);
      noc_semaphore_wait(SEM(0), VALID), cb_push_back(0, 1);
    }"""
RECEIVERS = [
    kernel("reader", MULTICAST_RECEIVER, (1, 2)),
    writer(PASS_ON, 1),
    writer("FOR(i, TILES) cb_wait_front(0, 1), cb_pop_front(0, 1);", 2),
]

# Each of these copies x to y.
# fmt: off
COPIES = {
    "reserve with no push, as scratch": [
        reader("cb_reserve_back(1, 1); FOR(i, TILES) FETCH(i, get_write_ptr(1)), STORE(i, get_write_ptr(1));")],
    "pointers with no wait or reserve": [
        reader("FOR(i, TILES) FETCH(i, get_write_ptr(1)), STORE(i, get_read_ptr(1));")],
    "reserving ahead": [
        reader("FOR(i, TILES) cb_reserve_back(0, 2), FETCH(i, get_write_ptr(0)), cb_push_back(0, 1);"),
        writer(PASS_ON)],
    "running totals and one pop": [reader(), writer("""
        FOR(i, TILES / 4) {
          FOR(j, 4) cb_wait_front(0, j + 1), STORE(4 * i + j, get_read_ptr(0) + j * TILE);
          cb_pop_front(0, 4);
        }""")],
    "sizes that do not divide the buffer": [reader("""
        for (uint32_t i = 0, pages = 3; i < TILES; i += pages, pages = 4 - pages) {
          cb_reserve_back(0, pages);
          FOR(j, pages) FETCH(i + j, get_write_ptr(0) + j * TILE);
          cb_push_back(0, pages);
        }"""), writer(PASS_ON)],
    "reading pages already pushed": [reader("""
        FOR(i, TILES) {
          cb_reserve_back(0, 1);
          const uint32_t page = get_write_ptr(0);
          FETCH(i, page), cb_push_back(0, 1);
          noc_async_read(get_noc_addr(page), get_write_ptr(1), TILE), noc_async_read_barrier();
        }"""), writer(PASS_ON)],
    "moved pointers and accumulation in L1": computed("""
        init_sfpu(0, 16), fill_tile_init();
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0), fill_tile(1, 0), tile_regs_commit(), cb_pop_front(0, 1), tile_regs_wait();
          cb_reserve_back(16, 1), pack_tile(1, 16);
          get_local_cb_interface(16).fifo_wr_tile_ptr = 0;
          pack_reconfig_l1_acc(1), pack_tile(0, 16), pack_reconfig_l1_acc(0);
          cb_push_back(16, 1), tile_regs_release();
        }"""),
    "packing out of order": computed("""
        init_sfpu(0, 16);
        FOR(i, TILES / 2) {
          cb_wait_front(0, 2), cb_reserve_back(16, 2), acquire_dst();
          copy_tile(0, 0, 0), copy_tile(0, 1, 1), pack_tile<true>(1, 16, 1), pack_tile<true>(0, 16, 0);
          release_dst(), cb_push_back(16, 2), cb_pop_front(0, 2);
        }"""),
    "an intermediate buffer with two indices": computed("""
        init_sfpu(0, 16);
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0), GIVE(0, 24);
          TAKE(24), copy_tile(24, 0, 0), GIVE(24, 25);
          TAKE(25), copy_tile(25, 0, 0), GIVE(25, 16);
        }"""),
    "a flush before the pop": [reader(), writer("""
        FOR(i, TILES) {
          cb_wait_front(0, 1), noc_async_write_page(i, Y, get_read_ptr(0));
          noc_async_writes_flushed(), cb_pop_front(0, 1);
        }
        noc_async_write_barrier();""")],
    "linked multicast, raw semaphore stores, and another core's buffer": [
        reader(MULTICAST_SENDER.replace("FIRST", "1")), *RECEIVERS],
    "a rectangle around its sender": [reader(MULTICAST_SENDER.replace("FIRST", "0")), *RECEIVERS],
    "unaligned but congruent": [reader("""
        FOR(i, TILES) {
          const uint32_t page = get_write_ptr(0);
          noc_async_read(X.get_noc_addr(i), page, 65), noc_async_read(X.get_noc_addr(i, 65), page + 65, TILE - 65);
          noc_async_read_barrier();
          noc_async_write(page, Y.get_noc_addr(i), 16), noc_async_write(page + 16, Y.get_noc_addr(i, 16), TILE - 16);
          noc_async_write_barrier();
        }""")],
    "garbage that reaches no output": computed("""
        init_sfpu(0, 16);
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0), copy_tile(1, 0, 1), tile_regs_commit(), cb_pop_front(0, 1), tile_regs_wait();
          PACK_TO(16), pack_tile<true>(1, 24, 0), tile_regs_release();
        }"""),
    "wait written before commit": computed("""
        init_sfpu(0, 16);
        FOR(i, TILES) {
          TAKE(0), tile_regs_wait(), copy_tile(0, 0, 0), PACK_TO(16), tile_regs_commit(), tile_regs_release();
          cb_pop_front(0, 1);
        }"""),
    "state set with an incomplete address": [reader("""
        FOR(i, TILES) {
          const uint64_t page = X.get_noc_addr(i);
          noc_async_read_one_packet_set_state(page >> 32 << 32, TILE);
          noc_async_read_one_packet_with_state(page, get_write_ptr(0)), noc_async_read_barrier();
          STORE(i, get_write_ptr(0));
        }""")],
    "a flag in ordinary L1 that is up before the first look": [reader("""
        noc_semaphore_wait(SEM(0), 1);
        FOR(i, 4) FETCH(i, get_write_ptr(0) + i * TILE), FETCH(4 + i, get_write_ptr(16) + i * TILE);
        noc_async_write(get_write_ptr(0), AT(1, get_write_ptr(0)), 4 * TILE);
        noc_async_write(get_write_ptr(16), AT(1, get_write_ptr(16)), 4 * TILE);
        *WORDS(get_write_ptr(1)) = 7;
        noc_async_write(get_write_ptr(1), AT(1, get_write_ptr(1)), 4), noc_async_write_barrier();"""), writer("""
        *WORDS(get_write_ptr(1)) = 0;
        noc_semaphore_inc(AT(0, get_semaphore(0)), 1), riscv_wait(20000);
        while (*WORDS(get_write_ptr(1)) != 7) invalidate_l1_cache();
        FOR(i, 4) STORE(i, get_write_ptr(0) + i * TILE), STORE(4 + i, get_write_ptr(16) + i * TILE);""", 1)],
    "a local flag, polled": [reader("""
        volatile uint32_t* flag = WORDS(get_write_ptr(1));
        *flag = 0, noc_semaphore_set(SEM(0), 1);
        FOR(i, TILES) {
          FETCH(i, get_write_ptr(0)), *flag = 1;
          while (*flag != 0) continue;
        }"""), writer("""
        volatile uint32_t* flag = WORDS(get_write_ptr(1));
        noc_semaphore_wait(SEM(0), 1);
        FOR(i, TILES) {
          while (*flag == 0) continue;
          STORE(i, get_read_ptr(0)), *flag = 0;
        }""")],
    "a value from L1 on all three compute processors": computed("""
        init_sfpu(0, 16);
        FOR(i, TILES) {
          TAKE(0);
          volatile uint32_t* words;
          cb_get_tile(0, 0, &words);
          ASSERT(words[4 + 9] == read_tile_value(0, 0, 9));
          cb_release_tile(0), copy_tile(0, 0, 0), GIVE(0, 16);
        }"""),
    "the same handshake through today's classes": [reader("""
        Noc noc;
        CircularBuffer pages(0);
        Semaphore<> arrived(0), ready(1);
        arrived.set(VALID);
        FOR(i, TILES) {
          noc.async_read<NocOptions::TXN_ID>(X, pages, TILE, {.page_id = i}, {}, {.trid = 3});
          noc.async_read_barrier<NocOptions::TXN_ID>({.trid = 3}), ready.down(2);
          noc.async_write_multicast(use<CircularBuffer::AddrSelector::WRITE_PTR>(pages), pages, TILE, 2, {},
                                    {NOC_XY(1), NOC_XY(2)}, true);
          arrived.set_multicast(noc, NOC_XY(1), NOC_XY(2), 2);
          pages.push_back(1), pages.wait_front(1), pages.pop_front(1);
        }
        noc.async_write_barrier();"""), *RECEIVERS],
    "one loop that clears neighbouring buffers": [reader("""
        FOR(cb, 2 + !get_common_arg_val<uint32_t>(0)) {
          volatile uint32_t* words = WORDS(get_write_ptr(cb));
          FOR(i, get_local_cb_interface(cb).fifo_size / 4) words[i] = 0;
        }""" + READER), writer(PASS_ON)],
    "both movers on one NoC in dynamic mode": [reader(noc_mode="dynamic"), writer(PASS_ON, noc=0, noc_mode="dynamic")],
}
# fmt: on


@pytest.mark.parametrize("idiom", COPIES)
def test_idiom_copies_without_a_finding(tmp_path, idiom):
    done = run_kernels(tmp_path, COPIES[idiom], status=0)
    assert done.report["findings"] == [], done.stderr
    np.testing.assert_array_equal(done["y"], X)


@pytest.mark.parametrize("reserve", ["cb_reserve_back(0, TILES);", ""])
def test_push_with_no_write_and_wait_with_no_pop_on_shards(tmp_path, reserve):
    kernels = [
        reader(reserve + "cb_push_back(0, TILES);"),
        kernel("compute", COPIER),
        writer("cb_wait_front(16, TILES);"),
    ]
    done = run_kernels(tmp_path, kernels, status=0, **ON_SHARDS)
    assert done.report["findings"] == []
    np.testing.assert_array_equal(done["t"], X)


@pytest.mark.parametrize(("rows", "rules"), [(16, []), (17, ["uninitialised-output"])])
def test_garbage_is_harmless_only_in_padding(tmp_path, rows, rules):
    top_faces = "cb_reserve_back(0, 1), noc_async_read(X.get_noc_addr(i), get_write_ptr(0), TILE / 2)"
    kernels = [
        reader(f"FOR(i, TILES) {top_faces}, noc_async_read_barrier(), cb_push_back(0, 1);"),
        *computed(COPIER)[1:],
    ]
    output = {"y": {"dtype": "bf16", "shape": [rows, X.shape[1]]}}
    done = run_kernels(tmp_path, kernels, tensors=output, buffers=BUFFERS, status=len(rules))
    assert [finding["rule"] for finding in done.report["findings"]] == rules
