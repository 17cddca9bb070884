"""Status 0 under --fail-on: every crash that happened was seen, was read, and is not new."""

import bz2
import gzip
import json
import random
import shutil
import sqlite3
import subprocess
from xml.etree import ElementTree

import pytest
from harness import ROOT, corewise, kernel_writes_cores, need, report
from till import bucket, by_culprit, core_of, fill


class Gate:
    def __init__(self, folder):
        self.cores, self.db = folder / "cores", folder / "crashes.db"
        self.cores.mkdir()

    def __call__(self, run, status, *options, on="new"):
        return bucket(self.cores, "--db", self.db, "--run", run, "--fail-on", on, *options,
                      status=status)

    def history(self, *args):
        return report("history", *args, "--db", self.db)

    def mark(self, result, *mark):
        return self.history("mark", result["buckets"][0]["id"], *mark)


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path)


def shard_of(*commands):
    return corewise("bucket", *map(core_of, commands), "--format", "jsonl").stdout


def cut_short(command, take=0):
    if not kernel_writes_cores():
        pytest.skip("gdb writes the notes last, so nothing is left of a cut core")
    return core_of(command, take=take).read_bytes()[:60000]


def without_binary(tmp_path):
    """The option that makes cores read as they do once their program has been rebuilt."""
    (tmp_path / "empty").mkdir(exist_ok=True)
    return "--sysroot", tmp_path / "empty"


UNREADABLE = {
    "core.app.4121": lambda: b"",
    "app.77": lambda: b"",
    "core.5": lambda: bytes(5000) + core_of("buy").read_bytes()[5000:],
    "core.gpg": lambda: random.Random(1).randbytes(9000),
    "cut.bz2": lambda: bz2.compress(core_of("buy").read_bytes())[:300],
    "a.7z": lambda: b"7z\xbc\xaf\x27\x1c" + bytes(200),
    "cut.gz": lambda: gzip.compress(core_of("buy").read_bytes())[:30],
    "twice.gz": lambda: gzip.compress(gzip.compress(core_of("buy").read_bytes())),
    "cut.jsonl": lambda: (shard_of("pay") + shard_of("buy")[:900]).encode(),
    "headless.jsonl": lambda: (shard_of("buy")[900:] + shard_of("pay")).encode(),
    "brace.jsonl": lambda: (shard_of("pay") + "{").encode(),
    "holed.jsonl": lambda: shard_of("pay").encode() + bytes(100) + b"\n",
    "cut.jsonl.gz": lambda: gzip.compress(shard_of("pay").encode())[:-200],
    "newer.jsonl": lambda: shard_of("buy").replace('"schema":1', '"schema":99').encode(),
    "app.crash": lambda: b"ProblemType: Crash\nExecutablePath: /bin/app\n",
    "windows": lambda: b"MDMP" + bytes(200),
}


@pytest.mark.parametrize("name", [*UNREADABLE, "link"])
def test_what_may_be_a_crash_and_cannot_be_read_gives_3_beside_a_known_one(gate, name):
    fill(gate.cores, "pay")
    gate(1, 1)
    file = gate.cores / name
    if name == "link":
        file.symlink_to("swept-away")
    else:
        file.write_bytes(UNREADABLE[name]())
    error, = gate(2, 3)["errors"]
    assert error["path"] == str(file) and name in error["message"]


@pytest.mark.parametrize("dress", [
    lambda text: gzip.compress(text.encode()),
    lambda text: f"Welcome to ci-7\n{text}Connection to ci-7 closed.\n".encode(),
    lambda text: ("Notice {of} the day\n" * 500 + text).encode(),
    lambda text: "".join(f"ci-7\t{line}\n" for line in text.splitlines()).encode(),
    lambda text: json.dumps([*map(json.loads, text.splitlines())]).encode(),
    lambda text: json.dumps([*map(json.loads, text.splitlines())], indent=1,
                            sort_keys=True).encode("utf-16"),
], ids=["gzip", "banner", "long-banner", "tagged", "array", "sorted-array"])
def test_a_shard_is_read_however_it_arrives(gate, dress):
    (gate.cores / "shard").write_bytes(dress(shard_of("buy", "pay")))
    assert by_culprit(gate(1, 1), "count") == {"add": 1, "pay": 1}


def test_a_shard_carries_what_its_machine_could_not_read(gate, tmp_path):
    (fill(tmp_path / "far", "pay") / "core.9").touch()
    corewise("bucket", tmp_path / "far", "--format", "jsonl", "-o", gate.cores / "far.jsonl",
             status=3)
    result = gate(1, 3)
    assert result["crashes"] == 1 and "far/core.9" in result["errors"][0]["message"]


def test_skipped_files_are_named_and_fail_nothing(gate):
    names = [".gitkeep", "DONE", "core.log", "notes.gz", "stderr.txt"]
    for name in names:
        (gate.cores / name).write_bytes(gzip.compress(b"all well\n") if ".gz" in name else b"")
    assert gate(1, 0, on="any")["skipped_files"] == [str(gate.cores / name) for name in names]
    for form in ("text", "markdown", "html", "junit", "jsonl"):
        result = corewise("bucket", gate.cores, "--format", form)
        assert "notes.gz" in result.stdout + result.stderr


def test_warnings_are_summed_up(gate, tmp_path):
    fill(gate.cores, "buy", "pay")
    warnings = bucket(gate.cores, *without_binary(tmp_path))["warnings"]
    assert sum(warning["count"] for warning in warnings if "app" in warning["message"]) >= 2
    for form in ("text", "markdown", "html", "junit"):
        result = corewise("bucket", gate.cores, *without_binary(tmp_path), "--format", form)
        assert "2 crashes: " in result.stdout + result.stderr


def test_a_new_crash_behind_a_known_one_in_one_text_trips_the_gate(gate):
    need("gdb")
    first, second = (subprocess.run(["gdb", "-nx", "-batch", "-ex", "bt", core.with_name("app"),
                                     core], capture_output=True, text=True, check=True).stdout
                     for core in (core_of("buy"), core_of("share")))
    (gate.cores / "night.txt").write_text(first)
    gate(1, 1)
    (gate.cores / "night.txt").write_text(first + second)
    result = gate(2, 1)
    assert by_culprit(result, "status") == {"share": "new", "add": "known"}
    assert sorted(by_culprit(gate.history("list"), "count").values()) == [1, 1]


def test_a_weak_bucket_is_new_every_time_until_it_is_ignored(gate):
    for run, command in enumerate(["buy", "gift"]):
        (gate.cores / "core").write_bytes(cut_short(command))
        result = gate(run, 1)
    assert result["buckets"][0]["first_seen"] == "0"
    assert "ulimit -c" in result["buckets"][0]["cure"]
    gate.mark(result, "open")
    (gate.cores / "core").write_bytes(cut_short("buy", take=1))
    gate(2, 1)
    gate(2, 1, on="unmarked")
    gate.mark(result, "ignored")
    gate(2, 0)


def test_an_old_core_stays_in_its_bucket_and_hides_no_regression(gate, tmp_path):
    fill(gate.cores, "buy")
    first = gate(1, 1)
    gate.mark(first, "fixed")
    for run, options in ((2, ()), (3, without_binary(tmp_path))):
        old, = gate(run, 0, *options, on="any")["buckets"]
        assert (old["id"], old["status"]) == (first["buckets"][0]["id"], "known")
        assert old["cores"][0]["recorded_in"] == "1"
    entry, = gate.history("list")["buckets"]
    assert (entry["status"], entry["count"], entry["last_seen"]) == ("fixed", 1, "1")
    fill(gate.cores, "buy", "buy")
    assert by_culprit(gate(4, 1), "status") == {"add": "regressed"}


def test_a_retry_after_a_rebuild_leaves_a_crash_where_it_was(gate, tmp_path):
    fill(gate.cores, "buy")
    gate.mark(gate(1, 1), "ignored", "--note", "on purpose")
    assert by_culprit(gate(1, 0, *without_binary(tmp_path)), "note") == {"add": "on purpose"}


def test_a_mark_outlives_the_crashes_that_a_retry_moves_away(gate, tmp_path):
    fill(gate.cores, "buy")
    marked = gate.mark(gate(1, 1), "ignored", "--note", "n", "--ticket", "https://bugs.example/1")
    (tmp_path / "r.rules").write_text('format 1\nframes signature.skip { function == "add" }')
    gate(1, 1, "--rules", tmp_path / "r.rules")
    for rules in (["--rules", tmp_path / "r.rules"], []):
        gate.history("rebucket", *rules)
        kept = gate.history("show", marked["id"])
        assert (kept["mark"], kept["note"], kept["ticket"]) == ("ignored", "n", marked["ticket"])
    assert kept["count"] == 1


def test_a_merge_keeps_every_ticket_and_the_old_ids(gate, tmp_path):
    fill(gate.cores, "buy", "pay")
    ids = [entry["id"] for entry in gate(1, 1)["buckets"]]
    for number, old in enumerate(ids):
        gate.history("mark", old, "open", "--ticket", f"T-{number}")
    (tmp_path / "r.rules").write_text(
        'format 1\nrule my.all { title "All" confidence high bucket "x" '
        'when { known signal.name } }')
    gate.history("rebucket", "--rules", tmp_path / "r.rules")
    merged = gate.history("show", ids[0])
    assert (merged["signature"], merged["ticket"], merged["note"]) == ("x", "T-1", "also T-0")


def test_a_released_history_is_moved_to_todays_ids_by_the_next_run(gate):
    script = (ROOT / "tests/formats/history-1.sql").read_text()
    connection = sqlite3.connect(gate.db)
    connection.executescript(script.replace("'4d9d7cb7b04a272d'", "'0123456789abcdef'"))
    connection.close()
    fill(gate.cores, "buy", "pay")
    assert by_culprit(gate(43, 1), "status") == {"add": "known", "pay": "regressed"}
    assert gate.history("show", "01234567")["ticket"] == "https://bugs.example/7"


@pytest.mark.parametrize("variable", ["GITHUB_RUN_ID", "CI_PIPELINE_ID", "BUILD_TAG",
                                      "BUILDKITE_BUILD_ID"])
def test_a_retry_in_ci_is_the_same_run(gate, variable):
    for name, take, status in (("7", 0, 1), ("7", 0, 1), ("7", 1, 1), ("8", 2, 0)):
        result = bucket(core_of("buy", take=take), "--db", gate.db, "--fail-on", "new",
                        env={variable: name}, status=status)
        assert result["run"] == name


def test_also_writes_more_reports_of_one_run(gate, tmp_path):
    fill(gate.cores, "buy")
    gate(1, 1, "--also", f"junit={tmp_path}/a.xml", "--also", f"jsonl={tmp_path}/a.jsonl")
    assert ElementTree.parse(tmp_path / "a.xml").getroot().get("failures") == "1"
    assert json.loads((tmp_path / "a.jsonl").read_text()) == report(gate.cores / "buy.0")
    text = corewise(gate.cores / "buy.0", "--also", f"json={tmp_path}/one.json").stdout
    assert json.loads((tmp_path / "one.json").read_text())["bucket"]["id"] in text


@pytest.mark.parametrize("also", ["junit", "xml=a", "json=", "json=out", "json=./crashes.db",
                                  "json=cores/buy.0", "json=no/where"])
def test_a_bad_also_is_refused_before_anything_is_recorded(gate, tmp_path, also):
    fill(gate.cores, "buy")
    corewise("bucket", "cores", "--db", "crashes.db", "-o", "out", "--also", also, cwd=tmp_path,
             status=2)
    assert [file.name for file in tmp_path.iterdir()] == ["cores"]


def test_junit_fails_the_buckets_that_trip_the_gate(gate, tmp_path):
    for take in (0, 1):
        shutil.copy(core_of("buy", take=take), gate.cores / "core")
        gate(take, 1, "--also", f"junit={tmp_path}/a.xml", on="unmarked")
        assert ElementTree.parse(tmp_path / "a.xml").getroot().get("failures") == "1"


def test_saved_reports_in_the_folder_are_never_written_over(gate):
    shard = gate.cores / "all.jsonl"
    shard.write_text(shard_of("pay"))
    fill(gate.cores, "buy")
    corewise("bucket", gate.cores, "--format", "jsonl", "-o", shard)
    assert bucket(shard)["crashes"] == 2
    before = shard.read_text()
    corewise("bucket", gate.cores, "-o", shard, status=2)
    assert shard.read_text() == before
    shard.write_text(newer := before.replace('"schema":1', '"schema":99', 1))
    corewise("bucket", gate.cores, "--format", "jsonl", "-o", shard, status=2)
    assert shard.read_text() == newer
