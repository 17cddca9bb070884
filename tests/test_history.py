"""The history: statuses across runs, marks, rebucketing, and files that go wrong."""

import contextlib
import gzip
import json
import shutil
import signal
import sqlite3
import subprocess
import time

import pytest
from harness import COREWISE, ROOT, corewise, environment, report
from till import bucket, by_culprit, core_of, fill

SPLIT = 'format 1\nframes signature.skip { function == "add" }'
MERGE = """format 1
rule my.money { title "Money" confidence high bucket "all", "money"
                when { signal.name in [SIGABRT, SIGFPE] } }"""


class Nights:
    def __init__(self, folder):
        self.folder, self.db = folder, folder / "crashes.db"
        self.names = {}

    def run(self, name, *commands, status=0, options=(), **how):
        cores = self.folder / "cores"
        shutil.rmtree(cores, ignore_errors=True)
        first_take = 2 * self.names.setdefault(name, len(self.names))
        return bucket(fill(cores, *commands, first_take=first_take, **how), "--db", self.db, "--run", name,
                      "--fail-on", "new", *options, status=status)

    def history(self, *args, **options):
        return report("history", *args, "--db", self.db, **options)

    def listed(self, key):
        return by_culprit(self.history("list"), key)

    def mark(self, culprit, mark, *options):
        return self.history("mark", self.listed("id")[culprit], mark, *options)

    def rules(self, text):
        (self.folder / "my.rules").write_text(text)
        return "--rules", self.folder / "my.rules"

    def sql(self, script):
        with contextlib.closing(sqlite3.connect(self.db)) as connection:
            connection.executescript(script)


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path)


def test_four_nights(nights):
    first = nights.run("mon", "buy", "buy", "pay", status=1)
    assert by_culprit(first, "status") == {"add": "new", "pay": "new"}

    second = nights.run("tue", "gift", "gift", "pay", "share", moved=True, matrix="clang-O2",
                        status=1)
    assert list(by_culprit(second, "status").items()) == \
        [("share", "new"), ("add", "known"), ("pay", "known")]
    nights.mark("pay", "fixed")

    assert nights.run("wed")["buckets"] == []

    fourth = nights.run("thu", "buy", "pay", status=1)
    assert by_culprit(fourth, "status") == {"pay": "regressed", "add": "known"}
    assert nights.listed("count") == {"add": 5, "pay": 3, "share": 1}
    assert nights.listed("first_seen") == {"add": "mon", "pay": "mon", "share": "tue"}
    assert nights.listed("last_seen") == {"add": "thu", "pay": "thu", "share": "tue"}
    assert [tuple(run.values()) for run in nights.history("list")["runs"]] == \
        [("mon", 3), ("tue", 4), ("wed", 0), ("thu", 2)]

    assert by_culprit(nights.run("fri", "pay"), "status") == {"pay": "known"}


def test_a_retry_counts_each_core_once_and_still_fails(nights):
    nights.run("1", "buy", "buy", status=1)
    again = nights.run("1", "buy", "buy", "gift", status=1)
    assert by_culprit(again, "status") == {"add": "new"}
    shutil.copy(core_of("gift"), nights.folder / "renamed")
    bucket(nights.folder / "renamed", "--db", nights.db, "--run", "1")
    assert nights.listed("count") == {"add": 3}

    nights.mark("add", "fixed")
    for commands in (["buy"], ["buy"], ["gift"]):
        assert by_culprit(nights.run("2", *commands, status=1), "status") == {"add": "regressed"}


def test_reading_old_cores_again_does_not_undo_a_fix(nights):
    nights.run("1", "pay", status=1)
    nights.run("2", "pay")
    nights.mark("pay", "fixed")
    nights.run("2", "pay")
    assert nights.listed("status") == {"pay": "fixed"}


def test_a_retry_with_other_rules_moves_its_crashes(nights):
    nights.run("1", "buy", "gift", status=1)
    nights.run("1", "buy", "gift", options=nights.rules(SPLIT), status=1)
    assert nights.listed("count") == {"buy": 1, "gift": 1}


def test_runs_without_a_name_are_separate_runs(nights):
    for take, status in enumerate((1, 0, 0)):
        bucket(core_of("pay", take=take), "--db", nights.db, "--fail-on", "new", status=status)
    names = [run["name"] for run in nights.history("list")["runs"]]
    assert len(set(names)) == 3 and time.strptime(names[0], "%Y-%m-%dT%H:%M:%SZ")


def test_an_ignored_bucket_trips_no_gate(nights):
    nights.run("1", "pay", status=1)
    nights.mark("pay", "ignored")
    assert by_culprit(nights.run("1", "pay"), "status") == {"pay": "ignored"}
    bucket(core_of("pay", take=1), "--db", nights.db, "--fail-on", "any")
    nights.mark("pay", "open")
    bucket(core_of("pay", take=2), "--db", nights.db, "--fail-on", "any", status=1)


def test_a_mark_keeps_its_note_and_ticket_as_text(nights):
    run, note = "x'); DROP TABLE runs; --", "it's \x1b[31m \"%s\" ?1"
    nights.run(run, "pay", "buy", "gift", status=1)
    nights.mark("add", "ignored", "--note", note, "--ticket", "https://bugs.example/7")
    nights.mark("add", "open")
    shown = nights.history("show", nights.listed("id")["add"][:6].upper())
    assert (shown["note"], shown["ticket"]) == (note, "https://bugs.example/7")
    assert shown["runs"] == [{"name": run, "count": 2}]
    assert shown["sites"] == [{"site": "app.c:12", "count": 2}]
    assert by_culprit(nights.run("2", "buy"), "note") == {"add": note}

    for args in (["list"], ["show", shown["id"]]):
        text = corewise("history", *args, "--db", nights.db).stdout
        assert "https://bugs.example/7" in text and "\x1b" not in text
    assert "note" not in nights.mark("add", "open", "--note", "")


def test_wrong_usage_changes_nothing(nights):
    corewise("history", "list", "--db", nights.db, status=3)
    assert not nights.db.exists()
    nights.run("1", "pay", status=1)
    before = nights.db.read_bytes()
    for args in (["show", "%"], ["show", ""], ["mark", "zz", "fixed"], ["show"], ["forget"],
                 ["mark", nights.listed("id")["pay"], "closed"]):
        corewise("history", *args, "--db", nights.db, status=2)
    assert nights.db.read_bytes() == before
    nights.sql("INSERT INTO buckets (id, signature, quality, title) "
               "VALUES ('zz1', '', '', ''), ('zz2', '', '', '')")
    assert "zz1, zz2" in corewise("history", "show", "zz", "--db", nights.db, status=2).stderr


def test_rebucket_previews_a_split_then_carries_the_mark_to_both_parts(nights):
    nights.run("1", "buy", "buy", "pay", status=1)
    nights.run("2", "gift")
    nights.mark("add", "ignored", "--note", "flaky")
    shutil.rmtree(nights.folder / "cores")
    assert nights.history("rebucket")["moves"] == []

    before = nights.db.read_bytes()
    preview = nights.history("rebucket", "--dry-run", *nights.rules(SPLIT))
    assert [(move["count"], move["split"], move["merge"]) for move in preview["moves"]] == \
        [(2, True, False), (1, True, False)]
    text = corewise("history", "rebucket", "--dry-run", "--db", nights.db, *nights.rules(SPLIT))
    assert "3 of 4 crashes would move" in text.stdout and "split" in text.stdout
    assert nights.db.read_bytes() == before

    assert nights.history("rebucket", *nights.rules(SPLIT)) == {**preview, "applied": True}
    assert nights.listed("first_seen") == {"buy": "1", "gift": "2", "pay": "1"}
    third = nights.run("3", "buy", "gift", options=nights.rules(SPLIT))
    assert by_culprit(third, "status") == {"buy": "ignored", "gift": "ignored"}
    assert by_culprit(third, "note") == {"buy": "flaky", "gift": "flaky"}


@pytest.mark.parametrize("seen_since, mark", [(False, "fixed"), (True, "open")])
def test_a_merged_bucket_is_fixed_unless_a_part_was_seen_since(nights, seen_since, mark):
    nights.run("1", "pay", "share", status=1)
    nights.mark("share", "ignored", "--note", "old")
    nights.mark("pay", "fixed", "--note", "new")
    nights.run("2", *["share"] * seen_since)
    moves = nights.history("rebucket", *nights.rules(MERGE))["moves"]
    assert [move["merge"] for move in moves] == [True, True]
    assert nights.listed("mark") == {"money": mark}
    assert nights.listed("note") == {"money": "new; old"}
    assert nights.listed("count") == {"money": 2 + seen_since}


def test_only_the_arguments_that_a_rule_reads_are_stored(nights):
    rules = nights.rules("""format 1
        rule my.cart { title "Cart" confidence high bucket "no", "cart"
                       when { stack { arg.cart == 0 } } }""")
    core = core_of("buy SECRET-COUPON")
    assert "SECRET-COUPON" in corewise("bucket", core, "--db", nights.db, "--show-data", "--full",
                                       "--format", "jsonl", *rules).stdout
    with contextlib.closing(sqlite3.connect(nights.db)) as connection:
        (record,), = connection.execute("SELECT record FROM crashes")
    stored = nights.db.read_bytes() + gzip.decompress(record)
    assert b"SECRET" not in stored and b'"coupon"' not in stored and b'"cart"' in stored
    assert nights.history("rebucket", *rules)["moves"] == []


def start(*args):
    return subprocess.Popen([COREWISE, "bucket", *map(str, args)], stdout=subprocess.DEVNULL,
                            env=environment())


def test_jobs_may_create_and_write_one_history_at_once(nights):
    cores = [core_of(command, take=take) for command in ("buy", "pay") for take in (0, 1)] * 2
    jobs = [start(core, "--db", nights.db, "--run", "1", "--fail-on", "new") for core in cores]
    assert [job.wait() for job in jobs] == [1] * len(jobs)
    assert nights.listed("count") == {"add": 2, "pay": 2}


def test_a_job_killed_while_writing_loses_nothing(nights):
    nights.run("1", "pay", status=1)
    saved = report(core_of("buy"))
    many = nights.folder / "many.jsonl"
    many.write_text("".join(json.dumps({**saved, "input": {**saved["input"], "path": str(n)}}) + "\n"
                            for n in range(3000)))
    size = nights.db.stat().st_size
    job = start(many, "--db", nights.db, "--run", "2")
    while job.poll() is None and nights.db.stat().st_size == size:
        time.sleep(0.001)
    job.send_signal(signal.SIGKILL)
    job.wait()
    assert nights.listed("count") in ({"pay": 1}, {"pay": 1, "add": 3000})
    assert by_culprit(nights.run("3", "pay"), "status") == {"pay": "known"}


def test_a_locked_history_is_an_error(nights):
    nights.run("1", "pay", status=1)
    with contextlib.closing(sqlite3.connect(nights.db)) as other:
        other.execute("BEGIN EXCLUSIVE")
        result = corewise("bucket", core_of("buy"), "--db", nights.db, "--timeout", 0.2, status=2)
    assert "locked" in result.stderr
    assert nights.listed("count") == {"pay": 1}


def make_foreign(nights):
    nights.db.unlink()
    nights.sql("CREATE TABLE runs (x); PRAGMA user_version = 1")


def overwrite_pages(nights):
    whole = nights.db.read_bytes()
    nights.db.write_bytes(whole[:8192] + b"\xa5" * (len(whole) - 8192))


@pytest.mark.parametrize("spoil, says", [
    (lambda nights: nights.db.write_text("notes\n"), "not a corewise history"),
    (make_foreign, "not a corewise history"),
    (lambda nights: nights.sql("PRAGMA user_version = 3"), "newer version"),
    (lambda nights: nights.db.write_bytes(nights.db.read_bytes()[:6000]), "corrupt"),
    (overwrite_pages, "corrupt"),
], ids=["text", "foreign", "newer", "cut", "overwritten"])
def test_a_bad_file_is_refused_and_left_untouched(nights, spoil, says):
    nights.run("1", "pay", status=1)
    spoil(nights)
    before = nights.db.read_bytes()
    for args in (["bucket", core_of("buy")], ["history", "list"], ["history", "rebucket"],
                 ["history", "mark", "a", "fixed"]):
        assert says in corewise(*args, "--db", nights.db, status=2).stderr
    assert nights.db.read_bytes() == before
    assert sorted(file.name for file in nights.folder.iterdir()) == ["cores", "crashes.db"]


def test_a_history_of_schema_1_still_works(nights):
    nights.sql((ROOT / "tests/formats/history-1.sql").read_text())
    assert nights.listed("status") == {"add": "known", "pay": "fixed"}
    assert nights.history("rebucket", "--dry-run")["moved"] == 0
    assert "pay" in corewise("history", "show", nights.listed("id")["pay"], "--db", nights.db).stdout
    assert by_culprit(nights.run("next", "buy", "pay", status=1), "status") == \
        {"add": "known", "pay": "regressed"}
