/* Keeps track of which processes descend from this one, by looking at /proc now and then. */
#ifndef COREWISE_CAPTURE_PROCESS_TREE_H
#define COREWISE_CAPTURE_PROCESS_TREE_H

#include "base/map.h"
#include "dump/dump.h"
#include "model/value.h"

/* The variable that every descendant inherits, unless its environment is cleared. */
#define PROCESS_TREE_VARIABLE "COREWISE_RUN"

/* Start from {.arena = ..., .token = ...}. */
struct process_tree {
    struct arena *arena;
    const char *token; /* the variable's value */
    struct map seen;   /* by pid */
};

struct census {
    bool dumping;      /* a descendant is writing its core */
    bool handler_busy; /* systemd-coredump or apport is at work */
};

struct descendant {
    int64_t pid;        /* as it knows itself, and as its core has it */
    const char *folder; /* its working folder; NULL if that cannot be told */
    bool dumping;
    bool is_child; /* so this process learns how it ends */
};

/* Calls `each` with every living descendant. */
struct census process_tree_look(struct process_tree *tree,
                                void (*each)(void *data, const struct descendant *descendant),
                                void *data);
/* Unknown for a process that was never seen. */
enum truth process_tree_has(const struct process_tree *tree, int64_t pid);
void process_tree_add(struct process_tree *tree, int64_t pid);

/* Whether the core is a descendant's. Others may crash in the same folder at the same time. Unknown
 * for a later process that shows no sign either way. */
enum truth process_tree_owns(const struct process_tree *tree, const struct dump *dump);

#endif
