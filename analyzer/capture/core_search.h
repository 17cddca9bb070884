/* While a command runs: watches wherever this machine may send its cores, and notes its deaths. */
#ifndef COREWISE_CAPTURE_CORE_SEARCH_H
#define COREWISE_CAPTURE_CORE_SEARCH_H

#include <time.h>

#include "capture/core_settings.h"
#include "capture/core_watch.h"
#include "capture/process_tree.h"
#include "model/batch.h"

struct core_findings {
    struct string_list cores; /* paths */
    struct string_list notices;
    struct input_error *losses; /* crashes that happened, or may have, and left nothing to read */
    size_t loss_count;
};

struct death {
    int64_t pid;
    int signal; /* 0 if it is not known */
    bool dumped;
};

struct core_search {
    struct arena *arena;
    struct core_settings settings;
    struct process_tree tree;
    const char *variable; /* the value that the command must get for PROCESS_TREE_VARIABLE */
    struct core_watch *watch;
    struct timespec start;
    uint64_t looked_at; /* in milliseconds */
    struct death **deaths;
    size_t death_count;
    struct map deaths_by_pid;
    struct map found;    /* the pids and identities of the cores in hand */
    struct map bereaved; /* the pids of their parents */
    struct map visited;  /* the descendants' working folders */
    struct core_findings findings;
};

/* Call this before the command starts. */
struct core_search core_search_open(struct string_list command, struct arena *arena);
void core_search_close(struct core_search *search);
SCOPED_VALUE(core_search_close, struct core_search)

/* While it runs: follows its processes into their working folders. */
struct census core_search_look(struct core_search *search);
/* A descendant has ended with this status, as waitpid() gives it. */
void core_search_note_end(struct core_search *search, int64_t pid, int wait_status);

/* `subject` is a path or a process, and the phrase follows it and a colon. */
PRINTF_LIKE(3, 4)
void core_search_lose(struct core_search *search, const char *subject, const char *format, ...);

#endif
