/* The crash that stands for a bucket. It is kept packed, as a run may have tens of thousands. */
#ifndef COREWISE_MODEL_SAMPLE_H
#define COREWISE_MODEL_SAMPLE_H

#include "model/verdict.h"

struct sample {
    const char *signature, *title;
    const char *rule;              /* NULL when no rule matched */
    const char *function, *module; /* the culprit's; may be NULL */
    struct bytes packed;           /* its report */
    size_t size;                   /* of that, unpacked */
};

/* All but the report itself, borrowed from it. */
struct sample sample_of(const struct report *report);
void sample_pack(struct sample *sample, const char *json, struct arena *arena);
/* Both of those. */
struct sample sample_keep(const struct report *report, struct arena *arena);
struct report sample_open(const struct sample *sample, struct arena *arena);

#endif
