"""The less usual forms that kernels, debuggers and linkers give a core."""

import json
import re
import shutil
import struct

import pytest

from emulator import qemu_run
from frozen import TARGETS, frozen_core
from harness import (case_folder, corewise, crash_program, crash_source, crashed_thread,
                     kernel_writes_cores, names, need, report, rules_of)
from harness.crashes import crash_in
from shop import crash, has_true_stack, segments, tool, warnings

FILE_NOTE = b"ELIFCORE\0\0\0\0"
needs_kernel = pytest.mark.skipif(not kernel_writes_cores(), reason="needs a core from the kernel")


@needs_kernel
def test_segments_and_files_in_order_of_size(tmp_path):
    """As the kernel lists them under kernel.core_sort_vma."""
    core = crash(tmp_path)
    before = report(core)
    data = bytearray(core.read_bytes())
    places = [at for at, *_ in segments(data)]
    dumped = {address: size for _, address, _, size in segments(data)}
    headers = sorted((data[at:at + 56] for at in places), key=lambda raw: raw[39:31:-1])
    data[places[0]:places[-1] + 56] = b"".join(headers)

    table = data.index(FILE_NOTE) + len(FILE_NOTE) + 16
    (count,) = struct.unpack_from("<Q", data, table - 16)
    ranges = struct.iter_unpack("<3Q", data[table:table + 24 * count])
    files = sorted(zip(ranges, data[table + 24 * count:].split(b"\0", count)),
                   key=lambda file: dumped[file[0][0]])
    note = b"".join([*(struct.pack("<3Q", *each) for each, _ in files),
                     *(path + b"\0" for _, path in files)])
    data[table:table + len(note)] = note
    core.write_bytes(data)
    after = report(core)
    assert has_true_stack(after)
    assert (after["modules"], after["threads"]) == (before["modules"], before["threads"])


def test_stacks_that_a_debugger_could_not_read_are_not_taken_for_zeros(tmp_path):
    need("gdb")
    app = case_folder("guard-regions") / "app"
    crash_in(tmp_path, f"gdb -q -nx -batch -ex run -ex 'gcore core' --args {app} plain",
             {"MALLOC_ARENA_MAX": "1"}, makes_core=True)  # gdb would write out 64 MiB for each
    analysis = report(tmp_path / "core")
    assert rules_of(analysis)[0].startswith("stack.")
    if "worker" not in names(analysis):  # a newer gdb reads around the guards
        assert crashed_thread(analysis)["stop"] == "memory-missing"
        assert "guard regions" in warnings(analysis, "core-damaged")[0]


@pytest.mark.parametrize("cpu", [cpu for cpu, writer in TARGETS if writer == "qemu"])
def test_code_of_a_module_that_nothing_lists_is_not_called_generated(cpu, tmp_path):
    data = frozen_core(cpu, "null-write", "qemu").read_bytes()
    auxv = struct.pack("<I" if data[5] == 1 else ">I", 6) + b"CORE\0"
    assert auxv in data
    analysis = report("-", input=data.replace(auxv, b"wwwwCORE\0", 1), cwd=tmp_path)
    assert "jit.frame" not in rules_of(analysis)


LAST_BREAKPOINT = """
#include <signal.h>
#include <stdlib.h>
static void give_up(int number) { abort(); }
__attribute__((noinline)) void halt(void) { __asm__("int3"); __builtin_unreachable(); }
int neighbour(int *p) { return *p; }
int main(int argc, char **argv) { if (argc > 1) signal(SIGTRAP, give_up); halt(); }
"""


@pytest.mark.parametrize("flags, run", [("-O2", "./app"), ("-O1", "./app"), ("-O1", "./app handle")])
def test_a_breakpoint_that_ends_its_function_belongs_to_it(flags, run):
    analysis = report(crash_source(LAST_BREAKPOINT, flags, run) / "core")
    assert (rules_of(analysis), names(analysis)[:2]) == (["cpu.breakpoint"], ["halt", "main"])


CALLER = """
#include <stdio.h>
#include <stdlib.h>
__thread int calls;
int main(int argc, char **argv) {
    if (argc > 2) { puts(argv[1]); putchar(atoi(argv[2]) + calls); exit(1); }
    if (argc > 1) __asm__ volatile(TO_STUB);
    return *(volatile int *)0;
}
"""


def emulated(cpu, triplet, flags, arguments=""):
    if not (shutil.which(f"{triplet}-gcc") and shutil.which(f"qemu-{cpu}")):
        pytest.skip(f"{triplet}-gcc or qemu-{cpu} is not installed")
    run = qemu_run(cpu, f"-L /usr/{triplet} ./app {arguments}")
    folder = crash_program({"app.c": CALLER}, f"{triplet}-gcc -O1 -o app app.c {flags}", run,
                           name="stubs", makes_core=True)
    return [folder / "core", "--exe", folder / "app", "--sysroot", f"/usr/{triplet}"]


@pytest.mark.parametrize("flags", ["", "-Wl,-z,force-bti", "-Wl,-z,pac-plt"])
def test_each_shape_of_aarch64_stub_is_named(flags):
    core, *options = emulated("aarch64", "aarch64-linux-gnu", f"-no-pie -DTO_STUB='\"\"' {flags}")
    listing = tool("aarch64-linux-gnu-objdump", "-d", "-j", ".plt", options[1])
    stubs = dict(re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.MULTILINE))
    found = report("addr", core, *(f"0x{address}" for address in stubs), *options)["addresses"]
    assert len(stubs) > 4 and [each.get("symbol") for each in found] == list(stubs.values())


def test_a_fault_in_the_stub_that_binds_gets_no_note_about_tables():
    """The stack pointer is spoilt just before a first call, so the push in the PLT's head faults."""
    analysis = report(*emulated("aarch64", "aarch64-linux-gnu",
                                "-Wl,-z,lazy -DTO_STUB='\"mov x9, 64; mov sp, x9; bl getchar\"'", "1"))
    assert crashed_thread(analysis)["frames"][0]["module"] == "app"
    assert "unwind.missing-cfi" not in rules_of(analysis)


def test_an_index_that_follows_its_table():
    need("ld.gold")
    folder = crash_source("int deep(int *p) { return *p; } int main(void) { return deep(0); }",
                          "-fuse-ld=gold -fomit-frame-pointer")
    assert re.findall(r"\.eh_frame\w*", tool("readelf", "-SW", folder / "app"))[0] == ".eh_frame"
    frames = crashed_thread(report(folder / "core"))["frames"]
    assert [(frame["function"], frame["trust"]) for frame in frames[:2]] \
        == [("deep", "context"), ("main", "cfi")]


UNDER_HANDLER = """
#include <signal.h>
#include <stdlib.h>
static char room[1 << 16];
volatile int zero;
static void give_up(int number) { abort(); }
int descend(int depth) { return descend(depth + 1) + 1; }
int main(int argc, char **argv) {
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, 0);
    for (int number = SIGILL; number <= SIGALRM; number++)
        if (number != SIGABRT)
            sigaction(number, &(struct sigaction){.sa_handler = give_up, .sa_flags = SA_ONSTACK}, 0);
    switch (*argv[1]) {
    case 'o': return descend(0);
    case 'c': return ((int (*)(void))(long)zero)();
    case 'd': return argc / zero;
    case 't': __builtin_trap();
    case 'a': raise(SIGALRM);
    }
}
"""


@needs_kernel
@pytest.mark.parametrize("mode, first", [("overflow", "SIGSEGV"), ("call", "SIGSEGV"),
                                         ("divide", "SIGFPE"), ("trap", "SIGILL"),
                                         ("alarm", "SIGABRT")])
def test_with_no_binaries_a_signal_frame_shows_by_its_vector_state(mode, first, tmp_path):
    core = crash_source(UNDER_HANDLER, run=f"./app {mode}", stack_kib=256) / "core"
    analysis = report("-", "--sysroot", tmp_path, input=core.read_bytes(), cwd=tmp_path)
    assert analysis["facts"]["signal.name"] == first


@needs_kernel
def test_a_signal_frame_that_one_core_shows_changes_no_later_report(tmp_path):
    for mode in ("call", "trap"):
        shutil.copy(crash_source(UNDER_HANDLER, run=f"./app {mode}", stack_kib=256) / "core", tmp_path / mode)
    batch = corewise("bucket", tmp_path, "--sysroot", tmp_path, "--jobs", 1, "--format", "jsonl").stdout
    assert [json.loads(line) for line in batch.splitlines()] \
        == [report(tmp_path / mode, "--sysroot", tmp_path) for mode in ("call", "trap")]


GROWING_FRAMES = """
#include <stdlib.h>
#define STEP __attribute__((noinline)) void
volatile int size = 40;
STEP keep(volatile void *room) { *(volatile char *)room = 0; }
STEP inner(void) { keep(__builtin_alloca(size)); abort(); }
STEP middle(void) { keep(__builtin_alloca(size)); (*(void (*volatile *)(void))&(void *){inner})(); keep(0); }
STEP outer(void) { keep(__builtin_alloca(size)); (*(void (*volatile *)(void))&(void *){middle})(); keep(0); }
int main(void) { outer(); }
"""


def test_a_scan_gives_back_the_frame_pointer_that_tables_need(tmp_path):
    """Without the C library the first frame is a guess, and its frame pointer is unknown."""
    folder = crash_source(GROWING_FRAMES, matrix="gcc-O2")
    analysis = report(folder / "core", "--sysroot", tmp_path)
    frames = [frame for frame in crashed_thread(analysis)["frames"] if frame["module"] == "app"]
    assert [frame["function"] for frame in frames[:4]] == ["inner", "middle", "outer", "main"]
    assert [frame["trust"] for frame in frames[2:4]] == ["cfi", "cfi"]
