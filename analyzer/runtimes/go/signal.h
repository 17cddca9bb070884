/* The signal that began a Go program's crash. Whatever it was, the runtime ends by SIGABRT. */
#ifndef COREWISE_RUNTIMES_GO_SIGNAL_H
#define COREWISE_RUNTIMES_GO_SIGNAL_H

#include "unwind/unwind.h"

/* Both take the stack of the core's first thread. */

/* After a fatal signal the runtime sends SIGQUIT from thread to thread, for their stacks, and in
 * older releases the last one ends the process. Gives the index of the thread that began, or 0. */
size_t go_signal_origin(struct process *process, const struct stack *stack);

/* Sets the first signal and the fault frame, if the runtime died of SIGQUIT, or of a fault that it
 * could not turn into a panic. */
void go_signal_recover(struct process *process, struct stack *stack);

#endif
