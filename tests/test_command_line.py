"""Usage, bad input, and faults around us: each gets a clear error and the right status."""

import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import COREWISE, ROOT, corewise, environment, need, report

DEMO = ROOT / "corpus/demo/core.zst"


def test_demo_gives_the_report_in_the_readme():
    text = corewise("core.zst", cwd=DEMO.parent).stdout
    assert "memory.null-dereference" in text and "a->balance += n;" in text
    assert len(text.splitlines()) <= 24
    assert text in (ROOT / "README.md").read_text()


def test_analyze_is_implied_and_flags_go_anywhere():
    assert corewise("analyze", DEMO, "--format=json").stdout == corewise("--format", "json", DEMO).stdout


@pytest.mark.parametrize("command", "analyze bucket history rules addr gdb collect run doctor".split())
def test_help_has_an_example(command):
    assert re.search(r"Example:\n  corewise ", corewise(command, "--help").stdout)


def test_version_names_the_libraries():
    text = corewise("--version").stdout
    assert re.match(r"corewise \d+\.\d+\.\d+\n", text) and re.search(r"PCRE2 10\.\d+", text)


@pytest.mark.parametrize("args, says", [
    ([], "no input"),
    (["--fromat", "json", "x"], "did you mean --format?"),
    (["--sys", "/", "x"], "did you mean --sysroot?"),
    (["x", "--exe"], "--exe needs a value"),
    (["x", "--full=yes"], "--full takes no value"),
    (["x", "--format", "yaml"], "text, json"),
    (["x", "--format", "junit"], "bucket"),
    (["x", "--timeout", "0"], "--timeout"),
    (["x", "--source-map", "a"], "OLD=NEW"),
    (["x", "y"], "corewise bucket"),
    (["app", "core"], "--exe"),
    (["bukcet", "cores"], "did you mean 'bucket'?"),
    (["bucket", "x", "--jobs", "-1"], "--jobs"),
    (["bucket", "x", "--fail-on", "new"], "--db"),
    (["x", "--fail-on", "any"], "bucket"),
    ([DEMO, "--why", "memory.null-dereferense"], "memory.null-dereference"),
])
def test_wrong_usage_says_what_to_do(args, says):
    result = corewise(*args, status=2)
    assert says in result.stderr and not result.stdout


BAD_INPUTS = {
    "missing": (lambda path: None, "No such file", "unreadable"),
    "empty": (Path.touch, "is empty", "not-a-crash"),
    "folder": (Path.mkdir, "folder; `corewise bucket`", "not-a-crash"),
    "fifo": (os.mkfifo, "is empty", "not-a-crash"),
    "device": (lambda path: path.symlink_to("/dev/zero"), "device", "not-a-crash"),
    "prose": (lambda path: path.write_text("Dear support,\n"), "not a core", "not-a-crash"),
    "noise": (lambda path: path.write_bytes(bytes(range(256)) * 99), "not a core", "not-a-crash"),
    "program": (lambda path: shutil.copy(DEMO.with_name("pay"), path), "executable", "not-a-crash"),
    "cut report": (lambda path: path.write_text('{"schema": 1, "threads": [{'), "JSON", "damaged"),
    "odd report": (lambda path: path.write_text('{"schema": 1, "threads": [3]}'), "threads", "damaged"),
    "new report": (lambda path: path.write_text('{"schema": 9, "threads": []}'), "schema 9", "unsupported"),
}


@pytest.mark.parametrize("kind", BAD_INPUTS)
def test_bad_input_gets_one_line_with_the_file_and_the_cause(kind, tmp_path):
    make, cause, code = BAD_INPUTS[kind]
    make(tmp_path / "input")
    result = corewise(tmp_path / "input", status=3)
    assert not result.stdout and result.stderr.count("\n") == 1
    assert str(tmp_path / "input") in result.stderr and cause in result.stderr
    failure = report(tmp_path / "input", status=3)
    assert list(failure) == ["schema", "errors"] and failure["errors"][0]["code"] == code


def test_output_file_is_replaced_whole_and_keeps_its_mode(tmp_path):
    out = tmp_path / "report.txt"
    out.write_text("old")
    out.chmod(0o600)
    assert corewise(DEMO, "-o", out).stdout == ""
    assert out.read_text() == corewise(DEMO).stdout and out.stat().st_mode & 0o777 == 0o600
    assert os.listdir(tmp_path) == ["report.txt"]


def test_output_never_overwrites_an_input(tmp_path):
    core = shutil.copy(DEMO, tmp_path)
    assert "overwrite" in corewise(core, "-o", core, status=2).stderr
    assert Path(core).read_bytes() == DEMO.read_bytes()


def test_write_that_fails_part_way_leaves_the_old_file(tmp_path):
    saved, out = tmp_path / "saved.json", tmp_path / "out"
    corewise(DEMO, "--format", "json", "-o", saved)
    out.write_text("old")
    result = corewise(saved, "-o", out, status=2,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert f"cannot write {out}" in result.stderr
    assert out.read_text() == "old" and sorted(os.listdir(tmp_path)) == ["out", "saved.json"]


def test_full_disk_and_closed_pipe_are_reported():
    assert "No space left" in corewise(DEMO, "-o", "/dev/full", status=2).stderr
    assert "/no/such" in corewise(DEMO, "-o", "/no/such/file", status=2).stderr
    reader, writer = os.pipe()
    os.close(reader)
    assert "Broken pipe" in corewise(DEMO, stdout=writer, status=2).stderr
    os.close(writer)


def eventually(condition):
    for _ in range(3000):
        if result := condition():
            return result
        time.sleep(0.01)
    return pytest.fail("it never happened")


def start_stalled(*args):
    """corewise waiting for standard input that never comes, and its worker's pid."""
    process = subprocess.Popen([COREWISE, "-", *args], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               stderr=subprocess.PIPE, text=True, env=environment())
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    return process, int(eventually(children.read_text))


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_or_file_outlives_a_killed_run(number, tmp_path):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)
    process, worker = start_stalled("-o", tmp_path / "out")
    with process:
        process.send_signal(number)
        assert process.wait() == -number
        eventually(lambda: has_ended(worker))
    assert not os.listdir(tmp_path)


def test_killed_worker_is_an_error_about_its_input():
    process, worker = start_stalled("--format", "json")
    os.kill(worker, signal.SIGKILL)
    assert json.loads(process.communicate()[0])["errors"][0]["code"] == "worker-died"
    assert process.returncode == 3


def test_stalled_input_times_out():
    reader, writer = os.pipe()
    failure = report("-", "--timeout", "0.2", stdin=reader, status=3)["errors"][0]
    assert failure["code"] == "timeout" and "--timeout" in failure["message"]
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_only_on_a_terminal_that_wants_it(no_color, coloured):
    main, terminal = pty.openpty()
    corewise(DEMO, stdout=terminal, env={"TERM": "xterm", "NO_COLOR": no_color})
    assert (b"\x1b[" in os.read(main, 4096)) == coloured
    assert "\x1b" not in corewise(DEMO, env={"TERM": "xterm"}).stdout
    os.close(main)
    os.close(terminal)


@pytest.mark.parametrize("line, offered", [
    ("buc", "bucket"), ("bucket --fail", "--fail-on"), ("x --format ju", "junit"),
    ("x --why memory.null-c", "memory.null-call"), ("history reb", "rebucket")])
def test_completion(line, offered, tmp_path):
    need("zsh")
    folder, words = ROOT / "analyzer/cli/completion", f"{COREWISE} {line}"
    scripts = {
        "bash": f". {folder}/corewise; COMP_WORDS=({words}); COMP_CWORD={len(line.split())}; "
                '_corewise; echo "${COMPREPLY[@]}"',
        "zsh": f"words=({words}); CURRENT=$#words; PREFIX=$words[-1]; compadd() {{ print -l -- $@; }}; "
               "_files() { :; }; _describe() { print -l -- ${${(P)2}%%:*}; }; "
               f"f() {{ . {folder}/_corewise; }}; f; :",
    }
    for shell, script in scripts.items():
        result = subprocess.run([shell, "-c", script], capture_output=True, text=True, check=True,
                                cwd=tmp_path, env=environment())
        assert offered in result.stdout.split(), shell


def test_man_page_renders_without_warnings():
    need("man")
    result = subprocess.run(["man", "--warnings", "-l", ROOT / "docs/corewise.1"],
                            capture_output=True, text=True, check=True, env=environment(LC_ALL="C"))
    assert "EXIT STATUS" in result.stdout and not result.stderr
