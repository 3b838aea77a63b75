"""Flags polled over the NoC, faults inside the C library, and printing that goes wrong."""

import numpy as np
import pytest
from small_kernels import X, reader, run_kernels

POLLS = {
    "do-while": "do noc_async_read(FLAG, word, 32), noc_async_read_barrier(); while (*WORDS(word) != 77);",
    "counting its laps": """
        WORDS(word)[16] = 0;
        do noc_async_read(FLAG, word, 32), WORDS(word)[16] += 1, noc_async_read_barrier();
        while (*WORDS(word) != 77);""",
    "first read ahead": """
        noc_async_read(FLAG, word, 4), noc_async_read_barrier();
        while (*WORDS(word) != 77) riscv_wait(50), noc_async_read(FLAG, word, 4), noc_async_read_barrier();""",
}
# Where the flag is, where the tile is, how core 0 offers them, and the rule that it breaks without the barrier.
OFFERS = {
    "dram": (
        "Y.get_noc_addr(7)",
        "Y.get_noc_addr(0)",
        """
        FETCH(0, get_write_ptr(0)), riscv_wait(3000), noc_async_write_page(0, Y, get_write_ptr(0));
        if (!BUG) noc_async_write_barrier();
        FOR(i, 8) WORDS(get_write_ptr(1))[i] = 77;
        noc_async_write(get_write_ptr(1), FLAG, 32), noc_async_write_barrier();""",
        "signal-overtakes-data",
    ),
    "l1": (
        "AT(0, get_write_ptr(24))",
        "AT(0, get_write_ptr(0))",
        """
        FOR(i, 8) WORDS(get_write_ptr(24))[i] = 0;
        riscv_wait(3000), noc_async_read_page(0, X, get_write_ptr(0));
        if (!BUG) noc_async_read_barrier();
        *WORDS(get_write_ptr(24)) = 77, noc_async_read_barrier();""",
        "read-before-barrier",
    ),
}


@pytest.mark.parametrize("poll", POLLS)
@pytest.mark.parametrize("memory", OFFERS)
def test_a_flag_polled_over_the_noc_orders_only_what_was_done_before_it(tmp_path, memory, poll):
    flag, tile, offer, rule = OFFERS[memory]
    take = f"""const uint32_t word = get_write_ptr(1);
        {POLLS[poll]}
        noc_async_read({tile}, get_write_ptr(0), TILE), noc_async_read_barrier(), STORE(1, get_write_ptr(0));"""
    kernels = [reader(offer.replace("FLAG", flag)), reader(take.replace("FLAG", flag), 1)]
    done = run_kernels(tmp_path, kernels, defines={"BUG": 0}, status=0)
    assert done.report["findings"] == []
    np.testing.assert_array_equal(done["y"][:, 32:64], X[:, :32])
    broken = run_kernels(tmp_path, kernels, defines={"BUG": 1}, status=1)
    assert rule in [finding["rule"] for finding in broken.report["findings"]]


@pytest.mark.parametrize("after", ["", "riscv_wait(1);"], ids=["tail call", "call"])
def test_a_fault_in_memset_stands_at_its_call(tmp_path, after):
    call = "__builtin_memset(reinterpret_cast<void*>(0x7000000), 0, get_common_arg_val<uint32_t>(0));"
    (finding,) = run_kernels(tmp_path, [reader(f"riscv_wait(1);\n{call}\n{after}")], status=1).report["findings"]
    assert (finding["rule"], finding["source"]) == ("wild-access", call)


def test_each_call_of_memset_has_its_own_finding(tmp_path):
    clear = "__builtin_memset(reinterpret_cast<void*>({}), 0, get_common_arg_val<uint32_t>(5)), riscv_wait(1);"
    calls = [clear.format(address) for address in (0x80000, 0x90000)]
    findings = run_kernels(tmp_path, [reader("\n".join(calls))], status=0).report["findings"]
    assert [(finding["rule"], finding["source"]) for finding in findings] == [("l1-unallocated", c) for c in calls]


def test_unprintable_bytes_are_escaped(tmp_path):
    done = run_kernels(tmp_path, [reader(r'DPRINT("caf\xc3\xa9 \xff\x1b \xed\xa0\x80 \xc3\n");')], status=0)
    assert r"café \xff\x1b \xed\xa0\x80 \xc3" in done.stderr


def test_an_endless_loop_that_prints_is_stopped(tmp_path):
    loop = "for (;;) DPRINT << HEX() << DEC();"
    (finding,) = run_kernels(tmp_path, [reader(loop)], status=1).report["findings"]
    assert (finding["rule"], finding["source"]) == ("print-flood", loop)
