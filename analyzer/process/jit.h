/* Code that a JIT compiler has announced through the GDB JIT interface: a list, in the process's
 * memory, of ELF objects whose sections have their live addresses. */
#ifndef COREWISE_PROCESS_JIT_H
#define COREWISE_PROCESS_JIT_H

#include "process/process.h"

/* The object with code at `address`, or NULL. The list is read when an address first could be in
 * one. */
struct module *jit_module_at(struct process *process, uint64_t address);
/* A copy of the object that lives as long as the process, or NULL. */
struct image *jit_image(struct module *module);

#endif
