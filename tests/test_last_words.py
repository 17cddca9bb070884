"""The message that corewise recovers is the one that the process printed, however it was built."""

import array
import functools
import random
import re
import subprocess

import pytest

from frozen import TARGETS, frozen_core, frozen_folder
from harness import (ROOT, case_folder, corewise, crash_program, crash_source, need, need_rust_from,
                     report, rules_of)

CRASHES = ROOT / "corpus/crashes"
LIBCXX = '-nostdinc++ -isystem "$COREWISE_LIBCXX/include" -nostdlib++ -L"$COREWISE_LIBCXX/lib"'
COMPILE_FOR_MUSL = "musl-gcc -O2 -o app app.c '-D__builtin___strcpy_chk(to, from, size)=to'"
COMPILE_FOR_LIBCXX = f"clang++ -O2 {LIBCXX} -D_LIBCPP_DEBUG=0 -w -pthread -o app app.cpp"

# Each is the program's source, how to build it as `app`, and what that needs.
BUILDS = {
    "glibc-static": ("libc-checks/app.c",
                     "gcc -O2 -fstack-protector-strong -static -s -o app app.c", []),
    "musl": ("libc-checks/app.c", f"{COMPILE_FOR_MUSL} -fstack-protector-strong",
             ["musl-gcc"]),
    "musl-static": ("libc-checks/app.c", f"{COMPILE_FOR_MUSL} -static -s", ["musl-gcc"]),
    "libstdc++": ("cxx-terminate/app.cpp", "g++ -O2 -s -pthread -o app app.cpp", []),
    "libstdc++-static": ("cxx-terminate/app.cpp",
                         "g++ -O2 -D_GLIBCXX_ASSERTIONS -static -s -Wl,-u,__cxa_pure_virtual "
                         "-o app app.cpp", []),
    "libc++": ("cxx-terminate/app.cpp",
               f'{COMPILE_FOR_LIBCXX} -lc++ -Wl,--disable-new-dtags,-rpath,"$COREWISE_LIBCXX/lib"',
               ["clang++", "$COREWISE_LIBCXX"]),
    "libc++-static": ("cxx-terminate/app.cpp", f"{COMPILE_FOR_LIBCXX} -static -s -lc++ -lc++abi",
                      ["clang++", "$COREWISE_LIBCXX"]),
    "rust": ("rust-panic/app.rs", "rustc --edition 2021 -O -C panic=abort -o app app.rs", ["rustc"]),
    "rust-stripped": ("rust-panic/app.rs",
                      "rustc --edition 2021 -O -C panic=abort -C strip=symbols -o app app.rs",
                      ["rustc"]),
    "rust-debian": ("rust-panic/app.rs",
                    "/usr/bin/rustc --edition 2021 -O -C panic=abort -o app app.rs",
                    ["/usr/bin/rustc"]),
    "rust-debian-unwinding": ("rust-panic/app.rs", "/usr/bin/rustc --edition 2021 -O -o app app.rs",
                              ["/usr/bin/rustc"]),
}
CXX_BUILDS = [name for name in BUILDS if "c++" in name]


@functools.cache
def program(build):
    source, script, needs = BUILDS[build]
    need(*needs)
    files = {source.split("/")[1]: (CRASHES / source).read_text()}
    return crash_program(files, script, None, name=f"words-{build}") / "app"


def crash(build, arguments):
    """The analysis, and all that the process printed."""
    folder = crash_program({}, "", f"{program(build)} {arguments}", name=f"words-{build}-run",
                           stack_kib=256)
    return report(folder / "core"), (folder / "output").read_text()


def without_binaries(folder, tmp_path):
    with open(folder / "core", "rb") as core:
        return report("-", "--sysroot", tmp_path, stdin=core, cwd=tmp_path)


@pytest.mark.parametrize("build, mode, rule", [
    ("glibc-static", "assert", "libc.assertion"),
    ("glibc-static", "thread", "libc.assertion"),
    ("glibc-static", "double-free", "libc.double-free"),
    ("glibc-static", "invalid-free", "libc.invalid-free"),
    ("glibc-static", "overrun", "heap.overflow"),
    ("glibc-static", "fortify", "libc.fortify"),
    ("glibc-static", "smash", "stack.smashed"),
    *[(build, mode, "libc.assertion") for build in ("musl", "musl-static")
      for mode in ("assert", "long-assert", "thread")],
    ("musl", "handler", "libc.assertion"),
    ("libstdc++-static", "index", "cxx.library-assertion"),
    ("libstdc++-static", "pure-virtual", "cxx.pure-virtual"),
    ("libc++", "index", "cxx.library-assertion"),
    ("libc++-static", "pure-virtual", "cxx.pure-virtual"),
])
def test_abort_message_is_the_printed_line(build, mode, rule):
    analysis, printed = crash(build, mode)
    assert rules_of(analysis)[0] == rule
    assert analysis["facts"]["abort.message"] in printed.replace("libc++abi: ", "").splitlines()


@pytest.mark.parametrize("build", ["glibc-static", "musl", "musl-static"])
def test_line_logged_before_a_plain_abort_is_no_assertion(build):
    analysis, printed = crash(build, "fatal")
    assert rules_of(analysis)[0] in ("program.fatal", "libc.abort")
    assert analysis["facts"]["abort.message"] in (None, printed.splitlines()[0])


@pytest.mark.parametrize("mode, rule", [("smash", "stack.smashed"),
                                        ("double-free", "libc.heap-corruption")])
def test_musl_checks_that_print_nothing(mode, rule):
    assert rules_of(crash("musl", mode)[0])[0] == rule


@pytest.mark.parametrize("mode", ["double-free", "invalid-free"])
def test_musl_allocator_is_known_without_its_names(mode):
    assert rules_of(crash("musl-static", mode)[0])[0] == "libc.heap-corruption"


def test_musl_assertion_under_a_handler_that_traps():
    need("musl-gcc")
    source = """#include <assert.h>
    #include <signal.h>
    static void stop(int number) { __builtin_trap(); }
    int main(int argc, char **argv) { signal(SIGABRT, stop); assert(argc == 7); }"""
    folder = crash_program({"app.c": source}, "musl-gcc -O2 -o app app.c", name="words-musl-trap")
    assert report(folder / "core")["diagnoses"][0]["title"] == "Assertion failed: argc == 7"


THROWN = {
    "uncaught": ("std::runtime_error", "no such table: 5"),
    "derived": ("store::TableError", "table 5 is locked"),
    "literal": ("store::Closed", "the store is closed"),
    "member": ("store::Refused", "refused after 5 attempts in a row"),
    "short-member": ("store::Refused", "busy"),
    "int": ("int", "-42"),
    "text": ("char const*", "out of cheese"),
    "string": ("std::string", "a thrown string"),
    "thread": ("std::runtime_error", "no such table: 5"),
    "rethrow": ("std::runtime_error", "no such table: 5"),
    "pointer": ("std::runtime_error", "no such table: 5"),
    "nested": ("store::TableError", "the query failed"),
}


@pytest.mark.parametrize("handler", ["", "own-handler"])
@pytest.mark.parametrize("mode", THROWN)
@pytest.mark.parametrize("build", CXX_BUILDS)
def test_exception_has_its_type_and_message(build, mode, handler):
    analysis, _ = crash(build, f"{mode} {handler}")
    assert rules_of(analysis) == ["cxx.uncaught-exception"]
    assert (analysis["facts"]["exception.type"], analysis["facts"]["exception.what"]) == THROWN[mode]


@pytest.mark.parametrize("mode, rule", [
    ("noexcept", "cxx.noexcept"), ("destructor", "cxx.noexcept"), ("bad-alloc", "cxx.bad-alloc"),
    ("pure-virtual", "cxx.pure-virtual"), ("joinable", "cxx.joinable-thread"),
    ("terminate", "cxx.terminate"), ("caught", "libc.abort"),
])
@pytest.mark.parametrize("build", CXX_BUILDS)
def test_ways_to_terminate_are_told_apart(build, mode, rule):
    assert rules_of(crash(build, mode)[0]) == [rule]


@pytest.mark.parametrize("build", ["libstdc++", "libstdc++-static"])
def test_terminate_in_a_handler_is_no_noexcept(build):
    analysis, _ = crash(build, "caught-terminate")
    assert rules_of(analysis)[0] == "cxx.terminate"
    assert analysis["facts"]["exception.what"] == "no such table: 5"


def test_bare_handler_is_not_taken_for_clangs_helper():
    source = """#include <exception>
    __attribute__((noinline)) void load(int count) { if (count) throw 5; }
    __attribute__((noinline)) void guard(int count)
    {
        try { load(count); } catch (...) { std::terminate(); }
    }
    int main(int argc, char **) { guard(argc); }"""
    folder = crash_source(source, "-static -s", cxx=True, matrix="gcc-O2", name="words-bare")
    assert rules_of(report(folder / "core"))[0] == "cxx.terminate"


def test_message_of_an_abort_that_was_survived_is_dropped():
    analysis, printed = crash("glibc-static", "survived")
    assert "Assertion" in printed
    assert (rules_of(analysis)[0], analysis["facts"]["abort.message"]) == ("libc.abort", None)


def test_glib_assertion():
    need("libglib-2.0.so.0")
    source = """void g_assertion_message_expr(const char *, const char *, int, const char *, const char *);
    int main(void) { g_assertion_message_expr(0, "pay.c", 19, "credit", "amount > 0"); }"""
    folder = crash_source(source, "-l:libglib-2.0.so.0", name="words-glib")
    assert report(folder / "core")["diagnoses"][0]["title"] == "Assertion failed: amount > 0"


def test_exception_in_a_library_from_dlopen():
    """The C++ runtime's thread-local storage is then on the heap."""
    files = {
        "plugin.cpp": '#include <stdexcept>\nextern "C" void run() { throw std::range_error("far"); }',
        "app.c": '#include <dlfcn.h>\n'
                 'int main(void) { ((void (*)(void))dlsym(dlopen("./plugin.so", 2), "run"))(); }',
    }
    folder = crash_program(files, "$CXX -shared -fPIC -o plugin.so plugin.cpp; $CC -o app app.c")
    assert report(folder / "core")["diagnoses"][0]["title"] == "Uncaught std::range_error: far"


def test_messages_on_the_heap_need_no_binary(tmp_path):
    facts = without_binaries(case_folder("cxx-terminate", "gcc-O2"), tmp_path)["facts"]
    assert facts["exception.what"] == "no such table: 5"
    facts = without_binaries(case_folder("rust-panic", "gcc-O2"), tmp_path)["facts"]
    assert facts["panic.message"] == "index out of bounds: the len is 3 but the index is 5"


def test_caught_exception_keeps_its_message_private():
    text = corewise(case_folder("cxx-terminate", "gcc-O2", "caught") / "core", "--format", "json")
    assert "std::runtime_error" in text.stdout and "no such table" not in text.stdout


def test_text_that_only_looks_like_last_words_is_left_alone():
    source = r"""
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    int main(void)
    {
        const char *lines = "SECRET: Assertion `x' failed.\nAssertion failed: SECRET (a.c: f: 1)\n"
                            "a.h:1: f(): Assertion 'SECRET' failed.\nfatal error: SECRET\n"
                            "==1==ERROR: AddressSanitizer: SECRET\nthread 'main' panicked at SECRET\n";
        static char *volatile kept;
        kept = strdup(lines);
        abort();
    }"""
    for flags in ("", "-static -s"):
        folder = crash_source(source, flags, name="words-decoys")
        text = corewise(folder / "core", "--format", "json").stdout
        assert rules_of(report(folder / "core")) == ["libc.abort"] and "SECRET" not in text


@pytest.mark.parametrize("mode", ["index", "literal", "thread"])
@pytest.mark.parametrize("build", ["rust", "rust-stripped", "rust-debian"])
def test_rust_panic_is_the_printed_one(build, mode):
    analysis, printed = crash(build, mode)
    old = re.search(r"panicked at '(?P<message>.*)', (?P<place>\S+)", printed)
    said = old or re.search(r"panicked at (?P<place>\S+):\n(?P<message>.*)", printed)
    # Older compilers give a program that aborts on panic no unwind tables, which earns a note.
    assert [rule for rule in rules_of(analysis) if rule != "unwind.missing-cfi"] == ["rust.panic"]
    assert analysis["facts"]["panic.message"] == said["message"]
    assert analysis["facts"]["panic.location"] == said["place"]


def test_rust_double_panic_has_both_messages():
    facts = crash("rust-debian-unwinding", "double")[0]["facts"]
    assert facts["panic.earlier"] == "commit of 5 rows failed"
    # Newer releases let the second panic unwind, and abort with a third.
    assert facts["panic.message"] in ("rollback of 5 rows failed",
                                      "panic in a destructor during cleanup")


def test_rust_panic_across_extern_c():
    need_rust_from(81, "Rust aborts at an extern function only from 1.81 on")
    app = case_folder("rust-panic", "gcc-O2") / "unwinding"
    folder = crash_program({}, "", f"{app} extern", name="words-rust-run", stack_kib=256)
    assert report(folder / "core")["diagnoses"][0]["title"] == "Rust panic: event 5 is unknown"


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize("mode, title", [
    ("assertion", "Assertion failed: amount < 0"),
    ("exception", "Uncaught std::runtime_error: the ledger is closed"),
])
@pytest.mark.parametrize("cpu, writer", TARGETS)
def test_last_words_on_every_cpu(cpu, writer, mode, title, stripped, tmp_path):
    executable = frozen_folder(cpu) / "crashes"
    if stripped:
        need("eu-strip")
        subprocess.run(["eu-strip", "-o", tmp_path / "crashes", executable], check=True)
        executable = tmp_path / "crashes"
    with open(frozen_core(cpu, mode, writer), "rb") as core:
        analysis = report("-", "--exe", executable, stdin=core)
    assert analysis["diagnoses"][0]["title"] == title


@pytest.mark.parametrize("case", [("cxx-terminate", "gcc-O0", "nested"), ("deadlock", "gcc-O2"),
                                  ("rust-panic", "gcc-O2", "double")], ids=lambda case: case[0])
def test_pointers_that_lead_astray_do_no_harm(case, tmp_path):
    """Swaps the core's pointers among themselves, which makes cycles and objects of the wrong kind."""
    core = (case_folder(*case) / "core").read_bytes()
    words = array.array("Q", core[:len(core) // 8 * 8])
    pointers = [at for at in range(4096, len(words)) if 0x5500 <= words[at] >> 32 < 0x8000]
    for seed in range(12):
        generator, damaged = random.Random(seed), words[:]
        for at in generator.sample(pointers, len(pointers) // 20):
            damaged[at] = words[generator.choice(pointers)]
        (tmp_path / "core").write_bytes(damaged)
        assert report(tmp_path / "core")["threads"]


def test_data_after_a_stripped_function_is_not_taken_for_musls_checks():
    source = r"""__attribute__((naked)) void store(void)
    {
        __asm__("movl $1, 0; ret; .byte 0x6c, 0x6d, 0xf4, 0xf4");
    }
    int main(void) { store(); }"""
    folder = crash_source(source, "-s", name="words-halts")
    assert rules_of(report(folder / "core"))[0] == "memory.null-dereference"
