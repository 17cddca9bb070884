/* What a history says of its buckets, as plain data in one arena. */
#ifndef COREWISE_MODEL_HISTORY_H
#define COREWISE_MODEL_HISTORY_H

#include "model/batch.h"

struct history_entry {
    const char *id;
    const char *signature;
    const char *quality;
    const char *rule; /* NULL when no rule matched */
    const char *title;
    const char *mark;   /* open, fixed or ignored */
    const char *status; /* the mark unless that is open; then new, regressed or known */
    const char *note;   /* may be NULL, as may the next two */
    const char *ticket;
    const char *marked_at;
    uint64_t count;         /* in all runs */
    const char *first_seen; /* names of runs */
    const char *last_seen;

    /* Only in a listing. */
    uint64_t *counts;     /* one for each of its runs */
    struct trend trend;   /* steady unless it is open */
    struct sample latest; /* if samples were asked for */

    /* Only when one bucket is asked for. */
    struct string_list former_ids;
    struct tally_list runs; /* in which it was seen, oldest first */
    struct tally_list sites;
    struct tally_list paths;
    struct member *cores; /* of the last of those runs */
    size_t core_count;
    struct report sample; /* the latest crash */
};

struct history_listing {
    struct history_entry *entries; /* new and regressed first, then by last sight and count */
    size_t entry_count;
    struct tally_list runs; /* oldest first, with their numbers of crashes */
};

/* A split bucket gave crashes to several; a merged one took them from several. */
struct bucket_move {
    const char *from, *from_signature;
    const char *to, *to_signature;
    uint64_t count;
    bool splits, merges;
    const char *mark; /* that the bucket `to` has afterwards */
};

struct rebucketing {
    bool applied;
    uint64_t crash_count;
    uint64_t moved_count;
    struct bucket_move *moves; /* by `from`; with the part of a split or merge that stays put */
    size_t move_count;
};

#endif
