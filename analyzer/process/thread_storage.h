/* Where a thread keeps a module's thread-local variables. */
#ifndef COREWISE_PROCESS_THREAD_STORAGE_H
#define COREWISE_PROCESS_THREAD_STORAGE_H

#include "process/process.h"

/* 0 when the thread has none yet, or the core does not tell. */
uint64_t thread_storage_of(struct module *module, const struct dump_thread *thread);

#endif
