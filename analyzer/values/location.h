/* From a variable's location in DWARF to the object that it is. */
#ifndef COREWISE_VALUES_LOCATION_H
#define COREWISE_VALUES_LOCATION_H

#include "values/frame_view.h"
#include "values/object.h"

/* How to find a variable at one address of code. It does not depend on the core. */
struct variable_location {
    struct expression expression;
    bool is_fixed; /* one place in the frame is given for the whole function, prologue and all */
    bool is_thread_local;
    bool is_constant; /* the expression's attribute holds its value */
};

struct variable_location variable_location_of(const struct debug_unit *unit, Dwarf_Die *variable,
                                              uint64_t address);

struct object location_in_frame(const struct frame_view *view,
                                const struct variable_location *where, const struct type *type);
/* `thread` may be NULL. */
struct object location_outside_frames(struct module *module, const struct dump_thread *thread,
                                      const struct variable_location *where,
                                      const struct type *type);

/* A floating-point or vector register, by DWARF's number; empty where the frame has lost it. */
struct bytes location_float_register(const struct frame_view *view, uint64_t number);

#endif
