/* The parameters and local variables of a frame. */
#ifndef COREWISE_VALUES_VARIABLES_H
#define COREWISE_VALUES_VARIABLES_H

#include "values/location.h"

struct variable {
    const char *name;
    const struct type *type;
    struct variable_location where;
    const void *declaration; /* its entry, which a concrete one refers to */
    bool is_hidden;          /* the compiler made it, or an inner one has its name */
};

struct variable_list {
    struct variable *items;
    size_t count;
};

/* `activation` is one of the view's place. Both are in the order of their declarations. */
const struct variable_list *variables_parameters(const struct frame_view *view,
                                                 struct activation *activation);
const struct variable_list *variables_locals(const struct frame_view *view,
                                             struct activation *activation);

struct object variable_object(const struct frame_view *view, const struct variable *variable);
/* The innermost local or parameter of that name. */
bool variable_named(const struct frame_view *view, struct activation *activation, const char *name,
                    struct object *object);

#endif
