"""Dynamically linked programs under qemu-user, whose cores have no siginfo and whose signal frames
record no trap. The cross compilers are optional: test_frozen.py covers each CPU without them."""

import shutil

import pytest

from emulator import qemu_run
from harness import crash_program, names, need, report, rules_of

SOURCE = r"""
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <fcntl.h>
#define STEP __attribute__((noipa)) void
void *volatile kept;
volatile size_t length = 100;

STEP keep(void *pointer) { kept = pointer; }
STEP give_up(int number) { abort(); }
STEP credit(void) { signal(SIGSEGV, give_up); *(int *)kept = 1; }
STEP pass_on(void) { raise(SIGSEGV); keep(0); }
STEP render(void) { char page[20 << 20]; keep(page); memset(kept, 0, length); keep(0); }
STEP parse(void) { char name[16]; keep(name); memset(kept, 'B', length); keep(0); }
STEP divide(void) { length /= (size_t)kept; }
STEP release(void) { keep(malloc(40)); free(kept); free(kept); keep(0); }
STEP scan(void) { length = *(char *)mmap(0, 4096, PROT_READ, MAP_SHARED, open("empty", O_CREAT, 0600), 0); }

int main(int argc, char **argv)
{
    void (*steps[])(void) = {credit, pass_on, render, parse, release, divide, scan};
    steps[atoi(argv[1])]();
    keep(0);
}
"""
STEPS = ["credit", "pass_on", "render", "parse", "release", "divide", "scan"]
TRIPLETS = {"aarch64": "aarch64-linux-gnu", "arm": "arm-linux-gnueabihf",
            "ppc64": "powerpc64-linux-gnu"}


def analysis_of(cpu, step):
    compiler, root = f"{TRIPLETS[cpu]}-gcc", f"/usr/{TRIPLETS[cpu]}"
    if not (shutil.which(compiler) and shutil.which(f"qemu-{cpu}")):
        pytest.skip(f"{compiler} or qemu-{cpu} is not installed")
    app = crash_program({"app.c": SOURCE}, f"{compiler} -g -O2 -o app app.c", None,
                        name=f"emulated-{cpu}") / "app"
    run = qemu_run(cpu, f"-s 262144 -L {root} {app} {STEPS.index(step)}")
    folder = crash_program({}, "", run, name=f"emulated-{cpu}-{step}", makes_core=True)
    return report(folder / "core", "--exe", app, "--sysroot", root)


@pytest.mark.parametrize("step, rule", [
    ("credit", "memory.null-dereference"),
    ("pass_on", "signal.raised"),
    ("render", "stack.huge-frame"),
    ("parse", "stack.return-overwritten"),
    ("release", "libc.double-free"),
])
@pytest.mark.parametrize("cpu", TRIPLETS)
def test_diagnosis_and_frames(cpu, step, rule):
    analysis = analysis_of(cpu, step)
    assert rules_of(analysis)[0] == rule
    assert "module-mismatch" not in [warning["code"] for warning in analysis["warnings"]]
    if step != "parse":
        assert [name for name in names(analysis) if name in (step, "main")] == [step, "main"]


def test_division_routine_that_raises_the_signal_is_one_cause():
    rules = rules_of(analysis_of("arm", "divide"))
    assert rules[0] == "arith.divide-by-zero" and "signal.raised" not in rules


def test_bus_error_in_a_file_that_the_core_does_not_name():
    first = analysis_of("aarch64", "scan")["diagnoses"][0]
    assert (first["rule"], first["confidence"]) == ("memory.bus-error", "medium")


def test_generated_code_is_known_though_qemu_takes_its_write_permission():
    source = """#include <sys/mman.h>
    int main(void)
    {
        ((void (*)(void))mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))();
        return 1;
    }"""
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    app = crash_program({"app.c": source}, "aarch64-linux-gnu-gcc -static -o app app.c", None,
                        name="emulated-jit") / "app"
    folder = crash_program({}, "", qemu_run("aarch64", app), name="emulated-jit-run", makes_core=True)
    assert "jit.frame" in rules_of(report(folder / "core", "--exe", app))
