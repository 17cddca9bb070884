"""What threads wait for, and which waits are a deadlock."""

import pytest

from frozen import TARGETS, frozen_core, frozen_folder
from harness import ROOT, case_folder, corewise, crash_program, crash_source, need, report, rules_of

# Runs stuck() in the main thread, and has a child end the process once every thread sleeps.
UNTIL_STUCK = r"""
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static void stuck(void);
int main(void)
{
    signal(SIGQUIT, SIG_DFL);
    if (fork() == 0) {
        char script[200];
        snprintf(script, sizeof script, "for i in 1 2 3; do sleep 0.01; while grep -qv ') S' "
                 "/proc/%d/task/*/stat; do sleep 0.01; done; done", (int)getppid());
        _exit(system(script) || kill(getppid(), SIGQUIT));
    }
    stuck();
}
"""


def stuck(source, **options):
    folder = crash_source(UNTIL_STUCK + source, name="waits", stack_kib=64, **options)
    return report(folder / "core")


def test_each_waiter_names_the_lock_and_its_owner():
    analysis = report(case_folder("deadlock", "gcc-O2") / "core")
    by_lock = {thread.get("waits_for"): thread for thread in analysis["threads"]}
    assert set(by_lock) == {None, "ledger", "account+0x8"}
    assert by_lock["ledger"]["waits_for_tid"] == by_lock["account+0x8"]["tid"]
    assert by_lock["account+0x8"]["waits_for_tid"] == by_lock["ledger"]["tid"]
    assert by_lock["ledger"]["blocked_in"] == "futex"


def test_bucket_is_the_same_whoever_took_the_signal():
    runs = [("gcc-O0", None), ("clang-O2", None), ("clang-O2", "watchdog"), ("gcc-O2", "alarm"),
            ("gcc-O0", "snapshot")]
    assert len({report(case_folder("deadlock", *run) / "core")["bucket"]["id"] for run in runs}) == 1


def test_std_mutexes_on_the_heap():
    analysis = stuck(r"""
    #include <mutex>
    #include <thread>
    static void stuck()
    {
        auto *locks = new std::mutex[2];
        sem_t ready;
        sem_init(&ready, 0, 0);
        locks[0].lock();
        std::thread other([&] { locks[1].lock(), sem_post(&ready), locks[0].lock(); });
        sem_wait(&ready);
        locks[1].lock();
    }""", cxx=True)
    assert analysis["facts"]["deadlock.kind"] == "cycle"
    assert analysis["facts"]["deadlock.locks"] is None


def test_threads_that_queue_behind_a_cycle_are_not_part_of_it():
    analysis = stuck(r"""
    enum { RING = 12, QUEUE = 100 };
    pthread_mutex_t forks[RING];
    pthread_barrier_t seated;
    static void *dine(void *seat)
    {
        long i = (long)seat;
        if (i < RING)
            pthread_mutex_lock(&forks[i]);
        pthread_barrier_wait(&seated);
        pthread_mutex_lock(&forks[(i + 1) % RING]);
        return seat;
    }
    static void stuck(void)
    {
        pthread_t thread;
        pthread_barrier_init(&seated, NULL, RING + QUEUE);
        for (long i = 0; i < RING + QUEUE; i++)
            pthread_create(&thread, NULL, dine, (void *)i);
        pthread_join(thread, NULL);
    }""")
    assert len(analysis["facts"]["deadlock.threads"]) == 12
    assert analysis["facts"]["deadlock.locks"] == ["forks"]
    assert analysis["facts"]["deadlock.waits"].endswith("and 4 more")


def stuck_with_musl(source):
    need("musl-gcc")
    folder = crash_program({"app.c": UNTIL_STUCK + source}, "musl-gcc -O2 -o app app.c",
                           name="waits-musl")
    return report(folder / "core")


@pytest.mark.parametrize("run", [stuck, stuck_with_musl])
def test_lock_of_a_stream_has_an_owner(run):
    analysis = run(r"""
    static void *print(void *unused) { puts("late"); return unused; }
    static void stuck(void)
    {
        pthread_t thread;
        flockfile(stdout);
        pthread_create(&thread, NULL, print, NULL);
        pthread_join(thread, NULL);
    }""")
    assert analysis["facts"]["deadlock.kind"] == "cycle"
    assert "stream lock" in analysis["facts"]["deadlock.waits"]


def test_second_read_lock_behind_a_preferred_writer_is_a_standstill():
    analysis = stuck(r"""
    pthread_rwlock_t table;
    static void *write_table(void *unused) { pthread_rwlock_wrlock(&table); return unused; }
    static void stuck(void)
    {
        pthread_t thread;
        pthread_rwlockattr_t kind;
        pthread_rwlockattr_init(&kind);
        pthread_rwlockattr_setkind_np(&kind, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
        pthread_rwlock_init(&table, &kind);
        pthread_rwlock_rdlock(&table);
        pthread_create(&thread, NULL, write_table, NULL);
        for (;;)
            pthread_rwlock_rdlock(&table);
    }""")
    assert [thread["waits_for"] for thread in analysis["threads"]] == ["table", "table"]
    assert analysis["facts"]["deadlock.kind"] == "standstill"


def test_handler_that_enters_the_c_library_again_is_a_standstill():
    """localtime_r faults on its result while it holds the lock on the time zone."""
    analysis = stuck(r"""
    #include <time.h>
    static time_t now;
    static void log_crash(int number) { localtime(&now); _exit(number); }
    static void stuck(void)
    {
        setenv("TZ", "UTC0", 1);
        signal(SIGSEGV, log_crash);
        localtime_r(&now, (struct tm *)8);
    }""")
    assert "the C library's lock" in analysis["facts"]["deadlock.waits"]


ONCE = r"""
pthread_once_t logging = PTHREAD_ONCE_INIT, config = PTHREAD_ONCE_INIT;
pthread_mutex_t table;
static sem_t entered;
static void start_logging(void);
static void read_config(void) { sem_post(&entered); WAIT; }
static void start_logging(void) { pthread_once(&config, read_config); }
static void *start(void *unused) { pthread_once(&logging, start_logging); return unused; }
static void stuck(void)
{
    pthread_t thread;
    sem_init(&entered, 0, 0);
    pthread_mutex_lock(&table);
    pthread_create(&thread, NULL, start, NULL);
    sem_wait(&entered);
    start(NULL);
}"""


@pytest.mark.parametrize("flags", ["", "-static"])
@pytest.mark.parametrize("wait, kind, locks", [("pthread_mutex_lock(&table)", "cycle", ["logging", "table"]),
                                               ("start_logging()", "self", ["config"]),
                                               ("pause()", None, None)])
def test_pthread_once_is_held_by_the_thread_that_runs_it(wait, kind, locks, flags):
    analysis = stuck(ONCE.replace("WAIT", wait), flags=flags)
    assert (analysis["facts"]["deadlock.kind"], analysis["facts"].get("deadlock.locks")) == (kind, locks)
    main, other = analysis["threads"]
    assert (main["waits_for"], main["waits_for_tid"]) == ("logging", other["tid"])


def test_futex_that_holds_a_one_is_no_pthread_once():
    analysis = stuck(r"""
    #include <sys/syscall.h>
    static void stuck(void)
    {
        static int state = 1;
        syscall(SYS_futex, &state, 128, state, NULL);
    }""")
    assert rules_of(analysis) == ["signal.sent"]


def test_local_static_that_waits_for_its_own_user_is_a_standstill():
    analysis = stuck(r"""
    #include <thread>
    int registry()
    {
        static int size = (std::thread(registry).join(), 1);
        return size;
    }
    static void stuck() { registry(); }""", cxx=True)
    assert analysis["facts"]["deadlock.kind"] == "standstill"
    assert "registry" in analysis["facts"]["deadlock.waits"]


def test_shared_futex_that_holds_a_threads_id_is_no_join():
    """Since glibc 2.41 a condition's futex holds a count, which in a container soon equals an ID."""
    analysis = stuck(r"""
    #include <sys/syscall.h>
    static void stuck(void)
    {
        static int count;
        count = getpid();
        syscall(SYS_futex, &count, 9, count, NULL, NULL, -1);
    }""")
    assert rules_of(analysis) == ["signal.sent"]


def test_readers_of_a_musl_rwlock_are_no_owner():
    analysis = stuck_with_musl(r"""
    static struct { long rows; pthread_rwlock_t lock; } table = {0x100000001};
    static void stuck(void) { pthread_rwlock_rdlock(&table.lock); pthread_rwlock_wrlock(&table.lock); }""")
    assert analysis["facts"]["deadlock.kind"] is None


def test_upgrading_a_read_lock_is_a_standstill():
    analysis = stuck(r"""
    pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
    static void stuck(void) { pthread_rwlock_rdlock(&table); pthread_rwlock_wrlock(&table); }""")
    assert analysis["diagnoses"][0]["confidence"] == "medium"
    assert analysis["facts"]["deadlock.waits"].endswith("rwlock table, held for reading")


def test_numbers_beside_a_futex_of_the_program_are_no_owner():
    analysis = stuck(r"""
    #include <sys/syscall.h>
    static void stuck(void)
    {
        static int state[10] = {2};
        state[2] = getpid();
        syscall(SYS_futex, state, 128, 2, NULL);
    }""")
    assert rules_of(analysis) == ["signal.sent"]


def test_semaphore_is_no_deadlock():
    analysis = stuck("static void stuck(void) { sem_t s; sem_init(&s, 0, 0); sem_wait(&s); }")
    assert rules_of(analysis) == ["signal.sent"]


@pytest.mark.parametrize("mode, kind", [("recursive", "cycle"), ("robust", "cycle"),
                                        ("condition", None), ("contention", None)])
def test_musl_mutexes_that_record_an_owner(mode, kind):
    need("musl-gcc")
    files = {"app.c": (ROOT / "corpus/crashes/deadlock/app.c").read_text()}
    folder = crash_program(files, "musl-gcc -O2 -static -o app app.c", f"./app {mode} quit",
                           name="waits-musl")
    assert report(folder / "core")["facts"]["deadlock.kind"] == kind


def test_musl_mutexes_with_no_owner_show_as_a_standstill():
    facts = stuck_with_musl(r"""
    pthread_mutex_t config;
    static void *load(void *unused) { pthread_mutex_lock(&config); return unused; }
    static void stuck(void)
    {
        pthread_t thread;
        pthread_mutex_lock(&config);
        pthread_create(&thread, NULL, load, NULL);
        pthread_join(thread, NULL);
    }""")["facts"]
    assert (facts["deadlock.kind"], facts["deadlock.locks"]) == ("standstill", ["config"])


@pytest.mark.parametrize("cpu, writer", TARGETS)
def test_deadlock_on_every_cpu(cpu, writer):
    text = corewise(frozen_core(cpu, "deadlock", writer), "--exe", frozen_folder(cpu) / "crashes")
    assert "wait for each other on journal, ledger" in text.stdout


@pytest.mark.parametrize("cpu", ["x86_64", "aarch64"])
def test_join_in_glibc_2_43(cpu, tmp_path):
    """Of the program's two threads, the one made later joins the other. Neither is the main one."""
    analysis = report(ROOT / f"corpus/releases/join-glibc-2.43-{cpu}.core.xz", "--sysroot", tmp_path)
    _, earlier, later = sorted(thread["tid"] for thread in analysis["threads"])
    assert analysis["facts"]["deadlock.kind"] == "cycle"
    assert f"thread {later} waits to join thread {earlier}" in analysis["facts"]["deadlock.waits"]
