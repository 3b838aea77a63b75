"""Flags and counters that kernels keep for themselves: what they order, and what is only data."""

import numpy as np
import pytest
from small_kernels import X, reader, run_kernels, writer

START = "volatile uint32_t* flag = WORDS(get_write_ptr(1));"
OFFER = f"""{START} flag[0] = flag[8] = 0, noc_semaphore_set(SEM(0), 1);
    FOR(i, TILES) {{
      noc_async_read_page(i, X, get_write_ptr(0));
      if (!BUG) noc_async_read_barrier();
      *flag = 1, noc_async_read_barrier();
      while (*flag != 0) continue;
    }}"""
HELPERS = """
    const auto nap = []() __attribute__((noinline)) { riscv_wait(20); };
    const auto is_up = [](volatile uint32_t* word) __attribute__((noinline)) { return *word != 0; };"""
BUSY_WAITS = {
    "stores": "while (*flag == 0) flag[8] = flag[8] + 1;",
    "calls": "while (*flag == 0) nap();",
    "looks through a function": "while (!is_up(flag)) continue;",
    "times out": "for (uint32_t laps = 0; *flag == 0; ++laps) flag[8] = laps, ASSERT(laps < 100000);",
    "fetches": "while (*flag == 0) FETCH(0, get_write_ptr(16));",
    "reserves": "while (*flag == 0) cb_reserve_back(16, 1);",
    "sends": "while (*flag == 0) noc_semaphore_inc(AT(1, get_semaphore(2)), 1), noc_async_atomic_barrier();",
}


def rules_of(done):
    return [finding["rule"] for finding in done.report["findings"]]


def assert_copies(folder, kernels, **defines):
    done = run_kernels(folder, kernels, defines=defines, status=0)
    assert rules_of(done) == [], done.stderr
    np.testing.assert_array_equal(done["y"], X)


@pytest.mark.parametrize("wait", BUSY_WAITS)
def test_a_polling_loop_may_do_other_work(tmp_path, wait):
    take = f"""{START} {HELPERS} noc_semaphore_wait(SEM(0), 1), riscv_wait(DELAY);
        FOR(i, TILES) {{ {BUSY_WAITS[wait]} STORE(i, get_read_ptr(0)), *flag = 0; }}"""
    kernels = [reader(OFFER), writer(take)]
    for delay in (0, 5000):
        assert_copies(tmp_path, kernels, BUG=0, DELAY=delay)
    assert (
        rules_of(run_kernels(tmp_path, kernels, defines={"BUG": 1, "DELAY": 0}, status=1))[0] == "read-before-barrier"
    )


@pytest.mark.parametrize(
    "loop",
    [
        "for (uint32_t i = 0; i < *word; ++i) out[i] = i;",
        "FOR(i, get_common_arg_val<uint32_t>(5) + 8) if (*word == 4) out[i] = i; else out[i + 64] = 0;",
    ],
    ids=["a bound", "a mode"],
)
def test_a_word_that_a_loop_only_consults_is_data(tmp_path, loop):
    kernels = [
        reader("*WORDS(get_write_ptr(1)) = 4;"),
        writer(f"auto *word = WORDS(get_write_ptr(1)), *out = WORDS(get_write_ptr(0)); riscv_wait(2000); {loop}"),
    ]
    assert "cb-window" in rules_of(run_kernels(tmp_path, kernels, status=1))


def test_a_fetched_count_is_data_though_a_loop_ends_on_it(tmp_path):
    body = """auto* bytes = reinterpret_cast<volatile uint8_t*>(get_write_ptr(1));
        noc_async_read(X.get_noc_addr(0), get_write_ptr(1), 32), riscv_wait(2000);
        while (*bytes > 0) bytes[64 + *bytes] = 1, *bytes = *bytes - 1;
        noc_async_read_barrier();"""
    assert set(rules_of(run_kernels(tmp_path, [reader(body)], status=1))) == {"read-before-barrier"}


def test_several_cores_may_raise_one_flag_with_inline_writes(tmp_path):
    raise_it = (
        "noc_semaphore_wait(SEM(0), 1), noc_inline_dw_write(AT(2, get_write_ptr(1)), 5), noc_async_full_barrier();"
    )
    peek = f"""{START} *flag = 0;
        FOR(core, 2) noc_semaphore_inc(AT(core, get_semaphore(0)), 1);
        DPRINT("{{}}", *flag), noc_async_atomic_barrier();"""
    assert rules_of(run_kernels(tmp_path, [reader(raise_it), reader(raise_it, 1), reader(peek, 2)], status=0)) == []


def test_two_that_wait_for_one_signal_learn_nothing_of_each_other(tmp_path):
    kernels = [
        reader("FETCH(0, get_write_ptr(0)), noc_semaphore_wait(SEM(0), 1);"),
        writer("riscv_wait(9000), noc_semaphore_wait(SEM(0), 1), STORE(0, get_read_ptr(0));"),
        reader("noc_semaphore_inc(AT(0, get_semaphore(0)), 1), noc_async_atomic_barrier();", 1),
    ]
    assert rules_of(run_kernels(tmp_path, kernels, status=1)) == ["cb-window"]


def test_the_bytes_of_a_word_are_separate_flags(tmp_path):
    counts = "auto* counts = reinterpret_cast<volatile uint8_t*>(get_write_ptr(1));"
    slot = "get_write_ptr(0) + i % 4 * TILE"
    fill = f"""{counts} counts[0] = counts[1] = 0, noc_semaphore_set(SEM(0), 1);
        FOR(i, TILES) {{ while (uint8_t(i - counts[1]) == 4) continue; FETCH(i, {slot}), counts[0] = i + 1; }}"""
    drain = f"""{counts} noc_semaphore_wait(SEM(0), 1);
        FOR(i, TILES) {{ while (counts[0] == i) continue; STORE(i, {slot}), counts[1] = i + 1; }}"""
    assert_copies(tmp_path, [reader(fill), writer(drain)])


def test_a_flag_may_be_lowered_before_the_first_look(tmp_path):
    give = f"""{START} *flag = 1, noc_semaphore_set(SEM(0), 1);
        FOR(i, TILES) FETCH(i, get_write_ptr(i < 4 ? 0 : 16) + i % 4 * TILE);
        *flag = 0;"""
    take = f"""{START} noc_semaphore_wait(SEM(0), 1), riscv_wait(20000), noc_semaphore_set(SEM(1), 1);
        while (*flag != 0) continue;
        FOR(i, TILES) STORE(i, get_write_ptr(i < 4 ? 0 : 16) + i % 4 * TILE);"""
    assert_copies(tmp_path, [reader(give), writer(take)])


def test_credits_may_be_taken_by_an_atomic_decrement(tmp_path):
    def take(semaphore):
        down = f"noc_semaphore_inc(get_noc_addr(get_semaphore({semaphore})), -1), noc_async_atomic_barrier()"
        return f"noc_semaphore_wait_min(SEM({semaphore}), 1), {down}"

    send = f"""FOR(i, TILES) {{
          if (i >= SLOTS) {take(1)};
          FETCH(i, get_write_ptr(0)), noc_async_write(get_write_ptr(0), AT(1, get_write_ptr(1) + i % 2 * TILE), TILE);
          noc_async_write_barrier(), noc_semaphore_inc(AT(1, get_semaphore(0)), 1), noc_async_atomic_barrier();
        }}"""
    receive = f"""riscv_wait(9000);
        FOR(i, TILES) {{
          {take(0)}, STORE(i, get_write_ptr(1) + i % 2 * TILE);
          noc_semaphore_inc(AT(0, get_semaphore(1)), 1), noc_async_atomic_barrier();
        }}"""
    kernels = [reader(send), reader(receive, 1)]
    assert_copies(tmp_path, kernels, SLOTS=2)
    assert "data-race" in rules_of(run_kernels(tmp_path, kernels, defines={"SLOTS": 3}, status=1))


def test_an_early_signal_still_counts_after_many_others(tmp_path):
    count = "noc_semaphore_inc(AT(1, get_semaphore(0)), 1)"
    early = f"""FOR(i, TILES) FETCH(i, get_write_ptr(0)), STORE(i, get_write_ptr(0));
        {count}, noc_async_atomic_barrier();"""
    late = f"riscv_wait(30000); FOR(i, 20000) {count}; noc_async_atomic_barrier();"
    finish = "noc_semaphore_wait(SEM(0), 20001), FETCH(0, get_write_ptr(0)), STORE(0, get_write_ptr(0));"
    assert_copies(tmp_path, [reader(early), reader(late, 2), reader(finish, 1)])
