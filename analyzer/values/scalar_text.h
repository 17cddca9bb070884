/* Numbers, characters and strings as text. */
#ifndef COREWISE_VALUES_SCALAR_TEXT_H
#define COREWISE_VALUES_SCALAR_TEXT_H

#include "base/text.h"
#include "values/object.h"

/* Such as "<optimised out>"; NULL for OBJECT_READ. */
const char *scalar_state_text(enum object_state state);
/* Of anything that is not an array, a record or a function. */
void scalar_add(struct text *out, const struct object *object);
/* Up to `count` characters from `first` on, in quotes. */
void scalar_add_string(struct text *out, const struct object *first, uint64_t count,
                       bool ends_at_nul);

#endif
