/* Evaluates DWARF expressions, for unwind tables and for the locations of variables. */
#ifndef COREWISE_UNWIND_EXPRESSION_H
#define COREWISE_UNWIND_EXPRESSION_H

#include <elfutils/libdw.h>

#include "process/process.h"

struct expression_context {
    struct process *process;
    const struct registers *registers;
    uint64_t bias; /* added to DW_OP_addr */
    bool has_cfa, has_frame_base;
    uint64_t cfa, frame_base;
    /* Answers an operation that only the caller can, such as DW_OP_entry_value; may be NULL. */
    bool (*resolve)(void *data, const Dwarf_Op *op, uint64_t *value);
    void *data;
};

enum location_kind { LOCATION_MEMORY, LOCATION_REGISTER, LOCATION_VALUE };

struct location {
    enum location_kind kind;
    uint64_t value; /* the address, the register's contents, or the value itself */
    int slot;       /* of the register */
};

/* False when it needs something unknown, or is not understood. */
bool expression_evaluate(const struct expression_context *context, const Dwarf_Op *ops,
                         size_t count, struct location *location);

/* The DWARF number of the register that is the whole location; or UINT64_MAX. */
uint64_t expression_register(const Dwarf_Op *ops, size_t count);

#endif
