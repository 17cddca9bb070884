"""The same crashes on every CPU. Expectations come from corpus/frozen/program/, and from gdb."""

import functools
import re
import subprocess

import pytest

from frozen import FROZEN, TARGETS, WRITERS, frozen_core, frozen_folder
from harness import crashed_thread, names, need, report, rules_of

NULL = "memory.null-dereference"
TO_MAIN = ["dispatch", "main"]
# For each mode: its rule, and the program's frames from the innermost one of them.
MODES = {
    "null-write": (NULL, ["credit", "settle", *TO_MAIN]),
    "null-read": (NULL, ["balance_of", "audit", *TO_MAIN]),
    "assertion": ("libc.assertion", ["withdraw", *TO_MAIN]),
    "overflow": ("stack.recursion", ["descend", *TO_MAIN]),
    "null-call": ("memory.null-call", ["notify", *TO_MAIN]),
    "trap": ("cpu.trap", ["give_up", *TO_MAIN]),
    "breakpoint": ("cpu.breakpoint", ["pause_here", *TO_MAIN]),
    "handler": (NULL, ["credit", "settle", "settle_under_handler", *TO_MAIN]),
    "plain-handler": (NULL, ["credit", "settle", "settle_under_plain_handler", *TO_MAIN]),
    "returning-handler": (NULL, ["credit", "settle", "settle_under_returning_handler", *TO_MAIN]),
    "thread": (NULL, ["credit", "settle", "worker"]),
    "deadlock": ("thread.deadlock", ["hang_until_killed", *TO_MAIN]),
    "exception": ("cxx.uncaught-exception", ["parse_entry", "load_ledger", *TO_MAIN]),
    "no-tables": (
        NULL,
        ["credit", "settle", "inner_without_tables", "outer_without_tables", *TO_MAIN],
    ),
}

each_target = pytest.mark.parametrize(("cpu", "writer"), TARGETS)
each_mode = pytest.mark.parametrize("mode", MODES)


@functools.cache
def analysis_of(cpu, writer, mode):
    return report(frozen_core(cpu, mode, writer), "--exe", frozen_folder(cpu) / "crashes")


def is_trap_in_disguise(cpu, mode):
    """On RISC-V a breakpoint and GCC's __builtin_trap() are the same instruction."""
    return (cpu, mode) == ("riscv64", "breakpoint")


def line_marked(comment):
    lines = (FROZEN / "program/crashes.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {comment} */" in line)


@each_mode
@each_target
def test_diagnosis(cpu, writer, mode):
    analysis = analysis_of(cpu, writer, mode)
    assert analysis["process"]["arch"] == cpu
    assert rules_of(analysis)[:1] == [
        "cpu.trap" if is_trap_in_disguise(cpu, mode) else MODES[mode][0]
    ]


@each_mode
@each_target
def test_frames(cpu, writer, mode):
    analysis, expected = analysis_of(cpu, writer, mode), MODES[mode][1]
    found = names(analysis)
    if mode == "overflow":
        found = found[found.count("descend") - 1 :]
    elif mode in ("assertion", "deadlock", "exception", "null-call") and expected[0] in found:
        found = found[found.index(expected[0]) :]
    assert found[: len(expected)] == expected
    assert crashed_thread(analysis)["stop"] == "outermost"


@each_mode
def test_one_bug_has_one_signature_on_every_cpu(mode):
    signatures = {
        (cpu, writer): analysis_of(cpu, writer, mode)["bucket"]["signature"]
        for cpu, writer in TARGETS
        if not is_trap_in_disguise(cpu, mode)
    }
    usual = signatures["x86_64", "kernel"]
    assert {target: each for target, each in signatures.items() if each != usual} == {}


@pytest.mark.parametrize("mode", [mode for mode, (rule, _) in MODES.items() if rule == NULL])
@each_target
def test_access_offset_and_line(cpu, writer, mode):
    analysis, access = analysis_of(cpu, writer, mode), "read" if mode == "null-read" else "write"
    thread, facts = crashed_thread(analysis), analysis["facts"]
    assert (facts["signal.name"], facts["fault.address"], facts["fault.access"]) == (
        "SIGSEGV",
        "0x48",
        access,
    )
    if access == "write":  # GCC gives the read to the closing brace on some CPUs
        assert thread["frames"][thread["fault_frame"]]["line"] == line_marked("null write")


@each_target
def test_last_words(cpu, writer):
    assert "`amount < 0'" in analysis_of(cpu, writer, "assertion")["facts"]["abort.message"]
    assert analysis_of(cpu, writer, "exception")["facts"]["exception.type"] == "std::runtime_error"


@pytest.mark.parametrize("writer", ["kernel", "qemu"])
def test_a_tag_does_not_hide_a_null_pointer(writer):
    analysis = analysis_of("aarch64", writer, "tagged")
    assert (rules_of(analysis)[0], analysis["facts"]["fault.address"]) == (NULL, "0x48")


@each_target
def test_with_no_binary_every_thread_has_its_pc(cpu, writer, tmp_path):
    def pcs(analysis):
        return {thread["tid"]: thread["frames"][0]["pc"] for thread in analysis["threads"]}

    alone = report(
        "-",
        "--sysroot",
        tmp_path,
        input=frozen_core(cpu, "deadlock", writer).read_bytes(),
        cwd=tmp_path,
    )
    assert len(pcs(alone)) == 3
    assert pcs(alone) == pcs(analysis_of(cpu, writer, "deadlock"))
    assert "module-missing" in [warning["code"] for warning in alone["warnings"]]


@each_target
def test_search_finds_the_program(cpu, writer, tmp_path):
    core = frozen_core(cpu, "null-write", writer).read_bytes()
    analysis = report("-", "--search", frozen_folder(cpu), input=core, cwd=tmp_path)
    assert names(analysis)[:4] == MODES["null-write"][1]


@pytest.mark.parametrize(
    "mode", ["assertion", "handler", "plain-handler", "returning-handler", "thread"]
)
@pytest.mark.parametrize("cpu", WRITERS)
def test_a_core_that_lacks_its_vdso(cpu, mode):
    core = frozen_folder("newer-qemu") / f"{cpu}.{mode}.core"
    analysis = report(core, "--exe", frozen_folder(cpu) / "crashes")
    (rule, expected), found = MODES[mode], names(analysis)
    assert rules_of(analysis)[:1] == [rule]
    start = found.index(expected[0]) if mode == "assertion" else 0
    assert found[start : start + len(expected)] == expected
    assert analysis["bucket"] == analysis_of(cpu, WRITERS[cpu][0], mode)["bucket"]


GDB_FRAMES = """
import gdb
frame, pcs = gdb.newest_frame(), []
try:
    while frame and len(pcs) < 30:
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            pcs.append(hex(frame.pc()))
        frame = frame.older() if frame.name() not in ("main", "worker") else None
except gdb.error:
    pass
print("frames:", *pcs)
"""


@each_target
def test_gdb_finds_the_same_frames(cpu, writer):
    need("gdb-multiarch")
    modes = ["null-write", "assertion", "overflow", "null-call", "handler", "thread"]
    if writer == "qemu" and cpu.startswith("ppc64"):
        modes.remove("handler")  # gdb does not know qemu-user's signal frame there
    command = ["gdb-multiarch", "-nx", "-batch", frozen_folder(cpu) / "crashes"]
    for mode in modes:
        command += [
            "-ex",
            f"core-file {frozen_core(cpu, mode, writer)}",
            "-ex",
            f"python exec({GDB_FRAMES!r})",
        ]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    for mode, line in zip(modes, re.findall(r"^frames: (.*)", output, re.MULTILINE), strict=True):
        frames = crashed_thread(analysis_of(cpu, writer, mode))["frames"]
        ours, theirs = [frame["pc"] for frame in frames if not frame["inlined"]], line.split()
        if (cpu, writer) == ("aarch64", "qemu"):  # gdb stops at the first signed return address
            theirs = [pc for pc in theirs if int(pc, 16) < 1 << 48]
        assert theirs and ours[: len(theirs)] == theirs, mode
