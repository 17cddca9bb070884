/* Runs the stages that read binaries: from an open core to a crash with its stacks and facts. */
#ifndef COREWISE_PIPELINE_CORE_CRASH_H
#define COREWISE_PIPELINE_CORE_CRASH_H

#include "frames/subject.h"
#include "model/verdict.h"

struct core_stages {
    struct finder *finder;
    enum unwinder unwinder;
    struct symbol_options symbols;
    bool skips_heap;
    struct arena *scratch; /* for one thread's physical frames at a time */
};

/* `log` may be NULL. On success the caller closes `subject->process`. */
bool core_crash_fill(const struct core_stages *stages, const struct dump *dump, const char *log,
                     struct crash *crash, struct subject *subject, struct error *err);
/* The locals of the culprit; with --full, of every frame, and the registers. */
void core_crash_add_values(const struct subject *subject, const struct culprit *culprit);
/* For the nameless frames that a signature may hold. Whether there were any. */
bool core_crash_add_shapes(const struct subject *subject, const struct culprit *culprit);

#endif
