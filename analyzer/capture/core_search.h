/* Finds the cores that a command left, wherever this machine sends them. */
#ifndef COREWISE_CAPTURE_CORE_SEARCH_H
#define COREWISE_CAPTURE_CORE_SEARCH_H

#include <time.h>

#include "capture/core_settings.h"
#include "capture/core_watch.h"
#include "capture/process_tree.h"

struct core_search {
    struct arena *arena;
    struct core_settings settings;
    struct process_tree tree;
    const char *variable; /* the value that the command must get for PROCESS_TREE_VARIABLE */
    struct core_watch *watch;
    struct timespec start;
    uint64_t looked_at; /* in milliseconds */
    int64_t *expected;  /* pids that are known to have dumped core */
    size_t expected_count;
    struct map found; /* pids whose cores are in hand */
};

/* Call this before the command starts. */
struct core_search core_search_open(struct string_list command, struct arena *arena);
void core_search_close(struct core_search *search);
SCOPED_VALUE(core_search_close, struct core_search)

/* While it runs: follows its processes into their working folders. */
bool core_search_look_is_due(const struct core_search *search, uint64_t pause_ms);
struct census core_search_look(struct core_search *search);
void core_search_expect(struct core_search *search, int64_t pid);

/* Once it has ended. Adds the cores' paths, and what the user should be told. */
void core_search_gather(struct core_search *search, bool failed, struct string_list *cores,
                        struct string_list *notices);

#endif
