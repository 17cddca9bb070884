"""What the corpus cannot say about stacks: every PC, the trust in each, and the second engine."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from elf_editing import without
from frozen import WRITERS, frozen_core, frozen_folder
from harness import case_folder, crash_program, crash_source, crashed_thread, names, need, report

GDB_FRAMES = """
import gdb
frame = gdb.newest_frame()
while frame:
    if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
        print("frame:", hex(frame.pc()))
    frame = frame.older()
"""
INTERPRETERS = {
    "/usr/bin/python3": "-S -c 'import os; f = lambda n: sorted([n - 1], key=f) if n else os.abort(); f(5)'",
    "/usr/bin/perl": """-e '@_ = sort { unpack "p", pack "J", 8 } 1, 2'""",
}


def physical(thread):
    return [frame for frame in thread["frames"] if not frame["inlined"]]


def pcs(analysis):
    return [frame["pc"] for frame in physical(crashed_thread(analysis))]


def stacks(analysis):
    return [([frame["pc"] for frame in physical(thread)], thread["stop"]) for thread in analysis["threads"]]


def messages(analysis, code):
    return [warning["message"] for warning in analysis["warnings"] if warning["code"] == code]


def interpreter_core(program):
    need(program)
    return crash_program({}, "", f"{program} {INTERPRETERS[program]}", name="interpreter") / "core"


def report_in_root(core, root, *options):
    """The core comes through standard input, so that only what is under `root` is found."""
    with open(core, "rb") as content:
        return report("-", "--sysroot", root, *options, stdin=content, cwd=root)


def fill_root(root, analysis, contents):
    """`contents` gives the bytes for each module's path, or None to leave it out."""
    for path in (Path(module["path"]) for module in analysis["modules"]):
        if path.is_absolute() and (data := contents(path)):
            copy = root / path.relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)


@pytest.fixture(name="root")
def empty_root(tmp_path):
    (tmp_path / "root").mkdir()
    yield tmp_path / "root"
    shutil.rmtree(tmp_path / "root")


@pytest.mark.parametrize("program", INTERPRETERS)
def test_gdb_finds_the_same_pcs_in_debians_programs(program):
    need("gdb")
    core = interpreter_core(program)
    output = subprocess.run(["gdb", "-nx", "-batch", "-ex", "set backtrace past-main on", "-ex",
                             f"python exec({GDB_FRAMES!r})", program, core],
                            capture_output=True, text=True, check=False).stdout
    theirs = re.findall(r"^frame: (.*)", output, re.MULTILINE)
    assert len(theirs) > 8
    assert pcs(report(core)) == theirs


@pytest.mark.parametrize("program", INTERPRETERS)
def test_debians_programs_unwind_with_no_tables_and_no_symbols(program, root):
    core = interpreter_core(program)
    whole = report(core)
    fill_root(root, whole, lambda path: without(path, tables=True, symbols=True))
    bare = report_in_root(core, root)
    assert stacks(bare) == stacks(whole)
    assert "cfi" not in {frame["trust"] for frame in crashed_thread(bare)["frames"]}


@pytest.mark.parametrize("symbols", ["kept", "stripped"])
@pytest.mark.parametrize("cpu", WRITERS)
def test_code_alone_gives_the_frames_that_tables_give(cpu, symbols, root):
    program = frozen_folder(cpu) / "crashes"
    (root / "bare").write_bytes(without(program, tables=True, symbols=symbols == "stripped"))
    for mode in ("assertion", "exception", "null-call", "trap", "handler", "deadlock", "overflow"):
        core = frozen_core(cpu, mode)
        bare = report_in_root(core, root, "--exe", root / "bare")
        assert stacks(bare) == stacks(report(core, "--exe", program)), mode
        assert "prologue" in {frame["trust"] for frame in crashed_thread(bare)["frames"]}, mode


def test_a_missing_c_library_is_crossed_by_a_marked_guess(root):
    core = interpreter_core("/usr/bin/python3")
    whole = report(core)
    fill_root(root, whole, lambda path: None if path.name.startswith("libc.") else path.read_bytes())
    frames = physical(crashed_thread(report_in_root(core, root)))

    def outside_libc(frames):
        return [frame["pc"] for frame in frames if frame["module"] != "libc.so.6"]

    assert outside_libc(frames) == outside_libc(physical(crashed_thread(whole)))
    assert frames[1]["trust"] == "scan"
    assert all(frame["guessed"] for frame in frames[1:])


def test_with_no_binaries_the_stack_says_so(root):
    analysis = report_in_root(interpreter_core("/usr/bin/perl"), root)
    assert crashed_thread(analysis)["stop"] == "module-missing"


def test_each_frame_says_how_it_was_found():
    frames = physical(crashed_thread(report(case_folder("without-tables", "gcc-O2", "null-call") / "core")))
    assert [frame["trust"] for frame in frames[:3]] == ["context", "call-site", "prologue"]
    assert frames[-1]["trust"] == "cfi"


@pytest.mark.parametrize("variant", [None, "compiled"])
def test_the_jvm_has_a_frame_for_each_method(variant):
    found = crashed_thread(report(case_folder("jvm-native-crash", "gcc-O2", variant) / "core"))
    methods = ["update", "step", "batch", "main", "the stub that calls Java"]
    assert len([frame for frame in found["frames"] if not frame.get("module") and not frame.get("language")]) == len(methods)


RECURSION = """
    volatile long sink;
    long down(long left);
    __attribute__((noinline)) long aside(long left) { sink = down(left - 1); return sink + left; }
    __attribute__((noinline)) long down(long left) {
        if (left <= 0) *(volatile int *)8 = 1;
        sink = left %% 7 == 3 ? aside(left - 1) : down(left - 1);
        return sink + left;
    }
    int main(void) { return down(%d) + 1; }
"""


@pytest.mark.parametrize("calls", [315, 316, 600, 705, 100000])
def test_a_deep_stack_keeps_both_ends_and_counts_the_rest(calls):
    analysis = report(crash_source(RECURSION % calls, matrix="gcc-O2") / "core")
    thread, expected, left = crashed_thread(analysis), ["main"], calls
    while left >= 0:
        expected += ["down", "aside"] if left % 7 == 3 else ["down"]
        left -= 2 if left % 7 == 3 else 1
    found = [frame["function"] for frame in physical(thread)]
    expected = expected[::-1] + found[found.index("main") + 1:]

    assert analysis["facts"]["stack.depth"] == len(expected)
    if len(expected) <= 256 + 64:
        assert (found, thread.get("elided")) == (expected, None)
    else:
        assert found == expected[:256] + expected[-64:]
        assert thread["elided"] == {"at": 256, "count": len(expected) - len(found)}


def test_a_handlers_frames_do_not_use_up_the_inner_ones():
    thread = crashed_thread(report(case_folder("crash-handlers", "gcc-O2", "deep") / "core"))
    kept = thread["frames"][thread["fault_frame"]:thread["elided"]["at"]]
    assert thread["fault_frame"] > 0
    assert len([frame for frame in kept if not frame["inlined"]]) == 256


def test_signed_return_addresses_in_debug_frame():
    """libdw 0.188 misreads DW_CFA_AARCH64_negate_ra_state there, and only there."""
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    build = ("aarch64-linux-gnu-gcc -g -O2 -static -mbranch-protection=pac-ret -fno-unwind-tables "
             "-fno-asynchronous-unwind-tables -o app app.c")
    run = "qemu-aarch64 -cpu max,pauth-impdef=on -s 65536 ./app; mv qemu_app_*.core guest"
    folder = crash_program({"app.c": RECURSION % 4}, build,
                           f"ulimit -S -c 4096; echo 0 >/proc/self/coredump_filter; {run}; mv guest core",
                           makes_core=True)
    analysis = report(folder / "core", "--exe", folder / "app")
    assert names(analysis)[:6] == ["down", "down", "aside", "down", "down", "main"]
    assert {frame["trust"] for frame in crashed_thread(analysis)["frames"][1:]} == {"cfi"}


@pytest.mark.parametrize("core", [
    lambda: interpreter_core("/usr/bin/python3"),
    lambda: case_folder("crash-handlers", "gcc-O2", "nested") / "core",
    lambda: case_folder("other-tables", "gcc-O2", "static") / "core",
], ids=["python", "handlers", "static"])
def test_libunwind_gives_the_same_report(core):
    native, other = report(core()), report(core(), "--unwinder", "libunwind")
    assert other["tool"]["unwinder"] == "libunwind"
    assert (stacks(other), other["bucket"]) == (stacks(native), native["bucket"])


def test_both_says_where_and_why_libunwind_stops():
    core = case_folder("assembly-without-cfi") / "core"
    both = report(core, "--unwinder", "both")
    assert stacks(both) == stacks(report(core))
    [message] = messages(both, "unwinders-disagree")
    assert "kernel_dot, which has no unwind tables" in message and "mm_panel" in message
    assert names(report(core, "--unwinder", "libunwind")) == ["kernel_dot"]


def test_libunwind_is_not_given_another_cpus_core():
    analysis = report(frozen_core("s390x", "null-write"), "--exe", frozen_folder("s390x") / "crashes",
                      "--unwinder", "libunwind")
    assert messages(analysis, "unwinder-unavailable")
    assert (analysis["tool"]["unwinder"], names(analysis)[:2]) == ("native", ["credit", "settle"])


def test_frame_pointers_cross_a_whole_overflow_with_no_binaries(root):
    core = crash_source(RECURSION % 10**8, matrix="gcc-O0") / "core"
    whole, alone = report(core), report_in_root(core, root)
    assert whole["facts"]["stack.depth"] > 100000
    assert alone["facts"]["stack.depth"] >= whole["facts"]["stack.depth"] - 3
    assert not messages(alone, "limit")
