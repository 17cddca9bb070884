/* Keeps track of which processes descend from this one, by looking at /proc now and then. */
#ifndef COREWISE_PIPELINE_FAMILY_H
#define COREWISE_PIPELINE_FAMILY_H

#include "base/map.h"
#include "core/core.h"

/* The variable that every descendant inherits, unless its environment is cleared. */
#define FAMILY_VARIABLE "COREWISE_RUN"

/* Start from {.arena = ..., .token = ...}. */
struct family {
    struct arena *arena;
    const char *token; /* the variable's value */
    struct map seen;   /* by pid */
};

struct census {
    bool dumping;      /* a descendant is writing its core */
    bool handler_busy; /* systemd-coredump or apport is at work */
};

/* Calls `each` with the working folder of every living descendant. */
struct census family_look(struct family *family, void (*each)(void *data, const char *folder),
                          void *data);
void family_add(struct family *family, int64_t pid);

/* Whether the core is a descendant's. Others may crash in the same folder at the same time. One
 * that shows no sign either way counts only if it lies `nearby`. */
bool family_owns(const struct family *family, const struct core *core, bool nearby);

#endif
