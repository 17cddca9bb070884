/* Gathers a core and its exact binaries and debug files into a folder, laid out so that the finder
 * needs no options there. */
#ifndef COREWISE_HANDOVER_COLLECT_H
#define COREWISE_HANDOVER_COLLECT_H

#include "base/text.h"
#include "process/process.h"

/* `place` is a folder, or is named like an archive. Overwrites nothing, and after a failure leaves
 * nothing. `summary` is for a terminal. */
bool collect_into(struct process *process, const char *place, struct text *summary,
                  struct error *err);

#endif
