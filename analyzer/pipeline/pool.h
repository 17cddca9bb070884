/* Runs jobs in long-lived forked workers, each job under a deadline and a limit on memory. A worker
 * that dies or stalls costs one job and is replaced. No worker outlives its parent. */
#ifndef COREWISE_PIPELINE_POOL_H
#define COREWISE_PIPELINE_POOL_H

#include "base/error.h"
#include "base/text.h"

struct pool {
    size_t workers;
    double seconds; /* for one job */
    size_t job_count;
    const char *const *names; /* of the jobs' inputs, for messages */
    void *data;

    /* In a worker: does one job, and writes what the parent should get into `result`. Changes to
     * `data` stay in that worker, for its later jobs. */
    bool (*work)(void *data, size_t job, struct text *result, struct error *err);
    /* In a worker that has no more jobs; may be NULL. */
    void (*finish)(void *data);
    /* In the parent, once a job, in any order. `failure` is NULL if all went well; `result` is
     * what was written even so, and lives for the call. */
    void (*collect)(void *data, size_t job, struct bytes result, const struct error *failure);

    /* For jobs that use pool_send_part(); may be NULL. The parent gets the parts of a job in order,
     * before the rest. */
    void (*collect_part)(void *data, struct bytes part);
};

/* In a worker: once `result` is large or a second has passed, hands it to the parent and empties
 * it, so that a long job takes little memory. The job's deadline then begins anew. */
void pool_send_part(struct text *result);

/* While a pool of one job runs, `tick` is told each second that has passed, and then 0. */
void pool_on_long_wait(void (*tick)(unsigned seconds));

/* Fails only if no worker can be started. */
bool pool_run(const struct pool *pool, struct error *err);

/* One job whose result is appended to `out`. Its failure is this call's. */
bool pool_run_one(const char *name, double seconds,
                  bool (*work)(void *data, struct text *result, struct error *err), void *data,
                  struct text *out, struct error *err);

#endif
