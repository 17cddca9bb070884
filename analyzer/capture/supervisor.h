/* Runs a command with cores enabled, without ptrace, and finds the cores that it and its
 * descendants leave. */
#ifndef COREWISE_CAPTURE_SUPERVISOR_H
#define COREWISE_CAPTURE_SUPERVISOR_H

#include "base/error.h"
#include "capture/core_search.h"

struct supervised {
    int exec_error; /* the errno, if the command could not be started */
    int wait_status;
    struct core_findings findings;
};

/* Raises this process's core limit as far as it goes, for what it starts. */
void supervisor_allow_cores(void);

/* Passes on the signals that this process is sent meanwhile. A core that has no file of its own,
 * such as systemd's, is given one in the working folder. None is left at a `reserved` path. */
bool supervisor_run(struct string_list command, struct string_list reserved, struct arena *arena,
                    struct supervised *result, struct error *err);

#endif
