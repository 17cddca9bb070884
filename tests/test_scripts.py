"""A script's frames are those that its own traceback gives.

COREWISE_RUNTIMES names more folders of interpreters to try, divided by colons."""

import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from harness import corewise, crash_program, crashed_thread, need, report, rules_of

SOURCES = {
    file.name: file.read_text()
    for file in (Path(__file__).parent / "scripts").iterdir()
    if file.is_file()
}
JVM_OPTIONS = (
    "-Xmx8m -Xss256k -Xbatch -XX:+UseSerialGC -XX:ReservedCodeCacheSize=8m -XX:TieredStopAtLevel=1"
)


def installed(name):
    extra = [
        shutil.which(name, path=folder)
        for folder in os.environ.get("COREWISE_RUNTIMES", "").split(":")
    ]
    return [f"/usr/bin/{name}", *filter(None, extra)]


def crash(interpreter, arguments, define="NONE", build="", stack_kib=512):
    need(interpreter)
    return crash_program(
        SOURCES,
        f"$CC -g -w -shared -fPIC -D{define} -o native.so native.c; {build}",
        f"PYTHONUTF8=1 {interpreter} {arguments}",
        name="script",
        stack_kib=stack_kib,
    )


def traceback_of(folder):
    return [
        tuple(line.split("|")[1:])
        for line in (folder / "output").read_text().splitlines()
        if line.startswith("FRAME|")
    ]


def script_frames(analysis):
    return [
        (frame["function"], frame.get("file"), str(frame.get("line")))
        for frame in crashed_thread(analysis)["frames"]
        if frame.get("language")
    ]


def order_of(analysis, *functions):
    return [
        frame.get("function")
        for frame in crashed_thread(analysis)["frames"]
        if frame.get("function") in functions
    ]


@pytest.mark.parametrize("python", installed("python3"))
@pytest.mark.parametrize(
    "mode, culprit",
    [
        ("größe", "fault"),
        ("measure", "measure"),
        ("callback", "fault"),
        ("thread", "fault"),
        ("abort", "main"),
    ],
)
def test_python(python, mode, culprit):
    folder = crash(python, f"-S shop.py {mode}")
    analysis = report(folder / "core")
    assert script_frames(analysis) == traceback_of(folder) != []
    assert analysis["culprit"]["function"] == culprit
    if mode == "callback":
        assert order_of(analysis, "größe", "visit", "main")[:3] == ["größe", "visit", "main"]


@pytest.mark.parametrize("python", installed("python3"))
def test_a_cycle_through_the_gil_is_a_deadlock(python):
    analysis = report(crash(python, "-S shop.py deadlock") / "core")
    assert (
        rules_of(analysis)[0] == "thread.deadlock"
        and "the GIL" in analysis["diagnoses"][0]["explanation"]
    )


def test_a_recursion_is_known_by_its_python_functions():
    analysis = report(crash("/usr/bin/python3", "-S shop.py descend") / "core")
    assert (
        rules_of(analysis)[0] == "stack.recursion" and "descend" in analysis["bucket"]["signature"]
    )


@pytest.mark.parametrize("python", installed("python3"))
def test_python_locals_need_show_data(python, tmp_path):
    core = crash(python, "-S shop.py größe") / "core"
    shown = report(core, "--show-data")
    assert [
        frame["locals"]
        for frame in crashed_thread(shown)["frames"]
        if frame.get("function") == "größe"
    ] == [{"count": "3", "label": "'café'"}]
    (tmp_path / "saved.json").write_text(json.dumps(shown))
    assert (
        "café"
        not in corewise(core, "--full").stdout + corewise(tmp_path / "saved.json", "--full").stdout
    )


def test_the_text_report_quotes_the_scripts_line_and_folds_the_interpreter():
    text = corewise(crash("/usr/bin/python3", "-S shop.py measure") / "core").stdout
    assert "| (tell(), ctypes.CDLL(None).strlen(None))" in text and "_PyEval" not in text
    assert "null dereference | measure | shop.py" in text


@pytest.mark.parametrize(
    "interpreter, arguments, define, culprit",
    [
        ("ruby", "--disable-gems shop.rb", "NONE", "fault"),
        ("perl", "shop.pl", "NONE", "Till::charge"),
        ("php", "-n -d extension=ffi shop.php", "NONE", "fault"),
        ("lua5.4", "shop.lua", "LUA", "fault"),
    ],
)
def test_other_interpreters(interpreter, arguments, define, culprit):
    folder = crash(interpreter, arguments, define)
    analysis = report(folder / "core")
    assert script_frames(analysis) == traceback_of(folder) != []
    assert analysis["culprit"]["function"] == culprit


def test_a_ruby_thread():
    folder = crash("ruby", "--disable-gems shop.rb thread")
    assert script_frames(report(folder / "core")) == traceback_of(folder) != []


def test_lua_frames_lie_on_both_sides_of_a_c_function():
    analysis = report(crash("lua5.4", "shop.lua", "LUA") / "core")
    assert order_of(analysis, "price", "lua_visit", "checkout") == [
        "price",
        "lua_visit",
        "checkout",
    ]


@pytest.mark.parametrize("node", installed("node"))
def test_node(node):
    folder = crash(node, "shop.js", "NODE", stack_kib=1024)
    assert (
        [frame for frame in script_frames(report(folder / "core")) if frame[1] == "shop.js"]
        == traceback_of(folder)
        != []
    )


@pytest.mark.parametrize("java", installed("java"))
@pytest.mark.parametrize("options", ["-Xint Shop 0", "Shop 20000"])
def test_java(java, options):
    need("javac")
    folder = crash(java, f"{JVM_OPTIONS} {options}", "JAVA", "/usr/bin/javac Shop.java")
    analysis = report(folder / "core")
    assert script_frames(analysis) == [("Shop.fault", "Shop.java", "None"), *traceback_of(folder)]
    assert "jit.frame" not in rules_of(analysis) and crashed_thread(analysis)["stop"] == "outermost"


def test_past_script_frames():
    """The script makes its newest frame its own caller."""
    source = (
        "import ctypes, sys; frame = sys._getframe(); "
        "at = ctypes.c_void_p.from_address(id(frame) + 24).value; "
        "ctypes.c_void_p.from_address(at + 48).value = at; ctypes.CDLL(None).strlen(None)"
    )
    analysis = report(crash("/usr/bin/python3", f"-S -c '{source}'") / "core")
    assert script_frames(analysis) == [] and "LIMIT_SCRIPT_FRAMES" in str(analysis["warnings"])


@pytest.fixture(name="go")
def goroutines():
    need("go")
    return lambda mode, flags="": crash_program(
        {"app.go": SOURCES["app.go"]},
        f"GOCACHE=$PWD/cache CGO_ENABLED=0 go build {flags} -o app app.go; rm -rf cache",
        f"GOMAXPROCS=2 GOTRACEBACK=crash ./app {mode}",
        name="script-go",
    )


@pytest.mark.parametrize("flags", ["", "-ldflags=-s"])
def test_a_go_deadlock_names_the_goroutines_that_wait(go, flags):
    analysis = report(go("channel", flags) / "core")
    own = sorted(
        (
            task["state"],
            *(
                frame["function"]
                for frame in task["frames"]
                if re.fullmatch(r"main\.\w+", frame["function"])  # Go's wrappers vary
            ),
        )
        for task in analysis["tasks"]
        if task["state"].startswith("chan")
    )
    assert own == [("chan receive", "main.next", "main.worker")] * 3 + [
        ("chan send", "main.collect", "main.main")
    ]
    assert analysis["bucket"]["signature"] == "deadlock | main.collect, main.next | app"


def test_concurrent_map_writes_are_bucketed_by_where(go):
    assert [report(go(mode) / "core")["culprit"]["function"] for mode in ("map", "other-map")] == [
        "main.count",
        "main.label",
    ]


def test_sigquit_names_the_users_frames(go):
    assert "main.transfer" in report(go("hang") / "core")["diagnoses"][0]["explanation"]


def test_past_tasks(go, tmp_path):
    """The runtime's list of goroutines is made to claim three million."""
    folder = go("channel")
    listing = subprocess.run(
        ["nm", folder / "app"], capture_output=True, text=True, check=True
    ).stdout
    address = int(re.search(r"(\w+) . runtime.allgs\n", listing)[1], 16)
    core = bytearray((folder / "core").read_bytes())
    headers_end = 64 + 56 * core[56]
    for kind, _, offset, start, _, size, _, _ in struct.iter_unpack("<2I6Q", core[64:headers_end]):
        if kind == 1 and start <= address < start + size:
            struct.pack_into("<2Q", core, offset + address - start + 8, 3000000, 3000000)
    (tmp_path / "core").write_bytes(core)
    assert "LIMIT_TASKS" in str(report(tmp_path / "core")["warnings"])
