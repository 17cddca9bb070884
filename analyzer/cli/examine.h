/* Diagnoses cores in a worker, for the commands that then ask more of them. */
#ifndef COREWISE_CLI_EXAMINE_H
#define COREWISE_CLI_EXAMINE_H

#include "cli/options.h"

/* Runs in the worker, for each core in turn. */
typedef bool examiner(void *data, const struct subject *subject, const struct report *report,
                      struct text *result, struct error *err);

/* The cores are the first `count` operands. Appends what `examine` wrote to `out`. */
bool examine_cores(const struct options *options, size_t count, examiner *examine, void *data,
                   struct text *out, struct error *err);

#endif
