"""One bucket for each bug: the scores of the labelled sets, and the IDs themselves."""

import importlib.util
import json
import subprocess

import pytest
from harness import (ROOT, crash_program, crash_source, crashed_thread, kernel_writes_cores, need,
                     report)
from harness.crashes import cached
from till import bucket, core_of

NIGHTLY = ROOT / "corpus/nightly"
SPEC = importlib.util.spec_from_file_location("score", NIGHTLY / "score.py")
scoring = importlib.util.module_from_spec(SPEC)
SPEC.loader.exec_module(scoring)


def cores_of_set(name, *options):
    need("gcc", "g++", "clang", "clang++")
    if not kernel_writes_cores():
        pytest.skip("the labelled sets need cores from the kernel")
    sources = [file.read_bytes() for file in [NIGHTLY / "make.sh", *sorted((NIGHTLY / name).iterdir())]]
    folder = cached(f"nightly-{name}", (sources, options), lambda folder: subprocess.run(
        [NIGHTLY / "make.sh", name, folder, *options], check=True))
    return folder / "cores"


def labelled(name, *options):
    return scoring.cores_of(bucket(cores_of_set(name, *options)))


def test_the_score_counts_pairs():
    cores = [scoring.Core(label, "", key) for label, key in ("ax", "ax", "ay", "bx", "bx")]
    assert scoring.score(cores) == (2 / 6, 2 / 4, 0.4)


def test_a_labelled_set_scores_0_95():
    cores = labelled("drill")
    assert len({core.label for core in cores}) >= 25 and len({core.build for core in cores}) == 4
    assert scoring.score(cores).f1 >= 0.95, "\n".join(scoring.mistakes(cores))


def test_helpers_are_told_from_their_look_alikes():
    """The set is made of borderline cases. Only helpers that are handed no words are missed."""
    cores = labelled("harbour")
    assert len({core.label for core in cores}) == 38
    assert scoring.score(cores).f1 >= 0.94, "\n".join(scoring.mistakes(cores))
    wordless = ("row_", "haul_")
    for core in cores:
        if not core.label.startswith(wordless):
            assert all((other.label == core.label) == (other.signature == core.signature)
                       for other in cores), core


NOEXCEPT = """
#include <exception>
#include <stdexcept>
#include <stdlib.h>
void last_rites() { abort(); }
void lock_till(int key) noexcept { if (key) throw std::invalid_argument("key"); }
int main(int argc, char **) { std::set_terminate(last_rites); lock_till(argc); }
"""


def test_an_exception_in_noexcept_is_keyed_on_its_function_and_not_on_the_handler():
    analysis = report(crash_source(NOEXCEPT, "-w", cxx=True) / "core")
    assert analysis["bucket"]["signature"] == "exception in noexcept | lock_till | app | std::invalid_argument"


def test_stripped_builds_keep_their_bugs_apart_within_a_build():
    cores = labelled("drill", "--stripped")
    assert scoring.score(cores, within_build=True).f1 >= 0.9, "\n".join(scoring.mistakes(cores))


def test_signatures_that_did_not_change_keep_the_ids_of_algorithm_1():
    golden = json.loads((ROOT / "tests/formats/bucket-ids-1.json").read_text())
    result = bucket(*cores_of_set("drill").glob("*.gcc-O0.*"))
    assert result["tool"]["bucket_algorithm"] == 2
    ids = {entry["signature"]: entry["id"] for entry in result["buckets"]}
    assert {signature: ids[signature] for signature in golden if signature in ids}.items() <= golden.items()
    assert golden.keys() - ids.keys() == {"abort | read_footer | drill", "abort | read_header | drill",
                                          "bad pointer | stray | drill",
                                          "double free | put_block | end_session | drill",
                                          "double free | put_block | end_stream | drill"}


@pytest.mark.parametrize("name", ["drill"])
@pytest.mark.parametrize("build", ["gcc-O0", "gcc-O2", "clang-O2"])
def test_ids_are_those_of_algorithm_2(name, build):
    """Histories hold these IDs. A change that fails here needs a new BUCKET_ALGORITHM."""
    golden = json.loads((ROOT / "tests/formats/bucket-ids-2.json").read_text())[name]
    result = bucket(*cores_of_set(name).glob(f"*.{build}.*"))
    assert {entry["signature"]: entry["id"] for entry in result["buckets"]} == {
        signature: entry["id"] for signature, entry in golden.items() if build in entry["builds"]}


CLOSE = """
#include <stdlib.h>
void *volatile held;
volatile int closed;
__attribute__((noinline)) void give_back(void *block) { free(block); }
__attribute__((noinline)) void close_book(void) { give_back(held); give_back(held); }
void (*volatile hook)(void) = close_book;
int main(int argc, char **argv) {
    held = malloc(24);
    if (argc > 1) hook(); else close_book();
    return closed;
}
"""


@pytest.mark.parametrize("run", ["./app", "./app by-pointer"])
@pytest.mark.parametrize("matrix", ["gcc-O0", "gcc-O2", "clang-O2"])
def test_functions_that_left_by_tail_calls_are_still_blamed(matrix, run):
    analysis = report(crash_source(CLOSE, run=run, matrix=matrix) / "core")
    assert analysis["bucket"]["signature"] == "double free | close_book | app"
    recovered = [frame["function"] for frame in crashed_thread(analysis)["frames"]
                 if frame.get("tail_call")]
    assert recovered == (["give_back", "close_book"] if matrix.endswith("O2") else [])


MEASURE = """
#include <string.h>
char *volatile none;
volatile int total;
__attribute__((noinline)) void owner(void) { total = strlen(none); }
__attribute__((noinline)) void memo(void) { total = strlen(none) + 1; }
int main(int argc, char **argv) { if (argc > 1) owner(); else memo(); return total; }
"""


@pytest.mark.parametrize("flags", ["-s", "-static -s"])
def test_stripped_programs_are_keyed_on_their_own_functions(flags):
    keys = [report(crash_source(MEASURE, flags, run, matrix="gcc-O2") / "core")["bucket"]
            for run in ("./app", "./app owner")]
    assert [key["quality"] for key in keys] == ["build-specific"] * 2
    assert keys[0]["id"] != keys[1]["id"]


APPEND = """
#include <string.h>
struct buffer { char bytes[64]; size_t used; } out;
char *volatile none;
volatile size_t size = 20;
__attribute__((noinline)) void append(struct buffer *to, const void *from, size_t count) {
    memcpy(to->bytes + to->used, from, count);
    to->used += count;
}
int main(void) { append(&out, none, size); return out.bytes[0]; }
"""


@pytest.mark.parametrize("flags", ["-O0", "-Os"])
def test_a_wrapper_stays_one_when_its_copy_is_a_single_instruction(flags):
    analysis = report(crash_source(APPEND, flags, matrix="gcc-O0") / "core")
    assert analysis["bucket"]["signature"] == "null dereference | append | main | app"


DEADLOCK = """
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
pthread_mutex_t first, second;
pthread_barrier_t both;
void *left(void *unused) {
    pthread_mutex_lock(&first); pthread_barrier_wait(&both); pthread_mutex_lock(&second);
    return unused;
}
void *right(void *unused) {
    pthread_mutex_lock(&second); pthread_barrier_wait(&both); pthread_mutex_lock(&first);
    return unused;
}
int main(void) {
    pthread_t thread;
    pthread_mutexattr_t owned; /* musl records no owner for a plain mutex */
    pthread_mutexattr_init(&owned);
    pthread_mutexattr_settype(&owned, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&first, &owned);
    pthread_mutex_init(&second, &owned);
    pthread_barrier_init(&both, NULL, 3);
    pthread_create(&thread, NULL, left, NULL);
    pthread_create(&thread, NULL, right, NULL);
    pthread_barrier_wait(&both);
    sleep(1);
    abort();
}
"""


def test_a_static_programs_deadlock_is_keyed_on_its_own_functions():
    need("musl-gcc")
    folder = crash_program({"app.c": DEADLOCK}, "musl-gcc -g -static -o app app.c", "./app")
    analysis = report(folder / "core")
    assert analysis["bucket"]["signature"] == "deadlock | left, right | app"


def test_a_backtrace_without_the_frames_above_its_culprit_is_weak():
    """gdb prints frame 0 as it loads a core, and `bt -2` then prints the last two."""
    pasted = """Program terminated with signal SIGABRT, Aborted.
#0  0x00007f5a1c08aeec in raise () from /lib/x86_64-linux-gnu/libc.so.6
#{}  0x000055836afd45e3 in work (unused=0x0) at app.c:33
#{}  0x000055836afd4611 in main () at app.c:44
"""
    qualities = [report("-", input=pasted.format(first, first + 1))["bucket"]["quality"]
                 for first in (1, 6)]
    assert qualities == ["good", "weak"]


def test_reading_the_runtimes_debug_files_changes_no_bucket():
    core = crash_source(CLOSE, matrix="gcc-O2") / "core"
    assert report(core, "--full")["bucket"] == report(core)["bucket"]


@pytest.mark.parametrize("function, is_runtime", [
    ("core::Engine::tick", False), ("<shop::Cart as core::ops::drop::Drop>::drop", False),
    ("bug_strlen", False), ("Pool::free", False), ("xfree", True),
    ("core::option::Option<T>::unwrap", True), ("<usize as core::slice::Index>::index", True),
    ("std::vector<int>::at", True), ("memcpy_s", False),
])
def test_only_the_runtimes_functions_are_passed_over_by_name(function, is_runtime):
    saved = report(core_of("buy"))
    crashed_thread(saved)["frames"][0]["function"] = function
    signature = report("-", input=json.dumps(saved))["bucket"]["signature"]
    assert (signature == "null dereference | buy | app") == is_runtime


RELEASES = """
#include <assert.h>
#include <stdlib.h>
struct page { int references; char *text; } page;
void page_unref(struct page *page) { assert(page->references > 0); page->references--; }
void page_destroy(struct page *page) { if (page->text) free(page->text); page->references = 0; }
void turn(void) { page_unref(&page); }
void tear(void) { page_unref(&page); }
void leaf_free(void) { page_destroy(&page); }
void book_clean(void) { leaf_free(); }
void burn(void) { book_clean(); book_clean(); }
void pulp(void) { book_clean(); book_clean(); }
int main(int argc, char **argv) {
    void (*const deeds[])(void) = {turn, tear, burn, pulp};
    page.text = malloc(8);
    deeds[atoi(argv[argc - 1])]();
}
"""


@pytest.mark.parametrize("deed, caller", enumerate(["turn", "tear", "burn", "pulp"]))
def test_one_release_too_many_is_keyed_on_who_made_it(deed, caller):
    core = crash_source(RELEASES, "-w", f"./app {deed}", matrix="gcc-O0") / "core"
    assert f" | {caller} | " in report(core)["bucket"]["signature"]


INLINED_ASSERTION = """
#include <assert.h>
#include <stdio.h>
static inline int price_of(int *prices, int item) {
    assert(prices[item] > 0);
    return prices[item];
}
int prices[4] = {3};
__attribute__((noinline)) void total(int first) {
    printf("%d", price_of(prices, first));
    printf("%d", price_of(prices, first + 1));
    printf("%d", price_of(prices, first + 2));
}
int main(int argc, char **argv) { total(argc - 1); }
"""


@pytest.mark.parametrize("compiler", ["gcc -O0 -g", "clang -O2 -g", "clang -O2"])
def test_an_inlined_assertion_is_its_own_functions(compiler):
    folder = crash_program({"app.c": INLINED_ASSERTION}, f"{compiler} -o app app.c", "./app")
    bucket = report(folder / "core")["bucket"]
    assert bucket["signature"] == "assertion | price_of | app | prices[item] > 0"
    assert (bucket["site"], bucket["callers"][0]) == ("app.c:5", "total")
