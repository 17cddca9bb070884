"""What an earlier abort or a handled exception left behind is not taken for the cause, even where
no frame has a name."""

import pytest

from emulator import qemu_run
from frozen import frozen_core, frozen_folder
from harness import case_folder, crash_program, kernel_writes_cores, need, report, rules_of

needs_blocked_signals = pytest.mark.skipif(not kernel_writes_cores(), reason="gdb does not record them")

SURVIVOR = r"""
#include <assert.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static sigjmp_buf recovery;
static void *volatile block;
static void recover(int number) { siglongjmp(recovery, 1); }
static void fault(int number) { *(volatile int *)block = number; }
static void repeat(int number) { abort(); }
__attribute__((noipa)) void work(void) { char page[20000]; memset(block = page, 1, sizeof page); }
__attribute__((noipa)) void fail(char how)
{
    if (how == 'p')
        abort();
    assert(how != 'a');
    free(block = malloc(24));
    free(block);
    block = 0;
}
/* Each letter is a failed assertion, a double free, a plain abort, other work, or a handler. */
int main(int argc, char **argv)
{
    const struct sigaction once = {.sa_handler = recover, .sa_flags = SA_RESETHAND};
    for (const char *volatile step = argv[1]; *step; step++)
        if (*step == 'w')
            work();
        else if (*step == 'f')
            signal(SIGABRT, fault);
        else if (*step == 'h')
            sigaction(SIGABRT, &(struct sigaction){.sa_handler = repeat, .sa_flags = SA_RESETHAND}, 0);
        else if (!sigsetjmp(recovery, 1) && (!step[1] || sigaction(SIGABRT, &once, 0) == 0))
            fail(*step);
}
"""

TERMINATOR = r"""
#include <cstdio>
#include <stdexcept>
#define STEP __attribute__((noinline)) void
STEP load() { throw std::runtime_error("no table"); }
STEP give_up() { puts("giving up"); fflush(stdout); std::terminate(); }
STEP bare() { try { load(); } catch (...) { std::terminate(); } }
STEP logs() { try { load(); } catch (std::exception &e) { puts(e.what()); std::terminate(); } }
STEP calls() { try { load(); } catch (...) { give_up(); } }
STEP local() { try { throw 5; } catch (...) { std::terminate(); } }
STEP either(bool pass) { try { load(); } catch (...) { if (pass) throw; std::terminate(); } }
STEP chooses() { volatile bool pass = false; either(pass); }
STEP again() { try { load(); } catch (...) { throw; } }
STEP stored()
{
    std::exception_ptr kept;
    try { load(); } catch (...) { kept = std::current_exception(); }
    std::rethrow_exception(kept);
}
int main(int, char **argv)
{
    void (*steps[])() = {bare, logs, calls, local, chooses, load, again, stored};
    steps[*argv[1] - '0']();
}
"""
TERMINATOR_STEPS = ["bare", "logs", "calls", "local", "chooses", "load", "again", "stored"]
TRIPLETS = {"x86_64": "x86_64-linux-gnu", "aarch64": "aarch64-linux-gnu",
            "arm": "arm-linux-gnueabihf", "ppc64": "powerpc64-linux-gnu"}


def crash(cpu, file, source, flags, argument):
    """The program, and the core that it leaves."""
    compiler = f"{TRIPLETS[cpu]}-{'gcc' if file.endswith('.c') else 'g++'}"
    need(compiler)
    app = crash_program({file: source}, f"{compiler} -O2 -w {flags} -o app {file}", None,
                        name=f"earlier-{cpu}") / "app"
    if cpu == "x86_64":
        return app, crash_program({}, "", f"{app} {argument}", name="earlier-run") / "core"
    need(f"qemu-{cpu}")
    run = qemu_run(cpu, f"-s 262144 {app} {argument}")
    return app, crash_program({}, "", run, name="earlier-run", makes_core=True) / "core"


ABORTS = [("a", "libc.assertion"), ("d", "libc.double-free"), ("ap", "libc.abort"),
          ("dp", "libc.abort"), ("awp", "libc.abort"), ("dwp", "libc.abort")]


@pytest.mark.parametrize("steps, rule", ABORTS)
@pytest.mark.parametrize("cpu", TRIPLETS)
def test_abort_in_a_stripped_static_program(cpu, steps, rule):
    app, core = crash(cpu, "app.c", SURVIVOR, "-static -s", steps)
    assert rules_of(report(core, "--exe", app))[0] == rule


@pytest.mark.parametrize("steps, rule", ABORTS)
@pytest.mark.parametrize("flags", ["", "-Wl,-z,now", "-static"])
def test_abort_without_binaries(flags, steps, rule, tmp_path):
    _, core = crash("x86_64", "app.c", SURVIVOR, flags, steps)
    with open(core, "rb") as stream:
        first = report("-", "--sysroot", tmp_path, stdin=stream, cwd=tmp_path)["diagnoses"][0]
    assert first["rule"] == rule
    assert rule == "libc.abort" or first["confidence"] == "high"


@pytest.mark.parametrize("steps, rule", [("ha", "libc.assertion"), ("hd", "libc.double-free"),
                                         pytest.param("fa", "libc.assertion", marks=needs_blocked_signals)])
def test_abort_under_a_handler_keeps_its_message_without_binaries(steps, rule, tmp_path):
    with open(crash("x86_64", "app.c", SURVIVOR, "", steps)[1], "rb") as stream:
        assert rules_of(report("-", "--sysroot", tmp_path, stdin=stream, cwd=tmp_path))[0] == rule


@pytest.mark.parametrize("flags", ["", "-static", "-static -s"])
def test_second_failed_check_has_its_own_message(flags):
    _, core = crash("x86_64", "app.c", SURVIVOR, flags, "ad")
    assert rules_of(report(core))[0] == "libc.double-free"


def test_message_is_doubted_when_the_stack_is_cut_off(tmp_path):
    whole = crash("x86_64", "app.c", SURVIVOR, "", "ap")[1].read_bytes()
    (tmp_path / "core").write_bytes(whole[:-100_000])
    assert [diagnosis for diagnosis in report(tmp_path / "core")["diagnoses"]
            if diagnosis["confidence"] == "high"] == []


@pytest.mark.parametrize("step", TERMINATOR_STEPS)
@pytest.mark.parametrize("cpu", ["x86_64", "aarch64", "ppc64"])
def test_terminate_in_a_handler_is_not_an_uncaught_exception(cpu, step):
    index = TERMINATOR_STEPS.index(step)
    app, core = crash(cpu, "app.cpp", TERMINATOR, "-static -s", index)
    first = report(core, "--exe", app)["diagnoses"][0]
    if index < TERMINATOR_STEPS.index("load"):
        assert first["rule"] == "cxx.terminate"
    else:
        assert (first["rule"], first["confidence"]) == ("cxx.uncaught-exception", "high")


@pytest.mark.parametrize("ending, rule", [("*none = 1", "memory.null-dereference"), ("abort()", "program.fatal")])
def test_a_function_that_prints_terminating_is_no_terminate_handler(ending, rule):
    source = """#include <stdio.h>
    #include <stdlib.h>
    int *volatile none;
    __attribute__((noipa)) void flush(void) { ENDING; puts("flushed"); }
    __attribute__((noipa)) void stop(void) { puts("terminating on request"); flush(); puts("done"); }
    int main(void) { stop(); return 1; }""".replace("ENDING", ending)
    assert rules_of(report(crash("x86_64", "app.c", source, "-s", "")[1]))[0] == rule


def test_signal_is_not_blamed_with_confidence_when_the_deadlock_is_cut_off(tmp_path):
    whole = frozen_core("ppc64le", "deadlock").read_bytes()
    (tmp_path / "core").write_bytes(whole[:len(whole) // 16])
    first = report(tmp_path / "core", "--exe", frozen_folder("ppc64le") / "crashes")["diagnoses"][0]
    assert (first["rule"], first["confidence"]) == ("signal.sent", "medium")


@pytest.mark.parametrize("cpu", ["x86_64", "aarch64"])
def test_message_is_that_of_the_what_which_overrides(cpu):
    source = """#include <cstdlib>
    #include <stdexcept>
    #include <string>
    struct Detailed : std::runtime_error {
        std::string detail = "row 7 of the ledger is locked";
        Detailed() : runtime_error("database error") {}
        const char *what() const noexcept override { return detail.c_str(); }
    };
    int main() { std::set_terminate([] { std::abort(); }); throw Detailed(); }"""
    app, core = crash(cpu, "app.cpp", source, "-static -s", "")
    assert report(core, "--exe", app)["facts"]["exception.what"] == "row 7 of the ledger is locked"


def test_null_call_that_no_binary_confirms_is_doubted(tmp_path):
    """This one is a return to a zero that assembly left on the stack."""
    with open(case_folder("odd-assembly", "gcc-O0") / "core", "rb") as stream:
        first = report("-", "--sysroot", tmp_path, stdin=stream, cwd=tmp_path)["diagnoses"][0]
    assert first["confidence"] == "medium"
