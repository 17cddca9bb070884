/* Finds the crashes of a batch that a history holds already. Old cores stay in their folder, and
 * after a rebuild they no longer read as they did, so what was recorded then must stand. */
#ifndef COREWISE_HISTORY_RECALL_H
#define COREWISE_HISTORY_RECALL_H

#include "history/database.h"

/* Marks the members that another run recorded, and moves them to the buckets that they were
 * recorded in. A member that this run has goes back too, if it now reads worse than it did. */
void recall_members(struct history *history, const struct history_run *run, int64_t run_id,
                    struct batch *batch, struct arena *arena);

#endif
