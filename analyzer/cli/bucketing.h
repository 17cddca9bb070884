/* Buckets a list of inputs, records them, writes the reports and applies the gate. */
#ifndef COREWISE_CLI_BUCKETING_H
#define COREWISE_CLI_BUCKETING_H

#include "cli/options.h"

/* Whether the rules load, and the history and every report can be written. So that a mistake is
 * refused before long work, not after it. */
bool bucketing_check(const struct options *options, struct error *err);

/* Returns the exit status. `inputs` may be empty. `losses` are crashes that happened, or may have,
 * and left nothing to read; they become errors of the batch. */
int bucketing_run(const struct options *options, struct string_list inputs,
                  const struct input_error *losses, size_t loss_count);

#endif
