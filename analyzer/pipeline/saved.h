/* Reads saved reports one at a time, so that a JSON Lines file of any length takes little memory.
 * What lies between them, such as a login banner or the brackets of an array, is passed over. */
#ifndef COREWISE_PIPELINE_SAVED_H
#define COREWISE_PIPELINE_SAVED_H

#include "base/source.h"
#include "model/verdict.h"

struct saved_visitor {
    void (*each)(void *data, struct report *report);
    void *data;
    struct arena *arena; /* holds one report at a time, and is reset between them */
};

/* Whether this text, or this start of one, is JSON of ours. */
bool saved_recognises(const char *text);
/* Whether it starts with the report of a crash, and not with a summary of buckets. */
bool saved_starts_with_report(const struct source *source, struct arena *arena);

/* One bad report fails the call, but does not cost those after it. */
bool saved_read(struct source *source, const struct saved_visitor *visitor, struct error *err);
/* The same for text that has been read already, and is not in the visitor's arena. */
bool saved_read_text(const char *text, const char *path, const struct saved_visitor *visitor,
                     struct error *err);

#endif
