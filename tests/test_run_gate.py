"""Under --fail-on, `corewise run` gives 0 only if it could see every crash. It loses no file."""

import json
import os
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
from harness import corewise, report
from test_run import (APPORT, SETTLE, STORE, SYSTEMD, core_limit, crash_elsewhere,  # noqa: F401
                      fixture_app, fixture_here, machine, needs_cores, run, signatures)

GATE = ("--fail-on", "any")
SOCKETS = ["@/run/systemd/coredump", "@@/run/systemd/coredumpd/kernel"]
PAUSE, RESUME = "kill -STOP $PPID; sleep 0.05", "kill -CONT $PPID"


def with_coredumpctl(tmp_path, pattern, script):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/coredumpctl").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "bin/coredumpctl").chmod(0o755)
    return {**machine(tmp_path, pattern), "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}


def outcome(here, script, **how):
    """How many crashes were read, and the messages of those that were not."""
    result = run(here, f"{script}\nexit 0", *GATE, "--format", "json", status=None, **how)
    batch = json.loads(result.stdout)
    errors = [error["message"] for error in batch["errors"]]
    assert result.returncode == (3 if errors else 1 if batch["buckets"] else 0), result.stderr
    return sum(entry["count"] for entry in batch["buckets"]), errors


@needs_cores
def test_a_quiet_night_passes_with_a_clean_report(here):
    run(here, "true", *GATE, "--format", "junit", "-o", "crashes.xml")
    assert not list(ElementTree.parse(here / "crashes.xml").iter("error"))
    run(here, "true", "--db", "h.db", "--fail-on", "new")
    assert outcome(here, "true") == (0, [])


@pytest.mark.parametrize("option", [("--db", "no/h.db"), ("-o", "no/out"), ("-o", "."),
                                    ("--also", "json=no/out")])
def test_a_bad_destination_is_refused_before_the_command_runs(here, option):
    run(here, "touch ran", *option, status=2)
    assert not (here / "ran").exists()


@pytest.mark.parametrize(("pattern", "says"), [
    (SYSTEMD, "coredumpctl"), (SOCKETS[1], "coredumpctl"), ("|/bin/cat -", "/bin/cat"),
    ("@/no/such/socket", "/no/such/socket"), ("|/bin/false", "discards"),
    ("/no/such/folder/core", "does not exist"), ("taken", "is a folder")])
@pytest.mark.parametrize("container", [{}, {"container": "docker"}])
def test_a_gate_that_cannot_see_cores_fails(here, tmp_path, pattern, says, container):
    (here / "taken").mkdir()
    env = {**machine(tmp_path, pattern), "PATH": here, **container}
    gated = corewise("run", *GATE, "--format", "json", "--", "/bin/true", cwd=here, env=env,
                     status=3)
    [error] = json.loads(gated.stdout)["errors"]
    assert says in error["message"]
    said = corewise("run", "--", "/bin/true", cwd=here, env=env).stderr
    assert says in said and "left no cores" not in said


@pytest.mark.parametrize("pattern", ["core", APPORT])
def test_a_hard_core_limit_of_zero_fails_a_gate(here, tmp_path, pattern):
    """Root may raise a hard limit, unless it lacks the capability."""
    limit = corewise("run", "--", "sh", "-c", "ulimit -Hc", cwd=here, preexec_fn=core_limit(0, 0))
    if limit.stdout != "0\n":
        pytest.skip("this user can raise the hard limit")
    assert "core limit" in corewise("run", *GATE, "--", "true", cwd=here, status=3,
                                    preexec_fn=core_limit(0, 0),
                                    env=machine(tmp_path, pattern)).stderr


def test_a_coredumpctl_without_a_journal_fails_a_gate(here, tmp_path):
    env = with_coredumpctl(tmp_path, SYSTEMD, "echo 'No journal files were found.' >&2; exit 1")
    assert "coredumpctl" in outcome(here, "true", env=env)[1][0]


@needs_cores
@pytest.mark.parametrize("pattern", SOCKETS)
def test_systemds_socket_means_coredumpctl(app, here, tmp_path, pattern):
    env = with_coredumpctl(tmp_path, pattern, f"""cd {tmp_path}/kernel; [ -e dump ] || exit 1
        case "$*" in *list*) echo "Fri 2025-01-03 12:00:01 UTC 78 0 0 SIGSEGV present /app 20K" ;;
        *) cat dump ;; esac""")
    script = crash_elsewhere(app, tmp_path)
    assert outcome(here, "true", env=env) == (0, [])
    assert outcome(here, script, env=env)[0] == 1


def test_a_crash_of_which_systemd_kept_no_core_is_a_loss(here, tmp_path):
    env = with_coredumpctl(tmp_path, SYSTEMD, """case "$*" in *list*)
        echo "Fri 2025-01-03 12:00:01 UTC $(cat pid) 0 0 SIGSEGV none /app -" ;; *) exit 1 ;;
        esac""")
    assert "coredumpctl gives no core" in outcome(here, "echo $$ > pid", env=env)[1][0]
    assert outcome(here, f"echo {os.getpid()} > pid", env=env) == (0, [])


@needs_cores
@pytest.mark.parametrize("between", ["", "rm core*;", "mv core* $$.$n;"])
def test_each_core_that_comes_while_run_is_not_scheduled_is_read_or_reported(app, here, between):
    script = f"{PAUSE}; for n in 1 2 3; do {app}; {between} done; {RESUME}"
    read, errors = outcome(here, script)
    assert read + len(errors) == 3 and all("lost" in error for error in errors)
    assert read == 3 or "mv" not in between


@needs_cores
def test_an_orphan_that_dies_without_a_core_is_a_loss(app, here):
    script = f"""(ulimit -c 0; sh -c 'sleep 0.1; exec {app}' & echo $! > pid)
        while kill -0 $(cat pid) 2> /dev/null; do sleep 0.02; done"""
    read, [error] = outcome(here, script)
    assert read == 0 and "died of SIGSEGV" in error


@needs_cores
def test_a_dump_whose_core_is_not_found_is_a_loss(app, here, tmp_path):
    (tmp_path / "cores").mkdir()
    result = corewise("run", *GATE, "--format", "json", "--", app, cwd=here, status=139,
                      env=machine(tmp_path, f"{tmp_path}/cores/dump.%p"))
    assert "its core was not found" in json.loads(result.stdout)["errors"][0]["message"]


@needs_cores
def test_a_wrapper_that_passes_the_signal_on_is_no_second_crash(app, here):
    result = corewise("run", *GATE, "--format", "json", "--", "timeout", "100", app, cwd=here,
                      status=139)
    assert json.loads(result.stdout)["errors"] == []


def test_work_in_a_folder_that_can_take_no_core_fails_a_gate(here, tmp_path):
    (here / "src/core").mkdir(parents=True)
    read, [error] = outcome(here, "(cd src; sleep 0.5)", env=machine(tmp_path, "core"))
    assert read == 0 and error.startswith(f"{here}/src: ")


@needs_cores
def test_files_that_only_look_like_cores_are_no_losses(here):
    script = f"""touch core; sleep 0.1; rm core; echo text > core; sleep 0.1; {PAUSE}
        mkdir d; echo more > d/x; mv d/x core; mv core other; {RESUME}"""
    assert outcome(here, script) == (0, [])


@pytest.fixture(name="plain_name")
def fixture_plain_name(app, tmp_path):
    subprocess.run([app], cwd=tmp_path, preexec_fn=core_limit(None), check=False)
    if not (tmp_path / "core").exists():
        pytest.skip("the kernel's cores are not named just `core`")


@pytest.mark.usefixtures("plain_name")
@pytest.mark.parametrize("folder", [".", "sub/deep", "../../far"])
def test_a_file_named_core_keeps_its_name_and_mode(app, here, folder):
    (here / folder).mkdir(parents=True, exist_ok=True)
    file = here / folder / "core"
    file.write_text("#!/bin/sh\n")
    file.chmod(0o751)
    script = f'(cd "$THERE"; sleep 0.3; {app}; sleep 0.2; {app} abort)'
    assert signatures(here, script, env={"THERE": folder}) == [SETTLE, STORE]
    assert file.read_text() == "#!/bin/sh\n" and file.stat().st_mode & 0o777 == 0o751


@pytest.mark.usefixtures("plain_name")
def test_a_link_named_core_survives(app, here):
    (here / "core").symlink_to("elsewhere")
    assert signatures(here, f"{app}") == [STORE]
    assert os.readlink(here / "core") == "elsewhere"


@pytest.mark.usefixtures("plain_name")
@pytest.mark.parametrize("age", [0, 86400])
def test_an_earlier_core_is_kept_beside_the_new_one(app, here, tmp_path, age):
    earlier = (tmp_path / "core").rename(here / "core")
    os.utime(earlier, (earlier.stat().st_mtime - age,) * 2)
    content, pid = earlier.read_bytes(), report(earlier)["threads"][0]["tid"]
    assert signatures(here, f"{app} abort") == [SETTLE]
    assert (here / f"core.{pid}").read_bytes() == content
    assert report(here / "core")["bucket"]["signature"] == SETTLE


@pytest.mark.usefixtures("plain_name")
def test_a_file_that_the_command_removes_or_renames_stays_away(app, here):
    (here / "core").write_text("mine")
    assert signatures(here, f"mv core notes; sleep 0.1; {app}") == [STORE]
    assert sorted(file.name for file in here.iterdir()) == ["core", "notes"]
    assert signatures(here, "rm core") == [] and not list(here.glob("core*"))


@pytest.mark.usefixtures("plain_name")
@pytest.mark.parametrize("option", [("-o", "core"), ("--also", "text=core")])
def test_a_report_named_core_does_not_replace_the_core(app, here, option):
    run(here, f"{app}; exit 0", *option)
    assert "store" in (here / "core").read_text()
    assert [report(core)["bucket"]["signature"] for core in here.glob("core.*")] == [STORE]


@needs_cores
def test_a_crash_with_no_sign_of_its_origin_counts_in_the_commands_folder(app, here):
    script = f"{PAUSE}; env -i setsid sh -c '{app}; true'; {RESUME}"
    assert outcome(here, script) == (1, [])
