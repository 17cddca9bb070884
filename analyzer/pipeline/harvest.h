/* Finds the cores that a command left, wherever this machine sends them. */
#ifndef COREWISE_PIPELINE_HARVEST_H
#define COREWISE_PIPELINE_HARVEST_H

#include <time.h>

#include "pipeline/core_settings.h"
#include "pipeline/core_watch.h"
#include "pipeline/family.h"

struct harvest {
    struct arena *arena;
    struct core_settings settings;
    struct family family;
    const char *variable; /* the value that the command must get for FAMILY_VARIABLE */
    struct core_watch *watch;
    struct timespec start;
    uint64_t looked_at; /* in milliseconds */
    int64_t *expected;  /* pids that are known to have dumped core */
    size_t expected_count;
    struct map found; /* pids whose cores are in hand */
};

/* Call this before the command starts. */
struct harvest harvest_open(struct string_list command, struct arena *arena);
void harvest_close(struct harvest *harvest);
SCOPED_VALUE(harvest_close, struct harvest)

/* While it runs: follows its processes into their working folders. */
bool harvest_look_is_due(const struct harvest *harvest, uint64_t pause_ms);
struct census harvest_look(struct harvest *harvest);
void harvest_expect(struct harvest *harvest, int64_t pid);

/* Once it has ended. Adds the cores' paths, and what the user should be told. */
void harvest_gather(struct harvest *harvest, bool failed, struct string_list *cores,
                    struct string_list *notices);

#endif
