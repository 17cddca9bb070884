"""corewise run and corewise doctor. Other machines' settings come from a stand-in for /proc."""

import json
import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from harness import COREWISE, corewise, crash_source, environment, kernel_writes_cores, report

PROGRAM = r"""
#include <stdlib.h>
#include <string.h>
int *volatile nowhere;
void store(void) { *nowhere = 1; }
void settle(void) { if (!nowhere) abort(); }
int main(int argc, char **argv) { if (argc > 1) settle(); store(); return 0; }
"""
SYSTEMD = "|/lib/systemd/systemd-coredump %P %u %g %s %t %c %h"
NOBODY = 65534
APPORT = "|/usr/share/apport/apport -p%p -s%s -c%c -d%d -P%P -- %E"

needs_cores = pytest.mark.skipif(not kernel_writes_cores(), reason="needs the kernel's cores")


@pytest.fixture(name="app")
def fixture_app():
    return crash_source(PROGRAM, run=None, name="run-app") / "app"


@pytest.fixture(name="here")
def fixture_here(tmp_path):
    folder = tmp_path / "outer/work"
    folder.mkdir(parents=True)
    return folder


def machine(folder, pattern, uses_pid=0, dump_filter="00000033"):
    """The variables that make corewise see these settings."""
    for name, value in {"sys/kernel/core_pattern": pattern, "sys/kernel/core_uses_pid": uses_pid,
                        "self/coredump_filter": dump_filter}.items():
        (folder / "proc" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "proc" / name).write_text(f"{value}\n")
    # Otherwise a sanitized build sets its own core limit to 0.
    sanitizer = f"{os.environ.get('ASAN_OPTIONS', '')}:disable_coredump=0"
    return {"COREWISE_PROC": folder / "proc", "ASAN_OPTIONS": sanitizer}


def core_limit(soft, hard=None):
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1] if hard is None else hard
    return lambda: resource.setrlimit(resource.RLIMIT_CORE, (hard if soft is None else soft, hard))


def run(here, script, *options, **how):
    return corewise("run", *options, "--", "sh", "-c", script, cwd=here,
                    preexec_fn=core_limit(0), **how)


def signatures(here, script, **how):
    """The bucket of each core that is found, sorted."""
    result = run(here, f"{script}\nexit 0", "--format", "jsonl", **how)
    return sorted(json.loads(line)["bucket"]["signature"] for line in result.stdout.splitlines())


STORE, SETTLE = "null dereference | store | app", "abort | settle | app"


@needs_cores
def test_a_crash_is_diagnosed_though_the_core_limit_was_zero(app, here):
    result = corewise("run", "--", app, cwd=here, preexec_fn=core_limit(0), status=139)
    assert "memory.null-dereference" in result.stdout and "store" in result.stdout


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_the_status_and_output_are_the_commands_own(here, script, status):
    result = run(here, f"cat; echo err >&2; {script}", "--fail-on", "any", status=status,
                 input="piped\n", env=machine(here.parent, "core"))
    assert result.stdout == "piped\n"
    assert result.stderr.startswith("err\n") or not kernel_writes_cores()


def test_a_command_that_cannot_start_has_a_shells_status(here):
    assert "no-such-command" in corewise("run", "--", "no-such-command", cwd=here, status=127).stderr
    (here / "plain").write_text("")
    corewise("run", "--", "./plain", cwd=here, status=126)
    corewise("run", status=2)


def test_bad_rules_are_refused_before_the_command_runs(here):
    (here / "bad.rules").write_text("nonsense")
    run(here, "touch ran", "--rules", "bad.rules", status=2)
    assert not (here / "ran").exists()


@needs_cores
def test_the_gate_trips_only_where_the_command_passed(app, here):
    run(here, f"{app}; exit 0")
    run(here, f"{app}; exit 0", "--fail-on", "any", status=1)
    run(here, f"{app}; exit 5", "--fail-on", "any", status=5)
    gate = ("--fail-on", "new", "--db", "crashes.db")
    run(here, f"{app}; exit 0", *gate, "--run", "one", status=1)
    run(here, f"{app}; exit 0", *gate, "--run", "two")


def test_a_run_without_crashes_still_writes_its_report(here):
    run(here, "true", "--format", "junit", "-o", "crashes.xml")
    assert not list(ElementTree.parse(here / "crashes.xml").iter("failure"))
    assert json.loads(run(here, "true", "--format", "json").stdout)["buckets"] == []


@needs_cores
def test_cores_that_replace_each_other_are_all_kept(app, here):
    script = f"{app}; sleep 0.2; {app} abort; sleep 0.2; {app}"
    assert signatures(here, script) == [SETTLE, STORE, STORE]


@needs_cores
def test_children_are_followed_into_other_folders(app, here, tmp_path):
    (here / "old/deep").mkdir(parents=True)
    (tmp_path / "named").mkdir()
    (tmp_path / "far").mkdir()
    script = (f'(cd old/deep; {app}); (mkdir -p new/er; cd new/er; {app}); (cd {tmp_path}/named; {app})\n'
              f'(cd "$FAR"; sleep 0.3; {app} abort)')
    assert signatures(here, script, env={"FAR": tmp_path / "far"}) == [SETTLE] + [STORE] * 3


@needs_cores
def test_a_core_survives_its_tests_clean_up(app, here):
    assert signatures(here, f"mkdir t; (cd t; {app}); sleep 0.3; rm -r t") == [STORE]


@needs_cores
def test_a_child_with_a_cleared_environment_counts(app, here):
    assert signatures(here, f"env -i {app}") == [STORE]


@needs_cores
def test_old_cores_are_not_mistaken_for_new(app, here):
    subprocess.run(["sh", "-c", f"{app}; true"], cwd=here, preexec_fn=core_limit(None), check=True)
    assert signatures(here, "true") == []
    old = next(here.glob("core*")).name
    assert signatures(here, f"touch {old}; mkdir copy; cp {old} copy/") == []


@needs_cores
def test_a_strangers_core_in_the_same_folder_is_not_ours(app, here):
    script = "touch started; while [ ! -e crashed ]; do sleep 0.02; done"
    with subprocess.Popen([COREWISE, "run", "--fail-on", "any", "--", "sh", "-c", script], cwd=here,
                          env=environment()) as running:
        wait_for(here / "started")
        subprocess.run([app], cwd=here, preexec_fn=core_limit(None), check=False)
        (here / "crashed").touch()
        assert running.wait() == 0 and list(here.glob("core*"))


def wait_for(path):
    for _ in range(3000):
        if path.exists():
            return
        time.sleep(0.01)
    pytest.fail(f"{path} never appeared")


def test_signals_are_passed_on(here):
    script = "trap 'exit 42' TERM; touch started; while :; do sleep 0.02; done"
    with subprocess.Popen([COREWISE, "run", "--", "sh", "-c", script], cwd=here,
                          env=environment()) as running:
        wait_for(here / "started")
        running.send_signal(signal.SIGTERM)
        assert running.wait() == 42


def crash_elsewhere(app, tmp_path):
    """A script that crashes, and leaves the core's path in $core, under a name no pattern has."""
    (tmp_path / "kernel").mkdir()
    return f"(cd {tmp_path}/kernel; {app}; mv core* dump); core={tmp_path}/kernel/dump\n"


@needs_cores
@pytest.mark.parametrize(("pattern", "uses_pid", "written"), [
    ("{top}/cores/crash-%e-%p-%u-%g-%s-%t-%h-%i-%I-%P-%c-%d-%E-%f-%%-%z%", 0,
     "{top}/cores/crash-app-12-0-0-11-99-host-12-12-12-0-1-!bin!app-app-%-"),
    ("{top}/cores/%u/%e[1]", 1, "{top}/cores/0/app[1].12"),
    ("dumps/%e.dump", 0, "dumps/app.dump"),
])
def test_every_kind_of_pattern_is_followed(app, here, tmp_path, pattern, uses_pid, written):
    path = here / written.format(top=tmp_path)
    path.parent.mkdir(parents=True)
    script = f"{crash_elsewhere(app, tmp_path)} cp $core '{path}'"
    (tmp_path / "kernel/dumps").mkdir()
    settings = machine(tmp_path, pattern.format(top=tmp_path), uses_pid)
    result = run(here, script, "--format", "jsonl", env=settings)
    assert json.loads(result.stdout)["input"]["path"] == str(path)


COREDUMPCTL = """#!/bin/sh
case "$*" in
*list*) [ -e "$STORE" ] || exit 1
    echo "Fri 2025-01-03 12:00:00 UTC 77 1000 1000 SIGSEGV present /usr/bin/other 1.0M"
    echo "Fri 2025-01-03 12:00:01 UTC 78 1000 1000 SIGSEGV present /srv/app 20.1K" ;;
*"dump 77") cat "$STRANGER" ;;
*"dump 78") cat "$STORE" ;;
esac
"""


@needs_cores
def test_systemds_cores_are_fetched_with_coredumpctl(app, here, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/coredumpctl").write_text(COREDUMPCTL)
    (tmp_path / "bin/coredumpctl").chmod(0o755)
    stranger = crash_source(PROGRAM, run="COREWISE_RUN=other ./app abort", name="run-stranger")
    env = {**machine(tmp_path, SYSTEMD), "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
           "STORE": tmp_path / "kernel/dump", "STRANGER": stranger / "core"}
    result = run(here, crash_elsewhere(app, tmp_path), env=env)
    assert "memory.null-dereference" in result.stdout and "settle" not in result.stdout
    assert "came from systemd" in result.stderr


@needs_cores
def test_apports_cores_are_found(app, here, tmp_path):
    (tmp_path / "apport").mkdir()
    env = {**machine(tmp_path, APPORT), "APPORT_COREDUMP_DIR": tmp_path / "apport"}
    script = f"{crash_elsewhere(app, tmp_path)} cp $core {tmp_path}/apport/core._srv_app.0.b.12.3"
    result = run(here, script, "--format", "jsonl", env=env)
    assert json.loads(result.stdout)["input"]["path"].startswith(f"{tmp_path}/apport/")


def test_run_says_when_no_core_can_be_written(here, tmp_path):
    result = corewise("run", "--", "true", cwd=here, preexec_fn=core_limit(0, 0),
                      env=machine(tmp_path, "core"))
    assert "core limit" in result.stderr and "corewise doctor" in result.stderr


def doctor(here, env, limit=core_limit(None)):
    result = corewise("doctor", "--format", "json", cwd=here, env=env, preexec_fn=limit)
    return {check["name"]: check for check in json.loads(result.stdout)["checks"]}


@needs_cores
def test_doctor_gives_the_command_that_raises_the_limit_and_changes_nothing(here, tmp_path):
    env = machine(tmp_path, "core.%p")
    text = corewise("doctor", cwd=here, env=env, preexec_fn=core_limit(0)).stdout
    assert text.startswith("A crash here leaves no core") and "fix: ulimit -c unlimited" in text
    text = corewise("doctor", cwd=here, env=env, preexec_fn=core_limit(None)).stdout
    assert text.startswith("Cores go to the file core.%p") and "ulimit" not in text
    assert doctor(here, env, core_limit(1 << 20))["core limit"]["status"] == "warning"
    assert not list(here.iterdir())


@pytest.mark.parametrize(("pattern", "check", "status", "says"), [
    ("/no/such/folder/core.%p", "folder", "problem", "/no/such/folder does not exist"),
    ("|/bin/false", "core_pattern", "problem", "discards"),
    ("", "core_pattern", "problem", "discards"),
    ("core", "name", "warning", "replaces"),
    ("taken", "name", "problem", "is a folder"),
])
def test_doctor_finds_what_is_wrong_with_a_pattern(here, tmp_path, pattern, check, status, says):
    (here / "taken").mkdir()
    found = doctor(here, machine(tmp_path, pattern))[check]
    assert found["status"] == status and says in found["finding"] and found["fix"]


@pytest.mark.parametrize(("pattern", "says"), [
    (SYSTEMD, "/var/lib/systemd/coredump"), (APPORT, "/var/crash"), ("|/bin/cat -", "/bin/cat")])
def test_doctor_says_where_a_handler_puts_cores(here, tmp_path, pattern, says):
    assert says in corewise("doctor", cwd=here, env=machine(tmp_path, pattern)).stdout.split("\n")[0]


def test_doctor_checks_the_filter(here, tmp_path):
    found = doctor(here, machine(tmp_path, "core", dump_filter="00000003"))["coredump_filter"]
    assert "build IDs" in found["finding"] and found["fix"].startswith("echo 0x33 >")
    assert doctor(here, machine(tmp_path, "core"))["coredump_filter"]["status"] == "ok"


@pytest.mark.parametrize(("mode", "status"), [(0o555, "problem"), (0o777, "ok")])
def test_doctor_notices_a_folder_that_cannot_be_written(mode, status):
    """Root may write anywhere, so it runs a copy as nobody, in a folder that nobody can reach."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        env = machine(folder, "core")
        copy = shutil.copy(COREWISE, folder)
        for path in folder.rglob("*"):
            path.chmod(0o755)
        folder.chmod(mode)
        checks = report("doctor", cwd=folder, env=env, executable=copy,
                        user=NOBODY if os.geteuid() == 0 else None)["checks"]
    assert [check["status"] for check in checks if check["name"] == "folder"] == [status]
