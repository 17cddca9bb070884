/* Which signal a signal frame was pushed for. The frame says so only if the handler asked for a
 * siginfo, and otherwise holds whatever was on the stack; so each witness is checked. */
#ifndef COREWISE_UNWIND_DELIVERY_H
#define COREWISE_UNWIND_DELIVERY_H

#include "unwind/signal_frame.h"
#include "unwind/unwind.h"

/* As on every CPU that we read, whatever the host's are. */
enum {
    LINUX_SIGILL = 4,
    LINUX_SIGTRAP = 5,
    LINUX_SIGABRT = 6,
    LINUX_SIGBUS = 7,
    LINUX_SIGFPE = 8,
    LINUX_SIGSEGV = 11,
    LINUX_SIGSYS = 31,
    LINUX_LAST_SIGNAL = 64,
    LINUX_SI_USER = 0,
    LINUX_SI_TKILL = -6,
    LINUX_SI_KERNEL = 0x80,
};

/* For a frame of the core's first thread. False if nothing tells. */
bool delivery_identify(struct process *process, struct signal_frame frame,
                       struct first_signal *signal);

/* Whether the bytes alone show it to be the frame of a fault or an abort. */
bool delivery_is_evident(struct process *process, struct signal_frame frame);

/* The signal that the first thread sent itself, if `registers` are those of a system call that has
 * just done so; or else 0. */
int delivery_just_sent(const struct dump *dump, const struct registers *registers);

/* Whether the process sent itself the signal that ended it; unknown without a siginfo. */
enum truth delivery_ended_itself(const struct dump *dump);

/* Whether the thread has a crash's signal blocked, as it would in that signal's handler. */
bool delivery_blocks_a_crash(const struct dump_thread *thread);

#endif
