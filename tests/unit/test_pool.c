/* A job that kills or stalls its worker costs that job alone. */
#include <signal.h>
#include <unistd.h>

#include "base/heap.h"
#include "pipeline/pool.h"
#include "support/unit.h"

enum { JOBS = 300, ODD_JOB = 7, LARGE = 3 << 20 };

enum mishap { NONE, FAILS, DIES, STALLS, STOPS, EXHAUSTS, ANSWERS_AT_LENGTH };

struct trial {
    enum mishap mishap;
    size_t collected[JOBS];
    size_t sizes[JOBS];
    enum error_kind kinds[JOBS];
    struct error failure;
};

static bool work(void *data, size_t job, struct text *result, struct error *err)
{
    enum mishap mishap = job == ODD_JOB ? ((struct trial *)data)->mishap : NONE;
    if (mishap == DIES || mishap == STOPS)
        raise(mishap == DIES ? SIGKILL : SIGSTOP);
    if (mishap == STALLS)
        pause();
    if (mishap == EXHAUSTS)
        heap_exhausted();
    text_add_repeated(result, 'x', mishap == ANSWERS_AT_LENGTH ? LARGE : job);
    return mishap != FAILS || error_set(err, ERROR_DAMAGED, "input: bad");
}

static void collect(void *data, size_t job, struct bytes result, const struct error *failure)
{
    struct trial *trial = data;
    trial->collected[job]++;
    trial->sizes[job] = result.size;
    if (failure) {
        trial->kinds[job] = failure->kind;
        trial->failure = *failure;
    }
}

static void check(enum mishap mishap, size_t workers, enum error_kind kind, size_t size)
{
    const char *names[JOBS];
    for (size_t i = 0; i < JOBS; i++)
        names[i] = "input";
    struct trial trial = {.mishap = mishap};
    const struct pool pool = {
        workers,           kind == ERROR_TIMEOUT ? 1.5 : 100, JOBS, names, &trial, .work = work,
        .collect = collect};
    struct error err;
    assert_true(pool_run(&pool, &err));
    for (size_t i = 0; i < JOBS; i++) {
        assert_int_equal(trial.collected[i], 1);
        assert_int_equal(trial.kinds[i], i == ODD_JOB ? kind : ERROR_NONE);
        assert_int_equal(trial.sizes[i], i == ODD_JOB ? size : i);
    }
    if (kind)
        assert_memory_equal(trial.failure.message, "input: ", strlen("input: "));
}

static void every_job_is_collected_once(void **state)
{
    (void)state;
    check(NONE, 1, ERROR_NONE, ODD_JOB);
    check(ANSWERS_AT_LENGTH, 4, ERROR_NONE, LARGE);
}

static void failure_comes_with_what_was_written(void **state)
{
    (void)state;
    check(FAILS, 2, ERROR_DAMAGED, ODD_JOB);
}

static void dead_worker_is_replaced(void **state)
{
    (void)state;
    check(DIES, 1, ERROR_WORKER_DIED, 0);
    check(EXHAUSTS, 2, ERROR_LIMIT, 0);
}

static void stalled_worker_is_replaced(void **state)
{
    (void)state;
    check(STALLS, 1, ERROR_TIMEOUT, 0);
    check(STOPS, 2, ERROR_TIMEOUT, 0);
}

struct parts {
    size_t total, largest;
};

static bool work_in_parts(void *data, size_t job, struct text *result, struct error *err)
{
    (void)data;
    (void)job;
    (void)err;
    for (size_t sent = 0; sent < LARGE; sent += 1024) {
        text_add_repeated(result, 'x', 1024);
        pool_send_part(result);
    }
    text_add_char(result, 'x');
    return true;
}

static void collect_part(void *data, struct bytes part)
{
    struct parts *parts = data;
    parts->total += part.size;
    parts->largest = (size_t)larger_of(parts->largest, part.size);
}

static void collect_rest(void *data, size_t job, struct bytes result, const struct error *failure)
{
    (void)job;
    assert_null(failure);
    collect_part(data, result);
}

static void a_long_result_comes_in_parts(void **state)
{
    (void)state;
    struct parts parts = {0};
    const char *name = "input";
    const struct pool pool = {.workers = 1,
                              .seconds = 100,
                              .job_count = 1,
                              .names = &name,
                              .data = &parts,
                              .work = work_in_parts,
                              .collect = collect_rest,
                              .collect_part = collect_part};
    struct error err;
    assert_true(pool_run(&pool, &err));
    assert_int_equal(parts.total, LARGE + 1);
    assert_true(parts.largest < LARGE / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_job_is_collected_once),
        cmocka_unit_test(failure_comes_with_what_was_written),
        cmocka_unit_test(a_long_result_comes_in_parts),
        cmocka_unit_test(dead_worker_is_replaced),
        cmocka_unit_test(stalled_worker_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
