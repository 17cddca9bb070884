/* The history that --db names, for the commands that use one. */
#ifndef COREWISE_CLI_HISTORY_H
#define COREWISE_CLI_HISTORY_H

#include "cli/options.h"
#include "history/history.h"

/* NULL on failure. */
struct history *open_history(const struct options *options, bool create, struct error *err);
/* Rebuckets a history whose IDs are of another algorithm, as every old bug would else look new. */
bool update_history(struct history *history, struct rules *rules, const struct options *options,
                    struct error *err);

#endif
