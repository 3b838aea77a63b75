"""Each program breaks one rule when BUG is 1, at the line marked `// here`, and is clean when it is 0."""

import re

import pytest
from harness import ROOT, tilesim
from small_kernels import COPIER, PASS_ON, READER, computed, kernel, reader, run_kernels, writer

RECEIVE = "noc_semaphore_wait(SEM(0), 1); STORE(0, get_read_ptr(0));"
RECEIVERS = kernel("writer", "noc_semaphore_wait(SEM(0), 1);", (1, 2))

# fmt: off
CASES = {
    "read-before-barrier": [reader("""
        FOR(i, TILES) {
          cb_reserve_back(0, 1);
          noc_async_read_page(i, X, get_write_ptr(0));
          if (!BUG) noc_async_read_barrier();
          cb_push_back(0, 1);  // here
        }
        noc_async_read_barrier();"""), writer(PASS_ON)],
    "read-before-barrier by a load": [reader("""
        noc_async_read_page(0, X, get_write_ptr(0));
        BUG ? riscv_wait(5000) : noc_async_read_barrier();
        DPRINT("{}", *WORDS(get_write_ptr(0)));  // here
        noc_async_read_barrier();""")],
    "source-reused-before-flush": [reader(), writer("""
        FOR(i, TILES) {
          cb_wait_front(0, 1);
          noc_async_write_page(i, Y, get_read_ptr(0));
          if (!BUG) noc_async_writes_flushed();
          cb_pop_front(0, 1);  // here
        }
        noc_async_write_barrier();""")],
    "wrong-barrier": [reader(), writer("""
        FOR(i, TILES) {
          cb_wait_front(0, 1);
          noc_async_write_page(i, Y, get_read_ptr(0));
          BUG ? noc_async_posted_writes_flushed() : noc_async_writes_flushed();
          cb_pop_front(0, 1);  // here
        }
        noc_async_write_barrier();""")],
    "wrong-barrier after a loopback": [reader("""
        FETCH(0, get_write_ptr(1));
        noc_async_write_multicast_loopback_src(get_write_ptr(1), CORES(0, 2, get_write_ptr(0)), TILE, 3);
        BUG ? noc_async_writes_flushed() : noc_async_write_barrier();
        cb_push_back(0, 1);  // here"""), writer("cb_wait_front(0, 1); STORE(0, get_read_ptr(0));")],
    "wrong-barrier by transaction id": [reader("""
        noc_async_read_set_trid(1);
        noc_async_read_page(0, X, get_write_ptr(0));
        noc_async_read_barrier_with_trid(BUG ? 2 : 1);
        STORE(0, get_write_ptr(0));  // here
        noc_async_read_barrier();""")],
    "write-before-barrier": [reader("""
        FETCH(0, get_write_ptr(0));
        noc_async_write_page(0, Y, get_write_ptr(0));
        if (!BUG) noc_async_write_barrier();
        noc_async_read_page(0, Y, get_write_ptr(1));  // here
        noc_async_full_barrier();""")],
    "exit-with-traffic-in-flight": [reader("""
        FETCH(0, get_write_ptr(0));
        noc_async_write_page(0, Y, get_write_ptr(0));  // here
        if (!BUG) noc_async_write_barrier();""")],
    "exit-with-traffic-in-flight of an atomic": [reader("""
        noc_semaphore_inc(AT(1, get_semaphore(0)), 1);  // here
        if (!BUG) noc_async_atomic_barrier();""")],
    "late-acknowledgement": [reader("""
        noc_semaphore_inc(AT(1, get_semaphore(0)), 1);  // here
        if (!BUG) noc_async_atomic_barrier();"""), reader("noc_semaphore_wait(SEM(0), 1);", 1)],
    "signal-overtakes-data": [reader("""
        FETCH(0, get_write_ptr(0));
        noc_async_write(get_write_ptr(0), AT(1, get_write_ptr(0)), TILE);
        noc_semaphore_inc(AT(1, get_semaphore(0)), 1, BUG ? 1 : 0);  // here
        noc_async_full_barrier(0), noc_async_full_barrier(1);"""), writer(RECEIVE, 1)],
    "signal-overtakes-data in DRAM": [reader("""
        FETCH(0, get_write_ptr(0));
        noc_async_write_page(1, Y, get_write_ptr(0));
        BUG ? noc_async_writes_flushed() : noc_async_write_barrier();
        noc_semaphore_inc(AT(1, get_semaphore(0)), 1);  // here
        noc_async_full_barrier();"""), reader("""
        noc_semaphore_wait(SEM(0), 1);
        noc_async_read_page(1, Y, get_write_ptr(0)), noc_async_read_barrier();""", 1)],
    "write-then-atomic": [reader("""
        FETCH(0, get_write_ptr(0));
        noc_async_write(get_write_ptr(0), AT(1, get_write_ptr(0)), TILE);
        if (!BUG) noc_async_write_barrier();
        noc_semaphore_inc(AT(1, get_semaphore(0)), 1);  // here
        noc_async_full_barrier();"""), writer(RECEIVE, 1)],
    "overlapping-reads": [reader("""
        #pragma GCC unroll 1
        FOR(i, 2) noc_async_read_page(i, X, get_write_ptr(0) + (BUG ? 0 : i * TILE));  // here
        noc_async_read_barrier();""")],
    "data-race": [kernel("reader", """
        FETCH(0, get_write_ptr(0));
        STORE(BUG ? 0 : get_absolute_logical_x(), get_write_ptr(0));  // here""", (0, 2))],
    "data-race with a stale flag": [reader("""
        FOR(i, 2) {
          noc_semaphore_wait_min(SEM(1), i + 1);
          FETCH(i, get_write_ptr(0));
          noc_async_write(get_write_ptr(0), AT(1, get_write_ptr(0)), TILE);  // here
          noc_inline_dw_write(AT(1, get_semaphore(0)), 1);
          noc_async_write_barrier();
        }"""), writer("""
        FOR(i, 2) {
          if (!BUG) noc_semaphore_set(SEM(0), 0);
          noc_semaphore_inc(AT(0, get_semaphore(1)), 1), noc_async_atomic_barrier();
          riscv_wait(5000);
          noc_semaphore_wait(SEM(0), 1);
          STORE(i, get_read_ptr(0));
        }""", 1)],
    "data-race with inline writes": [reader("""
        noc_inline_dw_write(AT(1, get_write_ptr(0) + 64), 5);  // here
        noc_semaphore_inc(AT(1, get_semaphore(0)), 1), noc_async_full_barrier();"""), reader("""
        BUG ? riscv_wait(5000) : noc_semaphore_wait(SEM(0), 1);
        noc_async_write(get_write_ptr(0), AT(2, get_write_ptr(0)), TILE), noc_async_write_barrier();""", 1)],
    "noc-misaligned": [reader("""
        noc_async_read(X.get_noc_addr(0, BUG ? 16 : 32), get_write_ptr(0), 64);  // here
        noc_async_read_barrier();""")],
    "noc-shared": [reader("FETCH(0, get_write_ptr(0));"), writer("""
        riscv_wait(2000);
        noc_async_read(X.get_noc_addr(0), get_write_ptr(1), TILE, BUG ? 0 : 1);  // here
        noc_async_read_barrier(BUG ? 0 : 1);""")],
    "multicast-count": [reader("""
        noc_semaphore_set(SEM(0), 1);
        noc_semaphore_set_multicast(get_semaphore(0), CORES(1, 2, get_semaphore(0)), BUG ? 3 : 2);  // here
        noc_async_writes_flushed();"""), RECEIVERS],
    "multicast-rectangle": [writer("""
        noc_semaphore_set(SEM(0), 1);
        const uint64_t targets = BUG ? CORES(1, 2, get_semaphore(0)) : CORES(2, 1, get_semaphore(0));
        noc_semaphore_set_multicast(get_semaphore(0), targets, 2);  // here
        noc_async_writes_flushed();"""), RECEIVERS],
    "linked-transaction-open": [reader("""
        FETCH(0, get_write_ptr(0));
        noc_async_write_multicast(get_write_ptr(0), CORES(1, 2, get_write_ptr(0)), TILE, 2, BUG);  // here
        FETCH(1, get_write_ptr(1));
        noc_async_write_barrier();""")],
    "semaphore-race": [reader("""
        noc_semaphore_wait(SEM(1), 1);
        riscv_wait(3000);
        noc_semaphore_inc(AT(1, get_semaphore(0)), 1), noc_async_atomic_barrier();"""), reader("""
        if (!BUG) noc_semaphore_set(SEM(0), 0);
        noc_semaphore_inc(AT(0, get_semaphore(1)), 1), noc_async_atomic_barrier();
        if (BUG) noc_semaphore_set(SEM(0), 0);  // here
        noc_semaphore_wait(SEM(0), 1);""", 1)],
    "semaphore-race of two local updates": [
        reader("Semaphore<> count(0); count.up(1), noc_semaphore_set(SEM(1), 1);"), writer("""
        BUG ? riscv_wait(500) : noc_semaphore_wait(SEM(1), 1);
        Semaphore<>(0).up(1);  // here""")],
    "semaphore-overshoot": [reader("""
        FOR(i, 2) riscv_wait(3000), noc_semaphore_inc(AT(1, get_semaphore(0)), 1);
        noc_async_atomic_barrier();"""), reader("""
        BUG ? noc_semaphore_wait(SEM(0), 1) : noc_semaphore_wait_min(SEM(0), 1);  // here""", 1)],
    "semaphore-source-changed": [reader("""
        noc_semaphore_set(SEM(0), 1);
        noc_semaphore_set_multicast(get_semaphore(0), CORES(1, 2, get_semaphore(0)), 2);
        BUG ? riscv_wait(3000) : noc_async_writes_flushed();
        noc_semaphore_set(SEM(0), 0);  // here
        noc_async_write_barrier();"""), RECEIVERS],
    "semaphore-not-configured": [reader("""
        noc_semaphore_inc(AT(1, get_semaphore(BUG ? 5 : 2)), 1);  // here
        noc_async_atomic_barrier();""")],
    "deadlock on a count": [reader(), writer("""
        FOR(i, TILES + BUG) {
          cb_wait_front(0, 1);  // here
          cb_pop_front(0, 1);
        }""")],
    "deadlock in a spin": [
        reader("noc_semaphore_inc(AT(1, get_semaphore(0)), 1), noc_async_atomic_barrier();"), reader("""
        while (*SEM(0) < 1 + BUG) continue;  // here""", 1)],
    "max-cycles": [reader("""
        for (volatile uint32_t i = 1; i != 100; i += 1 + BUG) continue;  // here""")],
    "cb-request-too-large": [reader("cb_reserve_back(0, 4 + BUG);  // here")],
    "cb-straddle": [reader("""
        FOR(i, 2) {
          cb_reserve_back(0, 2 + BUG);
          cb_push_back(0, 2 + BUG);  // here
          cb_wait_front(0, 2 + BUG);
          FOR(page, 2 + BUG) cb_pop_front(0, 1);
        }""")],
    "cb-count": [reader("cb_reserve_back(0, 1); cb_push_back(0, 1);"), writer("""
        BUG ? riscv_wait(3000) : cb_wait_front(0, 1);
        cb_pop_front(0, 1);  // here""")],
    "cb-leftover": [reader("FOR(i, 2 + BUG) cb_reserve_back(0, 1), cb_push_back(0, 1);  // here"),
                    writer("FOR(i, 2) cb_wait_front(0, 1), cb_pop_front(0, 1);")],
    "cb-undrained": [reader("FOR(i, 1 + BUG) cb_reserve_back(0, 1), cb_push_back(0, 1);  // here"),
                     writer("cb_wait_front(0, 1);")],
    "cb-window after a pop": [reader(), writer("""
        FOR(i, TILES) {
          cb_wait_front(0, 1);
          const uint32_t page = get_read_ptr(0);
          if (BUG) cb_pop_front(0, 1);
          *WORDS(get_write_ptr(1)) = *WORDS(page);  // here
          if (!BUG) cb_pop_front(0, 1);
        }""")],
    "cb-window before a reserve": [reader("""
        FOR(i, TILES) {
          if (!BUG) cb_reserve_back(0, 1);
          FETCH(i, get_write_ptr(0));  // here
          cb_reserve_back(0, 1);
          cb_push_back(0, 1);
        }"""), writer(PASS_ON)],
    "cb-window with waits that do not add up": computed("""
        init_sfpu(0, 16);
        FOR(i, TILES / 2) {
          FOR(tile, 2) {
            cb_wait_front(0, BUG ? 1 : tile + 1);
            tile_regs_acquire();
            copy_tile(0, tile, 0);  // here
            tile_regs_commit(), tile_regs_wait(), PACK_TO(16), tile_regs_release();
          }
          cb_wait_front(0, 2), cb_pop_front(0, 2);
        }"""),
    "cb-beyond-request": [kernel("compute", """
        init_sfpu(0, 16), fill_tile_init();
        acquire_dst(), fill_tile(0, 1), cb_reserve_back(16, BUG ? 1 : 2);
        tile_regs_commit();
        pack_tile<true>(0, 16, 1);  // here
        tile_regs_release();""")],
    "cb-shared": [reader("""
        cb_reserve_back(0, 1), cb_push_back(0, 1), cb_wait_front(0, 1);
        BUG ? riscv_wait(3000) : noc_semaphore_wait(SEM(0), 1);
        cb_pop_front(0, 1);  // here"""), writer("cb_wait_front(0, 1); noc_semaphore_set(SEM(0), 1);")],
    "cb-page-size": [kernel("compute", "cb_reserve_back(BUG ? 3 : 1, 1);  // here")],
    "dst-index": computed("""
        init_sfpu(0, 16);
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0);
          copy_tile(0, 0, 3 + BUG);  // here
          GIVE(0, 16);
        }""", fp32_dest_acc_en=True),
    "dst-handshake": computed("""
        init_sfpu(0, 16);
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0), tile_regs_commit(), cb_pop_front(0, 1);
          if (!BUG) tile_regs_wait();
          PACK_TO(16);  // here
          if (BUG) tile_regs_wait();
          tile_regs_release();
        }"""),
    "dst-unwritten": computed("""
        init_sfpu(0, 16);
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, BUG);
          GIVE(0, 16);  // here
        }"""),
    "missing-reconfig": computed("""
        init_sfpu(2, 16);
        if (!BUG) reconfig_data_format_srca(2, 0);
        copy_tile_init(0);
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0);  // here
          GIVE(0, 16);
        }"""),
    "missing-init": computed("""
        binary_op_init_common(0, 0, 16);
        BUG ? add_tiles_init(0, 0) : mul_tiles_init(0, 0);
        FOR(i, TILES) {
          TAKE(0), mul_tiles(0, 0, 0, 0, 0);  // here
          GIVE(0, 16);
        }"""),
    "missing-init of a vector routine": computed("""
        init_sfpu(0, 16), exp_tile_init();
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0);
          if (!BUG) exp_tile_init();
          exp_tile(0);  // here
          recip_tile_init(), recip_tile(0), GIVE(0, 16);
        }"""),
    "missing-uninit": computed("""
        compute_kernel_hw_startup(0, 16), tilize_init(0, 1, 16);
        if (!BUG) tilize_uninit(0, 16);
        copy_tile_init(0);
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0);  // here
          GIVE(0, 16);
        }"""),
    "missing-uninit of a reduction": computed("""
        compute_kernel_hw_startup(0, 16), reduce_init<PoolType::SUM, ReduceDim::REDUCE_ROW>(0, 0, 16);
        if (!BUG) reduce_uninit();
        copy_tile_init(0);
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0);
          GIVE(0, 16);  // here
        }"""),
    "hw-startup-repeated": computed("""
        FOR(i, TILES) {
          if (BUG || i == 0) compute_kernel_hw_startup(0, 16);  // here
          copy_tile_init(0), TAKE(0), copy_tile(0, 0, 0), GIVE(0, 16);
        }"""),
    "full-init-mid-kernel": computed("""
        FOR(i, TILES) {
          if (BUG || i == 0) init_sfpu(0, 16);  // here
          TAKE(0), copy_tile(0, 0, 0), GIVE(0, 16);
        }"""),
    "l1-overrun": [reader("""
        FETCH(0, get_write_ptr(0) + 3 * TILE + 32 * BUG);  // here""")],
    "l1-overrun by stores": [reader("""
        FOR(i, 2 * TILE / 4 + BUG) WORDS(get_write_ptr(1))[i] = 0;  // here""")],
    "l1-overrun in strides": [reader("FOR(i, 32 + BUG) WORDS(get_write_ptr(1))[32 * i] = i;  // here")],
    "l1-overrun backwards": [reader("for (int i = 15; i >= -BUG; --i) WORDS(get_write_ptr(1))[i] = i;  // here")],
    "l1-unallocated": [reader("FETCH(0, get_write_ptr(16) + 3 * TILE + 32 * BUG);  // here")],
    "outside-tensor": [reader("FETCH(TILES - 1 + BUG, get_write_ptr(0));  // here")],
    "outside-tensor in the next one": [reader("FETCH(12 * BUG, get_write_ptr(0));  // here")],
    "wild-access": [reader("*WORDS(BUG ? 8 : get_write_ptr(0)) = 1;  // here")],
    "wild-access beyond L1": [reader("*WORDS(get_write_ptr(0) << 8 * BUG) = 1;  // here")],
    "wild-access to private RAM": [reader("""
        uint32_t words[16];
        noc_async_read(X.get_noc_addr(0), BUG ? uint32_t(words) : get_write_ptr(0), 64);  // here
        noc_async_read_barrier();""")],
    "wild-access past the last semaphore": [reader("noc_semaphore_set(SEM(BUG ? 20 : 2), 1);  // here")],
    "uninitialised-output": [
        reader("FOR(i, 1 + !BUG) FETCH(i, get_write_ptr(1) + i * TILE); cb_push_back(1, 2);" + READER),
        kernel("compute", """
        binary_op_init_common(0, 1, 16), add_tiles_init(0, 1), cb_wait_front(1, 2);
        FOR(i, TILES) {
          TAKE(0), add_tiles(0, 1, 0, 1, 0);  // here
          GIVE(0, 16);
        }"""), writer()],
    "uninitialised-output from Dst": computed("""
        init_sfpu(0, 16), add_binary_tile_init();
        FOR(i, TILES) {
          TAKE(0), copy_tile(0, 0, 0);
          add_binary_tile(0, BUG, 0);  // here
          GIVE(0, 16);
        }"""),
    "uninitialised-load": [reader("""
        if (!BUG) FETCH(0, get_write_ptr(0));
        DPRINT("{}", *WORDS(get_write_ptr(0)));  // here""")],
    "unset-runtime-arg": [reader("DPRINT(\"{}\", get_common_arg_val<uint32_t>(5 + BUG));  // here")],
    "stack-overflow": [reader("volatile uint32_t words[BUG ? 2000 : 200]; words[0] = 1;")],
    "assert": [reader("ASSERT(get_common_arg_val<uint32_t>(0) != 0 && !BUG);  // here")],
}
# fmt: on
OPTIONS = {"write-then-atomic": ["--rule", "write-then-atomic=warning"], "max-cycles": ["--max-cycles", "100000"]}


def marked_line(folder):
    for path in folder.glob("*.cpp"):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if "// here" in line:
                return path.name, number
    return None


@pytest.mark.parametrize("case", CASES)
def test_rule_is_broken_by_a_kernel_and_not_by_its_twin(tmp_path, case):
    rule = case.split()[0]
    options = OPTIONS.get(rule, [])
    assert run_kernels(tmp_path, CASES[case], *options, defines={"BUG": 0}, status=0).report["findings"] == []

    broken = run_kernels(tmp_path, CASES[case], *options, defines={"BUG": 1})
    found = [finding for finding in broken.report["findings"] if finding["rule"] == rule]
    places = [(finding["file"].rpartition("/")[2], finding["line"]) for finding in found]
    assert found and marked_line(tmp_path) in (*places, None), broken.stderr
    assert broken.report["status"] == ("failed" if found[0]["severity"] == "error" else "ok"), broken.stderr


def test_every_rule_has_a_case_and_is_documented():
    rules = set(re.findall(r"^(\S+) +(?:error|warning|off) ", tilesim("rules").stdout, re.MULTILINE))
    assert len(rules) > 30
    assert rules <= {case.split()[0] for case in CASES}
    assert rules <= set(re.findall(r"`([a-z0-9-]+)`", (ROOT / "docs/kernel-rules.md").read_text()))


def test_one_fault_on_many_cores_is_one_finding_with_both_sides(tmp_path):
    kernels = [spec | {"cores": (0, 2)} for spec in CASES["read-before-barrier"]]
    kernels[1]["body"] = PASS_ON.replace("STORE(i, get_read_ptr(0))", "*WORDS(get_read_ptr(0))")
    findings = run_kernels(tmp_path, kernels, defines={"BUG": 1}, status=1).report["findings"]
    (finding,) = [finding for finding in findings if finding["severity"] == "error"]
    assert finding["cores"] == 3
    assert [place["processor"] for place in finding["related"]] == ["riscv1", "riscv0"]
    assert finding["source"].startswith("cb_push_back")


def test_a_hang_gives_the_chain_with_counts(tmp_path):
    kernels = [reader(READER.replace("TILES", "5")), kernel("compute", COPIER), writer()]
    (finding,) = run_kernels(tmp_path, kernels, status=1).report["findings"]
    waits = finding["message"].splitlines()[1:-1]
    assert [re.search(r"\) (\w+), in", wait)[1] for wait in waits] == ["riscv0", "pack", "math", "unpack"]
    assert "5 pushed and 5 popped" in waits[-1] and "riscv1 has finished" in waits[-1]
    assert finding["processor"] == "unpack"


def test_rules_can_be_silenced_and_raised(tmp_path):
    misaligned, undrained = CASES["noc-misaligned"], CASES["cb-undrained"]
    for options in (["--rule", "noc-misaligned=off"], ["--no-check"]):
        assert run_kernels(tmp_path, misaligned, *options, defines={"BUG": 1}, status=0).report["findings"] == []
    run_kernels(tmp_path, undrained, "--rule", "cb-undrained=error", defines={"BUG": 1}, status=1)
    refused = tilesim("run", tmp_path / "program.json", "--rule", "cb-undraned=off", status=2)
    assert "did you mean 'cb-undrained'" in refused.stderr


def test_checking_does_not_change_cycles(tmp_path):
    checked, unchecked = (
        run_kernels(tmp_path, computed(COPIER), option, status=0) for option in ("--check", "--no-check")
    )
    assert checked.report["cycles"] == unchecked.report["cycles"]
