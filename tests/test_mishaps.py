"""Faults around us, in every command that writes. test_command_line.py has the simplest."""

import contextlib
import ctypes
import gzip
import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from capped import MIB, SANITIZED
from harness import COREWISE, corewise, crash_source, environment, report
from harness.crashes import crash_in
from shop import crash, tool
from test_command_line import eventually, has_ended
from till import core_of

IN_OPEN = 0x20


@pytest.fixture(name="commands")
def commands_that_print(tmp_path):
    core, history = core_of("buy"), tmp_path / "db"
    corewise("bucket", core, "--db", history)
    return [[core], ["bucket", core], ["bucket", core, "--format", "jsonl"], ["bucket", core, "--db", history],
            ["history", "list", "--db", history], ["rules", "list"], ["rules", "check"], ["rules", "draft", core],
            ["addr", core, "0"], ["gdb", core, "--print"], ["doctor"], ["--help"],
            ["run", "--format", "json", "--", "true"]]


def test_every_command_reports_output_that_goes_nowhere(commands, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "wb") as full:
        for cause, how in (("Broken pipe", {"stdout": writer}), ("No space left", {"stdout": full}),
                           ("Bad file descriptor", {"preexec_fn": lambda: os.close(1)})):
            for command in commands:
                assert cause in corewise(*command, cwd=tmp_path, status=2, **how).stderr, command
    os.close(writer)


def start(*args, **how):
    return subprocess.Popen([COREWISE, *map(str, args)], env=environment(), **how)


def is_asleep(process):
    with open(f"/proc/{process.pid}/stat") as status:
        return status.read().rpartition(") ")[2][0] in "SZ"


def test_pipes_that_were_left_non_blocking_lose_nothing():
    """Node.js and ssh leave them so."""
    saved = report(core_of("buy"))
    saved["warnings"] = [{"code": "long", "message": "x" * MIB}]
    (in_reader, in_writer), (out_reader, out_writer) = os.pipe(), os.pipe()
    os.set_blocking(in_reader, False)
    os.set_blocking(out_writer, False)
    with start("-", "--format", "json", stdin=in_reader, stdout=out_writer) as process:
        os.close(in_reader)
        os.close(out_writer)
        with open(in_writer, "w") as feed:
            json.dump(saved, feed)
        with open(out_reader, "rb", buffering=0) as output:
            first = output.read(1)
            eventually(lambda: is_asleep(process))
            assert json.loads(first + output.read())["warnings"] == saved["warnings"]
    assert process.returncode == 0


def test_a_parent_that_ignores_its_children_changes_no_status(tmp_path):
    def ignore_children():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    corewise("run", "--", "sh", "-c", "exit 7", cwd=tmp_path, preexec_fn=ignore_children, status=7)


def allow(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def many_reports(path, count):
    saved = report(core_of("buy"))
    path.write_text("".join(json.dumps({**saved, "input": {"path": str(n), "kind": "core"}}) + "\n"
                            for n in range(count)))
    return path


def test_a_full_disk_leaves_the_history_as_it_was(tmp_path):
    history, before = tmp_path / "db", many_reports(tmp_path / "before.jsonl", 400)
    corewise("bucket", before, "--db", history, "--run", "1")
    listed = corewise("history", "list", "--db", history).stdout
    result = corewise("bucket", many_reports(tmp_path / "more.jsonl", 40), "--db", history, "--run", "2",
                      "-o", tmp_path / "out", preexec_fn=allow(history.stat().st_size), status=2)
    assert str(history) in result.stderr and "corrupt" not in result.stderr
    assert corewise("history", "list", "--db", history).stdout == listed
    assert not (tmp_path / "out").exists()


def test_a_full_temporary_folder_is_named_by_every_command_that_needs_one(tmp_path):
    core, packed = core_of("buy"), tmp_path / "core.gz"
    packed.write_bytes(gzip.compress(core.read_bytes(), 1))
    for command, status in ((["bucket", core, "--format", "jsonl"], 2), (["bucket", packed], 3),
                            (["addr", packed, "0"], 3), (["collect", packed, "-o", tmp_path / "out"], 3)):
        for how in ({"preexec_fn": allow(100)}, {"env": {"TMPDIR": tmp_path / "gone"}}):
            assert "TMPDIR" in corewise(*command, status=status, **how).stderr, command
    assert os.listdir(tmp_path) == ["core.gz"]


def workers_of(process):
    with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
        return [int(pid) for pid in children.read().split()]


def modes_held(pid, folder):
    """Of the files in the folder that the process has open."""
    modes = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # it has just been closed
            if os.readlink(link).startswith(str(folder)):
                modes.append(link.stat().st_mode)
    return modes


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_batch_leaves_no_worker_and_no_file_and_stores_nothing(number, tmp_path):
    history, out, temporary = tmp_path / "db", tmp_path / "out", tmp_path / "tmp"
    corewise("bucket", core_of("pay"), "--db", history, "-o", out)
    before = out.read_text(), corewise("history", "list", "--db", history).stdout
    temporary.mkdir()
    packed = gzip.compress(core_of("buy").read_bytes(), 0)
    with subprocess.Popen([COREWISE, "bucket", "-", core_of("gift"), "--jobs", "1", "--db", history, "-o", out,
                           "--format", "jsonl"], stdin=subprocess.PIPE, env=environment(TMPDIR=temporary),
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        process.stdin.write(packed[:len(packed) // 2])
        process.stdin.flush()
        (worker,) = eventually(lambda: workers_of(process))
        assert not any(mode & 0o077 for mode in eventually(lambda: modes_held(worker, temporary)))
        process.send_signal(number)
        assert process.wait() == -number
        eventually(lambda: has_ended(worker))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["db", "out", "tmp"]
    assert (out.read_text(), corewise("history", "list", "--db", history).stdout) == before


# Interposed on the product, to bring about a fault at one exact moment.
MEDDLER = r"""
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
static int is_due(const char *variable, int *count) { return getenv(variable) && ++*count == atoi(getenv(variable)); }

ssize_t write(int fd, const void *data, size_t size)
{
    static int count;
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && is_due("KILL_AT_WRITE", &count)) {
        syscall(SYS_write, fd, data, size / 2);
        kill(getpid(), SIGKILL);
    }
    return syscall(SYS_write, fd, data, size);
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t at)
{
    static int count;
    if (is_due("KILL_AT_PWRITE", &count))
        kill(getpid(), SIGKILL);
    return syscall(SYS_pwrite64, fd, data, size, at);
}

ssize_t pread64(int fd, void *data, size_t size, off64_t at)
{
    static int count;
    if (is_due("SHRINK_AT_READ", &count))
        truncate(getenv("VICTIM"), 8192);
    return syscall(SYS_pread64, fd, data, size, at);
}
"""


def meddling(**variables):
    library = crash_source(MEDDLER, "-shared -fPIC", run=None, name="meddler") / "app"
    sanitizer = f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": sanitizer, **variables}


def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    corewise(core_of("buy"), "-o", tmp_path / "out", env=meddling(KILL_AT_WRITE=1), status=-signal.SIGKILL)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


def test_a_kill_at_any_write_to_a_history_loses_nothing(tmp_path):
    first = tmp_path / "first"
    corewise("bucket", core_of("pay"), "--db", first, "--run", "1")
    for moment in range(1, 200, 3):
        history = shutil.copy(first, tmp_path / f"db{moment}")
        status = corewise("bucket", core_of("buy"), "--db", history, "--run", "2", status=None,
                          env=meddling(KILL_AT_PWRITE=moment)).returncode
        counts = [entry["count"] for entry in report("history", "list", "--db", history)["buckets"]]
        assert (status, counts) in ((-signal.SIGKILL, [1]), (0, [1, 1]))
        if status == 0:
            break
    assert 1 < moment < 190


@pytest.mark.parametrize("moment", [1, 3, 10])
def test_a_killed_collection_leaves_only_whole_files_and_can_be_made_again(moment, tmp_path):
    core, out, reference = crash(tmp_path), tmp_path / "out", tmp_path / "reference"
    corewise("collect", core, "-o", reference)
    corewise("collect", core, "-o", out, env=meddling(KILL_AT_WRITE=moment), status=3)

    def files(folder):
        return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    assert all(content == files(reference)[name] for name, content in files(out).items())
    assert not (out / "core").exists()
    corewise("collect", core, "-o", out)
    assert files(out).keys() == files(reference).keys()


@pytest.mark.parametrize("command", [["analyze"], ["bucket"], ["addr", "0"], ["gdb", "--print"],
                                     ["collect", "-o", "out"]], ids=lambda words: words[0])
def test_a_core_that_shrinks_at_any_moment_gives_no_quiet_result(command, tmp_path):
    words = (command[0], tmp_path / "core", *command[1:])
    shutil.copy(core_of("buy"), tmp_path / "core")
    intact = corewise(*words, cwd=tmp_path).stdout
    refusals = 0
    for moment in range(1, 12):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        shutil.copy(core_of("buy"), tmp_path / "core")
        result = corewise(*words, cwd=tmp_path, status=None,
                          env=meddling(SHRINK_AT_READ=moment, VICTIM=tmp_path / "core"))
        refusals += result.returncode == 3
        if result.returncode:
            assert result.returncode == 3 and "shr" in result.stderr and not (tmp_path / "out").exists()
        elif "truncated" not in result.stdout:
            assert result.stdout == intact
            assert command[0] != "collect" or (tmp_path / "out/core").read_bytes() == core_of("buy").read_bytes()
    assert refusals


@pytest.mark.skipif(SANITIZED, reason="a sanitizer cannot run under a limit on memory")
def test_running_out_of_memory_is_said(tmp_path):
    (tmp_path / "list").write_text("a\n" * (20 * MIB))
    result = corewise("bucket", f"@{tmp_path}/list", status=None,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (32 * MIB, 32 * MIB)))
    assert result.returncode == 2 and "out of memory" in result.stderr


def test_output_overwrites_no_kind_of_input(tmp_path):
    core = shutil.copy(core_of("buy"), tmp_path / "core")
    (tmp_path / "my.rules").write_text("format 1\n")
    (tmp_path / "list").write_text(f"{core}\n")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for command in (["rules", "draft", core, "--rules", "my.rules", "-o", "my.rules"],
                    ["bucket", "@list", "-o", "list"], ["bucket", "@list", "-o", "core"], ["bucket", ".", "-o", "core"]):
        assert "overwrite" in corewise(*command, cwd=tmp_path, status=2).stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: os.symlink("/dev/zero", path)], ids=["fifo", "device"])
def test_no_path_blocks_on_a_fifo_or_a_device(make, tmp_path):
    core, odd = crash(tmp_path), tmp_path / "odd"
    for path in (odd, f"{core}.log", tmp_path / "dump/manifest.json", tmp_path / "dump/app", tmp_path / "odd.rules"):
        make(path)
    (tmp_path / "live/libledger.so").unlink()
    make(tmp_path / "live/libledger.so")
    for command in ([odd], [core, "--exe", odd], [core, "--search", tmp_path], [core, "--log", odd],
                    [core, "--module", f"{odd}@0x1000"], [core, "--rules", odd], [core, "--rules", tmp_path],
                    [core, "--unwinder", "both"], ["bucket", tmp_path], ["bucket", f"@{odd}"],
                    ["bucket", core, "--db", odd], ["history", "list", "--db", odd],
                    ["gdb", core, "--print"], ["collect", core, "-o", tmp_path / "out"]):
        result = corewise(*command, "--timeout", 30, status=None)
        assert result.returncode in (0, 2, 3) and "--timeout" not in result.stderr, command


def test_a_fifo_that_a_core_or_a_binary_names_is_not_even_opened(tmp_path):
    """Merely opening a device can act on it."""
    (tmp_path / "app.c").write_text("int main(void) { return *(volatile int *)0; }\n")
    tool("sh", "-ec", """gcc -g -gsplit-dwarf -c app.c; gcc -o split app.o; gcc -g -o plain app.c
        objcopy --only-keep-debug plain plain.debug; objcopy -g --add-gnu-debuglink=plain.debug plain linked
        cp plain gone""", cwd=tmp_path)
    for name in ("split", "plain", "linked", "gone"):
        crash_in(tmp_path, f"./{name}", {})
        (tmp_path / "core").rename(tmp_path / f"{name}.core")
    libc = ctypes.CDLL(None)
    events = libc.inotify_init1(os.O_NONBLOCK)
    for name in ("app.c", "app.dwo", "plain.debug", "gone", "plain.core.log"):
        (tmp_path / name).unlink(missing_ok=True)
        os.mkfifo(tmp_path / name)
        assert libc.inotify_add_watch(events, bytes(tmp_path / name), IN_OPEN) >= 0
    for core in tmp_path.glob("*.core"):
        for command in (["--full", "--search", tmp_path], ["--unwinder", "both"], ["gdb", "--print"]):
            corewise(*command, core)
    corewise("bucket", tmp_path)
    with open(events, "rb", buffering=0) as opened:
        assert opened.read(4096) is None
