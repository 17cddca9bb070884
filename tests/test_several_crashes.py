"""A text or a log may hold more than one crash, and nothing of one may be given to another."""

import gzip
import json
import lzma
import random
import re
import subprocess
from collections import Counter

import pytest

from harness import corewise, crash_source, crashed_thread, names, need, report, rules_of
from test_backtraces import PASTES, SAMPLES, gdb, lldb, read, shop, tool

MISUSE = r"""
#include <stdlib.h>
int overflows(void) { char *p = malloc(8); return p[8]; }
int reuses(void) { char *p = malloc(8); free(p); return p[0]; }
int main(int argc, char **argv) { return argc > 1 ? reuses() : overflows(); }
"""
QUITS = r"""
#include <assert.h>
#include <stdlib.h>
void first(int n) { assert(n > 5); }
void second(int n) { assert(n > 9); }
void settle(void) { abort(); }
void frees(void) { void *volatile p = malloc(8); free(p); free(p); }
void falls(int *p) { *p = 1; }
int main(int argc, char **argv) {
    switch (argv[1][0]) {
    case '1': first(argc);
    case '2': second(argc);
    case 'f': frees();
    case 's': falls(0);
    }
    settle();
}
"""
PIN_LINE = "C: Tool (or Pin) caused signal 11 at PC 0x7f3a12c4b1a0\n"


def misuse(argument=""):
    options = "abort_on_error=1:disable_coredump=0:unmap_shadow_on_exit=1"
    run = f"env ASAN_OPTIONS={options} ./app {argument}"
    return crash_source(MISUSE, "-w -fsanitize=address", run, name="several-misuse")


def quits(how):
    return crash_source(QUITS, "-w", f"./app {how}", name="several-quits")


def output(folder):
    return (folder / "output").read_text()


def verdict(analysis):
    return (rules_of(analysis) or [None])[0], (analysis.get("culprit") or {}).get("function")


def crashes(text):
    """The rule and the culprit of each crash that `bucket` finds."""
    lines = corewise("bucket", "-", "--format", "jsonl", input=text).stdout.splitlines()
    return Counter(verdict(json.loads(line)) for line in lines)


def count(text):
    """How many crashes the report of a text says that it holds."""
    warnings = [
        warning["message"]
        for warning in read(text).get("warnings", [])
        if warning["code"] == "several-backtraces"
    ]
    return int(re.search(r"(\d+) crashes", warnings[0])[1]) if warnings else 1


def eu_stack(folder):
    return tool(folder, "eu-stack", "-m", "-s", "--core", "core", "-e", "app")


def coredumpctl(pid):
    return (SAMPLES / "coredumpctl").read_text().replace("4121", str(pid))


def told(how, debugger):
    return output(quits(how)) + debugger(quits(how))


def bt(folder):
    return gdb(folder, "bt")


def pieces():
    return [
        (output(misuse()), ("sanitizer.report", "overflows")),
        (output(misuse("x")), ("sanitizer.report", "reuses")),
        (told("1", bt), ("libc.assertion", "first")),
        (told("2", lldb), ("libc.assertion", "second")),
        (told("f", eu_stack), ("libc.double-free", "frees")),
        (told("a", bt), ("libc.abort", "settle")),
        (gdb(quits("s"), "bt", "p $_siginfo"), ("memory.null-dereference", "falls")),
        (
            gdb(shop(), "thread apply all bt"),
            ("memory.null-dereference", "shop::Till<int>::operator()"),
        ),
        (coredumpctl(77), (None, "shop::Till<int>::count")),
    ]


def test_a_report_is_of_the_first_crash_alone_whatever_follows():
    for first, _ in pieces():
        alone = read(first)
        for second, _ in pieces():
            if second != first:
                both = read(first + second)
                assert count(first + second) == 2
                assert (both["facts"], both["threads"]) == (alone["facts"], alone["threads"])


@pytest.mark.parametrize("paste", ["timed", "coloured", "quoted"])
def test_bucket_finds_every_crash_of_a_text_in_any_order(paste):
    chance = random.Random(paste)
    for _ in range(4):
        chosen = chance.sample(pieces(), 6)
        text = PASTES[paste]("next test\n".join(text for text, _ in chosen))
        assert crashes(text) == Counter(want for _, want in chosen)


def test_one_crash_may_be_told_many_times():
    for text in (
        gdb(shop(), "bt", "thread apply all bt", "bt full"),
        bt(shop()) * 2,
        output(misuse("x")),
        output(misuse("x")) + bt(misuse("x")),
        coredumpctl(7) * 2,
        eu_stack(shop()) + bt(shop()),
        bt(shop()) + lldb(shop()),
    ):
        assert count(text) == 1
    assert count(coredumpctl(7) + coredumpctl(8)) == 2


def test_a_debuggers_stack_is_preferred_and_keeps_the_sanitizers_report():
    analysis = read(output(misuse("x")) + bt(misuse("x")))
    assert verdict(analysis) == ("sanitizer.report", "reuses") and "abort" in names(analysis)
    assert "heap-use-after-free" in analysis["facts"]["sanitizer.report"]


def test_a_report_without_line_numbers_keeps_its_message():
    text = re.sub(r"(?m)^( +#.*) \S+$", r"\1 ??:?", output(misuse("x")))
    assert count(text) == 1 and verdict(read(text)) == ("sanitizer.report", "reuses")


def test_each_run_of_a_session_is_a_crash_and_a_breakpoint_is_none():
    session = (SAMPLES / "gdb-runs").read_text()
    assert crashes(session) == {
        ("libc.assertion", "first"): 1,
        ("libc.double-free", "frees"): 1,
        ("memory.null-dereference", "falls"): 2,
    }
    assert crashes((SAMPLES / "lldb-runs").read_text()) == {
        ("libc.assertion", "first"): 1,
        ("memory.null-dereference", "falls"): 1,
    }


def test_an_old_message_is_not_this_crashs(tmp_path):
    log = tmp_path / "log"
    for now in "12fa":
        for old in set("12f") - {now}:
            log.write_text(output(quits(old)))
            for analysis in (
                read(bt(quits(now)), "--log", log),
                read(output(quits(old)) + bt(quits(now))),
            ):
                assert not analysis["facts"].get("abort.message")


def test_a_message_that_names_the_frames_line_is_found_anywhere_in_a_log(tmp_path):
    log = tmp_path / "log"
    log.write_text("".join(output(quits(how)) + "request ok\n" * 500 for how in "f12"))
    assert "n > 5" in read(bt(quits("1")), "--log", log)["facts"]["abort.message"]
    assert not read(bt(quits("f")), "--log", log)["facts"].get("abort.message")


def test_another_processs_lines_of_a_journal_are_no_evidence(tmp_path):
    log = tmp_path / "log"
    pid = report(quits("f") / "core")["process"]["pid"]
    log.write_text(
        f"May 3 host app[{pid}]: free(): double free detected in tcache 2\n"
        f"May 3 host app[{pid + 1}]: free(): invalid pointer\n"
        f"May 3 host app[{pid + 1}]: {PIN_LINE}"
    )
    assert verdict(read(eu_stack(quits("f")), "--log", log))[0] == "libc.double-free"
    assert "pin.tool-fault" not in rules_of(report(quits("f") / "core", "--log", log))


def packed_by(program):
    def pack(data):
        need(program)
        return subprocess.run([program, "-c"], input=data, capture_output=True, check=True).stdout

    return pack


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, lzma.compress, packed_by("zstd"), packed_by("lz4")],
    ids=["gzip", "xz", "zstd", "lz4"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_packed_log_is_read_to_its_end_or_refused(pack, encoding, tmp_path):
    log = tmp_path / "log.1"
    packed = pack(("request ok\n" * 300000 + PIN_LINE).encode(encoding))
    log.write_bytes(packed)
    assert "pin.tool-fault" in rules_of(read(bt(quits("a")), "--log", log))
    log.write_bytes(packed[:-20])
    refusal = corewise("-", "--log", log, input=bt(quits("a")), status=3).stderr
    assert "log.1" in refusal and "cut short" in refusal


def test_a_log_in_another_packing_is_refused(tmp_path):
    (tmp_path / "log").write_bytes(b"PK\3\4" + PIN_LINE.encode())
    assert (
        "a zip archive" in corewise(quits("a") / "core", "--log", tmp_path / "log", status=3).stderr
    )


@pytest.mark.parametrize(
    "page",
    [
        "- Pin stack overflow in thread N: look for a recursive walk.",
        "If a run ends with Pin stack overflow in thread 4121, raise the stack's size.",
        "Tool (or Pin) caused signal 11 at PC 0x7f00 means that the tool is at fault.",
    ],
)
def test_a_page_about_a_message_is_no_crash(page):
    corewise("-", input=f"Notes for tool authors\n\n{page}\n", status=3)


def test_gdbs_guess_at_a_corrupt_stack_is_not_restated():
    text = (
        "#0  0x0000555555555131 in f () at a.c:1\n#1  0x00007ffff7fc1131 in ?? ()\n"
        "Backtrace stopped: previous frame inner to this frame (corrupt stack?)\n"
    )
    assert crashed_thread(read(text)).get("stop") != "stack-corrupt"
    assert "overwritten" not in corewise("-", input=text).stdout
