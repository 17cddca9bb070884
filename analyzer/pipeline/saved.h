/* Reads saved reports one at a time, so that a JSON Lines file of any length takes little memory.
 */
#ifndef COREWISE_PIPELINE_SAVED_H
#define COREWISE_PIPELINE_SAVED_H

#include "base/source.h"
#include "model/verdict.h"

/* Whether this text starts as a report does. */
bool saved_recognises(const char *head);

/* Calls `each` for every report. `arena` holds one at a time, and is reset between them. */
bool saved_read(struct source *source, struct arena *arena,
                void (*each)(void *data, struct report *report), void *data, struct error *err);

#endif
