/* Writes the commands that give gdb a core and exactly the binaries that we accepted for it, and
 * select the thread that crashed. */
#ifndef COREWISE_HANDOVER_GDB_SCRIPT_H
#define COREWISE_HANDOVER_GDB_SCRIPT_H

#include "base/text.h"
#include "process/process.h"

/* `core_path` is absolute, and names a plain core. Fails if gdb's syntax cannot express it. With
 * NULL the script loads only the binaries, and says how to go on. */
bool gdb_script_write(struct process *process, const char *core_path, struct text *out,
                      struct error *err);
/* Whether a binary was found inside an archive. */
bool gdb_script_needs_unpacking(struct process *process);

#endif
