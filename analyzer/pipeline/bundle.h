/* An archive that is given as an input: its crashes, and the log that belongs to each. */
#ifndef COREWISE_PIPELINE_BUNDLE_H
#define COREWISE_PIPELINE_BUNDLE_H

#include "dump/dump.h"
#include "locate/finder.h"
#include "model/verdict.h"
#include "pipeline/log.h"

struct bundle;

/* NULL, with `err` untouched, if the source is no archive. Until it is closed, the finder looks
 * in it too. With `wants_one`, listing it ends at a second dump. */
struct bundle *bundle_open(struct source *source, struct finder *finder, bool wants_one);
void bundle_close(struct bundle *bundle);
SCOPED_POINTER(bundle_close, struct bundle)

struct bundle_visitor {
    /* Passes each crash in it to bundle_admits(). */
    bool (*read)(void *data, struct source *member, struct error *err);
    /* For a member that gave no crash: ERROR_NOT_A_CRASH if it is surely none. Without this
     * function, the first other failure is that of bundle_read(). */
    void (*passes_over)(void *data, const char *path, const struct error *failure);
    bool only_dumps;
    void *data;
};

/* With `wants_one`, a second crash is ERROR_SEVERAL. */
bool bundle_read(struct bundle *bundle, const struct bundle_visitor *visitor, struct error *err);
/* False for a crash that is not to be reported. */
bool bundle_admits(struct bundle *bundle, const struct report *report);
/* For the dump that is being read. */
struct log bundle_log(struct bundle *bundle, const struct dump *dump, struct arena *arena);

#endif
