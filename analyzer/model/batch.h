/* Many crashes grouped into buckets, as plain data in one arena. */
#ifndef COREWISE_MODEL_BATCH_H
#define COREWISE_MODEL_BATCH_H

#include "base/error.h"
#include "model/verdict.h"

/* BUCKET_UNTRACKED is for a run without a history. */
enum bucket_status { BUCKET_UNTRACKED, BUCKET_NEW, BUCKET_REGRESSED, BUCKET_KNOWN, BUCKET_IGNORED };

struct member {
    const char *path;
    const char *host;
};

struct tally {
    const char *label;
    uint64_t count;
};

struct bucket {
    const char *id;
    const char *signature;
    enum quality quality;
    const char *rule; /* NULL when no rule matched */
    const char *title;
    struct member *cores; /* sorted */
    size_t core_count;
    struct tally *sites; /* most frequent first */
    size_t site_count;
    struct tally *paths; /* chains of callers, likewise */
    size_t path_count;
    struct string_list similar; /* IDs of buckets with like stacks */
    struct report sample;       /* one member, with its crashed thread alone */

    /* From a history. */
    enum bucket_status status;
    const char *first_seen; /* names of runs */
    const char *last_seen;
    const char *note;
    const char *ticket;
    uint64_t *counts; /* one for each of the batch's `runs` */
};

struct input_error {
    const char *path;
    enum error_kind kind;
    const char *message;
};

struct batch {
    struct bucket *buckets; /* new and regressed first, then by count, then by ID */
    size_t bucket_count;
    struct input_error *errors; /* sorted by path */
    size_t error_count;
    uint64_t crash_count;
    uint64_t skipped;
    const char *rules_digest;
    int bucket_algorithm;
    const char *run;         /* this run's name, with a history */
    struct string_list runs; /* the latest runs, oldest first */
};

/* NULL for BUCKET_UNTRACKED. */
const char *bucket_status_name(enum bucket_status status);

#endif
