/* Buckets across runs, in a SQLite file. Every call is one transaction. */
#ifndef COREWISE_HISTORY_HISTORY_H
#define COREWISE_HISTORY_HISTORY_H

#include "model/history.h"

struct history;

/* Refuses a file that is not a history of a version that we know, and leaves it untouched. Each
 * call waits up to `patience` seconds for other writers. NULL on failure. Do not fork while open.
 */
struct history *history_open(const char *path, bool create, double patience, struct error *err);
void history_close(struct history *history);
SCOPED_POINTER(history_close, struct history)

struct history_run {
    const char *name; /* NULL for a new run named after the time */
    /* A member's report as JSON, valid until the next call; NULL on failure. */
    const char *(*record_of)(void *data, const struct member *member, struct error *err);
    void *data;
};

/* Adds the batch to a run, but for the crashes that another run has. Then gives it and its buckets
 * all that comes from a history. */
bool history_record(struct history *history, const struct history_run *run, struct batch *batch,
                    struct arena *arena, struct error *err);

bool history_list(struct history *history, bool with_samples, struct arena *arena,
                  struct history_listing *listing, struct error *err);

/* `id` is a bucket's ID, or a start of it that no other has. One from before a rebucketing will do.
 */
bool history_show(struct history *history, const char *id, struct arena *arena,
                  struct history_entry *entry, struct error *err);

struct history_mark {
    const char *mark;   /* open, fixed or ignored */
    const char *note;   /* NULL keeps the old one, and "" removes it */
    const char *ticket; /* likewise */
};

/* `entry` gets the bucket as it is afterwards. */
bool history_mark(struct history *history, const char *id, const struct history_mark *mark,
                  struct arena *arena, struct history_entry *entry, struct error *err);

/* The others join the first, now and in every later run. */
bool history_merge(struct history *history, struct string_list ids, struct arena *arena,
                   struct rebucketing *result, struct error *err);
/* `by` is site or caller. */
bool history_split(struct history *history, const char *id, const char *by, struct arena *arena,
                   struct rebucketing *result, struct error *err);

struct history_judge {
    /* Replaces a stored crash's verdict. */
    void (*judge)(void *data, struct report *report);
    void *data;
    int algorithm;
};

/* Whether all its IDs are of that bucket algorithm. */
bool history_is_of_algorithm(struct history *history, int algorithm);

/* Buckets every stored crash anew and carries the marks over; or, without `apply`, only says what
 * that would do. */
bool history_rebucket(struct history *history, const struct history_judge *judge, bool apply,
                      struct arena *arena, struct rebucketing *result, struct error *err);

#endif
