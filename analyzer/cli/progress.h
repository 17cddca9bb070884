/* A progress bar on standard error, drawn only on a terminal. */
#ifndef COREWISE_CLI_PROGRESS_H
#define COREWISE_CLI_PROGRESS_H

#include <stddef.h>
#include <stdint.h>

/* Start from {0}. */
struct progress {
    uint64_t drawn_at; /* in milliseconds; 0 before the first time */
};

/* `progress` is a struct progress. The bar is wiped when `done` reaches `total`. */
void progress_show(void *progress, size_t done, size_t total);

/* For one long job: how long it has taken so far, or 0 to wipe that. */
void progress_tick(unsigned seconds);

#endif
