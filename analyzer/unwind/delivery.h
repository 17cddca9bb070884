/* Which signal a signal frame was pushed for. The frame says so only if the handler asked for a
 * siginfo, and otherwise holds whatever was on the stack; so each witness is checked. */
#ifndef COREWISE_UNWIND_DELIVERY_H
#define COREWISE_UNWIND_DELIVERY_H

#include "model/signal.h"
#include "unwind/signal_frame.h"
#include "unwind/unwind.h"

/* False if nothing tells. */
bool delivery_identify(struct process *process, const struct dump_thread *thread,
                       struct signal_frame frame, struct first_signal *signal);

/* The same for a frame of the stack, which is false unless it is a trampoline's. */
bool delivery_at_frame(struct process *process, const struct stack *stack, size_t index,
                       struct first_signal *signal);

/* Whether the bytes alone show it to be the frame of a fault or an abort. */
bool delivery_is_evident(struct process *process, const struct dump_thread *thread,
                         struct signal_frame frame);

/* The signal that the thread sent itself, if `registers` are those of a system call that has
 * just done so; or else 0. */
int delivery_just_sent(const struct dump *dump, const struct dump_thread *thread,
                       const struct registers *registers);

/* Whether the process sent itself the signal that ended it; unknown without a siginfo. */
enum truth delivery_ended_itself(const struct dump *dump);

/* Whether the thread has a crash's signal blocked, as it would in that signal's handler. */
bool delivery_blocks_a_crash(const struct dump_thread *thread);

#endif
