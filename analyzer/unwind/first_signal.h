/* Recovers the signal that began a crash, where a handler followed it with another. */
#ifndef COREWISE_UNWIND_FIRST_SIGNAL_H
#define COREWISE_UNWIND_FIRST_SIGNAL_H

#include "unwind/signal_frame.h"
#include "unwind/unwind.h"

/* For a handler that is still on the stack. False, with `first` untouched, unless it was handling
 * a crash: a timer's handler, for one, answers for its own faults. */
bool first_signal_in_frame(struct process *process, const struct dump_thread *thread,
                           struct signal_frame frame, struct first_signal *first);

/* For a handler that raised the signal while it was blocked, and then returned. Its frame is sought
 * below the stack pointer, and with `thorough` wherever an alternate stack could be. */
bool first_signal_after_return(struct process *process, const struct dump_thread *thread,
                               bool thorough, struct first_signal *first);

#endif
