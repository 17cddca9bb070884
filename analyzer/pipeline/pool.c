#include "pipeline/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/huge_pages.h"
#include "base/limits.h"

#define NO_JOB SIZE_MAX

enum { READ_SIZE = 64 * 1024, PART_SIZE = 1024 * 1024, MANY_JOBS = 64 };

/* Shared with the workers, which claim jobs here without asking the parent. */
struct board {
    atomic_size_t next_job;
    atomic_size_t claimed[]; /* by worker */
};

/* A worker's message: this, then the result, then the error's text. */
struct envelope {
    size_t job; /* NO_JOB for a part of a result */
    size_t result_size;
    size_t message_size;
    size_t error_kind;
};

struct worker {
    pid_t pid; /* 0 once it has ended */
    double last_heard;
    bool overdue;
    struct text received;
};

struct run {
    const struct pool *pool;
    struct board *board;
    struct worker *workers;
    struct pollfd *pipes; /* by worker */
    size_t worker_count;
    size_t alive;
    bool *collected; /* by job */
};

static double now(void)
{
    return (double)clock_milliseconds() / 1000;
}

/* Runs before any handler of the parent's, and leaves it to the parent to say so. */
static void end_exhausted_worker(void)
{
    _exit(HEAP_EXHAUSTED_STATUS);
}

static void limit_worker(pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    at_quick_exit(end_exhausted_worker);
    /* A core of ours would land among the user's, or overwrite the very one being read. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* This fails, rightly, where the limit is lower already. */
    if (!ADDRESS_SANITIZER)
        setrlimit(RLIMIT_DATA, &(struct rlimit){LIMIT_WORKER_MEMORY, LIMIT_WORKER_MEMORY});
}

/* In a worker. */
static int outlet;
static double last_spoken;

static bool send_result(struct envelope envelope, struct text *result)
{
    const bool sent = file_write_all(outlet, &envelope, sizeof envelope) &&
                      file_write_all(outlet, result->data, result->length);
    text_truncate(result, 0);
    last_spoken = now();
    return sent;
}

void pool_send_part(struct text *result)
{
    if ((result->length >= PART_SIZE || now() - last_spoken >= 1) &&
        !send_result((struct envelope){.job = NO_JOB, .result_size = result->length}, result))
        _exit(EXIT_FAILURE);
}

static bool do_job(const struct pool *pool, size_t job, struct text *result)
{
    struct error err;
    struct envelope envelope = {.job = job};
    if (!pool->work(pool->data, job, result, &err)) {
        envelope.error_kind = err.kind;
        envelope.message_size = strlen(err.message);
    }
    envelope.result_size = result->length;
    text_add_bytes(result, err.message, envelope.message_size);
    return send_result(envelope, result);
}

static _Noreturn void serve(const struct run *run, size_t index, int pipe)
{
    const struct pool *pool = run->pool;
    struct text result = {0};
    outlet = pipe;
    last_spoken = now();
    for (;;) {
        size_t job = run->board->next_job++;
        run->board->claimed[index] = job;
        if (job >= pool->job_count || !do_job(pool, job, &result))
            break;
    }
    text_free(&result);
    if (pool->finish)
        pool->finish(pool->data);
    if (ADDRESS_SANITIZER)
        exit(EXIT_SUCCESS); /* which looks for leaks */
    _exit(EXIT_SUCCESS);
}

static bool start_worker(struct run *run, size_t index)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    run->board->claimed[index] = NO_JOB;
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        limit_worker(parent);
        huge_pages_back_heap();
        serve(run, index, ends[1]);
    }
    file_close(&ends[1]);
    if (pid < 0) {
        file_close(&ends[0]);
        return false;
    }
    run->workers[index] = (struct worker){.pid = pid, .last_heard = now()};
    run->pipes[index] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    run->alive++;
    return true;
}

static void collect(struct run *run, size_t job, struct bytes result, const struct error *failure)
{
    if (job == NO_JOB && run->pool->collect_part) {
        run->pool->collect_part(run->pool->data, result);
    } else if (job < run->pool->job_count && !run->collected[job]) {
        run->collected[job] = true;
        run->pool->collect(run->pool->data, job, result, failure);
    }
}

static void collect_whole_messages(struct run *run, struct text *received)
{
    size_t at = 0;
    for (struct envelope envelope; received->length - at >= sizeof envelope;) {
        memcpy(&envelope, received->data + at, sizeof envelope);
        const char *result = received->data + at + sizeof envelope;
        size_t size = envelope.result_size + envelope.message_size;
        if (size > received->length - at - sizeof envelope)
            break;
        struct error err;
        if (envelope.error_kind)
            error_set(&err, (enum error_kind)envelope.error_kind, "%.*s",
                      (int)envelope.message_size, result + envelope.result_size);
        collect(run, envelope.job, (struct bytes){(const uint8_t *)result, envelope.result_size},
                envelope.error_kind ? &err : NULL);
        at += sizeof envelope + size;
    }
    text_drop_start(received, at);
}

static void explain_death(const struct pool *pool, size_t job, bool overdue, int status,
                          struct error *err)
{
    const char *name = pool->names[job];
    if (overdue)
        error_set(err, ERROR_TIMEOUT,
                  "%s: not analysed within %g seconds; raise --timeout (LIMIT_SECONDS)", name,
                  pool->seconds);
    else if (WIFEXITED(status) && WEXITSTATUS(status) == HEAP_EXHAUSTED_STATUS)
        error_set(
            err, ERROR_LIMIT,
            "%s: analysing it takes more memory than allowed (LIMIT_WORKER_MEMORY, or ulimit)",
            name);
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGBUS) /* binaries are mapped */
        error_set(err, ERROR_WORKER_DIED,
                  "%s: the worker died of SIGBUS, as it does when a binary or debug file shrinks "
                  "while being read; run again",
                  name);
    else if (WIFSIGNALED(status))
        error_set(err, ERROR_WORKER_DIED, "%s: the worker died of signal %d (%s)", name,
                  WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        error_set(err, ERROR_WORKER_DIED, "%s: the worker died with status %d", name,
                  WEXITSTATUS(status));
}

static void replace_worker(struct run *run, size_t index)
{
    struct worker *worker = &run->workers[index];
    int status = 0;
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(run->pipes[index].fd);
    run->pipes[index].fd = -1;
    text_free(&worker->received);
    worker->pid = 0;
    run->alive--;

    size_t job = run->board->claimed[index];
    if (job >= run->pool->job_count)
        return;
    struct error err;
    explain_death(run->pool, job, worker->overdue, status, &err);
    collect(run, job, (struct bytes){0}, &err);
    if (run->board->next_job < run->pool->job_count)
        start_worker(run, index);
}

/* Returns how many bytes came. */
static size_t listen_to(struct run *run, size_t index)
{
    struct worker *worker = &run->workers[index];
    ssize_t got = read(run->pipes[index].fd, text_reserve(&worker->received, READ_SIZE), READ_SIZE);
    if (got == 0 || (got < 0 && errno != EINTR))
        replace_worker(run, index);
    if (got <= 0)
        return 0;
    text_extend(&worker->received, (size_t)got);
    collect_whole_messages(run, &worker->received);
    worker->last_heard = now();
    return (size_t)got;
}

static int milliseconds_to_first_deadline(const struct run *run)
{
    double wait = 1;
    double time = now();
    for (size_t i = 0; i < run->worker_count; i++) {
        double left = run->workers[i].last_heard + run->pool->seconds - time;
        if (run->workers[i].pid && !run->workers[i].overdue && left < wait)
            wait = left;
    }
    return wait > 0 ? (int)(wait * 1000) + 1 : 0;
}

/* A worker reports as each job ends, so a silence as long as the deadline is one job overrunning.
 */
static void supervise(struct run *run)
{
    if (poll(run->pipes, run->worker_count, milliseconds_to_first_deadline(run)) < 0)
        return;
    double time = now();
    size_t received = 0;
    for (size_t i = 0; i < run->worker_count; i++) {
        struct worker *worker = &run->workers[i];
        if (worker->pid && run->pipes[i].revents) {
            received += listen_to(run, i);
        } else if (worker->pid && time - worker->last_heard >= run->pool->seconds) {
            worker->overdue = true;
            kill(worker->pid, SIGKILL);
        }
    }
    /* Waking for every small result would take a busy worker's CPU; let some gather. */
    if (received < READ_SIZE / 8 && run->board->next_job + MANY_JOBS < run->pool->job_count)
        nanosleep(&(struct timespec){.tv_nsec = 3000000}, NULL);
}

static void (*tell_of_wait)(unsigned seconds);

void pool_on_long_wait(void (*tick)(unsigned seconds))
{
    tell_of_wait = tick;
}

bool pool_run(const struct pool *pool, struct error *err)
{
    size_t count = (size_t)smaller_of(larger_of(pool->workers, 1), pool->job_count);
    size_t board_size = sizeof(struct board) + count * sizeof(atomic_size_t);
    void *board = mmap(NULL, board_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        heap_exhausted();
    SCOPED(free) struct worker *workers = heap_zeroed(count, sizeof *workers);
    SCOPED(free) struct pollfd *pipes = heap_zeroed(count, sizeof *pipes);
    SCOPED(free) bool *collected = heap_zeroed(pool->job_count, sizeof *collected);
    struct run run = {pool, board, workers, pipes, .collected = collected};

    while (run.worker_count < count && start_worker(&run, run.worker_count))
        run.worker_count++;
    bool started = run.worker_count > 0 || count == 0;
    if (!started)
        error_set(err, ERROR_WORKER_DIED, "cannot start a worker: %s", strerror(errno));
    const double start = now();
    unsigned told = 0;
    while (run.alive) {
        supervise(&run);
        if (tell_of_wait && pool->job_count == 1 && now() - start >= told + 1)
            tell_of_wait(told = (unsigned)(now() - start));
    }
    if (told)
        tell_of_wait(0);

    for (size_t job = 0; job < pool->job_count && started; job++) {
        struct error lost;
        if (collected[job])
            continue;
        error_set(&lost, ERROR_WORKER_DIED, "%s: the worker died", pool->names[job]);
        collect(&run, job, (struct bytes){0}, &lost);
    }
    munmap(board, board_size);
    return started;
}

struct single_job {
    bool (*work)(void *data, struct text *result, struct error *err);
    void *data;
    struct text *out;
    struct error *err;
    bool failed;
};

static bool work_single(void *data, size_t job, struct text *result, struct error *err)
{
    (void)job;
    const struct single_job *single = data;
    return single->work(single->data, result, err);
}

static void collect_single(void *data, size_t job, struct bytes result, const struct error *failure)
{
    (void)job;
    struct single_job *single = data;
    text_add_bytes(single->out, result.data, result.size);
    single->failed = failure != NULL;
    if (failure)
        *single->err = *failure;
}

bool pool_run_one(const char *name, double seconds,
                  bool (*work)(void *data, struct text *result, struct error *err), void *data,
                  struct text *out, struct error *err)
{
    struct single_job single = {work, data, out, err, false};
    const struct pool pool = {
        .workers = 1,
        .seconds = seconds,
        .job_count = 1,
        .names = &name,
        .data = &single,
        .work = work_single,
        .collect = collect_single,
    };
    return pool_run(&pool, err) && !single.failed;
}
