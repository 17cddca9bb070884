/* The integer and pointer arguments of a frame. */
#ifndef COREWISE_VALUES_ARGUMENTS_H
#define COREWISE_VALUES_ARGUMENTS_H

#include "values/variables.h"

/* `activation` is one of the view's place. `view->options` is set. */
void arguments_fill(const struct frame_view *view, struct activation *activation,
                    struct frame *frame);

#endif
