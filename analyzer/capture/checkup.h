/* Checks everything that decides whether a crash here leaves a core. It changes nothing. */
#ifndef COREWISE_CAPTURE_CHECKUP_H
#define COREWISE_CAPTURE_CHECKUP_H

#include "capture/core_settings.h"

enum health { HEALTH_OK, HEALTH_WARNING, HEALTH_PROBLEM };

struct check {
    const char *name;
    enum health health;
    const char *finding;
    const char *fix; /* a shell command, or NULL */
};

struct checkup {
    struct core_settings settings;
    const char *destination; /* where cores go, as a phrase */
    struct check *checks;
    size_t check_count;
    enum health health;    /* the worst; a problem means that no core is written */
    const char *blindness; /* why `run` would not see a crash's core, or NULL */
};

struct checkup checkup_run(struct arena *arena);

#endif
