/* Decides whether a file is the binary that a module was loaded from. */
#ifndef COREWISE_PROCESS_VERIFY_H
#define COREWISE_PROCESS_VERIFY_H

#include "process/process.h"

struct verification {
    enum module_status status; /* MODULE_MISSING for a file that is no rival: a debug file, say */
    uint64_t bias;             /* where it is to be used */
    const char *reason;        /* where it is not; completes "FILE ..." */
};

struct verification verify_binary(struct module *module, struct image *image);

#endif
