/* Runs a command with cores enabled, without ptrace, and finds the cores that it and its
 * descendants leave. */
#ifndef COREWISE_CAPTURE_SUPERVISOR_H
#define COREWISE_CAPTURE_SUPERVISOR_H

#include "base/error.h"
#include "base/strings.h"

struct supervised {
    int exec_error; /* the errno, if the command could not be started */
    int wait_status;
    struct string_list cores; /* paths */
    struct string_list notices;
};

/* Raises this process's core limit as far as it goes, for what it starts. */
void supervisor_allow_cores(void);

/* Passes on the signals that this process is sent meanwhile. A core that has no file of its own,
 * such as systemd's, is given one in the working folder. */
bool supervisor_run(struct string_list command, struct arena *arena, struct supervised *result,
                    struct error *err);

#endif
