/* The sorted array of a process's modules, while it is being built. Adding or sorting moves them.
 */
#ifndef COREWISE_PROCESS_MODULE_LIST_H
#define COREWISE_PROCESS_MODULE_LIST_H

#include "process/module_state.h"

/* A module that is not yet listed. `path` may be NULL. */
struct module module_new(struct process *process, const char *path);
void module_set_path(struct module *module, const char *path);
/* Places it by the ELF header at `address`, and takes its build ID. False if there is none. */
bool module_read_header(struct module *module, uint64_t address);

/* It waits, unseen by process_binary_at(), until the list is settled. */
void module_list_add(const struct module *module);
/* Merges them in. Where two overlap, the one that starts later cuts the other short. */
void module_list_settle(struct process *process);

#endif
