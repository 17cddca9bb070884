/* glibc fills a freed block with its "perturb" byte, and a new one with that byte's complement. */
#ifndef COREWISE_RUNTIMES_LIBC_PERTURB_H
#define COREWISE_RUNTIMES_LIBC_PERTURB_H

#include "process/process.h"

/* As struct allocator's filling_with, by the environment that the process began with. */
const char *perturb_filling_with(struct process *process, uint8_t byte);

#endif
