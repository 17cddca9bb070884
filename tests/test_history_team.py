"""What a nightly build's owner works from: programs, changes, decisions, page and upgrade."""

import gzip
import json
import sqlite3

import pytest
from harness import ROOT, corewise, crash_program, crash_source, report
from test_history import Nights
from till import bucket, by_culprit, core_of


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path)


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html", "junit"])
def test_a_bucket_lists_its_programs_and_only_show_data_its_commands(form):
    plain, shown = (
        corewise("bucket", core_of("buy"), "--format", form, *more).stdout
        for more in ([], ["--show-data"])
    )
    assert "programs" in plain.lower() and "./app buy" not in plain and "./app buy" in shown


def test_a_new_caller_a_new_site_and_a_jump_are_called_out(nights):
    nights.run("mon", "buy", status=1)
    assert not {"new_sites", "new_callers", "trend"} & nights.run("tue", "buy")["buckets"][0].keys()
    assert nights.run("wed", "gift")["buckets"][0]["new_callers"] == ["gift"]
    assert nights.run("thu", "buy", moved=True)["buckets"][0]["new_sites"] == ["app.c:15"]
    assert nights.run("fri", *["buy"] * 7)["buckets"][0]["trend"] == "rising"


def test_a_bucket_that_has_gone_quiet_is_listed(nights):
    for night in range(3):
        nights.run(f"both-{night}", "buy", "pay", status=int(night == 0))
    quiet = [
        [entry["signature"] for entry in nights.run(f"one-{night}", "buy")["quiet"]]
        for night in range(3)
    ]
    assert quiet == [[], [], ["assertion | pay | app | cents > 0"]]
    assert "probably fixed" in corewise("history", "list", "--db", nights.db).stdout


def test_a_merge_outlasts_later_runs_and_rebucket(nights):
    nights.run("mon", "buy", "pay", "share", status=1)
    ids = nights.listed("id")
    nights.mark("pay", "open", "--ticket", "https://example.org/7")
    nights.history("merge", ids["add"], ids["pay"])
    assert by_culprit(nights.run("tue", "pay", "pay"), "id") == {"add": ids["add"]}
    assert nights.history("rebucket")["moved"] == 0
    assert nights.listed("count") == {"add": 4, "share": 1}
    shown = nights.history("show", ids["pay"])
    assert (shown["id"], shown["ticket"], shown["former_ids"]) == (
        ids["add"],
        "https://example.org/7",
        [ids["pay"]],
    )
    assert (
        "one bucket already"
        in corewise("history", "merge", ids["pay"], ids["add"], "--db", nights.db, status=2).stderr
    )


@pytest.mark.parametrize(
    "by, other, ends",
    [
        ("caller", {}, ["from buy", "from gift"]),
        ("site", {"moved": True}, ["at app.c:12", "at app.c:15"]),
    ],
)
def test_a_split_outlasts_later_runs_and_rebucket(nights, by, other, ends):
    nights.run("mon", "buy", status=1)
    nights.history("split", nights.listed("id")["add"], "--by", by)
    assert by_culprit(nights.run("tue", "buy"), "status") == {"add": "known"}
    assert by_culprit(nights.run("wed", "gift", status=1, **other), "status") == {"add": "new"}
    assert nights.history("rebucket")["moved"] == 0
    assert sorted(
        (entry["signature"].split(" | ")[-1], entry["count"])
        for entry in nights.history("list")["buckets"]
    ) == list(zip(ends, (2, 1)))


def test_the_page_holds_each_bucket_with_its_stack_and_keeps_notes_as_text(nights):
    nights.run("<i>mon", "buy", "pay", status=1)
    nights.mark("pay", "fixed", "--note", "<script>alert(1)", "--ticket", "javascript:alert(1)")
    page = corewise("history", "list", "--db", nights.db, "--format", "html").stdout
    assert page.count("<details id=") == 2 and "app.c:12" in page and "1 fixed" in page
    assert "<script>alert" not in page and "<i>" not in page and 'href="javascript' not in page


STRIPPED = """
%s
int *volatile none;
__attribute__((noinline)) void first(void) { *none = 1; }
__attribute__((noinline)) void second(void) { *none = 2; }
int main(int argc, char **argv) { if (argc > 1) second(); else first(); return 0; }
"""
EDIT = "int spare[99] = {1}; int added(int n) { return spare[n] * n + 3; }"


def stripped(run="./app", edit=""):
    return crash_source(STRIPPED % edit, "-s", run, matrix="gcc-O2") / "core"


def test_a_stripped_function_keeps_its_id_through_a_rebuild_and_its_twin_has_another():
    ids = [
        [report(stripped(run, edit))["bucket"]["id"] for run in ("./app", "./app second")]
        for edit in ("", EDIT)
    ]
    assert ids[0] == ids[1] and len(set(ids[0])) == 2


def test_an_old_bug_whose_stored_report_lacks_the_new_facts_is_not_new(nights):
    """The release stored no shapes. Its sample history gets such a crash instead of `add`'s."""
    nights.sql((ROOT / "tests/formats/history-1.sql").read_text())
    old_id = nights.listed("id")["add"]
    nights.mark("add", "open", "--note", "see the wiki")
    saved = report(stripped("TAKE=1 ./app"))
    saved["tool"]["bucket_algorithm"] = 1
    for frame in saved["threads"][0]["frames"]:
        frame.pop("shape", None)
    with sqlite3.connect(nights.db) as connection:
        count = connection.execute(
            "UPDATE crashes SET record = ? WHERE bucket = ?",
            (gzip.compress(json.dumps(saved).encode()), old_id),
        ).rowcount
    found = {
        entry["status"]: entry
        for entry in bucket(stripped(), stripped("./app second"), "--db", nights.db)["buckets"]
    }
    assert found.keys() == {"known", "new"}
    assert (found["known"]["renamed_from"], found["known"]["note"]) == (old_id, "see the wiki")
    assert nights.history("rebucket")["moved"] == 0
    assert nights.history("show", old_id)["count"] == count + 1


OVERREAD = """#include <stdlib.h>
int main(int argc, char **argv) {
    int **row = calloc(3, sizeof *row), *after = malloc(100);
    return *row[3] + *after;
}"""


def test_an_old_null_pointer_that_the_heap_now_explains_is_not_new(nights):
    """The release did not walk the heap."""
    nights.sql((ROOT / "tests/formats/history-1.sql").read_text())
    old_id = nights.listed("id")["add"]
    saved = report(crash_source(OVERREAD, run="TAKE=1 ./app") / "core")
    saved["tool"]["bucket_algorithm"] = 1
    saved["facts"] = {
        name: value for name, value in saved["facts"].items() if not name.startswith("heap.")
    }
    with sqlite3.connect(nights.db) as connection:
        connection.execute(
            "UPDATE crashes SET record = ? WHERE bucket = ?",
            (gzip.compress(json.dumps(saved).encode()), old_id),
        )
    [entry] = bucket(crash_source(OVERREAD) / "core", "--db", nights.db)["buckets"]
    assert (entry["rule"], entry["status"]) == ("heap.overflow", "known")


CHECKS = """
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
int prices[4] = {3};
static inline int price_of(int item) { assert(prices[item] > 0); return prices[item]; }
__attribute__((noinline)) void total(int first) {
    for (int i = 0; i < 3; i++) printf("%d", price_of(first + i));
}
__attribute__((noinline)) void give_up(const char *why) { fputs(why, stderr); abort(); }
int main(int argc, char **argv) {
    if (argc > 1) give_up("Assertion failed: the till has no drawer");
    total(argc - 1);
}
"""


@pytest.mark.parametrize("run", ["./app", "./app own"])
def test_an_old_assertion_that_is_now_read_better_is_not_new(nights, run):
    """The release put back no inlined frame, and read no message of a program's own."""
    nights.sql((ROOT / "tests/formats/history-1.sql").read_text())
    old_id = nights.listed("id")["add"]
    old, new = (
        crash_program({"app.c": CHECKS}, "clang -O2 -o app app.c", command) / "core"
        for command in (f"TAKE=1 {run}", run)
    )
    saved = report(old)
    saved["tool"]["bucket_algorithm"] = 1
    thread = saved["threads"][0]
    thread["frames"] = [frame for frame in thread["frames"] if frame.get("function") != "price_of"]
    if "abort.source" in saved["facts"]:
        saved["facts"] = {k: v for k, v in saved["facts"].items() if not k.startswith("abort.")}
    with sqlite3.connect(nights.db) as connection:
        connection.execute(
            "UPDATE crashes SET record = ? WHERE bucket = ?",
            (gzip.compress(json.dumps(saved).encode()), old_id),
        )
    [entry] = bucket(new, "--db", nights.db)["buckets"]
    assert entry["status"] == "known" and "renamed_from" in entry


ACCESSORS = """
struct queue { queue *link; queue *next() { return link; } } *volatile none;
void drain() { none->next(); }
void cancel() { none->next(); }
int main(int argc, char **) { if (argc > 1) cancel(); else drain(); }
"""


def test_an_accessor_is_keyed_with_its_caller():
    assert [
        report(crash_source(ACCESSORS, run=run, cxx=True) / "core")["bucket"]["signature"]
        for run in ("./app", "./app 1")
    ] == [f"null dereference | queue::next | {caller} | app" for caller in ("drain", "cancel")]
