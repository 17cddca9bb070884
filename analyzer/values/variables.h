/* Where a variable is in one frame, and what it holds. */
#ifndef COREWISE_VALUES_VARIABLES_H
#define COREWISE_VALUES_VARIABLES_H

#include "unwind/expression.h"
#include "unwind/unwind.h"
#include "values/code_place.h"
#include "values/options.h"

/* One physical frame, and the way to its callers. */
struct frame_view {
    struct process *process;
    const struct stack *stack;
    size_t index;
    struct code_place *place;             /* with its source read, and at least one scope */
    const struct symbol_options *options; /* NULL leaves the callers' DWARF unread */
    unsigned *questions; /* put to callers for the variable in hand; set by variable_locate() */
};

struct expression {
    Dwarf_Attribute attribute; /* that it came from */
    Dwarf_Op *ops;
    size_t count; /* 0 when there is none */
};

/* How to find a variable at one address of code. It does not depend on the core. */
struct variable_location {
    struct expression expression;
    bool is_fixed; /* one place in the frame is given for the whole function, prologue and all */
    bool is_constant;
    uint64_t constant;
};

/* `view->place` is set here, from the other fields. False if DWARF has no function there. */
bool frame_view_open(struct frame_view *view);

/* The expression in `entry`'s own attribute that holds at `address`. */
struct expression expression_of(const struct debug_unit *unit, Dwarf_Die *entry, unsigned name,
                                uint64_t address);
/* The DWARF number of the register that is the whole location; or UINT64_MAX. */
uint64_t expression_register(const Dwarf_Op *ops, size_t count);
/* A register that the frame's callees were free to change counts as unknown. */
bool frame_view_evaluate(const struct frame_view *view, const struct expression *expression,
                         struct location *location);

struct variable_location variable_location_of(const struct debug_unit *unit, Dwarf_Die *variable,
                                              uint64_t address);
/* False where it is optimised out, or has not been stored yet. */
bool variable_locate(const struct frame_view *view, const struct variable_location *where,
                     struct location *location);
/* Its low `size` bytes, of at most 8. */
bool variable_read(const struct frame_view *view, const struct variable_location *where,
                   size_t size, uint64_t *value);

#endif
