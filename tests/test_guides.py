"""Runs every command of the README and the guides as it is written there, on real crashes.

A command must give status 0 unless STATUSES says otherwise. One that cannot run in a test must be
in NOT_RUN, with the reason.
"""

import os
import re
import shutil
import subprocess

import pytest
from harness import (COREWISE, ROOT, case_folder, corewise, crash_source, environment,
                     kernel_writes_cores, need, report)

PAGES = ["README.md", *(f"docs/{name}.md" for name in
                        ("support", "developer", "nightly", "pin", "run"))]

NOT_RUN = {
    r"^\./bootstrap ": "it installs packages, builds, and runs these tests",
    r"\bsudo ": "it needs root",
    r"--sshloginfile": "it needs other machines",
    r"^corewise run -- COMMAND": "it is a synopsis",
}
# The first that fits. `make check` hides its crash, as a test runner may.
STATUSES = {
    r"^corewise run .*-- \./app": 139,
    r"--fail-on (any|new|unmarked)": 1,
}
PROGRAMS = {"corewise", "parallel", "mkdir", "ulimit", "./app", "sleep", "kill"}

PROGRAM = r"""
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
struct account { long id, balance; };
long credit(struct account *a) { return a->balance; }
void settle(void) { abort(); }
int main(int argc, char **argv)
{
    if (argc < 2) pause();
    if (!strcmp(argv[1], "settle")) settle();
    return credit(0);
}
"""
TICKET = """Program received signal SIGSEGV, Segmentation fault.
#0  0x0000555555555155 in credit (a=0x0) at app.c:6
#1  0x00005555555551c0 in main (argc=2, argv=0x7fffffffe0a8) at app.c:12
"""


def commands_in_yaml(text):
    """Its corewise and sudo commands, each with the lines of options that continue it."""
    found = re.findall(r"^ *(?:- )?(?:run: )?((?:corewise|sudo) .*(?:\n +--.*)*)", text, re.M)
    assert len(found) == len(re.findall(r"\bsudo |\bcorewise (?:bucket|run|history)", text))
    return [" ".join(command.split()) for command in found]


def examples_in(page):
    """Lists of commands. Each list runs in one shell, in a folder of its own."""
    pieces = re.split(r"^```(\w*)\n(.*?)^```\n", (ROOT / page).read_text(), flags=re.M | re.S)
    for language, text in zip(pieces[1::3], pieces[2::3]):
        if language == "yaml":
            yield commands_in_yaml(text)
        elif language in ("sh", ""):
            yield [line for line in text.replace("\\\n", "").splitlines() if line.strip()]
    # In prose, two words such as `corewise bucket` only name a command.
    for span in re.findall(r"`([^`]+)`", "".join(pieces[::3])):
        if re.fullmatch(r"corewise (\S+\s.+|\S+\.\S+|doctor)|.*\bsudo .*|make -C .*", span, re.S):
            yield [" ".join(span.split())]


def can_run(command):
    return not any(re.search(pattern, command) for pattern in NOT_RUN)


ALL = [(page, commands) for page in PAGES for commands in examples_in(page)]
EXAMPLES = [pytest.param(page, runnable, id=f"{page}: {runnable[0].split('#')[0].strip()}")
            for page, commands in ALL if (runnable := list(filter(can_run, commands)))]
GATES = [pytest.param(command, id=command) for _, commands in ALL for command in commands
         if can_run(command) and "--fail-on" in command]


def crashed(how):
    return crash_source(PROGRAM, run=f"./app {how}", name=f"guide-{how}")


def furnish(folder, page):
    """Puts there every file that the pages name."""
    if page == "docs/pin.md":
        for name in ("core", "deadspy_client.so"):
            shutil.copy(case_folder("pin-null-trace") / name, folder)
        (folder / "output").write_text("C: Tool (or Pin) caused signal 11 at PC 0x7f3a12c4b1a0\n")
        (folder / "backtrace.txt").write_text(TICKET)
        return
    for name in ("cores", "build", "releases", "rootfs"):
        (folder / name).mkdir()
    for how in ("credit", "settle"):
        shutil.copy(crashed(how) / "core", folder / f"cores/core.{how}")
    for name in ("core", "app"):
        shutil.copy(crashed("credit") / name, folder)
    subprocess.run(["zstd", "-q", "core"], cwd=folder, check=True)
    (folder / "ticket.txt").write_text(TICKET)
    subprocess.run(["tar", "-czf", "ticket.tar.gz", "core", "app"], cwd=folder, check=True)
    subprocess.run(["tar", "-cf", "image.tar", "app"], cwd=folder, check=True)
    (folder / "service.log").write_text("started\n")
    (folder / "Makefile").write_text("check:\n\t-./app credit\n")


def prepare(folder, command):
    """Makes what an earlier step would have left, and puts this test's values in for the page's."""
    if "ticket-4711/" in command:
        corewise("collect", "core", "-o", "ticket-4711", cwd=folder)
    if "fleet.jsonl" in command:
        corewise("bucket", "cores", "--format", "jsonl", "-o", "fleet.jsonl", cwd=folder)
    if command.startswith("corewise history"):
        night = report("bucket", "cores", "--db", "crashes.db", "--run", "1", cwd=folder)
        for sample, bucket in zip(("7c1e", "90ab"), night["buckets"]):
            command = command.replace(f" {sample}", f" {bucket['id']}")
    return re.sub(r"/tmp/cores|/var/crash", "cores", command)


def run_all(folder, commands):
    """The status of each, and all that they printed."""
    for command in commands:
        assert command.split()[0] in PROGRAMS, f"add it to PROGRAMS or NOT_RUN: {command}"
    (folder / "bin").mkdir()
    (folder / "bin/corewise").symlink_to(COREWISE)
    script = "".join(f"{prepare(folder, command)}\necho $? >> statuses\n" for command in commands)
    env = environment(HOME=folder, XDG_CONFIG_HOME=folder / ".config",
                      XDG_CACHE_HOME=folder / ".cache", PATH=f"{folder}/bin:{os.environ['PATH']}",
                      BUILD=7, GITHUB_RUN_NUMBER=7, CI_PIPELINE_ID=7,
                      GITHUB_STEP_SUMMARY="summary.md")
    result = subprocess.run(["bash", "-c", script], cwd=folder, env=env, stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                            timeout=300, check=True)
    return [int(line) for line in (folder / "statuses").read_text().split()], result.stdout


@pytest.fixture(autouse=True)
def fixture_tools():
    need("make", "zstd", "parallel", "gdb")
    if not kernel_writes_cores():
        pytest.skip("needs the kernel's cores")


@pytest.mark.parametrize(("page", "commands"), EXAMPLES)
def test_each_command_gives_its_status(page, commands, tmp_path):
    furnish(tmp_path, page)
    expected = [next((status for pattern, status in STATUSES.items()
                      if re.search(pattern, command)), 0) for command in commands]
    statuses, printed = run_all(tmp_path, commands)
    assert list(zip(commands, statuses)) == list(zip(commands, expected)), printed


@pytest.mark.parametrize("command", GATES)
def test_each_gate_passes_a_night_without_crashes(command, tmp_path):
    (tmp_path / "cores").mkdir()
    (tmp_path / "Makefile").write_text("check:\n\ttrue\n")
    statuses, printed = run_all(tmp_path, [command])
    assert statuses == [0], printed


def test_every_page_has_commands_and_every_exception_is_in_use():
    assert {example.values[0] for example in EXAMPLES} == set(PAGES) and GATES
    commands = [command for _, listed in ALL for command in listed]
    for pattern in (*NOT_RUN, *STATUSES):
        assert any(re.search(pattern, command) for command in commands), pattern
