/* The manifest that `corewise collect` leaves beside a core. It remembers --exe and --module, which
 * say what the core itself does not. */
#ifndef COREWISE_PROCESS_MANIFEST_H
#define COREWISE_PROCESS_MANIFEST_H

#include "process/process.h"

#define MANIFEST_NAME "manifest.json"
#define MANIFEST_IDENTITY "core_identity"
#define MANIFEST_MODULES "modules"
#define MANIFEST_FILE "file"
#define MANIFEST_DEBUG_FILES "debug_files"
#define MANIFEST_BASE "base"
#define MANIFEST_GIVEN "given" /* "exe" or "module" */

/* The files that the user names, now or when the core was collected. */
struct given_files {
    const char *exe;
    struct string_list modules; /* as typed after --module */
    struct map gone; /* by a module's base: the first file collected for it that is there no more */
};

/* Adds to `given` what a manifest of this very core has, where those files are still there. */
void manifest_read(struct process *process, struct given_files *given);

#endif
