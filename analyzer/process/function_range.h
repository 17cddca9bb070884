/* Where functions begin and end according to the unwind tables, which stripping leaves. */
#ifndef COREWISE_PROCESS_FUNCTION_RANGE_H
#define COREWISE_PROCESS_FUNCTION_RANGE_H

#include "process/process.h"

/* Live addresses. False where no FDE covers `address`. */
bool function_range_at(struct module *module, uint64_t address, uint64_t *start, uint64_t *end);
/* The live address of the FDE in .eh_frame that covers `address`. */
bool function_fde_at(struct module *module, uint64_t address, uint64_t *fde);

#endif
