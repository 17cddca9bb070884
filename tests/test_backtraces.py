"""Text backtraces, as the real debuggers print them and as people paste them."""

import functools
import re
import subprocess
import textwrap

import pytest

from harness import (ROOT, case_folder, corewise, crash_source, crashed_thread, names, need, report,
                     rules_of)
from test_secrets import stored

SHOP = r"""
#include <cassert>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>
#define KEEP __attribute__((noinline))
struct Pair { int n; const char *s; };
std::string how;
volatile int sink;
namespace shop {
template <class T> struct Till {
    KEEP int operator()(T *cash, const char *password, Pair pair, char mark, bool open, long owed) {
        if (how == "throw") throw std::runtime_error("till jammed");
        assert(how != "assert");
        if (how == "free") { void *volatile p = malloc(8); free(p); free(p); }
        if (how == "call") reinterpret_cast<void (*)()>(cash)();
        return *cash + password[0] + pair.n + mark + open + owed;
    }
};
}
namespace {
KEEP std::string ring_up(int *cash) {
    return std::to_string(shop::Till<int>()(cash, "hun,ter2) x=5 \"", {1, "a, b=3"}, ',', true, -3));
}
}
KEEP int walk(int n) { int deeper = walk(n + 1); sink = deeper; return deeper + 1; }
void report_crash(int number) { sink = number; abort(); }
int main(int argc, char **argv) {
    how = argc > 1 ? argv[1] : "";
    if (how == "handler") signal(SIGSEGV, report_crash);
    std::thread([] { pause(); }).detach();
    usleep(20000);
    if (how == "deep") return walk(0) + 1;
    return ring_up(reinterpret_cast<int *>(static_cast<long>(sink))).size();
}
"""
SAMPLES = ROOT / "tests/fuzz/inputs/trace"
STACK = ["shop::Till<int>::operator()", "(anonymous namespace)::ring_up", "main"]


def shop(how="", matrix="gcc-O0", flags=""):
    return crash_source(SHOP, flags, f"./app {how}", cxx=True, matrix=matrix, name="trace-shop",
                        stack_kib=256)


@functools.cache
def tool(folder, *command):
    need(command[0])
    return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace", check=False,
                          env={"PATH": "/usr/local/bin:/usr/bin:/bin"}).stdout


def gdb(folder, *commands, core="core", program="app"):
    """Without the C library's debug files, which are slow to read and not everywhere."""
    options = [word for command in commands for word in ("-ex", command)]
    return tool(folder, "gdb", "-q", "-nx", "-batch", "-iex", "set debug-file-directory /none",
                *options, program, *([core] if core else []))


def lldb(folder):
    return tool(folder, "lldb", "-b", "-x", "-O", "settings set symbols.enable-external-lookup false",
                "-o", "bt all", "-c", "core", "app")


def read(text, *options):
    return report("-", *options, input=text)


def frames_of(analysis):
    return [[(frame.get("function"), frame.get("module"), frame.get("file"), frame.get("line"),
              frame.get("args")) for frame in thread["frames"]] for thread in analysis["threads"]]


TOOLS = {
    "bt": lambda folder: gdb(folder, "bt"),
    "bt full": lambda folder: gdb(folder, "bt full"),
    "all threads": lambda folder: gdb(folder, "thread apply all bt", "info proc mappings"),
    "lldb": lldb,
    "eu-stack": lambda folder: tool(folder, "eu-stack", "-m", "-s", "--core", "core", "-e", "app"),
    "mangled": lambda folder: tool(folder, "eu-stack", "-m", "-r", "--core", "core", "-e", "app"),
}


@pytest.mark.parametrize("name", TOOLS)
@pytest.mark.parametrize(("matrix", "flags"), [("gcc-O0", ""), ("clang-O2", ""), ("gcc-O2", "-g0")])
def test_every_tools_names_are_those_of_the_source(name, matrix, flags):
    analysis = read(TOOLS[name](shop(matrix=matrix, flags=flags)))
    assert names(analysis)[:3] == STACK
    assert analysis["input"]["kind"] == "backtrace"
    assert crashed_thread(analysis)["frames"][0]["module"] == "app"


def test_gdbs_signal_lines_and_arguments_are_read_and_the_rest_is_unknown():
    analysis = read(gdb(shop(), "thread apply all bt"))
    frame = crashed_thread(analysis)["frames"][0]
    line = next(n for n, text in enumerate(SHOP.split("\n"), 1) if "return *cash" in text)
    assert (frame["file"], frame["line"]) == ("app.cpp", line)
    assert {name: frame["args"][name] for name in ("cash", "mark", "open", "owed")} == \
        {"cash": "0x0", "mark": "44", "open": "true", "owed": "-3"}
    assert set(frame["args"]) == {"this", "cash", "password", "mark", "open", "owed"}
    assert analysis["facts"]["signal.name"] == "SIGSEGV" and len(analysis["threads"]) == 2
    assert "fault.address" not in analysis["facts"] and "trust" not in frame


@pytest.mark.parametrize("form", ["json", "text", "html"])
def test_string_arguments_stay_private(form):
    for text in (TOOLS["bt full"](shop()), (SAMPLES / "lldb").read_text()):
        assert "hun,ter2" in text
        assert "ter2" not in corewise("-", "--format", form, input=text).stdout


def test_a_pasted_sessions_secrets_stay_out_of_every_output(tmp_path):
    text = ("export TOKEN=SECRET\nStarting program: /srv/app --password=SECRET\n"
            "Core was generated by `./app SECRET'.\n  Command Line: ./app SECRET\n"
            "Program received signal SIGSEGV, Segmentation fault.\n"
            '#0  0x0000555555555131 in login (pw=0x555555556004 "SECRET", t={a = "SECRET"}) at a.c:1\n'
            '        message = "free(): SECRET"\n'
            "#1  0x0000555555555151 in main () at a.c:3\n")
    commands = [["-", "--full", "--why", "pin.tool-fault", "--format", form]
                for form in ("text", "json", "markdown", "html")]
    commands += [["bucket", "-", "--db", tmp_path / "db", "--format", "jsonl"], ["rules", "draft", "-"]]
    for command in commands:
        output = corewise(*command, input=text).stdout
        assert "login" in output and "SECRET" not in output
    assert "login" in stored(tmp_path / "db") and "SECRET" not in stored(tmp_path / "db")


def each_line(prefix):
    return lambda text: "".join(prefix(n) + line for n, line in enumerate(text.splitlines(True)))


def hard_wrap(width):
    return lambda text: re.sub(f"(.{{{width}}})(?=.)", "\\1\n", text)


def word_wrap(width):
    return lambda text: "\n".join(
        part for line in text.split("\n")
        for part in textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False) or [""])


PASTES = {
    "quoted": each_line(lambda n: "> "),
    "quoted twice": each_line(lambda n: ">> "),
    "indented": each_line(lambda n: "    "),
    "timed": each_line(lambda n: f"2025-01-03T12:00:{n:02}.{n * 7919 % 1000}Z "),
    "syslog": each_line(lambda n: f"Jan  3 12:00:{n:02} ci-7 tests[412]: "),
    "docker build": each_line(lambda n: f"#12 {n / 7:.3f} "),
    "coloured": lambda text: re.sub("(0x[0-9a-f]+)", "\033[34m\\1\033[m", text),
    "windows": lambda text: text.replace("\n", "\r\n"),
    "in a log": lambda text: "see #1 (urgent)\n#2 is fixed ()\n" + re.sub(
        "\n(?=.*#1 )", "\nINFO request #7 done at 12:30\n", text) + "Test #3: failed\n",
    "mail": word_wrap(72),
    "narrow mail": word_wrap(50),
    "quoted mail": lambda text: each_line(lambda n: "> ")(word_wrap(70)(text)),
    "terminal": hard_wrap(80),
    "narrow terminal": hard_wrap(61),
}


@pytest.mark.parametrize("paste", PASTES)
@pytest.mark.parametrize("name", ["bt", "bt full", "lldb", "eu-stack"])
def test_pasting_changes_nothing(name, paste):
    text = TOOLS[name](shop())
    pasted, plain = read(PASTES[paste](text)), read(text)
    assert names(pasted)[:3] == STACK
    if name != "eu-stack" or not re.search("mail|log", paste):
        assert frames_of(pasted)[0] == frames_of(plain)[0]


@pytest.mark.parametrize("name", ["eu-stack", "mangled", "coredumpctl"])
def test_a_terminal_of_any_width_changes_nothing(name):
    text = TOOLS[name](shop()) if name in TOOLS else (SAMPLES / name).read_text()
    plain = frames_of(read(text))
    assert [width for width in range(48, 140) if frames_of(read(hard_wrap(width)(text))) != plain] == []


def test_a_prompt_is_no_part_of_the_longest_frame():
    analysis = read("#0  0x00007ffff7fc1131 in pay () from /srv/shop/addon.node\n(gdb) quit\n")
    assert crashed_thread(analysis)["frames"][0]["module"] == "addon.node"


@pytest.mark.parametrize(("how", "rule"), [
    ("throw", "cxx.uncaught-exception"), ("assert", "libc.assertion"), ("free", "libc.double-free"),
    ("call", "memory.null-call"), ("deep", "stack.recursion")])
def test_a_crashs_text_and_its_core_share_a_bucket(how, rule):
    folder = shop(how)
    from_core = report(folder / "core")
    from_text = read((folder / "output").read_text() + gdb(folder, "bt 40", "bt -5"))
    assert rules_of(from_text)[0] == rules_of(from_core)[0] == rule
    assert from_text["bucket"]["id"] == from_core["bucket"]["id"]
    assert read(gdb(folder, "bt 40", "bt -5"), "--log", folder / "output")["bucket"] == from_text["bucket"]


def test_the_fault_address_comes_from_siginfo():
    analysis = read(gdb(shop(), "bt", "p $_siginfo"))
    assert rules_of(analysis)[0] == "memory.null-dereference"
    assert analysis["bucket"]["id"] == report(shop() / "core")["bucket"]["id"]


@pytest.mark.parametrize(("code", "rule"), [(1, "memory.pc-unmapped"), (2, "memory.pc-in-data")])
def test_a_fault_at_the_pc_is_a_bad_jump_by_the_caller(code, rule):
    analysis = read("Core was generated by `./app'.\n"
                    "Program terminated with signal SIGSEGV, Segmentation fault.\n"
                    "#0  0x000055bef9e9a2c0 in ?? ()\n"
                    "#1  0x000055beec3461bd in fire_timer (t=0x55bef9e9a2a0) at timers.c:12\n"
                    "#2  0x000055beec346286 in main () at timers.c:28\n"
                    f"$1 = {{si_signo = 11, si_code = {code}, _sigfault = {{si_addr = 0x55bef9e9a2c0}}}}\n")
    assert rules_of(analysis)[0] == rule
    assert analysis["bucket"]["signature"] == "bad jump | fire_timer | app"


@pytest.mark.parametrize("paste", ["mail", "quoted mail", "terminal"])
def test_wrapped_mappings_keep_their_paths(paste):
    text = TOOLS["all threads"](shop())
    pasted, plain = read(PASTES[paste](text)), read(text)
    assert {"app", "libc.so.6"} <= set(pasted["facts"]["process.modules"])
    assert pasted["modules"] == plain["modules"] and pasted["bucket"] == plain["bucket"]


@pytest.mark.parametrize("name", ["bt", "all threads"])
def test_the_fault_frame_is_below_a_crash_handler(name):
    analysis = read(TOOLS[name](shop("handler")))
    assert names(analysis) == STACK
    assert (analysis["facts"]["signal.name"], analysis["facts"]["signal.final"]) == ("SIGSEGV", "SIGABRT")


def test_a_long_backtrace_is_folded_and_its_two_ends_give_the_same_depth():
    whole, ends = read(gdb(shop("deep"), "bt")), read(gdb(shop("deep"), "bt 40", "bt -5"))
    depth = int(re.findall(r"^#(\d+) .* main ", gdb(shop("deep"), "bt"), re.MULTILINE)[0]) + 1
    for analysis in (whole, ends):
        thread, facts = crashed_thread(analysis), analysis["facts"]
        assert len(thread["frames"]) + thread["elided"]["count"] == facts["stack.depth"] == depth
        assert (facts["recursion.functions"], facts["recursion.depth"]) == (["walk"], depth - 1)
        assert facts["recursion.entry"] == "main" and rules_of(analysis)[0] == "stack.recursion"
    assert len(crashed_thread(whole)["frames"]) == 320
    assert "stack.depth" not in read(gdb(shop("deep"), "bt 40"))["facts"]


@pytest.mark.parametrize("matrix", ["gcc-O0", "gcc-O2"])
@pytest.mark.parametrize(("case", "rule"), [
    ("pin-wrong-unwinder", "pin.wrong-unwind-getip"), ("pin-null-trace", "pin.null-trace"),
    ("pin-splay-recursion", "pin.splay-recursion"), ("pin-unsafe-read", "pin.unsafe-read")])
def test_the_pin_rules_fire_from_a_plain_bt(case, rule, matrix):
    folder = case_folder(case, matrix)
    text = gdb(folder, "bt 300", program=report(folder / "core")["process"]["executable"])
    assert rules_of(read(text))[0] == rule
    frames_alone = "".join(re.findall(r"^#.*\n", text, re.MULTILINE))
    assert rules_of(read(frames_alone))[0] == rule


def test_any_other_cctlib_frame_is_named():
    text = ("#0  0x00007f3a12c4b1a0 in PinCCTLib::GetContextHandle (id=0, slot=3) at cctlib.cpp:911\n"
            "#1  0x00007f3a0012f4c2 in ?? ()\n")
    assert rules_of(read(text))[0] == "pin.cctlib-frame"


def test_a_log_without_frames_is_a_crash_only_if_a_rule_says_so():
    log = "starting\nC: Tool (or Pin) caused signal 11 at PC 0x7f3a12c4b1a0\n"
    assert rules_of(read(log))[0] == "pin.tool-fault"
    corewise("-", input="ticket #1 (urgent)\n#2 0xdead beef\n#3 fix main ()\n", status=3)


def test_sources_and_manuals_that_quote_a_crash_are_not_crashes(tmp_path):
    message = "Tool (or Pin) caused signal 11"
    files = {
        "tool.c": f'puts("C: {message}");\n',
        "notes.md": f"Pin prints `{message}` and dies.\n",
        "team.rules": f"log.text ~ /{message}/\n",
        "test.py": '    "#0  0x0000555555555131 in f () at a.c:1\\n"\n',
        "plain.log": f'will look for "{message}"\nran "tool": C: {message}\n',
        "json.log": f'{{"level": "error", "message": "C: {message}"}}\n',
        "keys.log": f'level=error message="C: {message}"\n',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    batch = report("bucket", tmp_path)
    assert sorted(core["path"] for bucket in batch["buckets"] for core in bucket["cores"]) == \
        [str(tmp_path / name) for name in sorted(files) if name.endswith(".log")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_backtrace_and_a_log_are_read_however_they_were_saved(encoding, tmp_path):
    def saved(name, text):
        spaced = ("café\n" + text).replace("\n", " \t\r\n").rstrip()
        (tmp_path / name).write_bytes(spaced.encode(encoding))
        return tmp_path / name

    text = TOOLS["all threads"](shop())
    assert frames_of(report(saved("tícket 1.txt", text))) == frames_of(read(text))
    log = saved("my log", "C: Tool (or Pin) caused signal 11 at PC 0x7f3a12c4b1a0\n")
    assert rules_of(report(log)) == ["pin.tool-fault"]
    assert "pin.tool-fault" in rules_of(report(shop() / "core", "--log", log))


def test_coredumpctl_info():
    analysis = report(SAMPLES / "coredumpctl")
    assert names(analysis) == ["?", "shop::Till<int>::count", "?", "main", "?", "__libc_start_main", "_start"]
    assert [frame["module"] for frame in crashed_thread(analysis)["frames"][:3]] == \
        ["libc.so.6", "libtill.so.2", "shop"]
    assert [thread["tid"] for thread in analysis["threads"]] == [4121, 4122]
    assert analysis["facts"]["signal.name"] == "SIGSEGV"
    assert analysis["process"]["pid"] == 4121 and analysis["process"]["executable"] == "/srv/shop"


def test_a_live_session_is_read_from_the_crash_on():
    analysis = report(SAMPLES / "gdb-session")
    assert names(analysis) == ["?", "fire_timer", "worker", "start_thread", "clone3"]
    assert crashed_thread(analysis)["tid"] == 902 and len(analysis["threads"]) == 2
    assert rules_of(analysis)[0] == "memory.pc-in-data"
    assert [frame.get("module") for frame in crashed_thread(analysis)["frames"][1:4]] == \
        ["timers", "timers", "libc.so.6"]


def test_glibcs_own_frames_give_its_message():
    analysis = report(SAMPLES / "gdb-glibc", "--exe", "/bin/true")
    assert rules_of(analysis)[0] == "libc.double-free"
    assert analysis["bucket"]["signature"] == "double free | drop_order | true"


def test_a_sanitizers_first_stack_is_the_crash():
    analysis = report(SAMPLES / "sanitizer")
    assert names(analysis)[:2] == ["read_total", "main"]
    assert "heap-use-after-free" in analysis["facts"]["sanitizer.report"]


def test_only_the_first_of_two_crashes_is_read():
    analysis = read(gdb(shop(), "bt") + gdb(shop("deep"), "bt 40"))
    assert names(analysis) == STACK
    assert [warning["code"] for warning in analysis["warnings"]] == ["several-backtraces"]
