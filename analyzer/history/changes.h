/* What a run's buckets owe to the runs before it. */
#ifndef COREWISE_HISTORY_CHANGES_H
#define COREWISE_HISTORY_CHANGES_H

#include "history/database.h"

/* Before the run is recorded: gives each bucket the crashes of an older algorithm that have its
 * stack, and with them their counts and marks. Sets `renamed_from`. */
void changes_link_old_crashes(struct history *history, struct batch *batch, struct arena *arena);

/* After it: fills in the runs, each bucket's past, and the buckets that have gone quiet. */
void changes_find(struct history *history, int64_t run_id, struct batch *batch,
                  struct arena *arena);

#endif
