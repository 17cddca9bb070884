"""Each format says what it should, keeps text as text, and holds no secrets."""

import codecs
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from harness import ROOT, corewise, crash_source, crashed_thread, need, report

DEMO = ROOT / "corpus/demo/core.zst"
CRASH_FORMATS = ["text", "json", "markdown", "html"]
BATCH_FORMATS = [*CRASH_FORMATS, "jsonl", "junit"]

CROWD = r"""
#include <pthread.h>
#include <unistd.h>
static pthread_barrier_t ready;
static void *worker(void *unused) { pthread_barrier_wait(&ready); pause(); return unused; }
static int descend(int n) { return n ? descend(n - 1) + 1 : *(volatile int *)0; }
int main(void) {
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&ready, 0, 13);
    for (int i = 0; i < 12; i++) pthread_create(&thread, &small, worker, 0);
    pthread_barrier_wait(&ready);
    usleep(500000);
    return descend(2000);
}
"""


def test_equal_threads_and_repeated_frames_fold_onto_one_screen():
    text = corewise(crash_source(CROWD) / "core").stdout
    assert "12 other threads wait in pause, from worker (app.c:5)" in text
    assert "2,000 more frames of descend" in text and re.search(r"2001  main", text)
    assert len(text.splitlines()) <= 30


THREADS = r"""
#include <mutex>
#include <thread>
#include <unistd.h>
#include <vector>
std::mutex gate;
void queue() { std::lock_guard<std::mutex> held(gate); }
void job() { std::vector<int>().at(3); }
int main() {
    gate.lock();
    std::thread waiter(queue);
    usleep(500000);
    std::thread(job).join();
}
"""


def test_the_libraries_frames_around_the_programs_are_folded_unless_full():
    core = crash_source(THREADS, cxx=True) / "core"
    text = corewise(core).stdout
    stack = re.search(r"(?s)\(crashed\)\n(.*?)\nThread", text)[1]
    assert re.search(r"(?s)frames in libraries: .*abort.*__cxa_throw.*::at .*> ?\d+  job .*"
                     r"frames in the standard library$", stack)
    assert len(stack.splitlines()) <= 7
    assert "waits in pthread_mutex_lock, from queue (app.cpp:7)" in text
    full = corewise(core, "--full").stdout
    assert "std::__invoke" in full and "frames in" not in full


def test_a_program_built_under_usr_is_not_taken_for_a_system_header():
    core = crash_source(THREADS, "-fdebug-prefix-map=$PWD=/usr/src/app", cxx=True) / "core"
    assert ", from queue (app.cpp:7)" in corewise(core).stdout


def test_evidence_reads_as_sentences():
    assert "no handler took the exception" in corewise(crash_source(THREADS, cxx=True) / "core").stdout
    endless = crash_source("int walk(int n) { return walk(n + 1) + 1; }\nint main(void) { return walk(0); }",
                           stack_kib=256)
    assert "the recurring function is walk" in corewise(endless / "core").stdout


def test_deep_stack_keeps_both_ends_in_json():
    thread = crashed_thread(report(crash_source(CROWD) / "core"))
    functions = [frame.get("function") for frame in thread["frames"]]
    assert thread["elided"]["at"] >= 256 and len(functions) - thread["elided"]["at"] >= 64
    assert functions.count("descend") + thread["elided"]["count"] == 2001


def test_without_a_rule_the_report_still_gives_what_is_known():
    text = corewise(DEMO, "--disable", "memory.null-dereference", "--disable", "memory.wild-pointer").stdout
    for part in ("No rule matched", "SIGSEGV", "0x48", "culprit is credit", "transfer"):
        assert part in text


def test_report_survives_json_unchanged():
    saved = corewise(crash_source(CROWD) / "core", "--full", "--format", "json").stdout
    assert corewise("-", "--format", "json", input=saved).stdout == saved
    for encoded in (codecs.BOM_UTF8 + saved.encode(), saved.replace("\n", "\r\n").encode("utf-16")):
        assert corewise("-", "--format", "json", input=encoded).stdout == saved


def test_report_of_schema_1_still_opens_whole():
    path = ROOT / "tests/formats/report-1.json"
    saved, now = json.loads(path.read_text()), report(path)
    for key in ("input", "process", "facts", "threads", "modules", "warnings"):
        assert now[key] == saved[key]
    assert now["diagnoses"][0]["rule"] == "memory.null-dereference"


def test_one_damaged_line_does_not_cost_the_others(tmp_path):
    first, last = (json.dumps(saved_crash(name)) for name in ("first", "last"))
    (tmp_path / "all.jsonl").write_text(f"{first}\n{first[:len(first) // 2]}\n{last}\n")
    batch = report("bucket", tmp_path / "all.jsonl", status=3)
    assert len(batch["buckets"]) == 2 and "all.jsonl:2" in batch["errors"][0]["message"]


def saved_crash(function, path=None):
    return {"schema": 1, "input": {"path": path or f"{function}.core", "kind": "core"},
            "facts": {"signal.name": "SIGSEGV", "fault.address": "0x8", "process.name": function},
            "threads": [{"crashed": True, "stop": "outermost", "frames": [
                {"function": function, "module": "app", "path": f"{function}.c", "line": 3, "args": {function: "1"}},
                {"function": "main", "module": "app"}]}],
            "warnings": [{"code": "module-missing", "message": function}]}


HOSTILE = "<script>alert(1)<\u2215script><img src=x onerror=y>\x1b[2J\u202e\"']]>```|[a](javascript:b)\n# x"


@pytest.fixture
def hostile(tmp_path):
    path = tmp_path / os.fsdecode(b"<b>\x1b\xff.json")
    path.write_text(json.dumps(saved_crash(HOSTILE, HOSTILE)))
    (tmp_path / os.fsdecode(b"<b>\x1b\xfe.json")).write_text('{"schema": 1, "threads": [')
    return path


@pytest.mark.parametrize("form", BATCH_FORMATS)
def test_text_stays_text(form, hostile):
    outputs = [corewise("bucket", hostile.parent, "--format", form, status=3).stdout]
    outputs += [corewise(hostile, "--format", form).stdout] if form in CRASH_FORMATS else []
    for output in outputs:
        assert "alert(1)" in output and not re.search("[\x1b\u202e]", output)
        if form.startswith("json"):
            assert repr(HOSTILE)[1:-1] in repr(json.loads(output.splitlines()[0] if form == "jsonl" else output))
        elif form == "junit":
            assert len(ElementTree.fromstring(output).findall(".//testcase")) == 2
        elif form == "html":
            assert not re.search("<script>alert|<img|<b>\\\\", output)
        elif form == "markdown":
            prose = re.sub(r"(?ms)^(`{4,})text$.*?^\1$", "", output)
            assert not re.search(r"<script|<img|[^\\]\]\(|^# x", prose, re.M)


def write_night(path, counts):
    path.write_text("".join(json.dumps(saved_crash(name, f"{path.stem}/{name}.{i}")) + "\n"
                            for name, count in counts.items() for i in range(count)))
    return path


def test_junit_has_a_case_for_each_bucket_and_fails_only_the_new(tmp_path):
    def suite(night, counts):
        xml = corewise("bucket", write_night(tmp_path / night, counts), "--db", tmp_path / "db",
                       "--run", night, "--format", "junit").stdout
        return ElementTree.fromstring(xml).find("testsuite")

    suite("one", {"old": 1})
    second = suite("two", {"old": 2, "fresh": 1})
    assert [second.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["2", "1", "0", "1"]
    assert [("fresh" in case.get("name"), case[0].tag) for case in second] == [(True, "failure"), (False, "skipped")]
    assert "memory.null-dereference" in second[0][0].text


def test_junit_of_a_quiet_night_has_one_passing_case(tmp_path):
    cases = ElementTree.fromstring(corewise("bucket", tmp_path, "--format", "junit").stdout).findall(".//testcase")
    assert [len(case) for case in cases] == [0]


DRIVER = """<script>
const visible = () => [...document.querySelectorAll('details')].filter(node => !node.hidden)
  .map(node => node.querySelector('b').textContent.split(' | ')[1]);
const set = (id, value) => { document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event('input', {bubbles: true})); };
const seen = {all: visible().length, first: visible()[0]};
document.querySelector('[data-key=count]').click();
seen.most = visible()[0];
set('filter', 'BUG_99 null');
seen.filtered = visible().sort();
set('filter', '');
set('status', 'known');
seen.known = visible();
seen.bars = document.querySelector('details:not([hidden]) > div svg').querySelector('path').getAttribute('d').split('M').length - 1;
seen.requests = performance.getEntriesByType('resource').length;
document.body.textContent = 'SEEN' + JSON.stringify(seen);
</script>"""


def test_page_of_1000_buckets_sorts_and_filters_in_a_browser(tmp_path):
    need("chromium")
    db = ["--db", tmp_path / "db"]
    corewise("bucket", write_night(tmp_path / "one", {"old": 1}), *db, "--run", "one")
    night = write_night(tmp_path / "two", {"old": 5, "big": 3, **{f"bug_{i}": 1 for i in range(998)}})
    page = corewise("bucket", night, *db, "--run", "two", "--format", "html").stdout
    assert not re.search(r"""(src|href)=["'](?!#)|url\(|@import""", page)
    (tmp_path / "page.html").write_text(page.replace("</body>", DRIVER + "</body>"))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update",
             f"--user-data-dir={tmp_path}/profile", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    dom = subprocess.run(["chromium", *flags, "--dump-dom", (tmp_path / "page.html").as_uri()],
                         capture_output=True, text=True, timeout=200, check=True).stdout
    assert json.loads(re.search(r"SEEN(\{.*\})", dom)[1]) == {
        "all": 1000, "first": "big", "most": "old", "known": ["old"], "bars": 2, "requests": 0,
        "filtered": ["bug_99", *(f"bug_99{digit}" for digit in range(8))]}
