/* Evaluates DWARF's expressions in one frame. */
#ifndef COREWISE_VALUES_FRAME_VIEW_H
#define COREWISE_VALUES_FRAME_VIEW_H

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
    unsigned *questions; /* put to callers for the variable in hand; set by location.c */
};

struct expression {
    Dwarf_Attribute attribute; /* that it came from */
    Dwarf_Op *ops;
    size_t count; /* 0 when there is none */
};

static inline struct module *view_module(const struct frame_view *view)
{
    return view->stack->frames[view->index].module;
}

/* `view->place` is set here, from the other fields. False if DWARF has no function there. */
bool frame_view_open(struct frame_view *view);

/* The expression in `entry`'s own attribute that holds at `address`. */
struct expression expression_of(const struct debug_unit *unit, Dwarf_Die *entry, unsigned name,
                                uint64_t address);
/* A register that the frame's callees were free to change counts as unknown. */
bool frame_view_evaluate(const struct frame_view *view, const struct expression *expression,
                         struct location *location);

/* Whether a place in the frame that DWARF gives for the whole function has been filled yet. */
bool frame_view_has_stored(const struct frame_view *view, uint64_t address);

/* An entry of .debug_addr. */
bool expression_read_indexed(const struct expression *expression, const Dwarf_Op *op,
                             uint64_t *value);

#endif
