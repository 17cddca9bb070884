/* A made-up process of any CPU: one thread, some code that is in no module, and a stack. */
#ifndef COREWISE_TESTS_TINY_PROCESS_H
#define COREWISE_TESTS_TINY_PROCESS_H

#include "process/process.h"
#include "support/synthetic_core.h"

/* The PC and the stack pointer start at these. The frame pointer is two words into the stack, and
 * the link register eight bytes into the code. */
enum { TINY_CODE = 0x10000, TINY_STACK = 0x80000 };

struct tiny_process {
    struct opened_core opened;
    struct search_options options;
    struct finder *finder;
    struct process *process;
};

/* It must not move. The thread has sent itself SIGSEGV. */
void tiny_process_open(struct tiny_process *tiny, const struct arch *arch, bool thumb,
                       struct bytes code, struct bytes stack);
void tiny_process_close(struct tiny_process *tiny);
SCOPED_VALUE(tiny_process_close, struct tiny_process)

#endif
