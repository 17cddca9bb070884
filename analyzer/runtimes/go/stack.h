/* The functions of Go's runtime whose CFI is not the whole truth: they begin a stack, switch to
 * another, or were never really called. */
#ifndef COREWISE_RUNTIMES_GO_STACK_H
#define COREWISE_RUNTIMES_GO_STACK_H

#include "process/process.h"

struct step;

enum go_role {
    GO_ORDINARY,
    GO_OUTERMOST,
    GO_INJECTED,     /* a signal handler made it look called by the interrupted instruction */
    GO_SYSTEM_STACK, /* it runs on the thread's own stack, on behalf of a goroutine */
};

/* Whether Go's linker made the module, or a part of it. */
bool go_is_in(struct module *module);

enum go_role go_role_at(struct module *module, uint64_t address);

/* False to leave the step to the usual methods. */
bool go_step(struct step *step, enum stop *stop);

/* The fault at `pc` that the runtime's handler recorded for one of the thread's goroutines. */
bool go_fault_at(struct process *process, const struct dump_thread *thread, uint64_t pc,
                 struct signal_info *info);

#endif
