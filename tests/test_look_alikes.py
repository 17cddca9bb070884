"""Faults that lose their evidence with the binaries, or keep it elsewhere on AArch64."""

import shutil

import pytest

from harness import crash_program, crash_source, need, report, rules_of

SOURCE = r"""
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#define OPAQUE __attribute__((noipa))
struct user { int id; };
struct session { char buffer[3000]; struct user *user; };
volatile long sink;
void *volatile kept;

OPAQUE void keep(void *pointer) { kept = pointer; }
OPAQUE void clear(char *bytes, size_t size) { memset(bytes, 0, size); }
OPAQUE void fault(int number) { *(volatile int *)kept = number; }
OPAQUE void zero_saved(void) { *(volatile long *)__builtin_frame_address(0) = 0; keep(0); }
OPAQUE int user_id(struct session *session) { return session->user->id; }

OPAQUE void alloca_loop(void) { for (;;) keep(memset(alloca(100), 1, 1)); }
OPAQUE void handler_loop(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = fault, .sa_flags = SA_NODEFER}, NULL);
    fault(0);
}
OPAQUE void frame_pointer(void)
{
    volatile int count = 1;
    char line[sink + 9];
    keep(line);
    zero_saved();
    sink = count;
}
OPAQUE void in_library(void) { sink = strlen((char *)0x123456780 + sink); }
OPAQUE void null_write(void) { keep(0); fault(1); }
OPAQUE void freed(void)
{
    struct session *session = calloc(1, sizeof *session);
    keep(malloc(9));
    free(session);
    sink = user_id(session);
    keep(session);
}
OPAQUE void local(void)
{
    struct user user = {1};
    struct { char name[16]; struct user *user; } request = {.user = &user};
    clear(request.name, 96);
    sink = request.user->id;
}
OPAQUE void call_constant(void) { keep("\0\0\0\0\0\0\0"); ((void (*)(void))((long)kept & ~3))(); keep(0); }

int main(int argc, char **argv)
{
    static void (*const steps[])(void) = {alloca_loop, handler_loop, frame_pointer, in_library,
                                          null_write, freed, local, call_constant};
    steps[atoi(argv[1])]();
    keep(0);
}
"""
STEPS = ["alloca_loop", "handler_loop", "frame_pointer", "in_library", "null_write", "freed", "local",
         "call_constant"]
FLAGS = "-w -fno-stack-protector -fno-stack-clash-protection"


def first_without_binaries(folder, empty):
    with open(folder / "core", "rb") as core:
        return report("-", "--sysroot", empty, stdin=core, cwd=empty)["diagnoses"][0]


def test_unnamed_function_of_the_c_library_may_be_the_allocator(tmp_path):
    need("musl-gcc")
    folder = crash_program({"app.c": SOURCE}, f"musl-gcc {FLAGS} -o app app.c",
                           f"./app {STEPS.index('in_library')}", name="alike-musl")
    first = first_without_binaries(folder, tmp_path)
    assert (first["rule"], first["confidence"]) == ("memory.wild-pointer", "medium")
    assert "freed wrongly" in first["explanation"]


@pytest.mark.parametrize("step, rule, confidence, words", [
    ("alloca_loop", "stack.recursion", "medium", "alloca() in a loop"),
    ("handler_loop", "stack.recursion", "medium", "the handler faulted"),
    ("frame_pointer", "stack.frame-overwritten", "medium", "an ordinary pointer"),
    ("null_write", "memory.null-dereference", "high", "null pointer"),
])
def test_without_binaries_the_other_cause_is_named(step, rule, confidence, words, tmp_path):
    folder = crash_source(SOURCE, FLAGS, f"./app {STEPS.index(step)}", name=f"alike-{step}", stack_kib=256)
    first = first_without_binaries(folder, tmp_path)
    assert (first["rule"], first["confidence"]) == (rule, confidence)
    assert words in first["explanation"]


@pytest.mark.parametrize("step, rule", [
    ("freed", "memory.use-after-free"),
    ("local", "stack.frame-overwritten"),
    ("frame_pointer", "stack.frame-overwritten"),
    ("call_constant", "memory.pc-in-data"),
    ("null_write", "memory.null-dereference"),
])
def test_aarch64(step, rule):
    compiler, root = "aarch64-linux-gnu-gcc", "/usr/aarch64-linux-gnu"
    if not (shutil.which(compiler) and shutil.which("qemu-aarch64")):
        pytest.skip(f"{compiler} or qemu-aarch64 is not installed")
    app = crash_program({"app.c": SOURCE}, f"{compiler} -g -O2 {FLAGS} -o app app.c", None,
                        name="alike-aarch64") / "app"
    # The folder named core keeps the kernel from dumping qemu itself.
    run = (f"mkdir core; (ulimit -S -c unlimited; qemu-aarch64 -s 262144 -L {root} {app} "
           f"{STEPS.index(step)}); rmdir core; rm -f core.*; mv qemu_*.core core")
    folder = crash_program({}, "", run, name=f"alike-aarch64-{step}", makes_core=True)
    assert report(folder / "core", "--exe", app, "--sysroot", root)["diagnoses"][0]["rule"] == rule


def test_tail_call_to_the_very_next_function_is_no_missing_return():
    source = """#include <stdlib.h>
    __attribute__((noinline)) int get(int *p);
    __attribute__((noinline)) int checked(int *p, int ok) { if (!ok) abort(); return get(p); }
    int get(int *p) { return *p; }
    int *volatile none;
    int main(int argc, char **argv) { return checked(none, argc) + 1; }"""
    folder = crash_source(source, "-Os", matrix="clang-O2", name="adjacent-tail-call")
    assert rules_of(report(folder / "core")) == ["memory.null-dereference"]


def test_text_on_the_heap_is_not_taken_for_an_unloaded_library():
    source = """#include <stdlib.h>
    #include <string.h>
    #include <sys/mman.h>
    struct extent { char *start, *end; };
    struct login { long id; char *password; };
    int main(void)
    {
        struct extent *extent = malloc(sizeof *extent);
        extent->start = mmap(0, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        extent->end = extent->start + (1 << 20);
        struct login *login = malloc(sizeof *login);
        login->password = strdup("/a-very-secret-password.so");
        munmap(extent->start, 1 << 20);
        return extent->start[100];
    }"""
    analysis = report(crash_source(source, name="own-extent") / "core")
    assert rules_of(analysis) == ["memory.wild-pointer"] and "secret" not in str(analysis["facts"])
