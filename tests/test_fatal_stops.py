"""Programs that stop through their own fatal-error code: the culprit, message and bucket."""

import subprocess
import sys

import pytest
from harness import (
    COREWISE,
    ROOT,
    corewise,
    crash_program,
    crash_source,
    kernel_writes_cores,
    need,
    report,
    rules_of,
)

BUILDS = ["gcc-O0", "gcc-O2", "clang-O2"]
SERVER = r"""
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define KEEP __attribute__((noinline))
char last_error[80];
KEEP void last_rites(void) { fflush(NULL); abort(); }
KEEP void tell(int level, const char *pattern, ...) {
    char line[200];
    va_list list;
    va_start(list, pattern);
    vsnprintf(line, sizeof line, pattern, list);
    va_end(list);
    fprintf(stderr, "12:00:01 [%d] %s\n", level, line);
    if (level > 2) last_rites();
}
KEEP void quit(void) { last_rites(); puts("gone"); }
KEEP void open_journal(int segment) {
    tell(1, "segment %d of the journal is torn", segment - 1);
    tell(3, "segment %d of the journal is torn", segment);
    puts("opened");
}
KEEP void grow_cache(int pages) { tell(3, "no room for %d more pages", pages); puts("grown"); }
KEEP void read_quota(int used) { snprintf(last_error, 80, "quota %d", used); quit(); puts("read"); }
KEEP void check_links(int count) {
    if (count > 1) { fputs("a link leads back to itself\n", stderr); *(volatile int *)1 = 0; }
}
int main(int argc, char **argv) {
    switch (argv[1][0]) {
    case 'j': open_journal(argc + 40); break;
    case 'c': grow_cache(argc); break;
    case 'q': read_quota(argc); break;
    case 'l': check_links(argc); break;
    }
    return 1;
}
"""


def stop(mode, matrix="gcc-O2", flags=""):
    return crash_source(SERVER, flags, f"./app {mode}", matrix=matrix)


@pytest.mark.parametrize("matrix", BUILDS)
def test_the_caller_of_the_whole_chain_is_blamed_in_its_own_words(matrix):
    analysis = report(stop("journal", matrix) / "core")
    assert rules_of(analysis)[0] == "program.fatal"
    assert analysis["facts"]["abort.message"] == "segment 42 of the journal is torn"
    assert (
        analysis["bucket"]["signature"]
        == "abort | open_journal | app | segment ... of the journal is torn"
    )


def test_a_stripped_program_keeps_its_stops_apart():
    journal, cache = (report(stop(mode, flags="-s") / "core") for mode in ("journal", "cache"))
    assert journal["bucket"]["id"] != cache["bucket"]["id"]
    assert cache["facts"]["abort.message"] == "no room for 2 more pages"


def test_an_earlier_runs_log_does_not_replace_what_the_core_holds(tmp_path):
    (tmp_path / "old.log").write_text(
        "11:00:00 [3] segment 7 of the journal is torn\nsomething else\n"
    )
    analysis = report(stop("journal") / "core", "--log", tmp_path / "old.log")
    assert analysis["facts"]["abort.message"] == "segment 42 of the journal is torn"


def test_a_rule_file_teaches_a_helper_and_where_its_text_is(tmp_path):
    (tmp_path / "team.rules").write_text(
        'format 1\ncall quit { function == "quit" says "gave up: {last_error}" }\n'
    )
    analysis = report(stop("quota") / "core", "--rules", tmp_path / "team.rules")
    assert (analysis["culprit"]["function"], analysis["facts"]["abort.message"]) == (
        "read_quota",
        "gave up: quota 2",
    )


@pytest.mark.parametrize("matrix", BUILDS)
def test_a_store_to_a_constant_address_is_no_null_pointer(matrix):
    analysis = report(stop("links", matrix) / "core")
    assert rules_of(analysis) == ["program.fatal"]
    assert analysis["facts"]["abort.message"] == "a link leads back to itself"


def test_a_null_pointer_that_the_compiler_foresaw_is_still_one():
    source = r"""#include <stdio.h>
    struct job { long id, state; } *volatile found;
    int main(void) { struct job *job = found;
        if (!job) fputs("no such job today\n", stderr); job->state = 1; }"""
    assert (
        rules_of(report(crash_source(source, matrix="gcc-O2") / "core"))[0]
        == "memory.null-dereference"
    )


@pytest.mark.parametrize("names", ["-DP=ok -DQ=msg", "-DP=valid -DQ=label"])
def test_parameters_names_decide_nothing(names):
    source = r"""#include <stdio.h>
    #include <stdlib.h>
    void insist(int P, const char *Q) { if (!P) { fputs(Q, stderr); abort(); } }
    void load(int n) { insist(n > 5, "bad config\n"); puts("loaded"); }
    int main(int argc, char **argv) { load(argc); }"""
    assert (
        report(crash_source(source, names) / "core")["bucket"]["signature"] == "abort | load | app"
    )


def test_a_rust_function_that_takes_a_str_keeps_its_blame():
    need("rustc")
    source = (
        'fn parse_port(v: &str) -> u16 { v.parse().expect("a number") }\n'
        'fn main() { parse_port("x"); }'
    )
    folder = crash_program({"app.rs": source}, "rustc -g -C panic=abort app.rs -o app")
    assert report(folder / "core")["culprit"]["function"] == "app::parse_port"


def test_the_wrappers_that_compilers_add_are_passed_over():
    for wrapper in ("__clang_trap_msg$libc++$index out of bounds", "__tu_terminate_wrapper"):
        text = (
            "Program terminated with signal SIGILL, Illegal instruction.\n"
            f"#0  {wrapper.split()[0]} () at app.cc:1\n#1  price_of (i=9) at app.cc:3\n"
            "#2  main () at app.cc:5\n"
        )
        assert report("-", input=text)["culprit"]["function"] == "price_of"


HANDLER = r"""
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
static void give_up(int number, siginfo_t *info, void *context) { abort(); }
int main(int argc, char **argv) {
    struct sigaction action = {.sa_sigaction = give_up, .sa_flags = SA_SIGINFO};
    sigaction(SIGTERM, &action, 0);
    sigaction(SIGALRM, &action, 0);
    if (argc > 1) ualarm(1000, 0);
    else if (!fork()) _exit(kill(getppid(), SIGTERM));
    for (;;) pause();
}
"""


@pytest.mark.parametrize(
    "run, rule, signal",
    [("./app", "signal.passed-on", "SIGTERM"), ("./app timer", "signal.timer", "SIGALRM")],
)
def test_a_handler_that_aborts_is_only_the_messenger(run, rule, signal):
    analysis = report(crash_source(HANDLER, run=run) / "core")
    assert (rules_of(analysis)[0], analysis["facts"]["signal.interrupting"]) == (rule, signal)
    assert analysis["culprit"]["function"] == "main"


def test_a_plugin_is_named_and_a_linked_library_is_not():
    files = {
        "part.c": "int *volatile none; int run(void) { return *none; }",
        "app.c": (
            "#include <dlfcn.h>\n"
            'int main(void) { ((int (*)(void))dlsym(dlopen("./part.so", 2), "run"))(); }'
        ),
    }
    build = "$CC $FLAGS -shared -fPIC -o part.so part.c; $CC $FLAGS -o app app.c "
    loaded = corewise(crash_program(files, build) / "core").stdout
    linked = corewise(crash_program(files, build + "-Wl,--no-as-needed ./part.so") / "core").stdout
    assert "A plugin is on the crashing stack: part.so" in loaded and "plugin" not in linked


def test_a_program_is_called_what_it_was_started_as():
    folder = crash_source(
        "int main(void) { return *(volatile int *)0; }", run="ln -s app till; ./till"
    )
    assert report(folder / "core")["bucket"]["signature"] == "null dereference | main | till"


def test_a_rule_file_says_that_a_packaged_library_is_the_users_own(tmp_path):
    need("libgmp.so")
    source = (
        "#include <gmp.h>\n"
        "int main(void) { mpz_t n; mpz_init_set_ui(n, 3); mpz_mul_2exp(n, n, 1ul << 40); }"
    )
    core = crash_source(source, "-lgmp") / "core"
    (tmp_path / "own.rules").write_text("format 1\nframes signature.own { module ~ /^libgmp/ }\n")
    assert report(core)["culprit"]["function"] == "main"
    assert report(core, "--rules", tmp_path / "own.rules")["culprit"]["module"].startswith("libgmp")


@pytest.mark.parametrize(
    "case",
    [
        "gmp_overflow",
        "glog_fatal",
        "jemalloc_realloc",
        "png_no_setjmp",
        "lua_unprotected",
        "talloc_type",
    ],
)
def test_packaged_libraries(case, tmp_path):
    need("libgmp.so", "libglog.so", "libjemalloc.so.2", "libpng.so", "liblua5.4.so", "libtalloc.so")
    if not kernel_writes_cores():
        pytest.skip("these cases need cores from the kernel")
    done = subprocess.run(
        [sys.executable, ROOT / "corpus/field/score.py", COREWISE, tmp_path, case],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "rule: 1 of 1" in done.stdout and "fails" not in done.stdout


STRIPPED_STOPS = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define KEEP __attribute__((noinline))
#define LAST __attribute__((noinline, noreturn))
void (*volatile escape)(void);
volatile int turns;
LAST void leave(void) { void (*way)(void) = escape; if (way) way(); abort(); }
LAST void complain(const char *why) { fprintf(stderr, "error: %s", why ? why : "none"); leave(); }
LAST void fail(const char *why) { complain(why); }
KEEP int check_sum(int sum) { if (sum != 7) fail("the sum is wrong"); return sum; }
KEEP int check_rows(int rows) { if (rows * rows > 3) fail("too many rows"); return rows + 1; }
KEEP void serve(void) { for (;;) { usleep(10); if (++turns > 3) abort(); } }
KEEP void count(void) { if (!turns) abort(); turns--; }
KEEP void start(int port) {
    if (port > 5) return;
    printf("listening on port %d\n", port);
    fflush(stdout);
    DECIDES();
}
int main(int argc, char **argv) {
    if (argv[1][0] == 's') return 2 * check_sum(argc);
    if (argv[1][0] == 'r') return 3 * check_rows(argc);
    start(argc);
    return turns;
}
"""


def stripped_stop(compiler, mode, decides="serve"):
    build = f"{compiler} -DDECIDES={decides} -s -o app app.c"
    return report(crash_program({"app.c": STRIPPED_STOPS}, build, f"./app {mode}") / "core")


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang -O2"])
def test_a_stripped_helper_whose_abort_was_moved_out_of_line(compiler):
    stops = [stripped_stop(compiler, mode) for mode in ("sum", "rows")]
    assert [stop["facts"].get("abort.message") for stop in stops] == [
        "error: the sum is wrong", "error: too many rows"]
    assert stops[0]["bucket"]["id"] != stops[1]["bucket"]["id"]


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang -O2"])
@pytest.mark.parametrize("function", ["serve", "count"])
def test_a_stripped_function_that_decides_to_abort_is_no_helper(compiler, function):
    stop = stripped_stop(compiler, "go", function)
    assert rules_of(stop) == ["libc.abort"] and not stop["facts"].get("abort.message")
