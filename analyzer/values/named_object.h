/* Which variable of a frame is in a register, or at an address. */
#ifndef COREWISE_VALUES_NAMED_OBJECT_H
#define COREWISE_VALUES_NAMED_OBJECT_H

#include "values/frame_view.h"
#include "values/member_path.h"

struct named_pointer {
    struct spelt object;
    const char *function; /* in which the name means that */
};

/* The pointer that is in `slot` at `address`, a live one at or shortly before the frame's PC. */
bool pointer_in_register(const struct frame_view *view, uint64_t address, int slot,
                         struct named_pointer *pointer);
/* The variable, or the part of one, that is just those bytes. */
bool naming_in_local(const struct frame_view *view, uint64_t address, uint64_t size,
                     struct named_pointer *named);
bool naming_in_global(const struct frame_view *view, uint64_t address, uint64_t size,
                      struct named_pointer *named);
/* The innermost function's only null pointer, if it has one and no other. */
bool pointer_that_is_null(const struct frame_view *view, struct named_pointer *pointer);

#endif
