"""Crashes as programs and runtimes print them. Each text is a real tool's, unless it says not."""

import html
import json
import quopri
import re
import subprocess

import pytest
from harness import ROOT, corewise, crash_program, crashed_thread, names, need, report, rules_of
from harness.crashes import cached
from till import bucket, core_of

SHELF = r"""
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
struct bin { volatile long label, slots; } *volatile none;
static inline __attribute__((always_inline)) long slots_of(struct bin *bin) { return bin->slots; }
__attribute__((noinline)) long tally(struct bin *bin) { return slots_of(bin) + 1; }
void report_it(int number, siginfo_t *info, void *context) {
    void *frames[32];
    fprintf(stderr, "Caught signal %d, fault address: 0x%lx\n", number, (long)info->si_addr);
    backtrace_symbols_fd(frames, backtrace(frames, 32), 2);
}
int main(int argc, char **argv) {
    struct sigaction action = {.sa_sigaction = report_it, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    if (argc > 1) sigaction(SIGSEGV, &action, 0);
    return tally(none) + 1;
}
"""


def printed_by(files, command, *needs):
    need(*needs)

    def make(folder):
        for name, text in files.items():
            (folder / name).write_text(text)
        subprocess.run(
            ["bash", "-c", f"ulimit -c 0; ({command}) >output 2>&1; rm -rf cache"],
            cwd=folder,
            check=True,
        )

    return cached("pasted", (files, command), make) / "output"


def shelf(flags="", source=SHELF):
    return crash_program(
        {"app.c": source}, f"$CC -g -O1 {flags} -o app app.c", "./app handler", name="pasted"
    )


NULL = (
    "struct bin { long label, slots; } *volatile none; long tally(void) { return none->slots; } "
    "int main(void) { return tally(); }"
)
TOOLS = {
    "gfortran": (
        {
            "a.f90": "module dough\ncontains\nsubroutine knead(p)\ninteger, pointer :: p\np = 1\n"
            "end subroutine\nend module\n"
            "program bakery\nuse dough\ninteger, pointer :: p => null()\ncall knead(p)\n"
            "end program\n"
        },
        "gfortran -g a.f90 && ./a.out",
        "gfortran",
        "SIGSEGV",
        "dough::knead",
        None,
    ),
    "valgrind": (
        {"a.c": NULL},
        "gcc -g a.c && valgrind ./a.out",
        "valgrind",
        "SIGSEGV",
        "tally",
        "memory.null-dereference",
    ),
    "valgrind error": (
        {
            "a.c": (
                "#include <stdlib.h>\n"
                "int peek(int *p) { return *p; } int main(void) { int *p = malloc(4); free(p); "
                "return peek(p); }"
            )
        },
        "gcc -g -w a.c && valgrind ./a.out",
        "valgrind",
        None,
        "peek",
        "sanitizer.report",
    ),
    "tsan": (
        {
            "a.c": "#include <pthread.h>\n#include <unistd.h>\n"
            "int till; void *sell(void *p) { usleep(99000); till++; return p; }\n"
            "int main(void) { pthread_t t; pthread_create(&t, 0, sell, 0); till++; "
            "pthread_join(t, 0); }"
        },
        "gcc -g -fsanitize=thread a.c && setarch -R ./a.out",
        "gcc",
        None,
        "sell",
        "sanitizer.report",
    ),
    "faulthandler": (
        {"a.py": "import ctypes\ndef label(): ctypes.string_at(0)\nlabel()"},
        "/usr/bin/python3 -X faulthandler a.py",
        "/usr/bin/python3",
        "SIGSEGV",
        "label",
        None,
    ),
    "go": (
        {
            "a.go": (
                "package main\ntype oven struct{ a, heat int }\n"
                "func (o *oven) warm() { o.heat++ }\nfunc main() { var o *oven; o.warm() }"
            )
        },
        "GOCACHE=$PWD/cache go run a.go",
        "go",
        "SIGSEGV",
        "main.(*oven).warm",
        "go.panic",
    ),
    "go deadlock": (
        {
            "a.go": (
                "package main\nfunc wait(c chan int) { <-c }\nfunc main() { wait(make(chan int)) }"
            )
        },
        "GOCACHE=$PWD/cache go run a.go",
        "go",
        None,
        "main.wait",
        "go.panic",
    ),
    "rust": (
        {"a.rs": "fn first(v: &[i32]) -> i32 { *v.first().unwrap() }\nfn main() { first(&[]); }"},
        "rustc -g a.rs && RUST_BACKTRACE=1 ./a",
        "rustc",
        None,
        "a::first",
        "rust.panic",
    ),
    "rust in full": (
        {"a.rs": "fn first(v: &[i32]) -> i32 { *v.first().unwrap() }\nfn main() { first(&[]); }"},
        "rustc -g a.rs && RUST_BACKTRACE=full ./a",
        "rustc",
        None,
        "a::first",
        "rust.panic",
    ),
    "hs_err": (
        {name: (ROOT / "tests/scripts" / name).read_text() for name in ("Shop.java", "native.c")},
        "gcc -g -w -shared -fPIC -DJAVA -o native.so native.c && javac Shop.java && "
        "java -Xmx16m -XX:-CreateCoredumpOnCrash Shop 0 >/dev/null; cat hs_err*",
        "javac",
        "SIGSEGV",
        "fault",
        "memory.null-dereference",
    ),
    "glog": (
        {
            "a.cc": "#include <glog/logging.h>\n"
            "long *volatile none; long tally() { return none[2]; }\n"
            "int main() { google::InstallFailureSignalHandler(); return tally(); }"
        },
        "g++ a.cc -lglog && ./a.out",
        "libglog.so",
        "SIGSEGV",
        "tally",
        "memory.null-dereference",
    ),
    "glog check": (
        {
            "a.cc": "#include <glog/logging.h>\nvoid pay(int n) { CHECK_GT(n, 0); }\n"
            "int main() { google::InstallFailureSignalHandler(); pay(0); }"
        },
        "g++ a.cc -lglog && ./a.out",
        "libglog.so",
        "SIGABRT",
        "pay",
        "program.fatal",
    ),
}


def summary(analysis):
    causes = [entry["rule"] for entry in analysis["diagnoses"] if not entry.get("note")]
    return (
        analysis["facts"].get("signal.name"),
        (analysis.get("culprit") or {}).get("function"),
        causes[0] if causes else None,
    )


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_own_report(tool):
    files, command, program, *expected = TOOLS[tool]
    text = printed_by(files, command, program)
    assert summary(report(text)) == tuple(expected)
    assert bucket(text)["crashes"] == 1


FORMS = {
    "log prefix": lambda text: "".join(
        f"2026-03-01T10:00:00.123Z {line}\n" for line in text.splitlines()
    ),
    "quoted mail": lambda text: "".join(f"> {line}\r\n" for line in text.splitlines()),
    "html mail": lambda text: "<div>" + html.escape(text).replace("\n", "<br>") + "</div>",
    "quoted-printable": lambda text: (
        "Content-Transfer-Encoding: quoted-printable\n\n"
        + quopri.encodestring(text.encode()).decode()
    ),
    "syslog": lambda text: (
        "Mar  1 10:00:00 host app[7]: " + text.replace("\n", "#012").replace("\t", "#011") + "\n"
    ),
    "docker": lambda text: "".join(
        json.dumps({"log": line, "stream": "stderr"}) + "\n" for line in text.splitlines(True)
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("tool", TOOLS)
def test_the_way_it_travelled_changes_nothing(tool, form):
    text = printed_by(*TOOLS[tool][:3])
    assert summary(report("-", input=FORMS[form](text.read_text()))) == summary(report(text))


def test_llvm_and_node():
    crashed = report(
        printed_by(
            {"a.c": "#pragma clang __debug parser_crash\n"},
            "clang -fno-crash-diagnostics -c a.c",
            "clang",
        )
    )
    assert "clang::Parser::" in crashed["culprit"]["function"]
    full = report(
        printed_by({}, "node --max-old-space-size=16 -e 'for (a = []; ; ) a.push({})'", "node")
    )
    assert rules_of(full)[0] == "node.out-of-memory" and len(names(full)) > 5


@pytest.mark.parametrize("flags", ["", "-rdynamic", "-no-pie", "-s"])
def test_backtrace_symbols_and_the_binary_give_the_cores_bucket(flags):
    folder = shelf(flags)
    named = report(folder / "output", "--search", folder)
    assert named["bucket"]["signature"] == report(folder / "core")["bucket"]["signature"]
    assert [module["status"] for module in named["modules"] if module["name"] == "app"] == [
        "unverified"
    ]
    assert flags == "-s" or (named["culprit"]["function"], named["bucket"]["site"]) == (
        "slots_of",
        "app.c:8",
    )


@pytest.mark.parametrize("flags", ["", "-rdynamic"])
def test_another_build_is_never_used(flags):
    other = shelf(
        flags,
        SHELF.replace(
            "struct bin {", 'long spare(long n) { return n * n / 7 + puts(""); }\nstruct bin {'
        ),
    )
    analysis = report(shelf(flags) / "output", "--exe", other / "app")
    assert "module-mismatch" in str(analysis["warnings"]) and "slots_of" not in names(analysis)


def kernel_line(folder, code=None):
    """As arch/x86/mm/fault.c prints it, from a real crash's PC and objdump's bytes."""
    need("objdump")
    frame = crashed_thread(report(folder / "core"))
    frame = frame["frames"][frame["fault_frame"]]
    pc, offset = int(frame["pc"], 16), int(frame["offset"], 16)
    listing = subprocess.run(
        [
            "objdump",
            "-d",
            f"--start-address={offset}",
            f"--stop-address={offset + 4}",
            folder / "app",
        ],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    first, *rest = (code or re.search(r":\t([0-9a-f ]+)\t", listing)[1]).split()
    return (
        f"[12.3] app[41]: segfault at 8 ip {pc:016x} "
        f"sp 00007ffd8e61c2a0 error 4 in app[{pc - offset + 0x1000:x}+1000]\n"
        f"[12.3] Code: <{first}> {' '.join(rest)}\n"
    )


def test_a_kernel_line_is_named_only_by_the_binary_with_its_bytes():
    folder = shelf()
    assert report("-", input=kernel_line(folder))["bucket"]["quality"] == "weak"
    assert (
        report("-", "--search", folder, input=kernel_line(folder))["bucket"]["id"]
        == report(folder / "core")["bucket"]["id"]
    )
    assert "differs from the bytes" in str(
        report("-", "--search", folder, input=kernel_line(folder, "48 8b 00"))["warnings"]
    )


def test_addr_takes_a_binary():
    folder = shelf()
    offset = next(
        frame["offset"]
        for frame in crashed_thread(report(folder / "core"))["frames"]
        if frame.get("function") == "tally"
    )
    assert re.search(
        r"slots_of.*app.c:8.*tally", corewise("addr", folder / "app", offset).stdout, re.S
    )


@pytest.mark.parametrize("flavour", ["att", "intel"])
def test_registers_and_the_instruction_give_the_address(flavour):
    need("gdb")
    folder = crash_program({"app.c": NULL}, "$CC -O1 -s -o app app.c", name="pasted")
    text = subprocess.run(
        [
            "gdb",
            "-nx",
            "-batch",
            "-ex",
            f"set disassembly-flavor {flavour}",
            "-ex",
            "bt",
            "-ex",
            "info registers",
            "-ex",
            "x/3i $pc",
            "app",
            "core",
        ],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    facts = report("-", input=text)["facts"]
    assert (facts["fault.address"], facts["fault.access"]) == ("0x8", "read")


# Written after each tool's source or manual, as none of them runs here.
WRITTEN = {
    "android": (
        "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x8\nbacktrace:\n"
        "  #00 pc 00000000000011f0  /data/app/libtill.so (Till::ring(int)+12)\n",
        "SIGSEGV",
        "Till::ring",
    ),
    "postgresql": (
        'TRAP: failed Assert("n > 0"), File: "t.c", Line: 8, PID: 41\n'
        "postgres: u db [local] SELECT(ExceptionalCondition+0x6e)[0x55b7e1c4a2de]\n"
        "/usr/lib/postgresql/16/lib/till.so(till_ring+0x93)[0x7f0d5c1a2493]\n"
        "postgres: u db [local] SELECT(ExecProject+0x41)[0x55b7e1a02a01]\n",
        "SIGABRT",
        "till_ring",
    ),
    "ceph": (
        "*** Caught signal (Segmentation fault) **\n"
        " 1: /lib64/libc.so.6(+0x54db0) [0x7f1c2a454db0]\n"
        " 2: (Till::ring(int)+0x1a4) [0x55d4b0e07714]\n 3: clone()\n",
        "SIGSEGV",
        "Till::ring",
    ),
    "clickhouse": (
        "<Fatal> BaseDaemon: (from thread 7) (no query) Received signal Segmentation fault (11)\n"
        "<Fatal> BaseDaemon: 2. ./src/Till.cpp:9: DB::Till::ring() @ 0x11a04368 in "
        "/usr/bin/clickhouse\n"
        "<Fatal> BaseDaemon: 3. ? @ 0x7f6e1d094ac3 in ?\n",
        "SIGSEGV",
        "DB::Till::ring",
    ),
    "abseil": (
        "*** SIGSEGV received at time=17 on cpu 1 ***\n"
        "PC: @     0x558d8200f388  (unknown)  Till::ring()\n"
        "    @     0x558d8200a123         64  absl::AbslFailureSignalHandler()\n"
        "    @     0x7f169e05b050  (unknown)  (unknown)\n"
        "    @     0x558d8200f411         32  main\n",
        "SIGSEGV",
        "Till::ring",
    ),
    "drkonqi": (
        "Application: Till (till), signal: Segmentation fault\n"
        "[Current thread is 1 (Thread 0x7f (LWP 9))]\n\n"
        "Thread 2 (Thread 0x7e (LWP 10)):\n[KCrash Handler]\n"
        "#5  0x000055d1c0a41368 in ring (n=1) at till.c:3\n\n"
        "Thread 1 (Thread 0x7f (LWP 9)):\n"
        "#0  0x00007f31b6ad1c13 in poll () from /lib64/libc.so.6\n",
        "SIGSEGV",
        "ring",
    ),
    "translated gdb": (
        "Programa recibió la señal SIGSEGV, Violación de segmento.\n"
        "#0  0x0000555555558368 in ring (n=1) en till.c:3\n",
        "SIGSEGV",
        "ring",
    ),
    "pager": (
        "Program received signal SIGSEGV, Segmentation fault.\n"
        "#0  0x0000555555558368 in Till::ri--Type <RET> for more, "
        "q to quit, c to continue without paging--c\nng (n=1) at till.c:3\n",
        "SIGSEGV",
        "Till::ring",
    ),
}


@pytest.mark.parametrize("tool", WRITTEN)
def test_a_written_sample(tool):
    text, *expected = WRITTEN[tool]
    assert summary(report("-", input=text))[:2] == tuple(expected)


def test_the_ranks_of_an_mpi_job_are_told_apart():
    lines = [
        "*** Process received signal ***",
        "Signal: Segmentation fault (11)",
        "Failing at address: (nil)",
        "[ 0] /lib/libc.so.6(+0x3c050)[0x7fd8ff63b050]",
        "[ 1] ./app(ring+0xc)[0x55ea8faf8378]",
        "*** End of error message ***",
    ]
    found = bucket(
        "-", input="".join(f"[node:{pid}] {line}\n" for line in lines for pid in (41, 42, 43))
    )
    assert [(entry["signature"], entry["count"]) for entry in found["buckets"]] == [
        ("null dereference | ring | app", 3)
    ]


@pytest.mark.parametrize(
    "message, rule",
    [
        ("free(): double free detected in tcache 2", "libc.double-free"),
        (
            "terminate called after throwing an instance of 'std::out_of_range'\n  what():  stoi",
            "cxx.uncaught-exception",
        ),
        ("thread 'main' panicked at a.rs:1:9:\nno credit", "rust.panic"),
    ],
)
def test_a_dying_message_alone_is_a_crash_but_talk_of_one_is_not(message, rule):
    assert rules_of(report("-", input=f"starting\n{message}\n"))[0] == rule
    assert bucket("-", input=f"starting\n{message}\n" * 3)["crashes"] == 3
    corewise("-", input=f"Last year we saw {message}\n", status=3)


def test_a_long_log_is_read_to_its_end(tmp_path):
    crashes = [
        (shelf("-rdynamic") / "output").read_text(),
        *(printed_by(*TOOLS[tool][:3]).read_text() for tool in ("go", "faulthandler")),
    ]
    chatter = "2026-03-01 10:00:00 INFO request 0x7f12 served in 3 ms\n" * 9000
    (tmp_path / "log").write_text("".join(chatter + crash for crash in crashes * 7) + chatter)
    assert [entry["count"] for entry in bucket(tmp_path / "log")["buckets"]] == [7, 7, 7]


@pytest.mark.parametrize(
    "how", ["literal", "null", "wild", "strlen", "divide", "assert", "recurse"]
)
def test_a_crash_is_the_same_under_valgrind(how):
    need("valgrind")
    files = {"app.c": (ROOT / "corpus/crashes/valgrind/app.c").read_text()}
    native = report(
        crash_program(files, "$CC -g -w -o app app.c", f"./app {how}", name="vg", stack_kib=1024)
        / "core"
    )
    folder = crash_program(
        files,
        "$CC -g -w -o app app.c",
        f"ulimit -c unlimited; valgrind -q ./app {how}; mv vgcore.* core",
        name="vg",
        stack_kib=1024,
        makes_core=True,
    )
    under = report(folder / "core", "--exe", folder / "app", "--log", folder / "output")
    assert (rules_of(under)[0], under["bucket"]["signature"]) == (
        rules_of(native)[0],
        native["bucket"]["signature"],
    )


def test_a_log_that_only_repeats_a_cores_message_is_no_second_crash():
    core = core_of("pay")
    assert [
        bucket(*inputs)["crashes"]
        for inputs in ([core.with_name("output")], [core.with_name("output"), core])
    ] == [1, 1]


def test_a_fault_address_that_gdb_was_asked_for_is_read(tmp_path):
    need("gdb")
    folder = shelf()
    asked = "p $_siginfo._sifields._sigfault.si_addr"
    shown = subprocess.run(
        ["gdb", "-nx", "-batch", "-ex", "bt", "-ex", f"echo (gdb) {asked}\\n", "-ex", asked]
        + [folder / "app", folder / "core"],
        capture_output=True,
        text=True,
    ).stdout
    assert report("-", input=shown)["facts"]["fault.address"] == "0x8"
