"""Builds programs and crashes them, keeping each result for later tests and runs."""

import fcntl
import functools
import hashlib
import os
import resource
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from .needs import need
from .product import ROOT, WORK


COMMON = ROOT / "corpus/common"

MATRIX = {
    f"{cc}-{level}": {"CC": cc, "CXX": cxx, "FLAGS": f"-g -{level}"}
    for cc, cxx in (("gcc", "g++"), ("clang", "clang++")) for level in ("O0", "O2")
}

# Lets every signal through to the program's own handlers, and stops it only when one is about to
# kill it, which /proc tells.
GDB_DUMP = """
import gdb
for setting in ("pagination off", "confirm off", "disable-randomization off",
                "use-coredump-filter on", "print thread-events off"):
    gdb.execute("set " + setting)
gdb.execute("handle all nostop noprint pass", to_string=True)
gdb.execute("handle SIGQUIT SIGILL SIGABRT SIGBUS SIGFPE SIGSEGV SIGXCPU SIGXFSZ SIGSYS"
            " stop print pass", to_string=True)
gdb.execute("run")
while gdb.selected_inferior().pid:
    number = int(gdb.parse_and_eval("$_siginfo.si_signo"))
    with open(f"/proc/{gdb.selected_inferior().pid}/task/{gdb.selected_thread().ptid[1]}/status") as f:
        caught = int(next(line for line in f if line.startswith("SigCgt")).split()[1], 16)
    if not caught >> (number - 1) & 1:
        gdb.execute("generate-core-file core")
        break
    gdb.execute(f"signal {number}")  # which, unlike `continue`, also hands on a SIGTRAP
"""


@functools.cache
def kernel_writes_cores():
    """Whether a crash leaves a file named core in its own folder. COREWISE_TEST_GDB=1 says no."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    allowed = resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY
    return (allowed and pattern.startswith("core") and "/" not in pattern
            and not os.environ.get("COREWISE_TEST_GDB"))


def cached(name, key, make):
    """The folder that make(folder) filled for this key, made once even under parallel tests."""
    folder = WORK / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:10]}"
    WORK.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not lock.tell() and not os.fstat(lock.fileno()).st_size or not folder.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            lock.truncate(0)
            make(folder)
            lock.write("made")
    return folder


def shell(script, folder, variables):
    """Runs a script in a small, fixed environment; its output goes to the file `output`."""
    kept = ("PATH", "HOME", "COREWISE_LIBCXX", "RUSTUP_HOME", "CARGO_HOME")
    env = {name: os.environ[name] for name in kept if name in os.environ}
    with open(folder / "output", "wb") as output:
        return subprocess.run(["bash", "-c", script], cwd=folder, stdin=subprocess.DEVNULL,
                              stdout=output, stderr=output, timeout=300, check=False,
                              env={**env, "COMMON": str(COMMON), **variables}).returncode


def output_of(folder):
    return (folder / "output").read_text(errors="replace")[-3000:]


def build_in(folder, script, variables):
    prelude = 'set -e; [ ! -f "$COMMON/build.sh" ] || . "$COMMON/build.sh"\n'
    assert shell(prelude + script, folder, variables) == 0, f"build failed:\n{output_of(folder)}"


def under_gdb(script):
    """The script, with its last command run as gdb's child."""
    need("gdb")
    setup, _, command = script.strip().rpartition("\n")
    dump = shlex.quote(f"python exec({GDB_DUMP!r})")
    return f"{setup}\ngdb -q -nx -batch --readnever -ex {dump} --args env {command}"


def crash_in(folder, script, variables, stack_kib=8192, makes_core=False):
    """Runs a script that must leave a core, which ends up as folder/core."""
    by_kernel = kernel_writes_cores() and not makes_core
    if not by_kernel and not makes_core:
        script = under_gdb(script)
    limits = f"ulimit -S -c {'unlimited' if by_kernel else 0}; ulimit -S -s {stack_kib}\n"
    shell(f"{limits}{script}\nexit 0", folder, variables)
    for core in folder.glob("core[.-]*[0-9]*"):
        core.rename(folder / "core")
    if not (folder / "core").exists() and not by_kernel and not makes_core:
        pytest.skip("this crash needs a core from the kernel")
    if not (folder / "core").exists() and output_of(folder).startswith("skip: "):
        pytest.skip(output_of(folder).removeprefix("skip: ").strip())
    assert (folder / "core").exists(), f"no core from `{script}`:\n{output_of(folder)}"


def crash_program(files, build, run="./app", *, matrix="gcc-O0", name="program", **how):
    """Writes `files` ({name: text}), builds and crashes them as a corpus case would be, and
    returns the folder, which holds `core`. It is shared: copy what a test is going to change.
    With run=None it only builds. `how` is stack_kib or makes_core."""
    need(MATRIX[matrix]["CC"])

    def make(folder):
        for file, text in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(text)
        build_in(folder, build, MATRIX[matrix])
        if run is not None:
            crash_in(folder, run, MATRIX[matrix], **how)

    return cached(name, (files, build, run, matrix, how, kernel_writes_cores()), make)


def crash_source(source, flags="", run="./app", *, cxx=False, **options):
    """crash_program() for one C or C++ file, built as `app`."""
    file, compiler = ("app.cpp", "$CXX") if cxx else ("app.c", "$CC")
    build = f"{compiler} $FLAGS -pthread -o app {file} {flags}"
    return crash_program({file: source}, build, run, **options)
