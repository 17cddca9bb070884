/* The integer and pointer arguments of a frame. */
#ifndef COREWISE_VALUES_ARGUMENTS_H
#define COREWISE_VALUES_ARGUMENTS_H

#include "values/frame_view.h"
#include "values/object.h"

/* `activation` is one of the view's place. `view->options` is set. */
void arguments_fill(const struct frame_view *view, struct activation *activation,
                    struct frame *frame);

bool arguments_include(const struct type *type);
/* Unknown for any other type. */
struct value arguments_value_of(const struct object *object);

#endif
