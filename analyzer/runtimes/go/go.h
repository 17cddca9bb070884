/* What the readers of Go's runtime share. */
#ifndef COREWISE_RUNTIMES_GO_GO_H
#define COREWISE_RUNTIMES_GO_GO_H

#include "runtimes/runtime.h"

void go_last_words(const struct backtrace *bt);
const struct step_hook *go_step_at(struct module *module, uint64_t address);
const struct row *go_row_at(struct module *module, uint64_t address, struct arena *arena);
void go_tasks(const struct subject *subject, struct arena *scratch);
/* The fault at `pc` that the runtime's handler recorded for one of the thread's goroutines. */
bool go_fault_at(struct process *process, const struct dump_thread *thread, uint64_t pc,
                 struct signal_info *info);

#endif
