/* Many crashes grouped into buckets, as plain data in one arena. */
#ifndef COREWISE_MODEL_BATCH_H
#define COREWISE_MODEL_BATCH_H

#include "base/error.h"
#include "model/sample.h"
#include "model/trend.h"

/* BUCKET_UNTRACKED is for a run without a history. */
enum bucket_status { BUCKET_UNTRACKED, BUCKET_NEW, BUCKET_REGRESSED, BUCKET_KNOWN, BUCKET_IGNORED };

enum gate { GATE_NONE, GATE_ANY, GATE_NEW, GATE_UNMARKED };

struct member {
    const char *path;
    const char *host;     /* may be NULL, as may the next three */
    const char *identity; /* equal for every copy of one crash */
    const char *site;
    const char *callers;                /* innermost first, joined by " < " */
    const char *program, *command_line; /* may be NULL; the second needs --show-data */
    const char *last_words;             /* its dying message, or NULL */
    bool is_only_words;                 /* it has no frames */
    const char *stack;                  /* report_stack_text(); or NULL */
    enum quality quality;
    const char *recorded_in; /* the name of another run that has this crash already, or NULL */
    size_t serial;           /* in order of arrival, which differs from run to run */
};

struct tally {
    const char *label;
    uint64_t count;
};

struct tally_list {
    struct tally *items;
    size_t count;
};

struct bucket {
    const char *id;
    const char *signature;
    enum quality quality; /* the worst of its members */
    const char *rule;     /* NULL when no rule matched */
    const char *title;
    struct member *cores; /* sorted */
    size_t core_count;
    struct tally_list sites; /* most frequent first */
    struct tally_list paths; /* chains of callers, likewise */
    struct tally_list programs, command_lines;
    struct string_list similar; /* IDs of buckets with like stacks */
    struct sample sample;       /* one member, with its crashed thread alone */

    /* From a history. */
    enum bucket_status status;
    bool is_marked;         /* by someone, and it has not come back since */
    const char *first_seen; /* names of runs */
    const char *last_seen;
    const char *note;
    const char *ticket;
    uint64_t *counts;                          /* one for each of the batch's `runs` */
    struct string_list new_sites, new_callers; /* that no earlier run saw */
    struct trend trend;
    const char *renamed_from; /* the signature that the first release gave this bug; or NULL */
};

/* An open bucket that this run lacks, and that is probably fixed. */
struct quiet_bucket {
    const char *id, *signature, *last_seen;
    size_t silent_runs;
};

struct input_error {
    const char *path;
    enum error_kind kind;
    const char *message;
};

struct warning_tally {
    struct warning warning;
    uint64_t count; /* of crashes */
};

struct batch {
    struct bucket *buckets; /* by status, new first; then by count, then by ID */
    size_t bucket_count;
    struct input_error *errors; /* sorted by path */
    size_t error_count;
    uint64_t crash_count;
    struct warning_tally *warnings; /* most frequent first */
    size_t warning_count;
    struct string_list skipped; /* files in folders that are no crash, sorted */
    enum gate gate;
    const char *rules_digest;
    int bucket_algorithm;
    const char *run;         /* this run's name, with a history */
    struct string_list runs; /* the latest runs, oldest first */
    struct quiet_bucket *quiet;
    size_t quiet_count;
};

/* What any release saw of a crash: its signal, its exception or assertion, where threads wait on
 * each other, and the crashed thread's native frames before index `end`, a hash each. */
const char *crash_stack_text(const struct crash *crash, size_t end);
/* The same, as far as it takes to know the report's bug among those of an older algorithm. */
const char *report_stack_text(const struct report *report);

/* Borrows from the report. It has no `stack`, which only a history needs. */
struct member member_of(const struct report *report);
/* Takes the first name off a member's callers, and leaves NULL after the last. */
const char *callers_next(const char **callers, struct arena *arena);
/* Orders members by path, host and identity. */
int member_compare(const void *left, const void *right);
void members_sort(struct member *members, size_t count);

/* Fills in all that follows from its sample and its members. */
void bucket_describe(struct bucket *bucket, struct arena *arena);
/* Puts the buckets in their order, as is needed again once they have statuses. */
void batch_rank(struct batch *batch);
/* Whether it is new or regressed. */
bool bucket_is_news(const struct bucket *bucket);
/* How many of its members another run recorded. */
size_t bucket_old_count(const struct bucket *bucket);
bool bucket_trips(const struct bucket *bucket, enum gate gate);

/* NULL for BUCKET_UNTRACKED. */
const char *bucket_status_name(enum bucket_status status);

#endif
