"""Values: `print`, the locals in a report, and gdb as the judge of both."""

import json
import re
from pathlib import Path

import pytest
from harness import corewise, crash_program, crash_source, crashed_thread, need, report

ZOO = (Path(__file__).parent / "values/zoo.cpp").read_text()
IN_HOLD = {
    "bits": "{ready = 1, level = -3, tint = BLUE}",
    "both.number": "7",
    "front": "shut",
    "name": '"ward"',
    "grid": "{{1, 2}, {3, 4}}",
    "grid[1][0]": "3",
    "*room.corner": "{x = 5, y = 6}",
    "*any": "{<shape> = {sides = 4}, edge = 2.5}",
    "any->edge": "2.5",
    "brief": '"hush"',
    "lengthy": '"a string that is too long to lie inside"',
    "view": '"string"',
    "path": "std::vector of length 2, capacity 2 = {{x = 1, y = 2}, {x = 3, y = 4}}",
    "path[1].y": "4",
    "marks": "std::vector<bool> of length 3 = {true, false, true}",
    "names": 'std::map with 3 elements = {[1] = "one", [2] = "two", [3] = "three"}',
    "names[3]": '"three"',
    "primes": "std::set with 3 elements = {2, 3, 5}",
    "prices": "std::unordered_map with 1 element = {[4] = 0.5}",
    "queue": "std::list with 2 elements = {1, 2}",
    "*some": "4",
    "none": "std::optional [no contained value]",
    "owned->x": "8",
    "*shared": "{x = 10, y = 11}",
    "shop::stock": "12",
    "visits": "4",
    "precise": "1.25",
    "huge": str(-(2**100)),
    "((struct point *)&corner)->y": "6",
    "*(int *)&room.beds": "7",
    "BLUE": "BLUE",
    "looped": "std::list with 3 elements <corrupt: its links form a cycle>",
}
LIBCXX = (
    '-fstandalone-debug -nostdinc++ -isystem "$COREWISE_LIBCXX/include" -nostdlib++ '
    '-L"$COREWISE_LIBCXX/lib" '
    '-lc++ -Wl,--disable-new-dtags,-rpath,"$COREWISE_LIBCXX/lib"'
)
BUILDS = [
    ("gcc-O0", ""),
    ("gcc-O2", ""),
    ("clang-O0", "-fstandalone-debug"),
    ("clang-O2", "-fstandalone-debug"),
    ("clang-O0", "libc++"),
]


def zoo(matrix="gcc-O0", flags=""):
    if flags == "libc++":
        need("$COREWISE_LIBCXX/lib")
        flags = LIBCXX
    return crash_source(ZOO, f"-std=gnu++20 -w {flags}", cxx=True, matrix=matrix) / "core"


def printed(core, *expressions, options=()):
    done = corewise("print", core, *options, "--format", "json", "--", *expressions, status=None)
    return {value["expression"]: value["value"] for value in json.loads(done.stdout)["values"]}


@pytest.mark.parametrize("matrix, flags", BUILDS)
def test_values_are_those_that_the_source_gives(matrix, flags):
    wanted = IN_HOLD
    assert printed(zoo(matrix, flags), *wanted, options=("--frame", "1")) == wanted
    assert "<corrupt" in printed(zoo(matrix, flags), "broken", options=("--frame", "1"))["broken"]


@pytest.mark.parametrize("matrix, flags", BUILDS[:4])
def test_parameters_in_pieces_and_in_floating_point_registers(matrix, flags):
    assert printed(zoo(matrix, flags), "where", "ratio", "share") == {
        "where": "{x = 21, y = 31}",
        "ratio": "0.25",
        "share": "1.5",
    }


def test_an_array_of_variable_length():
    assert printed(zoo(), "varying", options=("--frame", "1")) == {"varying": "{6, 6}"}


def test_rust_values():
    need("rustc")
    source = """fn main() {
        let name = String::from("ward"); let beds = vec![1u16, 2];
        let part = &beds[1..]; let word = "bed";
        let some = Some(3i32); let none: Option<Box<u8>> = None; let pair = (1u8, 2.5f64);
        if beds.len() == 2 { std::process::abort(); }
        println!("{:?}", (name, part, word, some, none, pair)); }"""
    core = crash_program({"app.rs": source}, "rustc -g app.rs -o app") / "core"
    wanted = {
        "name": '"ward"',
        "beds": "Vec(size=2) = {1, 2}",
        "part[0]": "2",
        "word": '"bed"',
        "some": "Some(3)",
        "none": "None",
        "pair.1": "2.5",
    }
    assert printed(core, *wanted) == wanted


def test_mistakes_get_a_caret_and_their_status():
    misspelt = corewise("print", zoo(), "where.xx", status=3)
    assert "did you mean `x`?\n    where.xx\n          ^" in misspelt.stderr
    assert "did you mean `ratio`" in corewise("print", zoo(), "ratoi", status=3).stderr
    assert "nothing is mapped at 0x0" in corewise("print", zoo(), "*nowhere", status=3).stderr
    assert "expected `]`" in corewise("print", "no-such-core", "a[1", status=2).stderr
    corewise("print", zoo(), "ratio", "--frame", "99", status=2)


@pytest.mark.parametrize("form", ["text", "json", "html", "markdown"])
def test_no_content_is_shown_unless_asked_for(form, tmp_path):
    corewise(zoo(), "--full", "--show-data", "--format", "json", "-o", tmp_path / "saved.json")
    assert "hush" in corewise(zoo(), "--full", "--show-data", "--format", form).stdout
    for source in (zoo(), tmp_path / "saved.json"):
        text = corewise(source, "--full", "--format", form).stdout
        assert "level = -3" in text and not re.search("hush|too long|three|7, 8, 9", text)


def test_the_environment_is_never_shown():
    source = (
        "#include <stdlib.h>\n"
        'int main(void) { char *key = getenv("KEY"); return *(int *)(long)!key; }'
    )
    core = crash_source(source, run="KEY=opensesame ./app") / "core"
    assert (
        "opensesame"
        not in corewise(core, "--full", "--show-data").stdout
        + corewise("print", core, "key").stdout
    )


WARD = """
#include <stdlib.h>
#include <string.h>
#define KEEP __attribute__((noinline))
struct bed { long number, patient; };
struct chart { long id; struct bed *bed; char *notes; };
volatile int free_beds;
KEEP struct bed *find_free_bed(void) { return free_beds ? malloc(16) : NULL; }
KEEP void occupy(struct bed *bed, long patient) { *(volatile long *)&bed->patient = patient; }
KEEP int assign(long patient) { struct bed *bed = find_free_bed(); occupy(bed, patient);
    return free_beds; }
KEEP int move(struct chart *chart) { occupy(chart->bed, chart->id); return free_beds; }
KEEP long read_bed(struct chart *chart) {
    int tries = free_beds + 2; return chart->bed->number + tries; }
KEEP int count_staff(void) { return free_beds; }
KEEP int share(int beds, int staff) { return beds / staff; }
KEEP int plan(int beds) { int staff = count_staff(); return share(beds, staff) + 1; }
KEEP int either(struct chart *c) {
    struct bed *bed = c->id ? find_free_bed() : c->bed; occupy(bed, 1); return 1; }
KEEP int measure(struct chart *chart) { return strlen(chart->notes) + free_beds; }
KEEP void tally(long *total) {
    long unused, *into = free_beds ? &unused : total;
    *(volatile long *)into = 1;
}
KEEP int audit(struct chart *chart) { tally((long *)chart->notes); return free_beds; }
KEEP void clear(struct chart *chart, int count) {
    for (struct bed *bed = chart->bed; count--; bed++) *(volatile long *)&bed->number = free_beds;
}
int main(int argc, char **argv) {
    struct chart *chart = calloc(1, sizeof *chart);
    switch (argv[1][0]) {
    case 'a': return assign(argc) + 1;
    case 'm': return move(chart) + 2;
    case 'r': return read_bed(chart) + 3;
    case 'p': return plan(argc) + 4;
    case 'e': return either(chart) + 5;
    case 'n': return measure(chart) + 6;
    case 't': return audit(chart) + 7;
    case 'c': clear(chart, argc); return 8;
    }
}
"""


def ward(mode, matrix="gcc-O0"):
    return crash_source(WARD, run=f"./app {mode}", matrix=matrix) / "core"


@pytest.mark.parametrize("matrix", ["gcc-O0", "gcc-O2", "clang-O0", "clang-O2"])
@pytest.mark.parametrize(
    "mode, story",
    [
        (
            "assign",
            "`assign` (app.c:10) got the pointer from `find_free_bed()` and did not check it.",
        ),
        ("move", "`move` (app.c:12) read the pointer from `chart->bed`"),
        ("plan", "`plan` (app.c:17) got the divisor from `count_staff()`"),
        ("notes", "`measure` (app.c:20) read the pointer from `chart->notes`"),
    ],
)
def test_the_origin_of_the_bad_value_is_explained(mode, story, matrix):
    assert story in report(ward(mode, matrix))["diagnoses"][0]["explanation"]


@pytest.mark.parametrize("matrix", ["gcc-O2", "clang-O2"])
@pytest.mark.parametrize("mode, function", [("tally", "audit"), ("clear", "clear")])
def test_the_origin_is_followed_past_a_conditional_move_and_a_loop(mode, function, matrix):
    facts = report(ward(mode, matrix))["facts"]
    assert (facts.get("origin.kind"), facts.get("origin.function")) == ("memory", function)


def test_a_constant_is_not_laid_on_the_inlined_function_that_only_passes_it_on():
    source = """__attribute__((noipa)) int read_bed(int *bed) { return *bed; }
    static inline int relay(int *bed) { return read_bed(bed) + 1; }
    int main(void) { return relay(0); }"""
    summary = report(crash_source(source, matrix="gcc-O2") / "core")["facts"]["origin.summary"]
    assert summary.startswith("`main`") or "or its caller set the pointer to NULL" in summary


@pytest.mark.parametrize("matrix", ["gcc-O0", "clang-O0"])
def test_nothing_is_claimed_beyond_a_merge(matrix):
    assert "find_free_bed" not in report(ward("either", matrix))["diagnoses"][0]["explanation"]


def test_the_default_report_shows_what_the_line_uses_and_rules_can_test_it(tmp_path):
    assert re.search(
        r"tries = 2\n +free_beds = 0\n +chart->bed = 0x0\n", corewise(ward("read")).stdout
    )
    (tmp_path / "team.rules").write_text(
        'format 1\nrule team.retry { title "Try {culprit.local.tries}"\n confidence high\n'
        " when { stack { local.tries == 2 } } }\n"
    )
    assert (
        report(ward("read"), "--rules", tmp_path / "team.rules")["diagnoses"][0]["title"] == "Try 2"
    )


def test_full_adds_registers_and_the_code_around_the_fault():
    analysis = report(ward("read"), "--full")
    assert any(line.startswith("pc") and "read_bed+0x" in line for line in analysis["registers"])
    assert [line[0] for line in analysis["instructions"]].count(">") == 1
    assert "chart" in crashed_thread(analysis)["frames"][1]["locals"]


HANG = """
#include <pthread.h>
#include <unistd.h>
pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
volatile unsigned long turns;
void *spin(void *none) { for (;;) turns++; }
void *queue_up(void *none) { pthread_mutex_lock(&gate); return none; }
void *poll_jobs(void *none) { for (long round = 0; round >= 0; round++) usleep(1000); return none; }
int main(int argc, char **argv) {
    pthread_t thread;
    pthread_mutex_lock(&gate);
    pthread_create(&thread, 0, queue_up, 0);
    if (argc > 1) pthread_create(&thread, 0, spin, 0), pthread_create(&thread, 0, poll_jobs, 0);
    sleep(1000);
}
"""


def snapshots(arguments):
    """gdb starts the program, so that nothing attaches. A SIGSTOP that it hides ends each wait."""
    need("gdb")
    run = (
        "gdb -nx -batch -ex 'starti' "
        "-ex 'python import os; pid = gdb.selected_inferior().pid' "
        "-ex 'python wake = lambda: os.system(f\"(sleep 0.3; kill -STOP {pid}) &\")' "
        "-ex 'python wake()' -ex c -ex 'gcore first' -ex 'python wake()' -ex 'signal 0' -ex "
        "'gcore core' "
        f"--args ./app {arguments}"
    )
    return crash_source(HANG, run=run, makes_core=True, stack_kib=256)


def test_a_snapshot_is_bucketed_by_where_it_waits_or_spins():
    waiting, busy = (report(snapshots(arguments) / "core") for arguments in ("", "busy"))
    assert waiting["bucket"]["signature"] == "waiting | main | app"
    assert busy["bucket"]["signature"] in ("running | spin | app", "running | poll_jobs | app")


def test_compare_tells_stuck_threads_from_moving_ones():
    folder = snapshots("busy")
    threads = report("compare", folder / "first", folder / "core")["threads"]
    states = {
        frame["function"]: thread["state"]
        for thread in threads
        for frame in thread["frames"]
        if frame["module"] == "app" and frame["function"] != "_start"
    }
    assert states == {"main": "stuck", "queue_up": "stuck", "spin": "moving", "poll_jobs": "moving"}
    assert (
        "different process"
        in corewise("compare", folder / "core", snapshots("") / "core", status=3).stderr
    )


def test_a_vector_register_is_printed_and_a_misspelt_one_corrected():
    source = """int main(void) {
        static const double pair[] = {2.5, -1};
        __asm__ volatile("movupd %0, %%xmm3; ud2" : : "m"(pair));
    }"""
    core = crash_source(source) / "core"
    assert corewise("print", core, "$xmm3").stdout == "$xmm3 = {2.5, -1}\n"
    assert "did you mean `rax`" in corewise("print", core, "$rxa", status=3).stderr
