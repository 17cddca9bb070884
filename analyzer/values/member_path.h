/* Spells out, in the source's words, the part of an object that lies at some offset. */
#ifndef COREWISE_VALUES_MEMBER_PATH_H
#define COREWISE_VALUES_MEMBER_PATH_H

#include "values/type.h"

/* An expression that names an object, such as "order->items[2].name". */
struct spelt {
    const char *text;
    const struct type *type;
    bool is_handle; /* `text` names a smart pointer, and `type` is of the pointer that it wraps */
};

struct part {
    int64_t offset;
    uint64_t size;
    unsigned index_count; /* of the terms in the offset that the program computed */
    /* With one such term: how much of the offset it is, and its step, or 0 if that is unknown. */
    int64_t computed, stride;
};

/* Narrows `object` to the smallest part that holds the first of those bytes. Gives true if they
 * are exactly that part. */
bool naming_narrow(struct spelt *object, struct part part, struct arena *arena);
/* Sets `object` likewise for what `pointer` points to; its text is NULL if the type cannot say. */
bool naming_behind(const struct spelt *pointer, struct part part, struct spelt *object,
                   struct arena *arena);

#endif
