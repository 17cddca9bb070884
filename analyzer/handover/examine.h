/* Diagnoses cores in a worker, for the commands that then ask more of them. */
#ifndef COREWISE_HANDOVER_EXAMINE_H
#define COREWISE_HANDOVER_EXAMINE_H

#include "base/text.h"
#include "pipeline/analyzer.h"

struct examining {
    struct string_list paths;
    struct analysis_options options; /* with `examine` */
    struct rules *rules;
    double seconds;
    void *data;
    /* Runs in the worker, after the last core. */
    bool (*finish)(void *data, struct text *result, struct error *err);
};

bool examine_cores(const struct examining *examining, struct text *out, struct error *err);

#endif
