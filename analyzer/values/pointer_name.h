/* Names the pointer that a faulting instruction went through, in the source's own words. */
#ifndef COREWISE_VALUES_POINTER_NAME_H
#define COREWISE_VALUES_POINTER_NAME_H

#include "code/origin.h"
#include "values/frame_view.h"

struct pointer_name {
    const char *pointer;  /* such as "a" or "order->customer" */
    const char *access;   /* such as "a->balance"; NULL when the type does not say */
    const char *function; /* whose variable it is */
    bool has_value;
    uint64_t value; /* of the named pointer itself */
};

/* `operand` is what the stack's fault frame accessed. NULL asks instead for the pointer that
 * the next frame called. False unless one name is certain. */
bool pointer_name_find(struct process *process, const struct stack *stack,
                       const struct memory_operand *operand, struct pointer_name *name);

/* What an ORIGIN_LOAD read, of any type, as the view's place names it; or NULL. */
const char *pointer_name_of_load(const struct frame_view *view, const struct origin *load);

#endif
