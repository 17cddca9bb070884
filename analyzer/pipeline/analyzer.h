/* Takes one input of any kind from its path to its verdicts, in this process. */
#ifndef COREWISE_PIPELINE_ANALYZER_H
#define COREWISE_PIPELINE_ANALYZER_H

#include "locate/finder.h"
#include "rules/rules.h"
#include "unwind/unwind.h"

struct subject;

struct analysis_options {
    struct search_options search;
    struct string_list source_maps;
    const char *log;
    enum unwinder unwinder;
    bool full;
    bool show_data;
    bool every_crash; /* of a text or an archive that holds several, and not just the first */
    bool skip_source; /* the caller will not show source lines, so open no source file */
    /* For a command that asks more of a core. It runs after the verdict, with analyzer_read()'s
     * `data`, and then only cores are read. May be NULL. */
    bool (*examine)(void *data, const struct subject *subject, const struct report *report,
                    struct error *err);
    /* As in struct bundle_visitor, with analyzer_read()'s `data`. */
    void (*passes_over)(void *data, const char *path, const struct error *failure);
};

/* Holds the cache of binaries, so keep one for as many inputs as possible. */
struct analyzer;

/* Borrows both. */
struct analyzer *analyzer_open(const struct analysis_options *options, struct rules *rules);
void analyzer_close(struct analyzer *analyzer);
SCOPED_POINTER(analyzer_close, struct analyzer)

/* Calls `each`, unless it is NULL, for every crash in the input. A report lives until `each`
 * returns. Damage part-way is a failure, after the crashes before it were given. */
bool analyzer_read(struct analyzer *analyzer, const char *path,
                   void (*each)(void *data, struct report *report), void *data, struct error *err);

/* Replaces the report's verdict with that of these rules and today's bucket algorithm. */
void analyzer_judge(struct rules *rules, struct report *report);

#endif
